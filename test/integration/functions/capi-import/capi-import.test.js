import { GENERATIONS, pathOf, workspace } from '../../../support/cluster-api.js';
import { membersOf } from '../../../support/members.js';
import { useStack } from '../../../support/stack.js';
import { until } from '../../../support/until.js';

const api = GENERATIONS.v1beta2;
const stack = useStack({ crds: api.crds() });
const IMPORT = { 'clusterbus.io/import': 'true' };
let here, members, hub, member;

beforeAll(async () => {
  [here, hub, member] = await Promise.all([workspace(stack.hub), stack.hubProxy(), stack.startMember('prod')]);
  members = membersOf(stack, here.namespace);
  stack.role(['worker', 'capi-import'], hub.env);
  for (const args of [['watcher'], ['worker', 'provision', 'fan-out'], ['courier']]) stack.role(args);
});

test('one label makes a Cluster a synced member, owned by it and with its labels', async () => {
  await here.create(api.cluster('unlabelled'), { labels: { 'clusterbus.io/import': 'false' } });
  const cluster = await here.create(api.cluster('prod'), { labels: { ...IMPORT, region: 'eu' } });
  expect(await until(() => members.get('prod'))).toMatchObject({
    metadata: { labels: { region: 'eu' }, ownerReferences: [{ uid: cluster.metadata.uid, controller: true }] },
    spec: { imported: {} },
  });
  await members.putSecret('prod-kubeconfig', { value: member.kubeconfig });
  await until(() => member.api.get(`/api/v1/namespaces/${here.namespace}`));
  expect(await members.get('unlabelled')).toBeUndefined();
});

test("G6: a child's changes of status cause no apply", async () => {
  const requests = (method, plural) =>
    hub.requests.filter((each) => each.method === method && each.path.endsWith(`/${plural}/prod`));
  const runs = requests('GET', 'clusters').length;
  await stack.hub.post('/api/v1/namespaces', { metadata: { name: 'later' } });
  const status = { lastContactTime: '2020-01-01T00:00:00Z' };
  await stack.hub.patch(`/apis/clusterbus.io/v1alpha1/namespaces/${here.namespace}/memberclusters/prod/status`, {
    status,
  });
  await until(
    async () => (await member.api.get('/api/v1/namespaces/later')) && requests('GET', 'clusters').length > runs,
  );
  await here.create(api.cluster('probe'), { labels: IMPORT });
  await until(() => members.get('probe'));
  // One apply creates it, and at most one more follows the finalizer that provision added.
  expect(requests('PATCH', 'memberclusters').length).toBeLessThanOrEqual(2);
});

test("labels follow the Cluster's, and what an operator set stays", async () => {
  const cluster = { ...api.cluster('prod'), metadata: { name: 'prod', namespace: here.namespace } };
  await members.patch('prod', { metadata: { labels: { mine: 'kept' } }, spec: { paused: true } });
  await stack.hub.patch(pathOf(cluster), { metadata: { labels: { region: null, tier: 'gold' } } });
  const { metadata, spec } = await until(async () => {
    const now = await members.get('prod');
    return now.metadata.labels.tier && now;
  });
  expect([metadata.labels.region, metadata.labels.mine, spec.paused]).toEqual([undefined, 'kept', true]);
  await members.patch('prod', { spec: { paused: false } });

  await stack.hub.patch(pathOf(cluster), { metadata: { labels: { 'clusterbus.io/import': null } } });
  await members.gone('prod');
  expect([await members.secret('prod-kubeconfig'), await member.api.get('/api/v1/namespaces/later')]).not.toContain(
    undefined,
  );
});

test('the MemberCluster goes with its Cluster', async () => {
  await stack.hub.delete(pathOf({ ...api.cluster('probe'), metadata: { name: 'probe', namespace: here.namespace } }));
  await members.gone('probe');
});

test('G8: a MemberCluster that someone else declared is reported, and left alone', async () => {
  await members.create('taken', { agent: {} });
  const cluster = await here.create(api.cluster('taken'), { labels: IMPORT });
  expect((await here.warned(cluster, 'Failed')).message).toMatch(/exists and was not made by capi-import/);
  expect((await members.get('taken')).metadata.ownerReferences).toBeUndefined();
});
