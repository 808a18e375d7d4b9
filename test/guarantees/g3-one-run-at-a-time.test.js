import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pino } from 'pino';
import { answerRollCalls } from '../../dist/src/bus/replicas.js';
import { awaitLease } from '../../dist/src/bus/standby.js';
import { recordSubject } from '../../dist/src/model/record.js';
import { ownEndpoint } from '../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../dist/src/platform/kube/kube.js';
import { Bus } from '../../dist/src/platform/nats/bus.js';
import { readSettings } from '../../dist/src/platform/process/settings.js';
import { ReconciledObject } from '../../dist/src/runtime/context/reconciled-object.js';
import { accept, isOutdated } from '../../dist/src/runtime/hosting/intake.js';
import { Registration } from '../../dist/src/runtime/hosting/registration.js';
import { Widget } from '../fixtures/widget.js';
import { puppetry, widgetCrd } from '../support/puppet.js';
import { useStack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = useStack({ crds: [widgetCrd], env: { CLUSTERBUS_LEASE: '3s', CLUSTERBUS_BACKOFF_MIN: '50ms' } });
const puppet = puppetry(stack);
const gateOf = (name) => join(stack.dir, `gate-${name}`);
const open = (name) => writeFile(gateOf(name), '');
const workerOf = ({ pid }) => puppet.workers.find((worker) => worker.pid === pid);
const proxies = new Map();

beforeAll(async () => {
  stack.role(['watcher']);
  for (let i = 0; i < 3; i++) {
    const hub = await stack.hubProxy();
    proxies.set(puppet.worker({ env: hub.env }), hub);
  }
  await until(() => puppet.workers.every(({ stderr }) => stderr.includes('taking work')));
  await puppet.settle();
});

test('G3: under a storm of updates three workers never overlap on an object, and a burst coalesces', async () => {
  const names = ['storm-a', 'storm-b', 'storm-c'];
  await Promise.all(
    names.map(async (name) => {
      await puppet.create(name, { sleep: 100 });
      for (let i = 1; i <= 100; i++) await puppet.patch(name, { spec: { echo: `v${i}` } });
      await puppet.echoed(name, 'v100');
    }),
  );
  await puppet.settle();
  for (const name of names) {
    const [starts, ends] = ['start', 'end'].map((what) =>
      puppet.lines().filter((line) => line.name === name && line.what === what),
    );
    for (const [index, start] of starts.slice(1).entries()) expect(start.at).toBeGreaterThanOrEqual(ends[index].at);
    expect(starts.length).toBeLessThan(100);
  }
  expect(new Set(names.flatMap((name) => puppet.runs(name)).map(({ pid }) => pid)).size).toBeGreaterThan(1);
});

test('G3: changes during a run cause exactly one more', async () => {
  await puppet.create('during', { gate: gateOf('during') });
  await until(() => puppet.runs('during').length === 1);
  for (const echo of ['a', 'b', 'c']) await puppet.patch('during', { spec: { echo } });
  await puppet.settle();
  expect(puppet.runs('during')).toHaveLength(1);
  await open('during');
  await puppet.echoed('during', 'c');
  await puppet.settle();
  expect(puppet.runs('during').map(({ generation }) => generation)).toEqual([1, 4]);
});

test('G3: a worker that was frozen past its lease begins no call when it wakes', async () => {
  await puppet.create('frozen', { gate: gateOf('frozen'), echo: 'old', children: { frozen: { from: 'old' } } });
  const frozenWorker = workerOf(await until(() => puppet.runs('frozen')[0]));
  process.kill(frozenWorker.pid, 'SIGSTOP');
  await puppet.patch('frozen', { spec: { gate: null, echo: 'new', children: { frozen: { from: 'new' } } } });
  await puppet.echoed('frozen', 'new');
  // The second run waited for the first run's lease, which was taken some time before the first run started.
  expect(puppet.runs('frozen')[1].at - puppet.runs('frozen')[0].at).toBeGreaterThan(1500);

  const { requests } = proxies.get(frozenWorker);
  const before = requests.length;
  await open('frozen');
  process.kill(frozenWorker.pid, 'SIGCONT');
  await until(() => frozenWorker.stderr.includes('the lease ran out'));
  await until(() =>
    puppet.lines().some(({ name, what, pid }) => name === 'frozen' && what === 'end' && pid === frozenWorker.pid),
  );
  await puppet.settle();
  expect(requests.slice(before).filter(({ path }) => path.includes('frozen'))).toEqual([]);
});

test('G3: a long run keeps its lease', async () => {
  await puppet.create('long', { sleep: 4000, echo: 'x' });
  await puppet.echoed('long', 'x');
  expect(puppet.runs('long')).toHaveLength(1);
});

test('G8: a run that outlives its object writes nothing to a successor of the same name', async () => {
  await puppet.create('twice', { gate: gateOf('twice'), echo: 'first life' });
  await until(() => puppet.runs('twice').length === 1);
  await puppet.patch('twice', { metadata: { finalizers: null } });
  await puppet.delete('twice');
  await puppet.create('twice');
  await open('twice');
  await until(() => puppet.runs('twice').length === 2);
  expect((await puppet.get('twice')).status?.echo).toBeUndefined();
});

test.each([
  ['null', 'null'],
  ['text', 'just text'],
  ['object', { code: 7 }],
])('G5: a function that throws %s is retried, and the cause reported', async (name, thrown) => {
  await puppet.create(name, { throw: thrown });
  await until(() => puppet.runs(name).length >= 2);
  expect((await puppet.events(name))[0].message).toBe(
    `puppet: ${typeof thrown === 'string' ? thrown : JSON.stringify(thrown)}`,
  );
  await puppet.delete(name);
});

test('G5: a rejection left unhandled is logged, and ends no worker', async () => {
  await puppet.create('stray', { stray: true, echo: 'x' });
  await puppet.echoed('stray', 'x');
  const worker = workerOf(puppet.runs('stray')[0]);
  await until(() => worker.stderr.includes('nobody waits for this'));
  await puppet.settle();
  expect(worker.running).toBe(true);
});

test('G4: the children of a run that was killed are found, and pruned', async () => {
  await puppet.create('killed', { children: { 'half-made': {} }, hang: true });
  await until(() => stack.hub.get('/api/v1/namespaces/default/configmaps/half-made'));
  await puppet.patch('killed', { spec: { children: null, hang: null } });
  await workerOf(puppet.runs('killed')[0]).kill();
  await until(async () => !(await stack.hub.get('/api/v1/namespaces/default/configmaps/half-made')));
});

test('G6: in a rollout the new code reruns each object once, and the old takes over again if it is undone', async () => {
  await puppet.settle();
  const before = puppet.runs('during').length;
  const next = puppet.worker({ definition: { every: '1h' } });
  await until(() => puppet.runs('during').length > before);
  await until(() =>
    ['storm-a', 'storm-b', 'storm-c', 'frozen'].every((name) => puppet.runs(name).at(-1).pid === next.pid),
  );
  await puppet.settle();
  expect(
    puppet
      .runs('during')
      .slice(before)
      .map(({ pid }) => pid),
  ).toEqual([next.pid]);
  await next.stop();
  await puppet.settle();
});

test('G3: a function that never returns is aborted at its deadline, and frees its slot', async () => {
  await Promise.all(puppet.workers.map((worker) => worker.stop()));
  await puppet.delete('long');
  puppet.worker({ definition: { timeout: '1s' }, args: ['--concurrency', '1'] });
  await puppet.create('hung', { hang: true });
  await until(() => puppet.runs('hung').length >= 2);
  expect((await puppet.events('hung'))[0].message).toMatch(/took over 1 s/);
  await puppet.settle();
});

test('G6: old code that found itself registered just before a rollout leaves the new work alone', async () => {
  const settings = readSettings(stack.env);
  const [hub, bus] = [new Kube(ownEndpoint(settings)), await Bus.connect(settings, 'test')];
  const { signal } = new AbortController();
  const [old, next] = ['old', 'next'].map(
    (version) =>
      new Registration(
        { definition: { name: 'rolled', on: Widget }, version },
        { hub, bus, signal, log: { info: () => undefined } },
      ),
  );
  try {
    await old.register();
    expect(await old.isCurrent()).toBe(true);
    answerRollCalls(bus, 'rolled', 'next', signal);
    await next.register();
    expect(await isOutdated({ version: 'old', registration: old }, { work: { version: 'next' } }, signal)).toBe(true);
  } finally {
    hub.close();
    await bus.close();
  }
});

describe('operations that fail halfway', () => {
  let hub, bus;
  const leaseOptions = (signal = AbortSignal.timeout(15_000)) => ({ ttl: 2000, signal, onStandby: () => undefined });
  const takeOver = async (subject) => (await awaitLease(bus, subject, leaseOptions())).release('');

  beforeAll(async () => {
    const settings = readSettings(stack.env);
    [hub, bus] = [new Kube(ownEndpoint(settings)), await Bus.connect(settings, 'test')];
    await puppet.settle();
  });
  afterAll(async () => {
    hub.close();
    await bus.close();
  });

  test('G5: the lease of a run that cannot begin expires', async () => {
    const lines = [];
    const log = pino({}, { write: (line) => lines.push(line) });
    const host = { bus, log, settings: { runLease: 2000 }, definition: { watches: 'no list' } };
    const job = { fn: 'broken', routeKey: 'on', nameTokens: 'default.unbegun' };
    await accept(host, { job, work: { revision: 0 }, take: () => undefined }, new AbortController().signal);
    expect(await takeOver(recordSubject(job))).toBe(true);
    expect(lines.join()).toContain('cannot begin a run');
  });

  test('G4: a lease that is acquired while its role is stopping is released', async () => {
    const subject = recordSubject({ fn: 'broken', routeKey: 'on', nameTokens: 'default.unwanted' });
    const stop = new AbortController();
    const stopping = {
      last: (...args) => bus.last(...args),
      publish: (...args) => bus.publish(...args).finally(() => stop.abort(new Error('stopping'))),
    };
    await expect(awaitLease(stopping, subject, leaseOptions(stop.signal))).rejects.toThrow('stopping');
    expect(await takeOver(subject)).toBe(true);
  });

  test('a status write whose answer is lost is not done twice', async () => {
    const condition = (type) => ({ conditions: [{ type, status: 'True', reason: 'Set' }] });
    const object = await puppet.create('unanswered');
    const lossy = Object.create(hub, { get: { value: hub.get.bind(hub) } });
    lossy.patch = hub.patch.bind(hub);
    const reconciled = new ReconciledObject({ hub: lossy, object, call: {}, redactor: hub.redactor });
    reconciled.status(condition('First'));
    await reconciled.flush();
    lossy.patch = (...args) => hub.patch(...args).then(() => Promise.reject(new Error('the answer was lost')));
    reconciled.status(condition('Second'));
    await expect(reconciled.flush()).rejects.toThrow('the answer was lost');
    // This would reject if it wrote again.
    await reconciled.flush();
    for (const { status } of [reconciled.draft(), await puppet.get('unanswered')])
      expect(status.conditions.map(({ type }) => type)).toEqual(['First', 'Second']);
  });
});
