import { StorageLimits } from '../../../dist/src/bus/storage-limits.js';
import { STREAMS } from '../../../dist/src/bus/streams.js';
import { ensureStreams } from '../../../dist/src/bus/topology.js';
import { Bus } from '../../../dist/src/platform/nats/bus.js';
import { readSettings } from '../../../dist/src/platform/process/settings.js';
import { flood, limitAccount, MIB } from '../../support/bus-storage.js';
import { announcedUrl } from '../../support/ports.js';
import { useStack } from '../../support/stack.js';
import { conditionOf, declareMember, MEMBERS, namespace, resultsOf, tasksOf } from '../../support/tasks.js';
import { until } from '../../support/until.js';

const [EVENTS, TASKS] = ['CLUSTERBUS_EVENTS', 'CLUSTERBUS_TASKS'];
const stack = useStack({ env: { CLUSTERBUS_METRICS_PORT: '0', CLUSTERBUS_BACKOFF_MAX: '1s', CLUSTERBUS_LEASE: '3s' } });

const infos = (jsm) => Promise.all(STREAMS.map(({ name }) => jsm.streams.info(name)));
const reservedBy = async (jsm) => (await infos(jsm)).reduce((sum, { config }) => sum + config.max_bytes, 0);

describe('the roles on a small bus', () => {
  const config = { jetstream: { max_file_store: 64 * MIB } };
  let bus, env, nats, jsm, member, watcher, roles;

  const probe = async (role, path) => (await fetch(`${await announcedUrl(role, 'answering probes')}${path}`)).text();
  const doctor = async () =>
    JSON.parse((await stack.cli(['doctor', '-o', 'json'], env)).stdout).findings.filter(({ check }) => check === 'bus');
  const failure = (message, fix) =>
    expect.objectContaining({
      status: 'failed',
      message: expect.stringMatching(message),
      fix: expect.stringMatching(fix),
    });
  const allReady = () =>
    until(async () => {
      for (const role of roles) expect(await probe(role, '/readyz')).toBe('ok\n');
    });
  const isGone = async (name) => !(await stack.hub.get(MEMBERS)).items.some(({ metadata }) => metadata.name === name);
  const arrives = (name) => until(() => member.api.get(`/api/v1/namespaces/${name}`));
  const create = (name, bytes = 0) =>
    stack.hub.post('/api/v1/namespaces', namespace(name, { annotations: { filling: 'x'.repeat(bytes) } }));

  beforeAll(async () => {
    [bus, member] = await Promise.all([stack.startBus(config), stack.startMember('live')]);
    env = { NATS_URL: bus.url };
    nats = await stack.connect({ servers: bus.url });
    jsm = await nats.jetstreamManager();
    roles = [['watcher'], ['courier'], ['worker', 'fan-out', 'provision']].map((args) => stack.role(args, env));
    [watcher] = roles;
    await declareMember(stack, 'live', member.kubeconfig);
    for (const name of ['away', 'gone']) await declareMember(stack, name);
    await create('first');
    await arrives('first');
  });

  test("one member's backlog is refused at its limit and named, and the others get their tasks", async () => {
    const { stored, refusal } = await flood(nats, tasksOf('away'), [MIB / 2]);
    expect(refusal).toBe('maximum messages per subject exceeded');
    expect((await jsm.streams.info(TASKS)).state.bytes).toBeGreaterThan((stored * MIB) / 2);
    await create('second');
    await arrives('second');
    await until(async () => {
      // The sender may have withdrawn tasks of its own, to merge them.
      await flood(nats, tasksOf('away'), [0]);
      expect(await doctor()).toContainEqual(failure(/queue is full.* default\/away \(16 tasks\)/, /^check/));
    });
    await allReady();
  });

  test('with tasks and answers at their limits, the cause is named, leases stay, and a member can be deleted', async () => {
    const logged = new Map(roles.map((role) => [role, role.logs.length]));
    const answer = Buffer.alloc(MIB / 2);
    for (let count = 0; count < 150; count++) await nats.jetstream().publish(resultsOf('gone'), answer);
    expect((await flood(nats, tasksOf('gone'), [MIB - 1024])).refusal).toBe('maximum bytes exceeded');
    await declareMember(stack, 'crumbs');
    await flood(nats, tasksOf('crumbs'), [2 ** 19, 2 ** 17, 2 ** 15, 2 ** 13, 2 ** 11]);
    // It is larger than any room that the sender can free by merging its own waiting tasks.
    await create('third', 2 ** 16);

    const named = /the bus is full \(the stream of clusterbus.tasks is at its limit\): delete or/;
    await until(async () => expect((await conditionOf(stack, 'live', 'Synced')).message).toMatch(named));
    await until(async () =>
      expect(await probe(watcher, '/readyz')).toMatch(/the bus is full \(CLUSTERBUS_TASKS holds/),
    );
    expect(roles[2].logs).toMatch(named);
    expect(await doctor()).toContainEqual(failure(/CLUSTERBUS_TASKS holds/, /^delete/));
    expect(await probe(watcher, '/metrics')).toMatch(/clusterbus_stream_limit_bytes{stream="CLUSTERBUS_TASKS"} \d+/);

    for (const name of ['away', 'gone']) await stack.hub.delete(`${MEMBERS}/${name}`);
    await until(async () => (await isGone('away')) && isGone('gone'));
    await arrives('third');
    await allReady();
    for (const [role, from] of logged)
      expect(role.logs.slice(from)).not.toMatch(/lease ran out|no longer active|lost its members/);
  });

  test('events that find no room wait, and none is dropped for them', async () => {
    const before = await jsm.streams.info(EVENTS);
    await jsm.streams.update(EVENTS, { max_bytes: before.state.bytes + 4096 });
    await create('large', 8192);
    await arrives('large');
    await until(() => expect(watcher.logs).toMatch(/cannot publish events yet: the bus is full/));
    expect((await jsm.streams.info(EVENTS)).state.first_seq).toBe(before.state.first_seq);
    await jsm.streams.update(EVENTS, { max_bytes: -1 });
    await until(() => jsm.streams.getMessage(EVENTS, { last_by_subj: 'clusterbus.events.namespace._.large.added' }));
  });

  test.each([
    ['server', {}],
    ['account', { disk_storage: 32 * MIB }],
  ])('if another application fills the %s, the roles and doctor say so, and all recover', async (what, limits) => {
    await limitAccount(stack, limits, bus.url);
    await jsm.streams.add({ name: 'OTHER', subjects: ['other'] });
    await flood(nats, 'other');
    await create(`after-${what}`);
    const named = new RegExp(`the bus is full \\(the ${what} has used up its storage\\)`);
    await until(async () => {
      // Finished work leaves its stream, which frees a few bytes.
      await flood(nats, 'other', [2 ** 8, 0]);
      for (const role of roles.slice(0, 2)) {
        expect(await probe(role, '/readyz')).toMatch(named);
        expect(role.logs).toMatch(named);
      }
      expect(await doctor()).toContainEqual(failure(named, /^raise/));
    });
    await jsm.streams.delete('OTHER');
    await arrives(`after-${what}`);
    await allReady();
    expect(await doctor()).toEqual([expect.objectContaining({ status: 'ok' })]);
    await expect(
      jsm.streams.getMessage('CLUSTERBUS_STATE', { last_by_subj: '_CLUSTERBUS.state.probe' }),
    ).rejects.toThrow('no message found');
  });

  afterAll(() => Promise.all(roles.map((role) => role.stop())));
});

describe('the limits', () => {
  const connect = (NATS_URL) => Bus.connect(readSettings({ ...stack.env, NATS_URL }), 'test');

  test('a nearly full bus whose streams have no limits keeps every message, and then has room for leases', async () => {
    const { url } = await stack.startBus({ jetstream: { max_file_store: 260 * MIB } });
    const bus = await connect(url);
    const { jsm } = bus;
    for (const config of STREAMS)
      await jsm.streams.add({
        ...config,
        discard: 'old',
        max_bytes: /SENT|HISTORY/.test(config.name) ? 128 * MIB : -1,
      });
    const task = Buffer.alloc(MIB / 2);
    for (let count = 0; count < 480; count++) await bus.publish(tasksOf('away'), task);
    await bus.publish('clusterbus.events.namespace._.old.added', 'an event');
    const states = async () => (await infos(jsm)).map(({ created, state }) => [created, state.messages]);
    const before = await states();

    const limits = new StorageLimits(bus);
    await limits.adjust();
    expect(await states()).toEqual(before);
    await expect(bus.publish(tasksOf('away'), 'one more')).rejects.toThrow('has as many waiting messages as it may');
    expect((await flood(bus.nats, tasksOf('other'))).stored).toBeGreaterThan(0);
    await flood(bus.nats, 'clusterbus.events.namespace._.new.added', [MIB / 2]);
    await bus.publish('_CLUSTERBUS.state.watcher', 'a lease');

    await jsm.streams.purge(TASKS, { filter: tasksOf('away') });
    await limits.adjust();
    expect((await jsm.streams.info(TASKS)).config).toMatchObject({ max_msgs_per_subject: 48, max_msg_size: -1 });
    await bus.close();
  });

  test("on a large bus the limits follow the account's, when it is lowered too", async () => {
    const { url } = await stack.startBus({ jetstream: { max_file_store: 8192 * MIB } });
    const bus = await connect(url);
    await ensureStreams(bus, { hub: 'hub' });
    await new StorageLimits(bus).adjust();
    expect(await reservedBy(bus.jsm)).toBe(1344 * MIB);
    expect((await bus.jsm.streams.info(TASKS)).config.max_msgs_per_subject).toBe(768);

    await limitAccount(stack, { disk_storage: 512 * MIB }, url);
    const limits = new StorageLimits(bus);
    await until(async () => {
      await limits.adjust();
      expect(await reservedBy(bus.jsm)).toBeLessThan(200 * MIB);
    });
    await bus.close();
  });

  test('with three replicas, each counts against the account, and a full stream leaves room for leases', async () => {
    const { url } = await stack.startBusCluster(3, { jetstream: { max_file_store: 256 * MIB } });
    await limitAccount(stack, { disk_storage: 96 * MIB }, url.split(','));
    const bus = await connect(url);
    for (const replicas of [1, 3]) {
      await until(
        async () => {
          await ensureStreams(bus, { hub: 'hub', replicas });
          await new StorageLimits(bus).adjust();
          const { config } = await bus.jsm.streams.info(TASKS);
          expect((config.max_bytes * replicas) / (24 * MIB)).toBeCloseTo(1, 1);
        },
        { timeout: 60_000 },
      );
    }
    expect((await flood(bus.nats, tasksOf('away'), [MIB - 1024])).refusal).toBe('maximum bytes exceeded');
    await expect(bus.publish(tasksOf('other'), Buffer.alloc(MIB / 2 + MIB / 4))).rejects.toThrow('the bus is full');
    await bus.publish('_CLUSTERBUS.state.watcher', 'a lease');
    await bus.close();
  });
});
