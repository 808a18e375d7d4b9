import { randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inboxPrefix } from '../../../dist/src/delivery/wire/agent-subjects.js';
import { parseReference } from '../../../dist/src/delivery/wire/bodies.js';
import { partsFromCourier } from '../../../dist/src/delivery/wire/body-calls.js';
import { credsLogin } from '../../../dist/src/platform/nats/login.js';
import { joinAgent } from '../../support/agents.js';
import { startControllers } from '../../support/controllers.js';
import {
  CONFIG_MAPS,
  configMaps,
  CRDS,
  looseCrd,
  NAMESPACES,
  propagation,
  PROPAGATIONS,
  soon,
} from '../../support/fleet.js';
import { useStack } from '../../support/stack.js';
import { backlogOf, conditionOf, declareMember, MEMBERS, namespace, overhear } from '../../support/tasks.js';
import { until } from '../../support/until.js';

const FUNCTION = fileURLToPath(new URL('../../fixtures/add-on.js', import.meta.url));
const ADMISSION = 'admissionregistration.k8s.io/v1';
const WEBHOOKS = `/apis/${ADMISSION}/validatingwebhookconfigurations`;
const KINDS = [
  ...['ConfigMap', 'Secret', 'Job.batch', 'Mouse.example.com', 'APIService.apiregistration.k8s.io'],
  ...['CustomResourceDefinition.apiextensions.k8s.io', 'ValidatingWebhookConfiguration.admissionregistration.k8s.io'],
  'HorizontalPodAutoscaler.autoscaling',
];

const stack = useStack({ propagation: false });
const members = [];
let heard, joined;
let plans = 0;

const each = (action) => Promise.all(members.map(action));
const eventually = (assert) => each((member) => soon(() => assert(member).then(() => true)));
const appears = (path) => eventually(async ({ api }) => expect(await api.get(path)).toBeDefined());
const place = (name, home = 'default') => ({ name, namespace: home });
const configMap = (name, data = {}, home) => ({ ...CONFIG_MAPS, metadata: place(name, home), data });
const reasonsHeard = () => heard.results.splice(0).flatMap(({ items }) => items.map(({ reason }) => reason));

beforeAll(async () => {
  stack.role(['watcher']);
  stack.role(['worker', 'fan-out', FUNCTION], { ADD_ON_DIR: stack.dir });
  stack.role(['courier']);
  await stack.hub.post('/apis/clusterbus.io/v1alpha1/bundlerevisions', {
    apiVersion: 'clusterbus.io/v1alpha1',
    kind: 'BundleRevision',
    metadata: { name: 'kinds' },
    spec: { format: 1, bundle: 'kinds', digest: 'a'.repeat(16), kinds: KINDS, template: {} },
  });
  for (const name of ['pushed', 'dialled']) members.push({ ...(await stack.startMember(name)), name });
  joined = await joinAgent(stack, members[1], 'dialled', { flags: ['--bundles'] });
  await joined.start();
  await declareMember(stack, 'pushed', members[0].kubeconfig);
  await eventually(async ({ name }) => expect((await conditionOf(stack, name, 'Ready')).status).toBe('True'));
  heard = await overhear(stack);
});

/** Has the function send these objects. Returns a function that waits for a result with these fields. */
async function send(objects, rest) {
  const plan = `plan-${++plans}`;
  await writeFile(join(stack.dir, `${plan}.json`), JSON.stringify({ objects, rest }));
  await each(({ name }) => stack.hub.patch(`${MEMBERS}/${name}`, { metadata: { annotations: { plan } } }));
  return (fields = { pending: 0, failed: 0, dropped: 0, outdated: false }) =>
    eventually(async ({ name }) => {
      expect(JSON.parse(await readFile(join(stack.dir, `${name}.json`), 'utf8'))).toMatchObject({ plan, ...fields });
    });
}
const deliver = async (objects, rest = 'removed') => (await send(objects, rest))();

/** Its Service does not exist, so it refuses all that it matches. */
const brokenWebhook = (name, objectSelector) => ({
  apiVersion: ADMISSION,
  kind: 'ValidatingWebhookConfiguration',
  metadata: { name },
  webhooks: [
    {
      name: `${name}.example.com`,
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { service: place('absent') },
      objectSelector,
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['configmaps'] }],
    },
  ],
});

test('a large CRD, its object and an empty Secret arrive without one refusal, and go in reverse', async () => {
  const crd = looseCrd('Mouse');
  [crd.metadata.name, crd.spec.names.plural] = ['mice.example.com', 'mice'];
  crd.spec.versions[0].schema.openAPIV3Schema.description = randomBytes(300_000).toString('hex');
  const mouse = { apiVersion: 'example.com/v1', kind: 'Mouse', metadata: place('a', 'kube-system'), spec: { n: 1 } };
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: place('certs') };
  await deliver([mouse, secret, crd, namespace('kube-system')]);
  expect(new Set(reasonsHeard())).toEqual(new Set(['Created', 'LeftAlone']));
  expect(Math.max(...heard.tasks.splice(0).map(({ bytes }) => bytes))).toBeLessThan(1000);
  await each(async ({ api }) => {
    expect((await api.get(`${CRDS}/mice.example.com`)).spec.versions).toEqual(crd.spec.versions);
    expect(await api.get('/apis/example.com/v1/namespaces/kube-system/mice/a')).toMatchObject(mouse);
    expect(await api.get(`${NAMESPACES}/default/secrets/certs`)).toMatchObject(secret);
  });

  await deliver([]);
  const deleted = heard.tasks.filter(({ method, cluster }) => method === 'DELETE' && cluster === 'pushed');
  expect(deleted.flatMap(({ names }) => names).slice(0, 3)).toEqual(['certs', 'a', 'mice.example.com']);
});

test('a kind that no bundle names is refused', async () => {
  const result = await send([{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: place('a') }]);
  await result({ failures: [{ reason: 'KindNotAllowed' }] });
});

test('an absent member has one task waiting, no agent can read its body, and a lost body is stored again', async () => {
  const pause = (paused) => stack.hub.patch(`${MEMBERS}/pushed`, { spec: { paused } });
  const objects = [configMap('large', { text: randomBytes(2000).toString('hex') }), namespace('later')];
  await deliver([namespace('later')]);
  await pause(true);
  // Only the paused member is given this plan, so that no courier has the body in its cache.
  const [dialled] = members.splice(1);
  const result = await send([...objects, { apiVersion: 'v1', kind: 'Secret', metadata: place('after') }]);
  await result({ pending: 2 });
  const [task, ...more] = await backlogOf(stack, 'pushed');
  expect(more).toEqual([]);

  const member = place('dialled');
  const nats = await stack.connect({ authenticator: credsLogin(() => joined.creds), inboxPrefix: inboxPrefix(member) });
  const { digest } = parseReference(task.references[0]);
  expect(await partsFromCourier({ nats }, member, task.seq)(digest, 0)).toBeUndefined();

  const { streams } = await stack.nats.jetstreamManager();
  expect((await streams.purge('CLUSTERBUS_SENT', { filter: `_CLUSTERBUS.sent.body.${digest}.*` })).purged).toBe(1);
  await pause(false);
  await result();
  members.push(dialled);
  expect(reasonsHeard()).toContain('BodyMissing');
  expect(await members[0].api.get(configMaps('default', 'large'))).toMatchObject(objects[0]);
});

test('a webhook that is down refuses objects until it goes, and does not block the task that removes it', async () => {
  const webhook = brokenWebhook('everything');
  await send([webhook], 'removed');
  const probe = (api) => api.post(`${configMaps('default')}?dryRun=All`, configMap('probe'));
  await eventually(({ api }) => expect(probe(api)).rejects.toThrow('failed calling webhook'));
  const refused = await send([webhook, configMap('guarded')]);
  await refused({ failures: [{ name: 'guarded', message: expect.stringContaining('failed calling webhook') }] });
  await deliver([brokenWebhook('everything', { matchLabels: { no: 'object' } }), configMap('guarded')], null);
  await deliver([]);
  await each(async ({ api }) => expect(await api.get(`${WEBHOOKS}/everything`)).toBeUndefined());
});

test('delivery and repair go on while an APIService is down', async () => {
  const spec = { service: place('absent'), group: 'metrics.k8s.io', version: 'v1beta1', insecureSkipTLSVerify: true };
  const apiService = {
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: 'v1beta1.metrics.k8s.io' },
    spec: { ...spec, groupPriorityMinimum: 100, versionPriority: 100 },
  };
  await deliver([apiService]);
  await eventually(({ api }) => expect(api.get('/apis/metrics.k8s.io/v1beta1')).rejects.toMatchObject({ code: 503 }));
  await deliver([apiService, configMap('meanwhile')]);
  await each(({ api }) => api.delete(configMaps('default', 'meanwhile')));
  await appears(configMaps('default', 'meanwhile'));
  await each(async ({ name }) => expect(await conditionOf(stack, name, 'Ready')).toMatchObject({ status: 'True' }));
  await deliver([]);
});

test('an object in another apiVersion is the same object', async () => {
  const path = '/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/a';
  const scaler = (version, maxReplicas) => ({
    apiVersion: `autoscaling/${version}`,
    kind: 'HorizontalPodAutoscaler',
    metadata: place('a'),
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' }, maxReplicas },
  });
  await deliver([scaler('v1', 2)]);
  const before = await each(({ api }) => api.get(path));
  await deliver([scaler('v2', 3)]);
  const kept = before.map(({ metadata: { uid } }) => ({ metadata: { uid }, spec: { maxReplicas: 3 } }));
  expect(await each(({ api }) => api.get(path))).toMatchObject(kept);
});

test('a Job that deletes itself runs once for each content, and again after it was removed', async () => {
  const controllers = await each((member) => startControllers(stack, member));
  const job = (image) => ({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: place('once'),
    spec: {
      completions: 0,
      ttlSecondsAfterFinished: 0,
      template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image }] } },
    },
  });
  const creationsFor = async (objects) => {
    reasonsHeard();
    await deliver(objects);
    await until(() => heard.results.filter(({ items }) => items[0].reason === 'AlreadyRun').length >= members.length);
    return reasonsHeard().filter((reason) => reason === 'Created').length;
  };
  try {
    expect(await creationsFor([job('one')])).toBe(2);
    expect(await creationsFor([job('two')])).toBe(2);
    await deliver([]);
    expect(await creationsFor([job('two')])).toBe(2);
  } finally {
    await Promise.all(controllers.map((controller) => controller.kill()));
  }
});

describe('with a Propagation', () => {
  const home = 'shared';
  const onHub = (name, data) => stack.hub.post(configMaps(home), configMap(name, data, home));
  const onMembers = (name) => each(({ api }) => api.get(configMaps(home, name)));
  const synced = (fields) =>
    eventually(async ({ name }) => expect(await conditionOf(stack, name, 'Synced')).toMatchObject(fields));
  const arrives = (name, data) =>
    eventually(async ({ api }) => expect((await api.get(configMaps(home, name))).data).toEqual(data));
  /** The same object as before, still as created, and with nothing left of its former holder. */
  const expectHandedOver = async (name, before, fn) => {
    for (const [index, { metadata }] of (await onMembers(name)).entries()) {
      expect(metadata).toMatchObject({
        uid: before[index].metadata.uid,
        labels: { 'clusterbus.io/managed': 'created' },
      });
      expect(metadata.managedFields.map(({ manager }) => manager)).toEqual([`clusterbus-task/${fn}`]);
      expect(Object.keys(metadata.annotations)).toEqual([`sent.clusterbus.io/${fn}`]);
    }
  };

  beforeAll(async () => {
    await stack.hub.post(NAMESPACES, namespace(home, { labels: { case: home } }));
    const namespaceSelector = { matchLabels: { case: home } };
    const spec = { clusterNamespaces: ['default'], namespaceSelector, resources: [CONFIG_MAPS] };
    await stack.hub.post(PROPAGATIONS, propagation(home, spec));
    await appears(`${NAMESPACES}/${home}`);
  });

  test('an object larger than a message arrives', async () => {
    const data = { text: `${'"'.repeat(600_000)}é` };
    await onHub('huge', data);
    await arrives('huge', data);
  });

  test('the Propagation keeps what it holds, and hands it over once it no longer sends it', async () => {
    await onHub('first', { old: 'hub' });
    await arrives('first', { old: 'hub' });
    const before = await onMembers('first');
    const result = await send([namespace(home), configMap('first', { new: 'add-on' }, home)]);
    await result({
      failed: 1,
      failures: [{ reason: 'Conflict', message: expect.stringContaining('function fan-out') }],
    });
    expect(await onMembers('first')).toEqual(before);
    await stack.hub.delete(configMaps(home, 'first'));
    await result();
    await arrives('first', { new: 'add-on' });
    await expectHandedOver('first', before, 'add-on');
  });

  test.each(['removed', 'let go'])('it reports a conflict until the object is %s, not just left out', async (rest) => {
    const name = rest.replace(' ', '-');
    await deliver([configMap(name, { old: 'add-on' }, home)]);
    const before = await onMembers(name);
    await deliver([], null);
    await onHub(name, { new: 'hub' });
    await synced({ status: 'False', reason: 'Conflict', message: expect.stringContaining('function add-on') });
    expect(await onMembers(name)).toEqual(before);
    await deliver([], rest);
    await synced({ status: 'True' });
    await arrives(name, { new: 'hub' });
    await expectHandedOver(name, before, 'fan-out');
  });

  test('a sender that has stopped waiting does not keep the object from being deleted', async () => {
    await deliver([configMap('unwanted', {}, home)]);
    await onHub('unwanted', {});
    await synced({ reason: 'Conflict' });
    reasonsHeard();
    await stack.hub.delete(configMaps(home, 'unwanted'));
    await until(() => heard.results.filter(({ items }) => items[0].reason === 'LetGo').length >= members.length);
    await deliver([]);
    expect(await onMembers('unwanted')).toEqual([undefined, undefined]);
  });
});
