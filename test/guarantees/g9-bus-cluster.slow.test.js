import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cursorFits } from '../../dist/src/bus/sink-cursor.js';
import { STREAMS } from '../../dist/src/bus/streams.js';
import { ensureStreams } from '../../dist/src/bus/topology.js';
import { lastTaskSeq } from '../../dist/src/delivery/wire/task-queue.js';
import { TaskReader } from '../../dist/src/delivery/wire/task-reader.js';
import { Bus } from '../../dist/src/platform/nats/bus.js';
import { puppetry, widgetCrd } from '../support/puppet.js';
import { useStack } from '../support/stack.js';
import { storedEvents } from '../support/subscriber.js';
import { until } from '../support/until.js';

const stack = useStack({ crds: [widgetCrd] });
const puppet = puppetry(stack);

test('G1, G9: a JetStream cluster of three that loses a leader loses no change, and aborts no run', async () => {
  const { url, servers } = await stack.startBusCluster(3);
  const env = { NATS_URL: url, CLUSTERBUS_BUS_REPLICAS: '3' };
  stack.role(['watcher'], env);
  puppet.worker({ env });
  await puppet.create('moving', { echo: 'v0', i: 0 });
  await puppet.echoed('moving', 'v0', { timeout: 60_000 });
  const nats = await stack.connect({ servers: url.split(',') });
  const { streams } = await nats.jetstreamManager();

  let i = 0;
  for (const stream of ['CLUSTERBUS_EVENTS', 'CLUSTERBUS_STATE', 'CLUSTERBUS_WORK']) {
    const { cluster } = await until(
      async () => {
        const info = await streams.info(stream);
        return info.cluster.leader && info.cluster.replicas.filter(({ current }) => current).length === 2 && info;
      },
      { timeout: 60_000 },
    );
    const leader = servers[Number(cluster.leader.replace('node-', ''))];
    const long = `long-${i}`;
    await puppet.create(long, { gate: join(stack.dir, long), echo: 'done' });
    await until(() => puppet.runs(long).length === 1, { timeout: 60_000 });
    for (let step = 0; step < 6; step++) {
      await puppet.patch('moving', { spec: { i: ++i, echo: `v${i}` } });
      if (step === 2) await leader.kill();
    }
    await puppet.echoed('moving', `v${i}`, { timeout: 60_000 });
    await writeFile(join(stack.dir, long), '');
    await puppet.echoed(long, 'done', { timeout: 60_000 });
    expect(puppet.runs(long)).toHaveLength(1);
    await leader.start();
  }
  await until(
    async () => {
      const events = await storedEvents(nats, 'clusterbus.events.widget_test_clusterbus_io.default.moving.*');
      const versions = events.map(({ event }) => Number(event.data.metadata.resourceVersion));
      expect(events.at(-1).event.data.spec.i).toBe(i);
      expect(versions).toEqual([...new Set(versions)].sort((a, b) => a - b));
    },
    { timeout: 60_000 },
  );
}, 400_000);

test("G4, G9: a member's tasks are read in order from a cluster that loses their stream's leader", async () => {
  const { url, servers } = await stack.startBusCluster(3);
  const nats = await stack.connect({ servers: url.split(',') });
  const bus = new Bus(nats, nats.jetstream(), await nats.jetstreamManager({ checkAPI: false }));
  const patiently = (attempt) => until(attempt, { timeout: 60_000 });
  await patiently(() => ensureStreams(bus, { hub: 'hub', adopt: false, replicas: 3 }));
  const stop = new AbortController();
  const reader = new TaskReader(bus);
  const queue = reader.queueOf({ namespace: 'default', name: 'edge' }, 0, stop.signal);
  const taken = [];
  const reading = (async () => {
    while (!stop.signal.aborted) {
      const task = await patiently(async () => [await queue.next(0, stop.signal)]).then(([next]) => next);
      if (task) taken.push(Buffer.from(task.data).toString());
      task?.finish();
    }
  })();
  const ids = Array.from({ length: 40 }, (_, index) => `task-${index}`);
  const publish = (id) => patiently(() => bus.publish('clusterbus.tasks.default.edge', id, { id }));
  try {
    for (const id of ids.slice(0, 20)) await publish(id);
    // No sweep has run, so notices led to these.
    await until(() => taken.length >= 10);
    const { cluster } = await bus.jsm.streams.info('CLUSTERBUS_TASKS');
    await servers[Number(cluster.leader.replace('node-', ''))].kill();
    for (const id of ids.slice(20)) await publish(id);
    await patiently(async () => {
      await reader.sweep();
      expect((await bus.jsm.streams.info('CLUSTERBUS_TASKS')).state.messages).toBe(0);
    });
  } finally {
    stop.abort();
    await reading;
  }
  expect(taken.filter((id, index) => id !== taken[index - 1])).toEqual(ids);
}, 200_000);

test('G9: the stream state that a replica without a leader reports is not mistaken for lost data', async () => {
  const { url, servers } = await stack.startBusCluster(3);
  const nats = await stack.connect({ servers: url.split(',')[0] });
  const jsm = await nats.jetstreamManager({ checkAPI: false });
  const bus = new Bus(nats, nats.jetstream(), jsm);
  const claim = { hub: 'hub', adopt: false, replicas: 3 };
  const { created } = (await until(() => ensureStreams(bus, claim), { timeout: 60_000 })).get('CLUSTERBUS_EVENTS');
  expect(await cursorFits(bus, { created, seq: 0 })).toBe(true);
  expect(await cursorFits(bus, { created, seq: 1 })).toBe(false);

  await Promise.all(servers.slice(1).map((server) => server.kill()));
  await until(
    async () => {
      for (const { name } of STREAMS) expect((await jsm.streams.info(name)).cluster.leader).toBeUndefined();
    },
    { timeout: 60_000 },
  );
  // The two others may have stored an event that this one never got.
  await expect(cursorFits(bus, { created, seq: 1 })).rejects.toThrow('has no leader');
  await expect(ensureStreams(bus, claim)).rejects.toThrow('has no leader');
  await expect(lastTaskSeq(bus)).rejects.toThrow('has no leader');
}, 200_000);
