// Whole add-ons, from `clusterbus pack` to a pushed member and one with an agent. Each test goes on from the last.
import { behind, packAndApply, writesTo } from '../../../support/add-ons.js';
import { configMap, useBundles } from '../../../support/bundles.js';
import { configMaps, GIZMO, looseCrd, NAMESPACES } from '../../../support/fleet.js';
import { useProject } from '../../../support/project.js';
import { useStack } from '../../../support/stack.js';
import { namespace } from '../../../support/tasks.js';
import { until } from '../../../support/until.js';
import { ingressNginx, metricsServer } from './add-ons/manifests.js';
import { completeAndExpire, makeAvailable, serveApi } from './add-ons/node.js';

const project = useProject();
const stack = useStack({ env: { CLUSTERBUS_LEASE: '6s' } });
const fleet = useBundles(stack, {
  dialled: ['dialled'],
  functions: ['bundles', 'fan-out'],
  async startMember(name) {
    const member = await stack.startMember(name);
    return behind(await member.proxy(), member);
  },
});

const text = expect.stringContaining;
const present = (path) => fleet.each(({ api }) => until(() => api.get(path)));
const absent = (path) => fleet.each(({ api }) => until(async () => !(await api.get(path))));

describe('ingress-nginx', () => {
  const HOME = `${NAMESPACES}/ingress-nginx`;
  const CONTROLLER = '/apis/apps/v1/namespaces/ingress-nginx/deployments/ingress-nginx-controller';
  const WEBHOOK = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/ingress-nginx-admission';
  const CLASS = '/apis/networking.k8s.io/v1/ingressclasses/nginx';
  const ROLE = '/apis/rbac.authorization.k8s.io/v1/clusterroles/ingress-nginx';
  const JOBS = ['create', 'patch'].map(
    (step) => `/apis/batch/v1/namespaces/ingress-nginx/jobs/ingress-nginx-admission-${step}`,
  );
  const VERSION = 'app.kubernetes.io/version';
  const caOf = ({ identity }) => btoa(identity().cert);

  const apply = (version, rules) =>
    packAndApply(stack, project, 'ingress', {
      manifests: [ingressNginx(project, version)],
      rules,
      onRemoval: 'Delete',
    });

  const arrived = (version) =>
    fleet.each(async ({ api }) => {
      for (const path of [CONTROLLER, ...JOBS, CLASS, WEBHOOK])
        await until(async () => (await api.get(path))?.metadata.labels[VERSION] === version);
    });

  /** The second Job reads the webhook, and writes it back with the member's own authority. */
  const runJobs = () =>
    fleet.each(async (member) => {
      const webhook = await member.api.get(WEBHOOK);
      Object.assign(webhook.webhooks[0].clientConfig, { caBundle: caOf(member) });
      await member.api.put(`${WEBHOOK}?fieldManager=kube-webhook-certgen`, webhook);
      for (const path of JOBS) await completeAndExpire(member.api, path);
    });

  const hasItsOwnCa = () =>
    fleet.each(async (member) =>
      expect((await member.api.get(WEBHOOK)).webhooks[0].clientConfig.caBundle).toBe(caOf(member)),
    );

  /** A repair shows that clusterbus has acted on all that came before it. */
  async function expectNoFight() {
    await fleet.each(async (member) => {
      const skipped = member.requests.length;
      await member.api.delete(CLASS);
      await until(() => member.api.get(CLASS));
      expect(writesTo(member, skipped).filter((write) => /webhook|jobs/.test(write))).toEqual([]);
      for (const path of JOBS) expect(await member.api.get(path)).toBeUndefined();
    });
    await hasItsOwnCa();
    await fleet.ready('ingress');
  }

  test('installs with no rule, and creates nothing on the hub', async () => {
    await apply('1.14.3');
    await arrived('1.14.3');
    await runJobs();
    await fleet.shows('ingress', { phase: 'Progressing' });
    await fleet.each(({ api }) => makeAvailable(api, CONTROLLER));
    await fleet.ready('ingress');
    await expectNoFight();
    for (const path of [HOME, WEBHOOK, CLASS, ROLE]) expect(await stack.hub.get(path)).toBeUndefined();
  });

  test('keeps its caBundle through an upgrade, which runs each Job once more', async () => {
    await apply('1.15.1');
    await arrived('1.15.1');
    await hasItsOwnCa();
    await fleet.each(({ api }) => makeAvailable(api, CONTROLLER));
    await fleet.shows('ingress', { revision: 2, phase: 'Progressing' });
    await runJobs();
    expect((await fleet.ready('ingress')).status).toMatchObject({ stableRevision: 2, healthy: 2 });
    await expectNoFight();
  });

  test('keeps its caBundle through a repair of the webhook itself', async () => {
    await fleet.each(async ({ api }) => {
      const edit = [{ op: 'replace', path: '/webhooks/0/rules/0/resources', value: ['ingressclasses/none'] }];
      await api.patch(`${WEBHOOK}?fieldManager=kubectl-edit`, edit);
      await until(async () => (await api.get(WEBHOOK)).webhooks[0].rules[0].resources[0] === 'ingresses');
    });
    await expectNoFight();
  });

  test('is removed within the default limit, but for its namespace', async () => {
    await fleet.delete('ingress');
    await fleet.gone('ingress');
    for (const path of [CONTROLLER, WEBHOOK, CLASS, ROLE]) await absent(path);
    await fleet.holds('ingress-nginx', []);
    await fleet.each(async ({ api }) => expect((await api.get(`${HOME}/services`)).items).toEqual([]));
    await fleet.is('Ready', { status: 'True' });
  });

  test('runs its Jobs again when it is installed anew, and with `recreate` upgrades past one that is stuck', async () => {
    const rules = [{ target: { kind: 'Job' }, recreate: true }];
    await apply('1.15.1', rules);
    await arrived('1.15.1');
    await apply('1.14.3', rules);
    await arrived('1.14.3');
    await runJobs();
    await fleet.each(({ api }) => makeAvailable(api, CONTROLLER));
    await fleet.ready('ingress');
  });
});

describe('metrics-server', () => {
  const API = 'metrics.k8s.io/v1beta1';
  const GIZMOS = '/apis/example.com/v1/namespaces/shop/gizmos';
  const gizmo = (name) => ({ ...GIZMO, metadata: { name, namespace: 'shop' }, spec: { size: 1 } });
  // The deletions of ingress-nginx have used up the default.
  const ROOMY = { pruneLimit: 100 };

  const apply = (rules) => packAndApply(stack, project, 'metrics', { manifests: [metricsServer(project)], rules });
  const isDown = () => fleet.each(({ api }) => expect(api.get(`/apis/${API}`)).rejects.toMatchObject({ code: 503 }));

  test('installs from kustomize, and is not healthy while its APIService is down', async () => {
    await apply();
    await fleet.each(({ api }) =>
      makeAvailable(api, '/apis/apps/v1/namespaces/kube-system/deployments/metrics-server'),
    );
    await fleet.shows('metrics', { phase: 'Progressing', message: text('APIService v1beta1.metrics.k8s.io') });
    await isDown();
  });

  test('stops no other delivery meanwhile', async () => {
    await stack.hub.post(NAMESPACES, namespace('team'));
    await fleet.apply('shop', [looseCrd('Gizmo'), gizmo('kept'), gizmo('dropped'), configMap('shop', 'map')], ROOMY);
    await present(`${NAMESPACES}/team`);
    await fleet.ready('shop');

    await fleet.each(async ({ api }) => {
      await api.patch(`${GIZMOS}/kept`, { spec: { size: 2 } });
      await api.delete(configMaps('shop', 'map'));
      await until(async () => (await api.get(`${GIZMOS}/kept`)).spec.size === 1);
    });
    await fleet.holds('shop', ['map']);

    await fleet.apply('shop', [looseCrd('Gizmo'), gizmo('kept')], ROOMY);
    await absent(`${GIZMOS}/dropped`);
    await fleet.holds('shop', []);
    await fleet.ready('shop');
    await fleet.is('Synced', { status: 'True' });
    await isDown();
  });

  test('turns healthy once the APIService answers', async () => {
    const port = await serveApi(fleet.members[0].identity(), API);
    const onLoopback = { type: 'ExternalName', externalName: 'localhost', ports: [{ port }] };
    await apply([
      { target: { kind: 'Service' }, patch: [{ op: 'add', path: '/spec', value: onLoopback }] },
      { target: { kind: 'APIService' }, patch: [{ op: 'add', path: '/spec/service/port', value: port }] },
    ]);
    await fleet.ready('metrics');
  });
});
