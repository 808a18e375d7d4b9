import { readFileSync } from 'node:fs';
import { recordSubject } from '../../../dist/src/model/record.js';
import { toNameTokens } from '../../../dist/src/model/subjects.js';
import { formatVersion } from '../../../dist/src/model/version.js';
import { toListing } from '../../../dist/src/runtime/context/shared-lists.js';
import {
  CONFIG_MAPS,
  configMaps,
  CRDS,
  GIZMO,
  looseCrd,
  NAMESPACES,
  PROPAGATIONS,
  soon,
  useFleet,
} from '../../support/fleet.js';
import { useStack } from '../../support/stack.js';
import { conditionOf, declareMember, MEMBERS, namespace, overhear, setKubeconfig } from '../../support/tasks.js';

const stack = useStack({ propagation: false, env: { CLUSTERBUS_LEASE: '3s', CLUSTERBUS_BACKOFF_MIN: '200ms' } });

const SERVICES = `${NAMESPACES}/shop/services`;
const JOBS = '/apis/batch/v1/namespaces/shop/jobs';
const BINDINGS = '/apis/rbac.authorization.k8s.io/v1/namespaces/shop/rolebindings';
const BINDING = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'RoleBinding' };
const resources = [
  CONFIG_MAPS,
  BINDING,
  { apiVersion: 'v1', kind: 'Service' },
  { apiVersion: 'batch/v1', kind: 'Job' },
];
const fleet = useFleet(stack, [...resources, GIZMO]);
const binding = (role) => ({
  metadata: { name: 'team' },
  roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role },
  subjects: [{ kind: 'Group', name: 'team' }],
});
const hasData = (name, data) =>
  fleet.each(({ api }) => soon(async () => expect((await api.get(configMaps('shop', name))).data).toEqual(data)));

test("resources arrive without what the hub's servers set, and not in a namespace that is the member's own", async () => {
  await fleet.each(({ api }) => api.post(NAMESPACES, namespace('theirs')));
  await stack.hub.post(NAMESPACES, namespace('theirs', { labels: { case: 'shop' } }));
  await stack.hub.post(configMaps('theirs'), { metadata: { name: 'a' } });
  await fleet.add('shop', 'a', 'b', 'kube-root-ca.crt');
  await stack.hub.post(BINDINGS, binding('view'));
  const ports = [
    { name: 'any', port: 80 },
    { name: 'chosen', port: 81, nodePort: 30_001 },
  ];
  await stack.hub.post(SERVICES, { metadata: { name: 'web' }, spec: { type: 'NodePort', ports } });
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'once', image: 'none' }] } };
  await stack.hub.post(JOBS, { metadata: { name: 'once' }, spec: { template } });
  const heard = await overhear(stack);
  await fleet.propagate('shop', 'shop', { resources });

  await fleet.is('Synced', { status: 'True', message: expect.stringMatching(/for it\. 2 objects left/) });
  await fleet.holds('theirs', []);
  const sent = heard.tasks.flatMap(({ objects }) => objects);
  const { spec, status } = sent.find(({ kind }) => kind === 'Service');
  expect([status, spec.clusterIP, ...spec.ports.map(({ nodePort }) => nodePort)]).toEqual([
    undefined,
    undefined,
    undefined,
    30_001,
  ]);
  expect(sent.map(({ metadata }) => metadata.name)).not.toContain('kube-root-ca.crt');
  await fleet.each(async ({ api }) => {
    const job = await api.get(`${JOBS}/once`);
    expect(Object.values(job.spec.selector.matchLabels)).toEqual([job.metadata.uid]);
  });
});

test("once the member's own namespace is gone, ours takes its place", async () => {
  await fleet.each(({ api }) => api.delete(`${NAMESPACES}/theirs`));
  await fleet.holds('theirs', ['a']);
});

test("what is deleted or edited comes back, even without its label, and others' fields stay", async () => {
  await fleet.each(({ api }) => api.delete(configMaps('shop', 'a')));
  const edit = { metadata: { labels: null }, data: { from: 'member', own: 'stays' } };
  await fleet.each(({ api }) => api.patch(configMaps('shop', 'b'), edit));
  await fleet.each(({ api }) => api.patch(`${BINDINGS}/team`, { subjects: [{ kind: 'User', name: 'other' }] }));
  const renumbered = { spec: { ports: [{ name: 'any', port: 8080 }] } };
  await fleet.each(({ api }) => api.patch(`${SERVICES}/web`, renumbered));
  await hasData('a', { from: 'hub' });
  await hasData('b', { from: 'hub', own: 'stays' });
  await fleet.each(({ api }) =>
    soon(async () => expect((await api.get(`${SERVICES}/web`)).spec.ports.map(({ port }) => port)).toEqual([80, 81])),
  );
  await fleet.each(({ api }) => soon(async () => (await api.get(`${BINDINGS}/team`)).subjects[0].name === 'team'));
});

test('a change to an immutable field is reported and not sent again; G6: at rest nothing runs or is written', async () => {
  await stack.hub.delete(`${BINDINGS}/team`);
  await stack.hub.post(BINDINGS, binding('edit'));
  await fleet.is('Synced', { reason: 'Failed', message: expect.stringMatching(/RoleBinding shop.team: .*immutable/) });
  const failures = fleet.members.map(() => ({ message: expect.stringContaining('RoleBinding shop/team') }));
  const counts = { failed: failures.length, failures };
  await soon(async () => expect((await stack.hub.get(`${PROPAGATIONS}/shop`)).status).toMatchObject(counts));

  // A count that has written is followed by one more, a second later.
  const jsm = await stack.nats.jetstreamManager();
  const counting = recordSubject({ fn: 'fan-out-status', routeKey: 'on', nameTokens: toNameTokens({ name: 'shop' }) });
  await soon(async () => {
    const record = (await jsm.streams.getMessage('CLUSTERBUS_STATE', { last_by_subj: counting })).json();
    const lists = await Promise.all([MEMBERS, PROPAGATIONS].map((path) => stack.hub.get(path)));
    const dependencies = lists.map(({ items }) => ({ seen: formatVersion(toListing(items).version) }));
    const counted = dependencies.map((each) => expect.objectContaining(each));
    expect(record).toMatchObject({ outcome: 'done', dependencies: expect.arrayContaining(counted) });
  });

  // Each executor's periodic check of the bus is the clock here.
  const checks = async (count) => {
    const max = count * fleet.members.length;
    for await (const message of stack.nats.subscribe('_CLUSTERBUS.member.*.*.inventory.head', { max })) void message;
  };
  const writes = async (api) =>
    [
      ...(await api.get('/metrics')).matchAll(
        /^apiserver_request_total\{.*resource="(?:configmaps|rolebindings|namespaces|memberclusters|propagations)".*verb="(?:APPLY|PATCH|POST|PUT|DELETE)".* \d+$/gm,
      ),
    ].map(String);
  const activity = async () => [
    await Promise.all(
      ['WORK', 'TASKS', 'INVENTORY'].map(async (name) => (await jsm.streams.info(`CLUSTERBUS_${name}`)).state.last_seq),
    ),
    await writes(stack.hub),
    await fleet.each(({ api }) => writes(api)),
  ];
  await fleet.each(({ api }) => api.patch(configMaps('shop', 'a'), { metadata: { labels: { own: 'yes' } } }));
  await checks(2);
  const before = await activity();
  await checks(3);
  expect(await activity()).toEqual(before);

  await fleet.each(({ api }) => api.delete(`${BINDINGS}/team`));
  await fleet.synced('shop');
  await fleet.each(async ({ api }) => expect((await api.get(`${BINDINGS}/team`)).roleRef.name).toBe('edit'));
});

test('a whole namespace comes back with its contents, also if it went while no executor ran', async () => {
  await fleet.stopExecutors();
  await fleet.each(({ api }) => api.delete(`${NAMESPACES}/shop`));
  await fleet.each(({ api }) => api.patch(configMaps('theirs', 'a'), { metadata: { labels: null } }));
  await fleet.startExecutors();
  await hasData('b', { from: 'hub' });
  await fleet.each(({ api }) => soon(async () => (await api.get(configMaps('theirs', 'a'))).metadata.labels));
  await fleet.synced('shop');
});

test('a kind that the hub or a member lacks is reported, and converges when it appears', async () => {
  const [kind, gizmos] = [GIZMO, '/apis/example.com/v1/namespaces/shop/gizmos'];
  await fleet.propagate('custom', 'shop', { resources: [kind] });
  await fleet.is('Synced', { reason: 'Failed', message: expect.stringContaining('The hub does not serve Gizmo') });
  await stack.hub.post(CRDS, looseCrd('Gizmo'));
  await soon(() =>
    stack.hub.post(gizmos, { ...kind, metadata: { name: 'g' }, spec: { size: 1 }, status: { on: 'hub' } }),
  );
  await fleet.is('Synced', { reason: 'Failed', message: expect.stringMatching(/Gizmo shop.g: .*install its CRD/) });
  await fleet.each(({ api }) => api.post(CRDS, looseCrd('Gizmo')));
  await fleet.synced('custom');
  await fleet.each(async ({ api }) => {
    const { spec, status } = await soon(() => api.get(`${gizmos}/g`));
    expect([spec, status]).toEqual([{ size: 1 }, undefined]);
  });
  await stack.hub.delete(`${PROPAGATIONS}/custom`);
});

test('a hub that is its own member is not adopted, labelled or pruned', async () => {
  await declareMember(stack, 'itself', readFileSync(stack.env.KUBECONFIG, 'utf8'));
  await fleet.propagate('shop', 'shop', { resources, adopt: true, prune: 'All' });
  await fleet.synced('shop');
  expect(await conditionOf(stack, 'itself', 'Synced')).toMatchObject({ reason: 'IsHub' });
  for (const path of [NAMESPACES, '/api/v1/configmaps'])
    expect((await stack.hub.get(`${path}?labelSelector=clusterbus.io/managed`)).items).toEqual([]);
  await stack.hub.delete(`${MEMBERS}/itself`);
});

test('a kubeconfig that is pointed at an empty cluster fills it', async () => {
  const { kubeconfig, api } = await stack.startMember('rebuilt');
  await setKubeconfig(stack, 'pushed', kubeconfig);
  for (const path of [configMaps('shop', 'a'), configMaps('theirs', 'a'), `${BINDINGS}/team`])
    await soon(() => api.get(path));
});

test('a member that refuses the inventory is served and repaired, but not pruned; one that is away is counted', async () => {
  const [{ api, kubeconfig, stop }] = fleet.members;
  const quota = `${NAMESPACES}/clusterbus-system/resourcequotas/none`;
  const none = {
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'none' },
    spec: { hard: { configmaps: '0' } },
  };
  await api.apply(quota, none);
  await api.patch(`${quota}/status`, { status: { hard: none.spec.hard, used: none.spec.hard } });
  await soon(() =>
    api.post(`${configMaps('clusterbus-system')}?dryRun=All`, { metadata: { name: 'x' } }).then(
      () => false,
      () => true,
    ),
  );
  // Its owner has been pointed at another cluster.
  await api.delete(configMaps('clusterbus-system', 'clusterbus-owner'));
  await declareMember(stack, 'strict', kubeconfig);
  const message = expect.stringContaining('cannot keep ConfigMaps');
  await soon(async () => expect(await conditionOf(stack, 'strict', 'Synced')).toMatchObject({ message }));
  await api.delete(configMaps('shop', 'a'));
  await soon(() => api.get(configMaps('shop', 'a')));

  await stop();
  const counts = { members: 3, synced: 2, pending: 0, failed: 0, offline: 1 };
  await soon(async () => expect((await stack.hub.get(`${PROPAGATIONS}/shop`)).status).toMatchObject(counts));
});
