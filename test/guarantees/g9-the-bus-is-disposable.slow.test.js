import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { configMaps, puppetry, secrets, widgetCrd } from '../support/puppet.js';
import { useStack } from '../support/stack.js';
import { storedEvents, subscribe } from '../support/subscriber.js';
import { until } from '../support/until.js';

const stack = useStack({
  crds: [widgetCrd],
  env: { CLUSTERBUS_LEASE: '2s', CLUSTERBUS_BACKOFF_MIN: '50ms', LOG_LEVEL: 'debug' },
});
const puppet = puppetry(stack);
const PREFIX = 'clusterbus.events.widget_test_clusterbus_io.default';
const manager = () => stack.nats.jetstreamManager();
const announced = (name) => until(async () => (await storedEvents(stack.nats, `${PREFIX}.${name}.added`)).length === 1);
let watcher, hub;

beforeAll(async () => {
  hub = await stack.hubProxy();
  watcher = stack.role(['watcher'], hub.env);
  puppet.worker({ env: hub.env });
  await puppet.create('settled', { echo: 'x', children: { settled: { a: '1' } } });
  await puppet.echoed('settled', 'x');
});

test('G10: a secret value that a function logs and throws shows nowhere', async () => {
  const everything = [];
  stack.nats.subscribe('>', { callback: (error, message) => error ?? everything.push(message.string()) });
  await stack.hub.post(secrets(), { metadata: { name: 'planted' }, stringData: { value: 'planted-"value"' } });
  await puppet.create('leaky', { leak: 'planted' });
  await until(() => puppet.runs('leaky').length >= 2);
  const events = await puppet.events('leaky');
  expect(events[0].message).toBe('puppet: cannot use [redacted]');
  expect(everything.join()).toContain('cannot use [redacted]');
  expect([everything, puppet.workers[0].stderr, watcher.stderr, JSON.stringify(events)].join()).not.toMatch(
    /planted-|cGxhbnRlZC0/,
  );
  await puppet.delete('leaky');
});

test('G5, G11: garbage and forged events on every subject harm nothing', async () => {
  const { streams } = await manager();
  const subjects = [
    `${PREFIX}.settled.deleted`,
    'clusterbus.events.x',
    'clusterbus.events.a.b.c.d.e.f',
    'clusterbus.tasks.default.none',
    'clusterbus.results.default.none',
    ...['fresh', 'later'].flatMap((lane) => [
      `_CLUSTERBUS.work.puppet.${lane}.on.default.settled`,
      `_CLUSTERBUS.work.puppet.${lane}.x`,
    ]),
    '_CLUSTERBUS.state.run.x',
    '_CLUSTERBUS.state.run.nobody.on.a.=FF',
    '_CLUSTERBUS.state.poke.puppet.on.default.none',
    '_CLUSTERBUS.replicas.puppet',
    ...Object.keys((await streams.info('CLUSTERBUS_STATE', { subjects_filter: '>' })).state.subjects),
  ];
  const [{ event }] = await storedEvents(stack.nats, `${PREFIX}.settled.added`);
  const forged = JSON.stringify({ ...event, type: 'io.clusterbus.deleted' });
  const { metadata } = await stack.hub.get(`${configMaps()}/settled`);
  for (const subject of subjects)
    for (const body of ['', 'null', '{"v":1}', Buffer.from([0xff, 0, 0xfe]), forged]) stack.nats.publish(subject, body);

  await puppet.settle();
  await puppet.patch('settled', { spec: { echo: 'after garbage' } });
  await puppet.echoed('settled', 'after garbage');
  expect(puppet.runs('settled', 'finalize')).toEqual([]);
  expect((await stack.hub.get(`${configMaps()}/settled`)).metadata).toEqual(metadata);
  expect([watcher.running, puppet.workers[0].running]).toEqual([true, true]);
});

test('G1: a bus that is killed mid-publish ends with each object in order, at its last state', async () => {
  const names = ['a', 'b', 'c'].map((letter) => `midway-${letter}`);
  await Promise.all(
    names.map(async (name, index) => {
      await puppet.create(name, { i: 0 });
      for (let i = 1; i <= 20; i++) {
        await puppet.patch(name, { spec: { i, echo: `v${i}` } });
        if (index === 0 && i === 10) await stack.servers.nats.kill();
      }
    }),
  );
  await stack.servers.nats.start();
  for (const name of names) {
    await puppet.echoed(name, 'v20');
    await until(async () => {
      const events = (await storedEvents(stack.nats, `${PREFIX}.${name}.*`)).map(({ event }) => event);
      const versions = events.map(({ data }) => Number(data.metadata.resourceVersion));
      expect(events.at(-1).data.spec.i).toBe(20);
      expect(versions).toEqual([...new Set(versions)].sort((a, b) => a - b));
    });
  }
});

test.each([
  ['CLUSTERBUS_EVENTS', 'delete'],
  ['CLUSTERBUS_EVENTS', 'purge'],
  ['CLUSTERBUS_STATE', 'delete'],
  ['CLUSTERBUS_STATE', 'purge'],
  ['CLUSTERBUS_WORK', 'delete'],
  ['CLUSTERBUS_WORK', 'purge'],
])('G9: %s is rebuilt after a %s, with work under way', async (stream, action) => {
  const [worker, echo] = [puppet.workers[0], `${stream} ${action}`];
  process.kill(worker.pid, 'SIGSTOP');
  await puppet.patch('settled', { spec: { echo } });
  const { streams } = await manager();
  await until(async () => (await streams.info('CLUSTERBUS_WORK')).state.messages > 0);
  await streams[action](stream);
  process.kill(worker.pid, 'SIGCONT');
  await puppet.echoed('settled', echo);
  await announced('settled');
  await puppet.settle();
});

test('G9: a deleted consumer comes back', async () => {
  await (await manager()).consumers.delete('CLUSTERBUS_WORK', 'puppet_fresh');
  await puppet.settle();
});

test('G4: a watcher that died while it had the state stream closed is succeeded', async () => {
  await watcher.kill();
  await (await manager()).streams.update('CLUSTERBUS_STATE', { max_msg_size: 1 });
  watcher = stack.role(['watcher'], hub.env);
  await puppet.settle();
});

test('G9: an emptied bus is rebuilt while the roles run, and a paused function stays paused', async () => {
  await puppet.create('parent', { echo: 'x', children: { stays: {}, goes: {} } });
  await puppet.echoed('parent', 'x');
  const kept = await stack.hub.get(`${configMaps()}/stays`);
  await stack.cli(['pause', 'puppet']);
  await puppet.patch('parent', { spec: { children: { goes: null } } });
  const runs = puppet.runs('parent').length;
  await stack.emptyBus();

  await announced('parent');
  await until(async () => expect((await stack.cli(['status'])).stdout).toMatch(/puppet +1 +0 +0 +0 +paused/));
  expect(puppet.runs('parent')).toHaveLength(runs);
  await stack.cli(['resume', 'puppet']);
  await until(async () => !(await stack.hub.get(`${configMaps()}/goes`)));
  expect(await stack.hub.get(`${configMaps()}/stays`)).toEqual(kept);
});

test('G7: a hold is released although its object was deleted while the bus was lost, and other holds stay', async () => {
  const holds = async () => (await stack.hub.get(`${secrets()}/held`)).metadata.finalizers ?? [];
  await stack.hub.post(secrets(), { metadata: { name: 'held' } });
  await puppet.create('staying', { hold: 'held' });
  const staying = await until(async () => (await holds()).length === 1 && holds());
  await puppet.create('vanishing', { hold: 'held', echo: 'x' });
  await puppet.echoed('vanishing', 'x');
  await watcher.stop();
  await puppet.patch('vanishing', { metadata: { finalizers: null } });
  await puppet.delete('vanishing');
  await stack.emptyBus();
  watcher = stack.role(['watcher'], hub.env);
  await until(async () => expect(await holds()).toEqual(staying));
  await until(async () => {
    const { state } = await (
      await manager()
    ).streams.info('CLUSTERBUS_STATE', { subjects_filter: '*.*.run.puppet.on._.*' });
    expect(state.subjects).toBeUndefined();
  });
});

test('G6: at rest, and through a restart of every role, nothing is run, written or announced', async () => {
  const idle = () => until(async () => expect((await stack.cli(['status'])).stdout).toMatch(/puppet +1 +0 +0 +0\n/));
  await puppet.settle();
  // The child that was put back last may not have been announced yet.
  const { items } = await stack.hub.get(`${configMaps()}?labelSelector=clusterbus.io/function`);
  await until(async () => {
    const stored = await storedEvents(stack.nats, 'clusterbus.events.configmap.>');
    const versions = stored.map(({ event }) => event.data.metadata.resourceVersion);
    expect(versions).toEqual(expect.arrayContaining(items.map(({ metadata }) => metadata.resourceVersion)));
  });
  await idle();
  const [runs, requests, received] = [puppet.lines().length, hub.requests.length, await subscribe(stack.nats)];
  await Promise.all([watcher.kill(), puppet.workers[0].kill()]);
  watcher = stack.role(['watcher'], hub.env);
  puppet.worker({ env: hub.env });
  await until(() => ['Widget', 'ConfigMap', 'Secret'].every((kind) => watcher.stderr.includes(`watching ${kind}`)));
  await idle();
  expect(hub.requests.slice(requests).filter(({ method }) => method !== 'GET')).toEqual([]);
  expect([puppet.lines().length, received]).toEqual([runs, []]);
});

test('G9: a watcher of another hub leaves the bus alone, until it is told to adopt it', async () => {
  const KUBECONFIG = join(stack.dir, 'other.kubeconfig');
  await writeFile(KUBECONFIG, (await stack.startMember('other')).kubeconfig);
  const { allCrds } = await import('../../dist/src/api/crds.js');
  await stack.kubectl('--kubeconfig', KUBECONFIG, 'create', '-f', '-', {
    input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: allCrds() }),
  });
  await watcher.stop();
  const sequences = async () => (await (await manager()).streams.list().next()).map(({ state }) => state.last_seq);
  const before = await sequences();
  expect(await stack.cli(['watcher'], { KUBECONFIG, LOG_LEVEL: 'info' })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/belongs to another hub.*--adopt-bus\n$/),
  });
  const worker = puppet.worker({ env: { KUBECONFIG } });
  await until(() => worker.stderr.includes('belongs to another hub'));
  expect(await sequences()).toEqual(before);

  const received = await subscribe(stack.nats, 'clusterbus.events.namespace._.default.*');
  stack.role(['watcher', '--adopt-bus'], { KUBECONFIG });
  // A plain subscription also sees the repeat of a publish that timed out.
  const types = () => [...new Map(received.map(({ event }) => [event.id, event.type])).values()];
  await until(() => expect(types()).toEqual(['io.clusterbus.deleted', 'io.clusterbus.added']));
  await until(() => worker.stderr.includes('taking work'));
  expect((await stack.cli(['watcher'])).code).toBe(1);
});
