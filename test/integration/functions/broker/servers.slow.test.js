import { connect } from 'nats';
import { findPrograms } from '../../../../dist/src/dev/programs/programs.js';
import { brokersOn, core, statefulSet } from '../../../support/brokers.js';
import { launch, resultOf } from '../../../support/command.js';
import { usePods } from '../../../support/pods.js';
import { forbidPods } from '../../../support/quota.js';
import { rightsOf } from '../../../support/rights.js';
import { useStack } from '../../../support/stack.js';
import { until } from '../../../support/until.js';

const stack = useStack();
const pods = usePods(stack, { scheduler: false });
const brokers = brokersOn(stack);
const LONG = 240_000;
const ready = (name) => brokers.reports(name, 'Ready', { status: 'True' }, { timeout: 120_000 });
const claims = async (name) =>
  (await stack.hub.get(core('persistentvolumeclaims'))).items
    .filter(({ metadata }) => metadata.name.startsWith(`data-${name}-nats-`) && !metadata.deletionTimestamp)
    .map(({ metadata }) => metadata.name);

/** Connects as a client does, by the status and the Secret that it names. */
async function asClient(name, action, options) {
  const { endpoint, secretName } = (await brokers.get(name)).status;
  const { username: user, password: pass } = await brokers.secret(secretName);
  const nats = await connect({ servers: endpoint.internal, user, pass, resolve: false, reconnect: false, ...options });
  try {
    return await action(await nats.jetstreamManager(), nats);
  } finally {
    await nats.close();
  }
}

// A cluster that has just started may have no leader for a moment, or not know all of its servers.
const store = (name, replicas) =>
  until(() =>
    asClient(name, async (manager, nats) => {
      await manager.streams.add({ name: 'ORDERS', subjects: ['orders'], num_replicas: replicas });
      return nats.jetstream().publish('orders', `for ${name}`, { msgID: 'once' });
    }),
  );
const stored = (name) =>
  until(() => asClient(name, async ({ streams }) => (await streams.getMessage('ORDERS', { seq: 1 })).string()));

beforeAll(async () => {
  stack.role(['worker', 'broker'], await rightsOf(stack, 'broker'));
  stack.role(['watcher']);
});

test(
  'a broker of size 3 forms a cluster, stores a message on each server, and refuses a client without credentials',
  async () => {
    await Promise.all([
      brokers.create('three', { size: 3 }),
      brokers.create('one', { resources: { limits: { memory: '100M' } } }),
    ]);
    await Promise.all([ready('three'), ready('one')]);
    await store('three', 3);
    const servers = pods.running().filter(({ name }) => name.startsWith('three-'));
    await until(async () => {
      const states = await Promise.all(servers.map(async ({ ip }) => (await fetch(`http://${ip}:8222/jsz`)).json()));
      expect(states).toMatchObject(Array(3).fill({ messages: 1, meta_cluster: { cluster_size: 3 } }));
    });

    const { password: pass } = await brokers.secret('one-nats-client');
    for (const options of [{ user: undefined, pass: undefined }, { pass }])
      await expect(asClient('three', () => undefined, options)).rejects.toThrow(/Authorization Violation/i);
    const { spec } = await stack.hub.get(core('services', 'three-nats-headless'));
    expect(spec.publishNotReadyAddresses).toBe(true);
  },
  LONG,
);

test('a server refuses to keep more in memory than 60% of its limit', async () => {
  await asClient('one', async (manager) => {
    const add = (max_bytes) => manager.streams.add({ name: 'MEMORY', storage: 'memory', max_bytes });
    await expect(add(61e6)).rejects.toThrow('insufficient memory');
    await add(59e6);
  });
});

test("the pod's preStop hook has a server warn its clients, and close them only after that", async () => {
  const [container] = (await stack.hub.get(statefulSet('three-nats'))).spec.template.spec.containers;
  const [program, flag, signal] = container.lifecycle.preStop.exec.command;
  const { ip, containers } = pods.running().find(({ name }) => name === 'three-nats-2');
  const server = containers.nats.process;
  // In its container the server has the PID 1.
  const [name, pid] = signal.split('=');
  expect(pid).toBe('1');
  const heard = [];
  const stop = async (_, nats) => {
    void (async () => {
      for await (const { type } of nats.status()) heard.push(type);
    })();
    const hook = launch((await findPrograms([program]))[program], [flag, `${name}=${server.pid}`]);
    expect((await resultOf(hook)).code).toBe(0);
    // The kubelet sends SIGTERM as soon as the hook has returned.
    expect(await server.stop()).toBe(0);
  };
  await asClient('three', stop, { servers: `${ip}:4222` });
  expect(heard).toContain('ldm');
});

test(
  "a cluster grows with a new password of the user's own, and keeps its messages",
  async () => {
    await stack.hub.patch(core('secrets', 'three-nats-client'), {
      stringData: { password: 'my"own\\pass$word}#,@:/' },
    });
    await brokers.edit('three', { size: 4 });
    await ready('three');
    expect(await stored('three')).toBe('for three');
    await until(() => asClient('three', ({ streams }) => streams.add({ name: 'WIDE', num_replicas: 4 })));
  },
  LONG,
);

test(
  'a cluster shrinks and loses its server Secret, and comes back with its messages',
  async () => {
    const { uid } = (await stack.hub.get(statefulSet('three-nats'))).metadata;
    await stack.hub.delete(core('secrets', 'three-nats-server'));
    await brokers.edit('three', { size: 3 });
    await ready('three');
    expect((await stack.hub.get(statefulSet('three-nats'))).metadata.uid).not.toBe(uid);
    expect(await stored('three')).toBe('for three');
    expect(await claims('three')).toHaveLength(4);
  },
  LONG,
);

test('with deletionPolicy Delete all of its volumes go, and no other broker loses one', async () => {
  await brokers.edit('three', { storage: { deletionPolicy: 'Delete' } });
  await brokers.remove('three');
  expect([await claims('three'), await claims('one')]).toEqual([[], ['data-one-nats-0']]);
});

test(
  'a single server keeps its streams while it is scaled to a cluster and back, and through its deletion',
  async () => {
    await store('one', 1);
    await brokers.edit('one', { size: 2 });
    await ready('one');
    await brokers.remove('one');
    await until(() => pods.running().length === 0);
    await brokers.create('one', { storage: { deletionPolicy: 'Delete' } });
    await ready('one');
    expect(await stored('one')).toBe('for one');
  },
  LONG,
);

test('a delete with --cascade=orphan leaves the volumes, whatever the policy', async () => {
  await brokers.remove('one', { propagationPolicy: 'Orphan' });
  expect(await stack.hub.get(statefulSet('one-nats'))).toBeDefined();
  expect(await claims('one')).toContain('data-one-nats-0');
});

test('a broker whose pods a quota refuses says so', async () => {
  await forbidPods(stack.hub, 'default');
  await brokers.create('refused');
  const message = expect.stringContaining('exceeded quota: no-pods');
  await brokers.reports('refused', 'Ready', { reason: 'PodsRefused', message });
});
