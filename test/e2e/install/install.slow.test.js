// Follows one install from start to uninstall, in the order of docs/guides/install.md. Each role has only its own token
// and bus credentials.
import { documentsIn, joinAgent } from '../../support/agents.js';
import { connectAs } from '../../support/bus-user.js';
import { GENERATIONS, pathOf } from '../../support/cluster-api.js';
import { configMaps, NAMESPACES, propagation, PROPAGATIONS } from '../../support/fleet.js';
import { succeeds, SYSTEM, TestInstall, WORKLOADS } from '../../support/install.js';
import { membersOf } from '../../support/members.js';
import { TestStack, useStack } from '../../support/stack.js';
import { conditionOf, MEMBERS, namespace, SECRETS } from '../../support/tasks.js';
import { until } from '../../support/until.js';

const capi = GENERATIONS.v1beta2;
const stack = useStack({ propagation: false, crds: capi.crds() });
const successor = new TestStack();
const install = new TestInstall(stack);
const FLAGS = ['--image', 'example.com/clusterbus:1', '--propagate', 'configmaps'];
const BADGE = 'test/support/badge.ts';
const BADGES = '/apis/example.com/v1/namespaces/default/badges';
const TASKS = 'CLUSTERBUS_TASKS';
const members = {};
const connections = [];
let admin, adminEnv, agent;

const hub = () => install.stack.hub;
const patiently = (check) => until(check, { timeout: 60_000 });
const eachMember = (action) => Promise.all(Object.entries(members).map(([name, { api }]) => action(api, name)));
const inDefault = (object) => ({ ...object, metadata: { ...object.metadata, namespace: 'default' } });
const dataOf = async () =>
  (await hub().get(`${SYSTEM}/secrets`)).items.map(({ metadata, data }) => [metadata.name, data]);

async function connect(creds, options) {
  const user = await connectAs(install.busUrl.split(','), creds, { maxReconnectAttempts: -1, ...options });
  connections.push(user.nats);
  return user;
}

async function joinDialled() {
  const joined = await joinAgent(install.stack, members.dialled, 'dialled', { env: adminEnv });
  agent = await joined.start();
}

async function reachesAll(name) {
  await hub().post(NAMESPACES, namespace(name, { labels: { fleet: 'yes' } }));
  await hub().post(configMaps(name), { metadata: { name: 'rules' }, data: { of: name } });
  await eachMember(async (api, member) => {
    await patiently(() => api.get(configMaps(name, 'rules')));
    await patiently(async () => (await conditionOf(install.stack, member, 'Synced')).status === 'True');
  });
}

beforeAll(async () => {
  // The install brings its own bus, so the stack's bus and its signing key are removed.
  await Promise.all([stack.servers.nats.stop(), stack.hub.delete(`${SYSTEM}/secrets/clusterbus-bus-signer`)]);
  await install.kubectl('apply', ['--crds']);
  await install.credentials('install');
  await install.kubectl('apply', FLAGS);
  [members.pushed, members.dialled] = await Promise.all(['pushed', 'dialled'].map((name) => stack.startMember(name)));
  await install.startBus();
  await install.startAll();
  adminEnv = await install.adminEnv();
  admin = await (await connect(await install.credentials('admin'))).nats.jetstreamManager({ checkAPI: false });
}, 240_000);

afterAll(async () => {
  await Promise.all(connections.map((nats) => nats.close()));
  await Promise.all([successor.stop(), install.stop()]);
});

afterEach(() => expect(install.refusals()).toEqual([]));

test('every container passes its probes, and the streams have three copies', async () => {
  await install.ready();
  for (const { passes } of install.nodes)
    for (const probe of ['readinessProbe', 'livenessProbe']) await until(() => passes(probe));
  expect((await admin.streams.info(TASKS)).cluster.replicas).toHaveLength(2);
  await expect(connect(undefined, { maxReconnectAttempts: 0 })).rejects.toThrow(/authorization|authentication/i);
});

test('a Cluster API cluster and a member with an agent get what a Propagation selects', async () => {
  const spec = {
    clusterNamespaces: ['default'],
    namespaceSelector: { matchLabels: { fleet: 'yes' } },
    resources: [{ apiVersion: 'v1', kind: 'ConfigMap' }],
    prune: 'All',
  };
  await hub().post(PROPAGATIONS, propagation('fleet', spec));
  const infra = inDefault(capi.infra('pushed'));
  const cluster = inDefault(capi.cluster('pushed', { infrastructureRef: capi.reference(infra) }));
  const pool = inDefault(capi.pool('pool', 'pushed'));
  cluster.metadata.labels = { 'clusterbus.io/import': 'true' };
  for (const object of [infra, cluster, pool]) await hub().apply(pathOf(object), object);
  await membersOf(stack).putSecret('pushed-kubeconfig', { value: members.pushed.kubeconfig });
  await joinDialled();

  await reachesAll('payments');
  for (const part of [infra, pool])
    await until(async () => (await hub().get(pathOf(part))).metadata.ownerReferences[0].kind === 'Cluster');
  await until(async () => (await hub().get(`${PROPAGATIONS}/fleet`)).status.synced === 2);
});

test('drift is repaired, and what the hub deletes is pruned', async () => {
  await eachMember((api) => api.delete(configMaps('payments', 'rules')));
  await hub().post(configMaps('payments'), { metadata: { name: 'brief' } });
  await eachMember((api) => until(async () => (await api.get(configMaps('payments'))).items.length === 2));
  await hub().delete(configMaps('payments', 'brief'));
  await eachMember((api) => until(async () => !(await api.get(configMaps('payments', 'brief')))));
});

test('a deleted member goes, and so does its queue', async () => {
  const fleet = membersOf(stack);
  await fleet.create('brief', { agent: {} });
  const queued = async () =>
    Object.keys((await admin.streams.info(TASKS, { subjects_filter: '>' })).state.subjects ?? {});
  await until(async () => (await queued()).includes('clusterbus.tasks.default.brief'));
  await fleet.delete('brief');
  await fleet.gone('brief');
  // What a run under way sends after the deletion waits for the courier's sweep, which comes once a minute.
  await until(async () => !(await queued()).includes('clusterbus.tasks.default.brief'), { timeout: 120_000 });
}, 180_000);

test("a user's function runs with its own kind, and can do no more on the hub than it declares", async () => {
  await install.kubectl('apply', [BADGE, '--crds']);
  await install.credentials('install', BADGE);
  await install.kubectl('apply', [BADGE]);
  await install.start('clusterbus-fn-badge');
  const badge = (name) => ({ apiVersion: 'example.com/v1', kind: 'Badge', metadata: { name }, spec: { text: name } });
  for (const name of ['gold', 'tin']) {
    await until(() => hub().post(BADGES, badge(name)));
    await until(async () => (await hub().get(`${BADGES}/${name}`)).status.conditions[0].status === 'True');
  }
  expect((await hub().get(configMaps('default', 'gold'))).data).toEqual({ text: 'gold' });
  await hub().delete(`${BADGES}/tin`);
  await until(async () => !(await hub().get(`${BADGES}/tin`)));
  expect((await hub().get(`${NAMESPACES}/default/events?fieldSelector=reason=Returned`)).items).not.toEqual([]);

  const own = stack.client(await install.kubeconfigOf('clusterbus-fn-badge'));
  for (const path of [SECRETS, MEMBERS, '/apis/clusterbus.io/v1alpha1/functionregistrations/fan-out'])
    await expect(own.get(path)).rejects.toMatchObject({ code: 403 });
});

test('a NatsBroker gets its children', async () => {
  const brokers = '/apis/clusterbus.io/v1alpha1/namespaces/default/natsbrokers';
  await hub().post(brokers, { apiVersion: 'clusterbus.io/v1alpha1', kind: 'NatsBroker', metadata: { name: 'team' } });
  await until(async () => (await hub().get('/apis/apps/v1/namespaces/default/statefulsets')).items.length === 1);
  await hub().delete(`${brokers}/team`);
  await until(async () => !(await hub().get(`${brokers}/team`)));
});

test('a hosted member gets its ControlPlane, which goes as far as it can without a DataStore', async () => {
  await hub().post(NAMESPACES, namespace('tenants'));
  const fleet = membersOf(stack, 'tenants');
  const plane = '/apis/clusterbus.io/v1alpha1/namespaces/tenants/controlplanes/shop';
  await fleet.create('shop', { hosted: { version: 'v1.34.3' }, deletionPolicy: 'Delete' });
  await until(async () => {
    const { conditions } = (await hub().get(plane)).status;
    expect(conditions).toContainEqual(expect.objectContaining({ type: 'Endpoint', status: 'True' }));
  });
  await fleet.delete('shop');
  await fleet.gone('shop');
  expect(await hub().get(plane)).toBeUndefined();
});

test("an administrator's commands reach the functions in their accounts", async () => {
  await until(async () => {
    const { functions } = JSON.parse(await succeeds(stack.cli(['status', '-o', 'json'], adminEnv)));
    expect(functions.map(({ name }) => name)).toEqual(expect.arrayContaining(['badge', 'fan-out']));
    expect(functions.filter(({ replicas }) => replicas !== 1)).toEqual([]);
  });
});

test('a function without sends cannot publish a task in any way', async () => {
  const task = 'clusterbus.tasks.default.nobody';
  const as = async (fn) =>
    connect(await install.credsOf(`clusterbus-fn-${fn}`), { inboxPrefix: `_INBOX_clusterbus.fn-${fn}` });
  const [badge, fanOut] = [await as('badge'), await as('fan-out')];
  const heard = [];
  connections[0].subscribe(task, { callback: (_, message) => heard.push(message.string()) });
  await connections[0].flush();

  for (const subject of [
    task,
    'clusterbus.events.namespace._.forged.added',
    '_CLUSTERBUS.state.run.fan-out.on.default.pushed',
    '$JS.API.CONSUMER.MSG.NEXT.CLUSTERBUS_WORK.fan-out_fresh',
    '$JS.API.CONSUMER.CREATE.CLUSTERBUS_STATE.push',
    '$JS.API.STREAM.CREATE.MINE',
    '$JS.API.STREAM.UPDATE.CLUSTERBUS_STATE',
    `$JS.API.STREAM.MSG.DELETE.${TASKS}`,
  ])
    expect([subject, await badge.refused(subject)]).toEqual([subject, true]);

  // Each of these is allowed, and is answered on the subject that the caller names.
  for (const subject of ['$JS.API.STREAM.INFO.CLUSTERBUS_WORK', '_CLUSTERBUS.state.poke.badge.on.default.gold']) {
    badge.nats.publish(subject, '', { reply: task });
    expect((await badge.nats.request(subject, '', { timeout: 5000 })).json().error).toBeUndefined();
  }
  expect((await fanOut.nats.request(task, 'from a sender', { timeout: 5000 })).json().stream).toBe(TASKS);
  await until(() => heard.length > 0);
  expect(heard).toEqual(['from a sender']);
});

test('a subscriber reads the present state', async () => {
  const { nats } = await connect(await install.credentials('subscriber', 'audit'));
  const filterSubjects = 'clusterbus.events.namespace._.payments.*';
  const consumer = await nats.jetstream().consumers.get('CLUSTERBUS_EVENTS', { filterSubjects });
  expect((await consumer.next({ expires: 20_000 })).json().subject).toBe('payments');
});

test("the monitoring port shows each consumer that KEDA's triggers name", async () => {
  const scalers = documentsIn(await succeeds(stack.cli(['manifests', '--keda'])));
  const [{ name, key }] = scalers.find(({ kind }) => kind === 'TriggerAuthentication').spec.secretTargetRef;
  const account = atob((await hub().get(`${SYSTEM}/secrets/${name}`)).data[key]);
  const url = `http://127.0.0.1:${install.nodes[0].ports.monitor}/jsz?acc=${account}&consumers=true`;
  const [{ id, stream_detail: streams }] = (await (await fetch(url)).json()).account_details;
  const shown = streams.flatMap(({ name: stream, consumer_detail: all = [] }) =>
    all.map((each) => `${stream} ${each.name}`),
  );
  const named = scalers
    .flatMap(({ spec }) => spec?.triggers ?? [])
    .map(({ metadata: m }) => `${m.stream} ${m.consumer}`);
  expect([id, named.length > 0, shown]).toEqual([account, true, expect.arrayContaining(named)]);
});

test('an upgrade replaces no key, and work continues while the nodes restart one by one', async () => {
  const before = await dataOf();
  expect(await install.credentials('install')).toMatch(/^(secret\/\S+ unchanged\n)+$/);
  await install.kubectl('apply', [...FLAGS, '--image', 'example.com/clusterbus:2']);
  expect(await dataOf()).toEqual(before);
  for (const { server } of install.nodes) await server.stop().then(() => server.start());
  await reachesAll('upgraded');
}, 180_000);

test('damaged credentials are written again, and no others', async () => {
  const path = `${SYSTEM}/secrets/clusterbus-bus`;
  const { data } = await hub().get(path);
  await hub().patch(path, { data: { account: btoa('damaged') } });
  const lines = (await install.credentials('install')).trim().split('\n');
  expect(lines.filter((line) => !line.endsWith('unchanged'))).toEqual(['secret/clusterbus-bus configured']);
  expect((await hub().get(path)).data.account).toBe(data.account);
});

test('without the signing key, credentials are not silently replaced', async () => {
  const { metadata, data } = await hub().get(`${SYSTEM}/secrets/clusterbus-bus-signer`);
  await hub().delete(`${SYSTEM}/secrets/${metadata.name}`);
  const result = await stack.cli(['credentials', 'install']);
  await hub().post(`${SYSTEM}/secrets`, { metadata: { name: metadata.name }, data });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('put it back') });
});

describe('a hub restored with every UID changed', () => {
  const uidsOn = async (api) => {
    const lists = await Promise.all([api.get(NAMESPACES), api.get(configMaps('payments'))]);
    return lists.flatMap(({ items }) => items.map(({ metadata }) => `${metadata.uid} ${metadata.deletionTimestamp}`));
  };
  let before;

  beforeAll(async () => {
    const kinds = 'namespaces,secrets,configmaps,clusterbus,clusters,azureclusters,machinepools,badges';
    const { items } = JSON.parse(await succeeds(stack.kubectl('get', kinds, '-A', '-o', 'json')));
    before = await eachMember(uidsOn);
    await Promise.all([install.stopRoles(), agent.stop()]);
    await Promise.all(Object.values(stack.servers).map((server) => server.kill()));

    install.stack = await successor.start({ propagation: false, crds: capi.crds() });
    await Promise.all([successor.servers.nats.stop(), hub().delete(`${SYSTEM}/secrets/clusterbus-bus-signer`)]);
    for (const args of [[], [BADGE]]) await install.kubectl('apply', [...args, '--crds']);
    await until(() => hub().get(BADGES));
    const restored = items
      .filter(({ metadata }) => !/^(default|kube-.*)$/.test(metadata.name) && !/^kube-/.test(metadata.namespace ?? ''))
      .map(({ metadata, ...object }) => {
        const { name, namespace: home, labels, annotations, finalizers } = metadata;
        return { ...object, status: undefined, metadata: { name, namespace: home, labels, annotations, finalizers } };
      });
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: restored });
    await succeeds(successor.kubectl('apply', '--server-side', '--force-conflicts', '-f', '-', { input }));
    expect(await install.credentials('install')).toMatch(/^(secret\/\S+ unchanged\n)+$/);
    await install.kubectl('apply', FLAGS);
    await install.kubectl('apply', [BADGE]);
  }, 180_000);

  test('takes over a bus that outlived the old hub only when told to', async () => {
    const refusing = await install.start('clusterbus-watcher');
    expect([await refusing.exited, refusing.stderr]).toEqual([1, expect.stringContaining('--adopt-bus')]);
    const add = { op: 'add', path: '/spec/template/spec/containers/0/args/-', value: '--adopt-bus' };
    await hub().patch(`${WORKLOADS}/deployments/clusterbus-watcher`, [add]);
    await install.startAll();
    await install.ready();
  });

  test('serves the members that are handed over, and neither deletes nor recreates their objects', async () => {
    await joinDialled();
    await eachMember((api) => api.delete(configMaps('clusterbus-system', 'clusterbus-owner')));
    await patiently(async () => (await hub().get(`${PROPAGATIONS}/fleet`)).status.synced === 2);
    expect(await eachMember(uidsOn)).toEqual(before);
    await reachesAll('restored');
  });

  test('gives children their owners back', async () => {
    const cluster = pathOf(inDefault(capi.cluster('pushed')));
    for (const [child, owner] of [
      [configMaps('default', 'gold'), `${BADGES}/gold`],
      [`${MEMBERS}/pushed`, cluster],
      [pathOf(inDefault(capi.infra('pushed'))), cluster],
    ]) {
      const { uid } = (await hub().get(owner)).metadata;
      await until(async () => expect((await hub().get(child)).metadata.ownerReferences).toMatchObject([{ uid }]));
    }
  });

  test('still prunes what the old hub sent', async () => {
    await hub().delete(configMaps('upgraded', 'rules'));
    await eachMember((api) => until(async () => !(await api.get(configMaps('upgraded', 'rules')))));
  });
});

test('an uninstall deletes no member and no key', async () => {
  const keys = await dataOf();
  await install.stopRoles();
  for (const args of [[BADGE], FLAGS]) await install.kubectl('delete', args);
  const ours = ['-l', 'app.kubernetes.io/part-of=clusterbus', '-A', '-o', 'name'];
  expect(await succeeds(successor.kubectl('get', 'deploy,sts,sa,svc,clusterroles,clusterrolebindings', ...ours))).toBe(
    '',
  );
  const { items } = await hub().get(MEMBERS);
  expect(items.map(({ metadata }) => [metadata.name, metadata.deletionTimestamp])).toEqual([
    ['dialled', undefined],
    ['pushed', undefined],
  ]);
  expect(await dataOf()).toEqual(keys);
});

test('with the finalizers removed, the CRDs can go, and the members keep what they hold', async () => {
  for (const fn of ['provision', 'badge']) await succeeds(successor.cli(['remove', fn], adminEnv));
  for (const args of [[BADGE], []]) await install.kubectl('delete', [...args, '--crds']);
  await until(async () => expect(await hub().get(MEMBERS)).toBeUndefined());
  await eachMember(async (api) => expect(await api.get(configMaps('payments', 'rules'))).toBeDefined());
});
