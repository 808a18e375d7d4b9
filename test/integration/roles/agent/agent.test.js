import { credsAuthenticator } from 'nats';
import { joinAgent } from '../../../support/agents.js';
import { useStack } from '../../../support/stack.js';
import {
  answerTo,
  backlogOf,
  conditionOf,
  createStreams,
  MEMBERS,
  namespace,
  overhear,
  publishTask,
  resultsOf,
  tasksOf,
} from '../../../support/tasks.js';
import { until } from '../../../support/until.js';

const stack = useStack({ env: { CLUSTERBUS_LEASE: '3s', CLUSTERBUS_SILENCE: '6s' } });
const NAME = 'edge.1';
let member, joined, agent, heard, jsm;

beforeAll(async () => {
  [jsm, heard] = [await createStreams(stack), await overhear(stack)];
  stack.role(['courier']);
  member = await stack.startMember('edge');
  joined = await joinAgent(stack, member, NAME, { flags: ['--image', 'example.com/clusterbus:1'] });
  agent = await joined.start();
});

const ask = async (objects, fields) => answerTo(heard, await publishTask(stack, NAME, objects, fields));
const outcomes = ({ items }) => items.map(({ code, reason }) => `${code} ${reason}`);
const held = (name) => member.api.get(`/api/v1/namespaces/${name}`);
const dial = (creds, options) =>
  stack.connect({ authenticator: credsAuthenticator(Buffer.from(creds)), reconnect: false, ...options });
const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'sent', namespace: 'default' } };

test('with just what join printed, an agent carries out tasks and reports Ready and the version', async () => {
  expect(outcomes(await ask([namespace('a')]))).toEqual(['201 Created']);
  expect(await held('a')).toBeDefined();
  const { gitVersion } = await member.api.get('/version');
  await until(async () => {
    expect((await stack.hub.get(`${MEMBERS}/${NAME}`)).status).toMatchObject({
      version: gitVersion,
      lastContactTime: expect.stringMatching(/^\d{4}-.*Z$/),
      conditions: [{ type: 'Ready', status: 'True' }],
    });
  });
  await until(async () => expect(await backlogOf(stack, NAME)).toEqual([]));
  expect(agent.logs).not.toContain('the bus refused');
});

test('the printed pod passes the restricted Pod Security level, and its account reads no Secret', async () => {
  const { spec } = joined.objects.find(({ kind }) => kind === 'Deployment').spec.template;
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await member.api.patch('/api/v1/namespaces/clusterbus-system', { metadata: { labels } });
  const create = (podSpec) =>
    member.api.post('/api/v1/namespaces/clusterbus-system/pods?dryRun=All', { metadata: { name: 'p' }, spec: podSpec });
  const loose = { ...spec, containers: [{ ...spec.containers[0], securityContext: {} }] };
  await until(() => expect(create(loose)).rejects.toThrow('violates PodSecurity'));
  expect((await create(spec)).spec.containers).toMatchObject([
    {
      image: 'example.com/clusterbus:1',
      securityContext: { runAsNonRoot: true, readOnlyRootFilesystem: true },
      env: expect.arrayContaining([{ name: 'CLUSTERBUS_METRICS_PORT', value: '9464' }]),
      readinessProbe: { httpGet: { path: '/readyz', port: 9464 } },
      livenessProbe: { httpGet: { path: '/healthz', port: 9464 } },
    },
  ]);
  const account = stack.client(joined.kubeconfig);
  for (const path of ['secrets', 'namespaces/clusterbus-system/secrets', 'pods', 'namespaces/default/configmaps']) {
    await expect(account.get(`/api/v1/${path}`)).rejects.toMatchObject({ code: 403 });
  }
});

describe("an agent's credentials are refused", () => {
  let nats;
  const refusals = [];
  const uid = () => joined.cluster.metadata.uid;
  beforeAll(async () => {
    nats = await dial(joined.creds);
    void (async () => {
      for await (const { permissionContext } of nats.status()) if (permissionContext) refusals.push(permissionContext);
    })();
  });

  test.each([
    ['reading events', 'subscription', () => 'clusterbus.events.>'],
    ['reading stored events', 'publish', () => '$JS.API.STREAM.MSG.GET.CLUSTERBUS_EVENTS'],
    ["seeing another's tasks", 'subscription', () => tasksOf('other')],
    ["seeing another's answers", 'subscription', () => resultsOf('other')],
    ["seeing another's replies", 'subscription', () => '_CLUSTERBUS.inbox.default.other.>'],
    ["seeing the roles' replies", 'subscription', () => '_INBOX.>'],
    ["taking another's tasks", 'publish', () => '$JS.API.CONSUMER.MSG.NEXT.CLUSTERBUS_TASKS.member-other'],
    ["acknowledging another's task", 'publish', () => '$JS.ACK.CLUSTERBUS_TASKS.member-other.1.1.1.1.0'],
    [
      "asking another's consumer for its next task, under a subject that ends like its own",
      'publish',
      () => `$JS.ACK.CLUSTERBUS_TASKS.member-other.CLUSTERBUS_TASKS.member-${uid()}.1.1.1`,
    ],
    ['changing its consumer', 'publish', () => `$JS.API.CONSUMER.CREATE.CLUSTERBUS_TASKS.member-${uid()}`],
    ['answering for another', 'publish', () => resultsOf('other')],
    ['beating for another', 'publish', () => '_CLUSTERBUS.member.default.other.agent'],
    ["asking for another's Secrets", 'publish', () => '_CLUSTERBUS.member.default.other.secrets'],
    ['sending another a task', 'publish', () => tasksOf('other')],
    ['sending itself a task', 'publish', () => tasksOf(NAME)],
    ['publishing an event', 'publish', () => 'clusterbus.events.namespace._.a.deleted'],
  ])('%s', async (_, operation, subjectOf) => {
    const subject = subjectOf();
    if (operation === 'publish') nats.publish(subject, '{}');
    else nats.subscribe(subject, { callback: () => undefined });
    await until(() => expect(refusals).toContainEqual(expect.objectContaining({ operation, subject })));
  });

  test("a reply that is addressed to another's tasks stays in the agent's own account", async () => {
    const before = (await jsm.streams.info('CLUSTERBUS_RESULTS')).state.last_seq;
    nats.publish(resultsOf(NAME), 'junk', { reply: tasksOf('other') });
    await until(async () => (await jsm.streams.info('CLUSTERBUS_RESULTS')).state.last_seq > before);
    await ask([namespace('a')]);
    expect(heard.tasks.map(({ subject }) => subject)).not.toContain(tasksOf('other'));
  });
});

test('G11: the hub decides the kinds and the UID, and a kind that the RBAC lacks names the fix', async () => {
  const send = () => ask([configMap], { uri: '/api/v1/configmaps' });
  expect(outcomes(await send())).toEqual(['403 KindNotAllowed']);
  const stale = await ask([namespace('stale')], { headers: { 'Clusterbus-Member': 'old' } });
  expect(outcomes(stale)).toEqual(['410 WrongCluster']);

  const rbac = (kind) => ({ apiVersion: 'rbac.authorization.k8s.io/v1', kind });
  await stack.hub.post('/apis/clusterbus.io/v1alpha1/propagations', {
    apiVersion: 'clusterbus.io/v1alpha1',
    kind: 'Propagation',
    metadata: { name: 'more' },
    spec: {
      clusterNamespaces: ['default'],
      resources: [{ apiVersion: 'v1', kind: 'ConfigMap' }, rbac('Role'), rbac('RoleBinding')],
    },
  });
  expect((await send()).items[0].message).toMatch(
    /resource "configmaps".*"clusterbus join default\/edge\.1 --rbac-only"/,
  );

  const again = await joinAgent(stack, member, NAME);
  expect(again.stderr).toContain('"escalate" or "bind"');
  await until(async () => expect((await send()).code).toBe(200));
  const { metadata } = configMap;
  const role = { ...rbac('Role'), metadata, rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] };
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'edit' };
  for (const object of [role, { ...rbac('RoleBinding'), metadata, roleRef }]) {
    const uri = `/apis/${object.apiVersion}/${object.kind.toLowerCase()}s`;
    expect(outcomes(await ask([object], { uri }))).toEqual(['201 Created']);
  }
});

test("a paused member's tasks wait, and G6: heartbeats write nothing", async () => {
  await stack.hub.patch(`${MEMBERS}/${NAME}`, { spec: { paused: true } });
  await until(() => agent.logs.includes('the member is paused'));
  await until(async () => (await conditionOf(stack, NAME, 'Ready')).observedGeneration === 2);
  const { resourceVersion } = (await stack.hub.get(`${MEMBERS}/${NAME}`)).metadata;
  const id = await publishTask(stack, NAME, [namespace('later')]);
  const beats = stack.nats.subscribe('_CLUSTERBUS.member.default.edge_1.agent', { max: 3, callback: () => undefined });
  await until(() => beats.getReceived() === 3);
  expect(await held('later')).toBeUndefined();
  expect((await stack.hub.get(`${MEMBERS}/${NAME}`)).metadata.resourceVersion).toBe(resourceVersion);
  await stack.hub.patch(`${MEMBERS}/${NAME}`, { spec: { paused: false } });
  expect((await answerTo(heard, id)).code).toBe(200);
});

test('an agent whose credentials are revoked says so', async () => {
  await stack.hub.delete(`${MEMBERS}/${NAME}`);
  await until(() => expect(agent.logs).toMatch(/the bus refused.*replace the credentials.*revoked/));
});
