import { ensureObject } from '../../../dist/src/delivery/executor/objects.js';
import { ownEndpoint } from '../../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../../dist/src/platform/kube/kube.js';
import { useStack } from '../../support/stack.js';

// The stack's API server stands for a member.
const stack = useStack({ propagation: false });
let kube;
beforeAll(() => void (kube = new Kube(ownEndpoint({ kubeconfig: stack.env.KUBECONFIG }))));
afterAll(() => kube.close());

const place = (name) => ({ name, namespace: 'default' });
const service = (name, ports) => ({ apiVersion: 'v1', kind: 'Service', metadata: place(name), spec: { ports } });
const ensure = async (manifest, known) => (await ensureObject(kube, manifest, { fn: 'f', known }, {})).object;

async function repairedAfter(manifest, edit) {
  const { uid } = (await ensure(manifest)).metadata;
  await kube.patch(manifest, edit, { manager: 'kubectl-edit' });
  return ensure(manifest, { uid, origin: 'created', drift: 1 });
}

test("a Service's edited port is put back, and others' fields stay", async () => {
  const manifest = service('web', [{ name: 'http', port: 80, appProtocol: 'http' }]);
  const edit = { spec: { ports: [{ name: 'http', port: 81 }], sessionAffinity: 'ClientIP' } };
  expect((await repairedAfter(manifest, edit)).spec).toMatchObject({ ...manifest.spec, sessionAffinity: 'ClientIP' });
  // The repair owns nothing that the hub could not take away again.
  const { spec } = await ensure(service('web', [{ name: 'http', port: 82 }]));
  expect(spec.ports.map(({ port }) => port)).toEqual([82]);
});

test('a variable that was given another source is put back', async () => {
  const labels = { app: 'a' };
  const template = (source) => ({
    metadata: { labels },
    spec: { containers: [{ name: 'a', image: 'none', env: [{ name: 'MODE', ...source }] }] },
  });
  const spec = { selector: { matchLabels: labels }, template: template({ value: 'safe' }) };
  const edit = { spec: { template: template({ valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }) } };
  const repaired = await repairedAfter({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: place('a'), spec }, edit);
  expect(repaired.spec.template.spec.containers[0].env).toEqual([{ name: 'MODE', value: 'safe' }]);
});

test('a port that the member added stays, also when a change on the hub clashes with it', async () => {
  const ports = [
    { name: 'http', port: 80 },
    { name: 'own', port: 90 },
  ];
  expect((await repairedAfter(service('more', [ports[0]]), { spec: { ports } })).spec.ports).toMatchObject(ports);
  await expect(ensure(service('more', [{ name: 'own', port: 91 }]))).rejects.toMatchObject({ code: 422 });
});

describe("what a member's controller fills in", () => {
  const CERTIFICATE = btoa('-----BEGIN CERTIFICATE-----\nfilled in');
  const rule = (resource) => ({
    apiGroups: ['a.example'],
    apiVersions: ['*'],
    operations: ['CREATE'],
    resources: [resource],
  });
  const webhookWith = (name, caBundle) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name },
    webhooks: [
      {
        name: 'hook.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        timeoutSeconds: 10,
        clientConfig: { service: place('absent'), caBundle },
        rules: [rule('sent')],
      },
    ],
  });
  const set = (path, value) => ({ op: 'add', path: `/webhooks/0/${path}`, value });
  const filled = [set('clientConfig/caBundle', CERTIFICATE), set('rules', [rule('filled')])];

  async function sentAgainAfter(manifest, patch, manager) {
    const { uid } = (await ensure(manifest)).metadata;
    const patched = await kube.patch(manifest, patch, { manager });
    return { patched, object: await ensure(manifest, { uid, origin: 'created', drift: 1 }) };
  }

  test.each([undefined, '', 'Cg=='])(
    "a webhook's caBundle of %j and its rules stay, with no write",
    async (caBundle) => {
      const { patched, object } = await sentAgainAfter(
        webhookWith(`open-${caBundle?.length}`, caBundle),
        filled,
        'webhook',
      );
      expect(object).toEqual(patched);
    },
  );

  test("a real caBundle is put back, and so is a person's edit of the rules", async () => {
    const real = btoa('-----BEGIN CERTIFICATE-----\nsent');
    const [hook] = (await sentAgainAfter(webhookWith('real', real), filled, 'webhook')).object.webhooks;
    expect(hook).toMatchObject({ clientConfig: { caBundle: real }, rules: [rule('sent')] });
    const [edited] = (await sentAgainAfter(webhookWith('edited', ''), filled, 'kubectl-edit')).object.webhooks;
    expect(edited).toMatchObject({ clientConfig: { caBundle: CERTIFICATE }, rules: [rule('sent')] });
  });

  test("an aggregated ClusterRole's rules stay", async () => {
    const role = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: 'aggregated' },
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: { 'example.com/aggregate': 'true' } }] },
      rules: [],
    };
    const part = { ...role, metadata: { name: 'part', labels: { 'example.com/aggregate': 'true' } } };
    const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
    await kube.create({ ...part, aggregationRule: undefined, rules });
    const { object } = await sentAgainAfter(role, { rules }, 'clusterrole-aggregation-controller');
    expect(object.rules).toEqual(rules);
  });
});
