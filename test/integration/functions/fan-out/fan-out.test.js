import { fileURLToPath } from 'node:url';
import { activator } from '../../../support/activator.js';
import { CONFIG_MAPS, configMaps } from '../../../support/fleet.js';
import { useStack } from '../../../support/stack.js';
import { backlogOf, conditionOf, declareMember, MEMBERS, namespace, overhear } from '../../../support/tasks.js';
import { until } from '../../../support/until.js';

const NAMESPACES = '/api/v1/namespaces';
const PROPAGATIONS = '/apis/clusterbus.io/v1alpha1/propagations';

const IN_SYNC = 'The member has all that is meant for it.';

const stack = useStack({ env: { CLUSTERBUS_LEASE: '4s' } });
let member, heard, worker;

beforeAll(async () => {
  heard = await overhear(stack);
  [, worker] = [['watcher'], ['worker', 'fan-out'], ['courier']].map((args) => stack.role(args));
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

describe('status --wait', () => {
  const COMMAND = ['status', '--wait', '-o', 'json', '--timeout'];
  const add = (name) => stack.hub.post(configMaps('waited'), { metadata: { name } });
  const copyOf = (name) => member.api.get(configMaps('waited', name));
  const isWriteOf = (name) => (request) => request.method !== 'GET' && request.body.includes(`"${name}"`);
  let proxy;

  async function wait(timeout = '20s', ...flags) {
    const { code, stdout, stderr } = await stack.cli([...COMMAND, timeout, ...flags]);
    const { wait, ...status } = JSON.parse(stdout);
    return { code, stderr, ...wait, status };
  }
  const SUCCESS = { code: 0, stderr: '', confirmed: 1, unconfirmed: [], timedOut: false };
  const failure = (message) => ({
    code: 1,
    stderr: expect.stringContaining('default/slow did not confirm'),
    confirmed: 0,
    unconfirmed: [{ name: 'slow', message: expect.stringMatching(message) }],
  });

  beforeAll(async () => {
    member = await stack.startMember('slow');
    proxy = await member.proxy();
    await Promise.all(
      (await stack.hub.get(MEMBERS)).items.map(({ metadata }) => stack.hub.delete(`${MEMBERS}/${metadata.name}`)),
    );
    await declareMember(stack, 'offline');
    await declareMember(stack, 'slow', proxy.kubeconfig);
    await stack.hub.post(NAMESPACES, namespace('waited', { labels: { case: 'waited' } }));
    const namespaceSelector = { matchLabels: { case: 'waited' } };
    await propagate('waited', {
      clusterNamespaces: ['default'],
      namespaceSelector,
      resources: [CONFIG_MAPS],
      prune: 'All',
    });
    await until(async () => (await conditionOf(stack, 'slow', 'Ready'))?.status === 'True');
  });
  afterEach(() => proxy.restore());

  test('a change is on a slow member when it returns, and an offline member is named', async () => {
    proxy.delay(150);
    for (const name of ['one', 'two', 'three']) {
      await add(name);
      const result = await wait();
      expect(await copyOf(name)).toBeDefined();
      expect(result).toMatchObject({ ...SUCCESS, skipped: [{ name: 'offline', message: 'it is not Ready' }] });
      expect(result.status.functions.find((each) => each.name === 'fan-out')).toMatchObject({
        objects: 2,
        failing: [],
      });
    }
  });

  test('a deletion is done when it returns, also that of an object which has only just arrived', async () => {
    await add('brief');
    await until(() => copyOf('brief'));
    await stack.hub.delete(configMaps('waited', 'brief'));
    const { code, stdout } = await stack.cli(['status', '--wait', '--timeout', '20s']);
    expect([code, await copyOf('brief')]).toEqual([0, undefined]);
    expect(stdout).toMatch(/SKIPPED +CAUSE\ndefault\/offline +it is not Ready\n\n1 member confirmed, 1 skipped, 0 un/);
  });

  test('it fails for a member that refuses, unless that is out of scope', async () => {
    proxy.answer(403, isWriteOf('refused'));
    await add('refused');
    expect(await wait()).toMatchObject({ ...failure('ConfigMap waited/refused: .*403'), timedOut: false });
    expect(await wait('20s', '-n', 'elsewhere')).toMatchObject({ ...SUCCESS, confirmed: 0, skipped: [] });
    await stack.hub.delete(configMaps('waited', 'refused'));
    expect(await wait()).toMatchObject(SUCCESS);
  });

  test('it fails at once while the function is paused', async () => {
    await stack.cli(['pause', 'fan-out']);
    const result = await wait();
    await stack.cli(['resume', 'fan-out']);
    expect(result).toMatchObject({ ...failure('clusterbus resume fan-out'), timedOut: false });
  });

  test("it waits for a user's function that sends from another kind, and fails when the time is up", async () => {
    const herald = stack.role(['worker', fileURLToPath(new URL('../../../fixtures/herald.js', import.meta.url))]);
    await until(() => stack.hub.get('/apis/clusterbus.io/v1alpha1/functionregistrations/herald'));
    proxy.stall(isWriteOf('heralded'));
    await stack.hub.post(configMaps('default'), { metadata: { name: 'news' }, data: { tell: 'slow', of: 'heralded' } });
    await until(() => proxy.requests.some(isWriteOf('heralded')));
    const late = failure('herald on ConfigMap default/news: it has not answered');
    expect(await wait('3s')).toMatchObject({ ...late, timedOut: true });
    proxy.restore();
    expect(await wait()).toMatchObject(SUCCESS);
    expect(await held('heralded')).toBeDefined();
    await herald.stop();
    await stack.cli(['remove', 'herald']);
  });

  test('new members, a split of the batches and a killed worker neither end it nor make it hang', async () => {
    const { streams } = await stack.nats.jetstreamManager();
    const batches = async () => {
      const { state } = await streams.info('CLUSTERBUS_STATE', { subjects_filter: '_CLUSTERBUS.state.run.fan-out.>' });
      return Object.keys(state.subjects ?? {}).map((subject) => subject.split('.batch.')[1]);
    };
    const requests = stack.nats.subscribe('_CLUSTERBUS.state.poke.fan-out.>', { callback: () => undefined });
    await stack.nats.flush();
    proxy.stall(isWriteOf('stalled'));
    await add('stalled');
    const waiting = stack.role([...COMMAND, '50s']);
    await until(() => requests.getReceived() === 1);
    await Promise.all(Array.from({ length: 130 }, (_, index) => declareMember(stack, `new-${index}`)));
    await until(async () => expect(await batches()).toEqual(['2.0', '2.1']));
    await worker.kill();
    worker = stack.role(['worker', 'fan-out']);
    await until(() => requests.getReceived() === 2);
    await until(async () => {
      const { functions } = JSON.parse((await stack.cli(['explain', 'cluster/slow', '-o', 'json'])).stdout);
      expect(functions).toMatchObject([{ replicas: 1, state: 'waiting', waitsFor: ['an answer from default/slow'] }]);
    });
    expect(waiting.running).toBe(true);
    proxy.restore();
    expect(await waiting.exited).toBe(0);
    expect(await copyOf('stalled')).toBeDefined();
    expect(JSON.parse(waiting.stdout).wait).toMatchObject({ confirmed: 1, skipped: [{ name: 'offline' }] });
  });

  test('batches reach a function that is served, and it waits for those too', async () => {
    await worker.stop();
    stack.role(['dispatcher']);
    const service = await activator(stack, 'fan-out', { idle: 60_000 });
    await service.deploy();
    await add('served');
    const result = await wait();
    await service.close();
    expect(result).toMatchObject(SUCCESS);
    expect(await copyOf('served')).toBeDefined();
  });
});
