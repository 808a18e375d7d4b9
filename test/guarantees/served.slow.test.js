import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { activator } from '../support/activator.js';
import { puppetry, secrets, widgetCrd } from '../support/puppet.js';
import { useStack } from '../support/stack.js';
import { until } from '../support/until.js';

const SOURCE = fileURLToPath(new URL('../fixtures/mapping-puppet.js', import.meta.url));
const REGISTRATION = '/apis/clusterbus.io/v1alpha1/functionregistrations/puppet';
const CONCURRENCY = 4;

const stack = useStack({
  crds: [widgetCrd],
  env: { CLUSTERBUS_LEASE: '3s', CLUSTERBUS_BACKOFF_MIN: '50ms', CLUSTERBUS_BACKOFF_MAX: '200ms' },
});
const puppet = puppetry(stack);
const gateOf = (name) => join(stack.dir, `gate-${name}`);
const open = (name) => writeFile(gateOf(name), '');
const names = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}-${index}`);
const reachable = async () => (await stack.hub.get(REGISTRATION)).status.conditions.find((c) => c.type === 'Reachable');
let service, hub, dispatcher;

const startDispatcher = () => stack.role(['dispatcher', '--concurrency', String(CONCURRENCY)], hub.env);

async function atZero() {
  const { streams } = await stack.nats.jetstreamManager();
  await until(async () => (await streams.info('CLUSTERBUS_WORK')).state.messages === 0 && service.atZero);
}

/** Resolves once the dispatcher has polled the function's backlog that many more times. */
async function polls(count) {
  const asked = stack.nats.subscribe('$JS.API.CONSUMER.INFO.CLUSTERBUS_WORK.puppet_fresh', { max: count });
  await until(() => asked.getReceived() === count);
}

async function remove(...widgets) {
  await Promise.all(widgets.map((name) => puppet.delete(name)));
  for (const name of widgets) await until(async () => !(await puppet.get(name)));
}

beforeAll(async () => {
  hub = await stack.hubProxy();
  stack.role(['watcher'], hub.env);
  dispatcher = startDispatcher();
  service = await activator(stack, SOURCE, { idle: 700, onStart: (replica) => puppet.workers.push(replica) });
  await service.deploy(hub.env);
});

afterEach(() => service.fail());

afterAll(() => service.close());

test('G6: own writes start no loop, and at rest nothing is called or written, not even after a restart', async () => {
  await until(async () => (await stack.hub.get(REGISTRATION)).status?.conditions);
  await puppet.create('quiet', { echo: 'a', clock: true, children: { quiet: {} } });
  await puppet.echoed('quiet', 'a');
  await atZero();
  const [calls, requests] = [service.calls.length, hub.requests.length];

  expect(await dispatcher.stop()).toBe(0);
  dispatcher = startDispatcher();
  await service.deploy(hub.env);
  await polls(3);
  await atZero();
  expect([service.calls.length, puppet.runs('quiet').length]).toEqual([calls, 1]);
  expect(hub.requests.slice(requests).filter(({ method }) => method !== 'GET')).toEqual([]);
  await remove('quiet');
});

test('a timer and a mapped trigger each wake a function that is at zero', async () => {
  await puppet.create('timer', { requeue: '2500ms' });
  await until(() => new Set(puppet.runs('timer').map(({ pid }) => pid)).size >= 2);
  await puppet.patch('timer', { spec: { requeue: null, echo: 'done' } });
  await puppet.echoed('timer', 'done');
  await atZero();
  const before = puppet.runs('timer').length;
  await stack.hub.post(secrets(), { metadata: { name: 'pointer', labels: { widget: 'timer' } } });
  await until(() => puppet.runs('timer').length > before);
  await remove('timer');
});

test('G5: calls are bounded, and failing and hanging objects hold up no other', async () => {
  const [failing, gated] = [names('failing', 10), names('gated', 6)];
  await Promise.all(failing.map((name) => puppet.create(name, { fail: 'broken' })));
  await until(() => failing.every((name) => puppet.runs(name).length >= 3));
  await puppet.create('hanging', { gate: gateOf('hanging') });
  await until(() => puppet.runs('hanging').length === 1);
  await puppet.create('healthy', { echo: 'a' });
  await puppet.echoed('healthy', 'a');
  expect((await puppet.events('failing-0'))[0].message).toContain('broken');

  await Promise.all(gated.map((name) => puppet.create(name, { gate: gateOf('hanging'), echo: 'a' })));
  await until(() => gated.flatMap((name) => puppet.runs(name)).length === CONCURRENCY - 1);
  await polls(2);
  expect(service.mostOpen).toBe(CONCURRENCY);
  await open('hanging');
  for (const name of gated) await puppet.echoed(name, 'a');
  await remove(...failing, ...gated, 'hanging', 'healthy');
});

test('G5: 503s and resets are retried with backoff, and the registration says why', async () => {
  service.fail(503);
  const before = service.calls.length;
  await puppet.create('refused', { echo: 'a' });
  await until(async () =>
    expect(await reachable()).toMatchObject({ status: 'False', message: expect.stringContaining('answered 503') }),
  );
  expect(service.calls.length - before).toBeLessThan(20);
  service.fail('reset');
  await until(() => /ECONNRESET|hang up/.test(dispatcher.logs));
  service.fail();
  await puppet.echoed('refused', 'a');
  await until(async () => (await reachable()).status === 'True');
  await remove('refused');
});

test('G5: calls that get no answer and fill every slot are abandoned and made again', async () => {
  await atZero();
  await dispatcher.stop();
  service.fail('silence');
  const [lost, before] = [names('lost', CONCURRENCY), service.calls.length];
  await Promise.all(lost.map((name) => puppet.create(name, { echo: 'a' })));
  const impatient = stack.role(['dispatcher', '--concurrency', String(CONCURRENCY)], { CLUSTERBUS_SILENCE: '2s' });
  await until(() => service.calls.length >= before + CONCURRENCY);
  service.fail();
  for (const name of lost) await puppet.echoed(name, 'a');
  expect(impatient.logs).toContain('took no work for 2 s');
  dispatcher = startDispatcher();
  await impatient.stop();
  await remove(...lost);
});

test('G4: the replica and the dispatcher are killed during a run, and a standby has it done again', async () => {
  await puppet.create('killed', { gate: gateOf('killed'), echo: 'a' });
  const { pid } = await until(() => puppet.runs('killed')[0]);
  const standby = startDispatcher();
  await until(() => standby.logs.includes('standing by'));
  await Promise.all([dispatcher.kill(), service.replicas.find((replica) => replica.pid === pid).kill()]);
  dispatcher = standby;
  await open('killed');
  await puppet.echoed('killed', 'a', { timeout: 20_000 });
  await remove('killed');
});

test('a paused function is not called, and catches up from zero when it is resumed', async () => {
  await atZero();
  expect((await stack.cli(['pause', 'puppet'])).code).toBe(0);
  const before = service.calls.length;
  await puppet.create('paused', { echo: 'a' });
  await stack.cli(['status']);
  expect([service.calls.length, puppet.runs('paused')]).toEqual([before, []]);
  await stack.cli(['resume', 'puppet']);
  await puppet.echoed('paused', 'a');
  await remove('paused');
});

test('G3: a worker and a served replica side by side never overlap on an object, and the URL stays', async () => {
  const worker = stack.role(['worker', SOURCE, '--concurrency', '1']);
  puppet.workers.push(worker);
  await until(() => worker.logs.includes('taking work'));
  const storm = names('storm', 4);
  const pids = () => new Set(storm.flatMap((name) => puppet.runs(name)).map(({ pid }) => pid));
  await Promise.all(
    storm.map(async (name) => {
      await puppet.create(name, { sleep: 100 });
      for (let i = 0; i < 20 || pids().size < 2 || !pids().has(worker.pid); i++) {
        await puppet.patch(name, { spec: { echo: `v${i}` } });
      }
      await puppet.patch(name, { spec: { echo: 'last' } });
      await puppet.echoed(name, 'last');
    }),
  );
  await remove(...storm);
  await worker.stop();
  for (const name of storm) {
    const [starts, ends] = ['start', 'end'].map((what) =>
      puppet.lines().filter((line) => line.name === name && line.what === what),
    );
    for (const [index, start] of starts.slice(1).entries()) expect(start.at).toBeGreaterThanOrEqual(ends[index].at);
  }
  expect((await stack.hub.get(REGISTRATION)).spec.url).toBe(service.url);
});

test('G6: a new revision reruns each object once, though the old one is started again before the route moves', async () => {
  const widgets = names('rerun', 3);
  for (const name of widgets) await puppet.create(name, { echo: 'a' });
  for (const name of widgets) await puppet.echoed(name, 'a');
  await atZero();
  const { generation } = (await stack.hub.get(REGISTRATION)).metadata;
  const newer = service.replicas.length;
  // The longer lease keeps the new revision in use however slowly the old one starts.
  await service.deploy({ PUPPET: '{"timeout":"3m"}', CLUSTERBUS_LEASE: '30s' }, () =>
    until(() => dispatcher.logs.includes('another version of puppet is in use')),
  );
  await until(() => widgets.every((name) => puppet.runs(name).length === 2));
  await atZero();
  const old = service.replicas[newer + 1].pid;
  for (const name of widgets) expect(puppet.runs(name).map(({ pid }) => pid === old)).toEqual([false, false]);
  expect(await stack.hub.get(REGISTRATION)).toMatchObject({
    metadata: { generation: generation + 1 },
    spec: { timeoutSeconds: 180 },
  });
});

test('a revision that is never called registers once the one before it is no longer in use', async () => {
  const start = (timeout) =>
    stack.role(['serve', SOURCE], { PORT: '0', PUPPET: JSON.stringify({ timeout }), CLUSTERBUS_LEASE: '1s' });
  const registered = (seconds) =>
    until(async () => (await stack.hub.get(REGISTRATION)).spec.timeoutSeconds === seconds);
  await dispatcher.stop();
  const first = start('4m');
  await registered(240);
  start('5m');
  await registered(300);
  expect(first.running).toBe(true);
});

test('G6: a version in use stays registered, though its replica stalls and misses a roll call', async () => {
  const name = 'stalling';
  const start = (timeout) =>
    stack.role(['serve', SOURCE], { PORT: '0', PUPPET: JSON.stringify({ name, timeout }), CLUSTERBUS_LEASE: '30s' });
  const current = start('4m');
  await until(() => current.logs.includes('taking calls'));
  const calls = stack.nats.subscribe(`_CLUSTERBUS.replicas.${name}`);
  await stack.nats.flush();
  process.kill(current.pid, 'SIGSTOP');
  const other = start('5m');
  await until(() => calls.getReceived() >= 2 || other.logs.includes('taking calls'));
  process.kill(current.pid, 'SIGCONT');
  await until(() => other.logs.includes('taking calls'));
  expect((await stack.hub.get(REGISTRATION.replace('puppet', name))).spec.timeoutSeconds).toBe(240);
});
