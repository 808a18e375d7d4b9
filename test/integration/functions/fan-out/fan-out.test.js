import { useStack } from '../../../support/stack.js';
import { backlogOf, conditionOf, declareMember, MEMBERS, namespace, overhear } from '../../../support/tasks.js';
import { until } from '../../../support/until.js';

const NAMESPACES = '/api/v1/namespaces';
const PROPAGATIONS = '/apis/clusterbus.io/v1alpha1/propagations';

const IN_SYNC = 'The member has all that is meant for it.';

const stack = useStack({ env: { CLUSTERBUS_LEASE: '4s' } });
let member, heard;

beforeAll(async () => {
  heard = await overhear(stack);
  for (const args of [['watcher'], ['worker', 'fan-out'], ['courier']]) stack.role(args);
  member = await stack.startMember('edge');
});

const held = async (name) => (await member.api.get(`${NAMESPACES}/${name}`))?.metadata;
const syncedIs = (name, fields, options) =>
  until(async () => expect(await conditionOf(stack, name, 'Synced')).toMatchObject(fields), options);
const propagate = (name, spec) =>
  stack.hub.apply(`${PROPAGATIONS}/${name}`, {
    apiVersion: 'clusterbus.io/v1alpha1',
    kind: 'Propagation',
    metadata: { name },
    spec,
  });
const waiting = async (name) => (await backlogOf(stack, name)).flatMap(({ names }) => names).sort();

async function hubLists() {
  const metrics = await stack.hub.get('/metrics');
  const counts = metrics.matchAll(
    /^apiserver_request_total\{.*resource="(?:namespaces|propagations)".*verb="LIST".* (\d+)$/gm,
  );
  return [...counts].reduce((sum, [, count]) => sum + Number(count), 0);
}

test("a new member gets the hub's namespaces, but not its own, the reserved ones or bookkeeping", async () => {
  const labels = { team: 'a', 'app.kubernetes.io/managed-by': 'Helm', 'kustomize.toolkit.fluxcd.io/name': 'x' };
  const annotations = {
    note: 'kept',
    'kubectl.kubernetes.io/last-applied-configuration': '{}',
    'meta.helm.sh/release-name': 'x',
    'argocd.argoproj.io/tracking-id': 'x',
    'openshift.io/sa.scc.uid-range': '1000/10',
  };
  await stack.hub.post(NAMESPACES, namespace('team-a', { labels, annotations }));
  for (const name of ['kube-extra', 'clusterbus-system', 'theirs']) {
    await stack.hub.apply(`${NAMESPACES}/${name}`, namespace(name, { labels: { from: 'hub' } }));
  }
  await stack.hub.post(NAMESPACES, namespace('leaving', { finalizers: ['example.com/stay'] }));
  await stack.hub.delete(`${NAMESPACES}/leaving`);
  await member.api.post(NAMESPACES, namespace('theirs'));

  await declareMember(stack, 'edge', member.kubeconfig, { site: 'edge' });
  await syncedIs('edge', {
    status: 'True',
    message: expect.stringContaining(`${IN_SYNC} 1 namespace left alone`),
  });
  const arrived = await held('team-a');
  expect(arrived.labels).toEqual({
    team: 'a',
    'kubernetes.io/metadata.name': 'team-a',
    'clusterbus.io/managed': 'created',
  });
  expect(arrived.annotations).toEqual({ note: 'kept', 'sent.clusterbus.io/fan-out': expect.any(String) });
  expect((await held('theirs')).labels.from).toBeUndefined();
  expect(new Set(heard.tasks.flatMap(({ names }) => names))).toEqual(new Set(['team-a', 'theirs']));
});

test('a relabelled namespace is relabelled on the member', async () => {
  await stack.hub.patch(`${NAMESPACES}/team-a`, { metadata: { labels: { team: null, tier: 'gold' } } });
  await until(async () => (await held('team-a')).labels.tier === 'gold');
  expect((await held('team-a')).labels.team).toBeUndefined();
});

test('a Propagation with adopt takes over what it selects', async () => {
  await propagate('adopting', { adopt: true, namespaceSelector: { matchLabels: { from: 'hub' } } });
  await syncedIs('edge', { status: 'True', message: IN_SYNC });
  expect((await held('theirs')).labels).toMatchObject({ from: 'hub', 'clusterbus.io/managed': 'adopted' });
  await stack.hub.delete(`${PROPAGATIONS}/adopting`);
  // Sooner than a worker lets go of the list that it shares.
  await syncedIs('edge', { status: 'True', message: expect.stringContaining('left alone') }, { timeout: 5000 });
});

test('a refused namespace is named in Synced, stops no other, and arrives once it can', async () => {
  await member.api.post(NAMESPACES, namespace('blocked', { finalizers: ['example.com/stay'] }));
  await member.api.delete(`${NAMESPACES}/blocked`);
  for (const name of ['blocked', 'fine']) await stack.hub.post(NAMESPACES, namespace(name));
  await syncedIs('edge', {
    status: 'False',
    reason: 'Failed',
    message: expect.stringContaining('blocked: it is being deleted'),
  });
  await until(() => held('fine'));
  await member.api.patch(`${NAMESPACES}/blocked`, { metadata: { finalizers: null } });
  await syncedIs('edge', { status: 'True' });
  expect((await held('blocked')).labels['clusterbus.io/managed']).toBe('created');
});

test('one new namespace costs one small task for each member, and no hub request for each', async () => {
  const fleet = Array.from({ length: 20 }, (_, index) => `away-${index}`);
  await Promise.all(fleet.map((name) => declareMember(stack, name)));
  for (const name of fleet) await syncedIs(name, { reason: 'Pending' });
  const versions = async () => (await stack.hub.get(MEMBERS)).items.map(({ metadata }) => metadata.resourceVersion);
  const before = await versions();
  const [lists, seen] = [await hubLists(), heard.tasks.length];
  await stack.hub.post(NAMESPACES, namespace('one-more'));
  await until(() => heard.tasks.length >= seen + fleet.length + 1);
  await until(async () => {
    const { functions } = JSON.parse((await stack.cli(['explain', 'cluster/edge', '-o', 'json'])).stdout);
    expect([(await held('one-more'))?.name, functions[0].state]).toEqual(['one-more', 'done']);
  });
  // Neither a member that confirms promptly nor one that was late already has its status written.
  expect(await versions()).toEqual(before);
  expect(
    heard.tasks
      .slice(seen)
      .map(({ cluster, names }) => `${cluster} ${names}`)
      .sort(),
  ).toEqual([...fleet, 'edge'].map((name) => `${name} one-more`).sort());
  expect((await hubLists()) - lists).toBeGreaterThan(0);
  // How many depends on which shared lists have lapsed, and on when the Propagation's status is next counted.
  expect((await hubLists()) - lists).toBeLessThan(fleet.length / 2);

  // A run that began before the deletion may send again after it, which is left to the courier's next sweep.
  const sent = new Set(heard.tasks.map(({ id }) => id));
  await Promise.all(fleet.slice(1).map((name) => stack.hub.delete(`${MEMBERS}/${name}`)));
  for (const name of fleet.slice(1))
    await until(async () => expect((await backlogOf(stack, name)).filter(({ id }) => sent.has(id))).toEqual([]));
});

test('selectors choose what goes where, and deselecting withdraws tasks and deletes nothing', async () => {
  await propagate('namespaces', { namespaceSelector: { matchLabels: { tier: 'gold' } }, clusterSelector: {} });
  await until(async () => expect(await waiting('away-0')).toEqual(['team-a']));
  await stack.hub.patch(`${PROPAGATIONS}/namespaces`, { spec: { clusterSelector: { matchLabels: { site: 'edge' } } } });
  await syncedIs('away-0', { status: 'True', reason: 'NotSelected' });
  expect(await waiting('away-0')).toEqual([]);
  await syncedIs('edge', { reason: 'Synced', message: IN_SYNC });
  await stack.hub.patch(`${PROPAGATIONS}/namespaces`, { spec: { clusterNamespaces: ['elsewhere'] } });
  await syncedIs('edge', { reason: 'NotSelected' });
  for (const name of ['team-a', 'fine']) expect((await held(name)).deletionTimestamp).toBeUndefined();
});
