import { fileURLToPath } from 'node:url';
import { activator } from '../../support/activator.js';
import { CONFIG_MAPS, configMaps, NAMESPACES, propagation, PROPAGATIONS } from '../../support/fleet.js';
import { useStack } from '../../support/stack.js';
import { conditionOf, declareMember, namespace } from '../../support/tasks.js';
import { until } from '../../support/until.js';

const stack = useStack({ propagation: false, env: { CLUSTERBUS_LEASE: '4s' } });
let member, worker;

const propagate = (name, spec) => stack.hub.apply(`${PROPAGATIONS}/${name}`, propagation(name, spec));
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
  [, worker] = [['watcher'], ['worker', 'fan-out'], ['courier']].map((args) => stack.role(args));
  member = await stack.startMember('slow');
  proxy = await member.proxy();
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
  const herald = stack.role(['worker', fileURLToPath(new URL('../../fixtures/herald.js', import.meta.url))]);
  await until(() => stack.hub.get('/apis/clusterbus.io/v1alpha1/functionregistrations/herald'));
  proxy.stall(isWriteOf('heralded'));
  await stack.hub.post(configMaps('default'), { metadata: { name: 'news' }, data: { tell: 'slow', of: 'heralded' } });
  await until(() => proxy.requests.some(isWriteOf('heralded')));
  const late = failure('herald on ConfigMap default/news: it has not answered');
  // The wait knows what is unanswered only once the runs that it asks for have ended.
  const result = await until(async () => {
    const ended = await wait('3s');
    return !ended.unconfirmed.some(({ message }) => message.includes('it has not run yet')) && ended;
  });
  expect(result).toMatchObject({ ...late, timedOut: true });
  proxy.restore();
  expect(await wait()).toMatchObject(SUCCESS);
  expect(await member.api.get(`${NAMESPACES}/heralded`)).toBeDefined();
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
