import { randomUUID } from 'node:crypto';
import { ConfigMap, Namespace } from 'clusterbus';
import fc from 'fast-check';
import { Outbox } from '../../../dist/src/delivery/sender/outbox.js';
import { parseReference, partsOn, readBody } from '../../../dist/src/delivery/wire/bodies.js';
import { withStep } from '../../../dist/src/delivery/wire/history.js';
import { inventorySubject, pack } from '../../../dist/src/delivery/wire/inventory-report.js';
import { encodeResult } from '../../../dist/src/delivery/wire/task-encoding.js';
import { ABSENT } from '../../../dist/src/model/version.js';
import { ownEndpoint } from '../../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../../dist/src/platform/kube/kube.js';
import { Bus } from '../../../dist/src/platform/nats/bus.js';
import { readSettings } from '../../../dist/src/platform/process/settings.js';
import { useStack } from '../../support/stack.js';
import { backlogOf, createStreams, namespace, resultsOf } from '../../support/tasks.js';
import { until } from '../../support/until.js';

const stack = useStack();
let shared, jsm;

beforeAll(async () => {
  jsm = await createStreams(stack);
  const settings = readSettings({ ...stack.env, CLUSTERBUS_BACKOFF_MIN: '400ms' });
  shared = { settings, bus: await Bus.connect(settings, 'test'), hub: new Kube(ownEndpoint(settings)) };
});
afterAll(async () => {
  shared.hub.close();
  await shared.bus.close();
});

/** The runs of one function on one member. The test plays the member's executor. */
class Runs {
  name = `m-${randomUUID()}`;
  member = {
    apiVersion: 'clusterbus.io/v1alpha1',
    kind: 'MemberCluster',
    metadata: { namespace: 'default', name: this.name, uid: 'first' },
  };
  record = {};
  history = '';

  outbox() {
    const definition = { name: 'sender', sends: [Namespace, ConfigMap] };
    const call = { signal: new AbortController().signal, checkLease: () => undefined, manager: 'test' };
    const hubHistory = {
      read: async () => this.history,
      took: () => true,
      advance: async () => (this.history = withStep(this.history, '0000000a')),
      advanceFor: async () => (this.history = withStep(this.history, '0000000a')),
    };
    return new Outbox({ ...shared, definition, hubHistory, object: this.member, call }, this.record.deliveries, []);
  }

  async run(objects, { dies, ...options } = {}) {
    const outbox = this.outbox();
    const delivery = await outbox.send(this.member, objects, options);
    // The record from before a run that died is not trusted.
    this.record = dies ? {} : JSON.parse(JSON.stringify(outbox.close()));
    return delivery;
  }

  backlog = () => backlogOf(stack, this.name);
  waiting = async () => (await this.backlog()).map(({ names }) => names);

  /** Answers waiting tasks, and gives their objects. */
  async answer(verdict = () => ({ code: 200 }), most = Infinity) {
    const tasks = (await this.backlog()).slice(0, most);
    for (const { id, seq, names } of tasks) {
      const items = names.map((name, index) => ({ index, ...verdict(name) }));
      const code = items.every((item) => item.code < 300) ? 200 : 207;
      await shared.bus.publish(
        resultsOf(this.name),
        encodeResult({ id, cluster: this.name, timestamp: 1, code, items }),
      );
      await jsm.streams.deleteMessage('CLUSTERBUS_TASKS', seq, false);
    }
    return tasks.flatMap(({ objects }) => objects);
  }

  async converge(objects, verdict) {
    await this.run(objects);
    await this.answer(verdict);
    return this.run(objects);
  }
}

const many = (count, metadata) => Array.from({ length: count }, (_, index) => namespace(`n-${1000 + index}`, metadata));
const versioned = (name, version) => namespace(name, { labels: { version: String(version) } });
const SETTLED = { pending: 0, skipped: 0, failed: 0, failures: [] };

test('G13: tasks are chunked, the record stays small, and one more object is one small task', async () => {
  const runs = new Runs();
  const objects = many(2000, { annotations: { note: 'x'.repeat(1024) } });
  expect(await runs.run(objects)).toMatchObject({ ...SETTLED, pending: 2000 });
  const awaited = (kind) => ({ kind, namespace: 'default', name: runs.name, seen: ABSENT });
  expect(runs.record.dependencies).toEqual([awaited('@answers'), awaited('@inventory')]);
  const backlog = await runs.backlog();
  expect(backlog[0]).toMatchObject({
    cluster: runs.name,
    destination: 'api',
    method: 'POST',
    uri: '/api/v1/namespaces',
  });
  expect(Math.max(...backlog.map(({ bytes }) => bytes))).toBeLessThan(2 ** 18 + 1024);
  expect(await runs.answer()).toEqual(objects);

  expect(await runs.run(objects)).toEqual(SETTLED);
  expect(runs.record).toEqual({ deliveries: expect.anything(), dependencies: [awaited('@inventory')] });
  expect(JSON.stringify(runs.record).length).toBeLessThan(600);
  // Other sets push this one's index out of the worker's memory, as a restart would.
  for (let other = 0; other < 10; other++) await new Runs().run([namespace(`other-${other}`)]);
  expect(await runs.run([...objects, namespace('a-new-one')])).toEqual({ ...SETTLED, pending: 1 });
  expect(await runs.waiting()).toEqual([['a-new-one']]);
});

test("an offline member's backlog stays bounded, and holds nothing outdated", async () => {
  const runs = new Runs();
  for (let step = 0; step < 40; step++) {
    const objects = [...many(step), ...(step < 30 ? [versioned('leaves', 0)] : []), versioned('moves', step >> 4)];
    expect((await runs.run(objects)).pending).toBe(objects.length);
    const backlog = await runs.backlog();
    expect(backlog.length).toBeLessThanOrEqual(8);
    expect(new Set(backlog.flatMap((task) => task.objects))).toEqual(new Set(objects));
  }
});

test.each([
  ['available', {}, 2 ** 22],
  ['paused', { spec: { paused: true } }, 2 ** 18],
  ['not Ready', { status: { conditions: [{ type: 'Ready', status: 'False' }] } }, 2 ** 18],
])('G13: a member that is %s has a bounded backlog, and gets the rest as it answers', async (_, fields, most) => {
  const runs = new Runs();
  Object.assign(runs.member, fields);
  const objects = many(Math.ceil((1.5 * most) / 50_000), { annotations: { note: 'x'.repeat(50_000) } });
  await runs.run(objects);
  const bytes = (await runs.backlog()).reduce((sum, task) => sum + task.bytes, 0);
  expect(bytes).toBeGreaterThan(most * 0.9);
  expect(bytes).toBeLessThanOrEqual(most);

  // G15: a backup from before a change must lack a step, even if the change's task has to wait.
  const [{ history }, more] = [runs, [...objects, namespace('z')]];
  expect((await runs.run(more)).pending).toBe(more.length);
  expect(runs.history).not.toBe(history);
  const received = await runs.answer();
  await runs.run(more);
  expect([...received, ...(await runs.answer())]).toEqual(more);
  expect(await runs.run(more)).toEqual(SETTLED);
});

test('a member is late once an object has waited for 2 s, whatever came since, or at once if it is away', async () => {
  const [runs, paused] = [new Runs(), new Runs()];
  const began = Date.now();
  await runs.run([versioned('a', 0)]);
  expect(runs.record.wait).toBeLessThanOrEqual(2000);
  let version = 0;
  await until(async () => (await runs.run([versioned('a', ++version)])).late, { interval: 200 });
  expect(Date.now() - began).toBeGreaterThanOrEqual(1900);
  expect(await runs.converge([versioned('a', version)])).toEqual(SETTLED);

  paused.member.spec = { paused: true };
  expect(await paused.run(many(1))).toEqual({ ...SETTLED, pending: 1, late: true });
});

test("G5: each group has its own counts and named failures, however many another's are", async () => {
  const runs = new Runs();
  const groupOf = ({ metadata }) => metadata.name.replace(/-.*/, '');
  const options = { note: groupOf, groups: (object) => [groupOf(object), 'all'] };
  const objects = [...many(20), namespace('other'), namespace('well')];
  await runs.run(objects, options);
  await runs.answer((name) => ({ code: name === 'well' ? 200 : 422 }));
  const { groups } = await runs.run([...objects, namespace('waits')], options);
  const named = (...names) => names.map((name) => ({ name, code: 422 }));
  expect([...groups.keys()].sort()).toEqual(['all', 'n', 'other', 'waits']);
  expect(Object.fromEntries(groups)).toMatchObject({
    all: { pending: 1, failed: 21 },
    n: { pending: 0, failed: 20, failures: named('n-1000', 'n-1001', 'n-1002') },
    other: { pending: 0, failed: 1, failures: named('other') },
    waits: { pending: 1, failed: 0, failures: [] },
  });
});

test('a state of format 1 goes on where it was, and sends nothing again', async () => {
  const runs = new Runs();
  const objects = many(4);
  await runs.converge(objects.slice(0, 3));
  await runs.run(objects);
  const [[key, { set, read }]] = Object.entries(runs.record.deliveries);
  const [{ id, seq }] = await runs.backlog();
  runs.record.deliveries[key] = {
    ...{ v: 1, uid: 'first', set, mark: 'a-mark', read, tasks: [{ id, seq, items: [3, 1], small: true }] },
    ...{ skipped: [0, 1], failed: [1, 1], stuck: [1, 1], failures: [{ at: 1, code: 422, message: 'immutable' }] },
    ...{ compared: { session: 's', drift: 0 }, retry: { count: 0 }, check: { count: 1, due: Date.now() } },
  };
  const known = { skipped: 1, failed: 1, failures: [{ name: 'n-1001', message: 'immutable' }] };
  expect(await runs.run(objects)).toMatchObject({ ...known, pending: 1 });
  expect(await runs.backlog()).toMatchObject([{ id }]);
  await runs.answer();
  expect(await runs.run(objects)).toMatchObject({ ...known, pending: 0 });
});

test('G5: a note is sent whatever its characters, or else refused by name', async () => {
  const runs = new Runs();
  for (const note of ['\ud800', '\r\n'.repeat(4096), '語'.repeat(6600)]) {
    await runs.run(many(1), { note: () => note });
    expect(await runs.answer()).toEqual(many(1));
  }
  for (const note of ['x'.repeat(8193), '語'.repeat(8192)])
    await expect(runs.run(many(1), { note: () => note })).rejects.toThrow('the note on Namespace n-1000 is over 8 kB');
});

test('what is refused is named, and sent again with backoff; what is left alone is counted', async () => {
  const runs = new Runs();
  const verdicts = {
    bad: { code: 422, message: 'no' },
    theirs: { code: 200, reason: 'LeftAlone' },
    good: { code: 201 },
  };
  const objects = Object.keys(verdicts).map((name) => namespace(name));
  const failures = [{ kind: 'Namespace', name: 'bad', code: 422, reason: '', message: 'no' }];
  const failing = { pending: 0, skipped: 1, failed: 1, failures };
  expect(await runs.converge(objects, (name) => verdicts[name])).toEqual(failing);
  expect(await runs.waiting()).toEqual([]);
  expect(runs.record.wait).toBeLessThanOrEqual(400);
  await until(async () => (await runs.run(objects)) && (await runs.waiting()).length > 0);
  expect(await runs.waiting()).toEqual([['bad']]);
  expect(await runs.converge(objects, (name) => verdicts[name])).toEqual(failing);
  expect(runs.record.wait).toBeGreaterThan(400);
  await until(async () => expect(await runs.converge(objects)).toEqual({ ...SETTLED, skipped: 1 }));

  await runs.run(objects, { adopt: ({ metadata }) => metadata.name === 'theirs' });
  expect(await runs.backlog()).toMatchObject([{ names: ['theirs'], adopt: true }]);
});

test('an object too large for a message goes by reference, one over 3 MiB fails, and the rest go whole', async () => {
  const runs = new Runs();
  const configMap = (name, size) => ({
    ...namespace(name, { namespace: 'z' }),
    kind: 'ConfigMap',
    data: { text: 'x'.repeat(size) },
  });
  const { failures } = await runs.run([
    configMap('huge', 3 * 2 ** 20),
    configMap('larger', shared.bus.payloadLimit),
    configMap('big', 400_000),
    namespace('z'),
  ]);
  expect(failures).toMatchObject([{ kind: 'ConfigMap', namespace: 'z', name: 'huge', code: 413 }]);
  const [first, whole, stub] = await runs.backlog();
  expect(first).toMatchObject({ names: ['z'], destination: 'api' });
  expect(whole).toMatchObject({ objects: [configMap('big', 400_000)], destination: 'api', uri: '/api/v1/configmaps' });
  expect(stub).toMatchObject({ names: ['larger'], destination: 'api-extended' });
  expect(stub.bytes).toBeLessThan(1000);
  const body = await readBody(partsOn(shared.bus), parseReference(stub.references[0]));
  expect(JSON.parse(body)).toEqual(configMap('larger', shared.bus.payloadLimit));
});

test('objects go by their stage, which can part those of one kind, and are removed in reverse', async () => {
  const runs = new Runs();
  const objects = [namespace('c'), { ...namespace('b', { namespace: 'a' }), kind: 'ConfigMap' }, namespace('a')];
  const stage = ({ metadata }) => ({ a: 5, b: 20, c: 99 })[metadata.name];
  await runs.run(objects, { stage });
  expect(await runs.waiting()).toEqual([['a'], ['b'], ['c']]);
  await runs.answer();
  await runs.run([], { stage, remove: { objects, limit: 3 } });
  expect(await runs.waiting()).toEqual([['c'], ['b'], ['a']]);
  await expect(runs.run(objects, { stage: () => 100 })).rejects.toThrow('a whole number from 0 to 99');
});

test.each(['data', 'stringData'])('G10: anyKind sends no Secret with %s', async (field) => {
  const runs = new Runs();
  const secret = { ...namespace('a', { namespace: 'a' }), kind: 'Secret', [field]: { key: 'eA==' } };
  await expect(runs.run([secret], { anyKind: true })).rejects.toThrow('never travel on the bus');
  expect(await runs.waiting()).toEqual([]);
});

test('an executor of level 0 gets no bundle and no reference, and the failure says to upgrade it', async () => {
  const large = { ...namespace('a'), spec: { text: 'x'.repeat(shared.bus.payloadLimit) } };
  for (const [object, anyKind] of [
    [namespace('a'), true],
    [large, false],
  ]) {
    const runs = new Runs();
    const header = { v: 1, member: 'first', session: 'a', cluster: 'a', parts: [], deleted: [] };
    await shared.bus.publish(inventorySubject(runs.member.metadata, 'head'), pack(JSON.stringify(header)));
    const { failures } = await runs.run([object], { anyKind });
    expect(failures).toMatchObject([{ reason: 'TooOld', message: expect.stringContaining('upgrade') }]);
    expect(await runs.waiting()).toEqual([]);
  }
});

test("an add-on's retries stay within 5 s at first, however many have failed", async () => {
  const runs = new Runs();
  const refuse = () => ({ code: 500, message: 'failed calling webhook' });
  await runs.run([namespace('a')], { anyKind: true });
  await runs.answer(refuse);
  await runs.run([namespace('a')], { anyKind: true });
  Object.values(runs.record.deliveries)[0].retry = { count: 20, due: 0 };
  await runs.run([namespace('a')], { anyKind: true });
  await runs.answer(refuse);
  await runs.run([namespace('a')], { anyKind: true });
  expect(Object.values(runs.record.deliveries)[0].retry.count).toBeGreaterThan(20);
  expect(runs.record.wait).toBeLessThanOrEqual(5000);
});

test('G4: a change that a dead run sent is undone when the hub goes back', async () => {
  const runs = new Runs();
  await runs.converge([versioned('a', 1)]);
  await runs.run([versioned('a', 2)], { dies: true });
  await runs.answer();
  await runs.run([versioned('a', 1)]);
  expect(await runs.answer()).toEqual([versioned('a', 1)]);
});

test.each(['CLUSTERBUS_TASKS', 'CLUSTERBUS_RESULTS'])('G9: what is lost with %s is sent again', async (stream) => {
  const runs = new Runs();
  await runs.run(many(2));
  expect(runs.record.wait).toBeGreaterThan(0);
  if (stream.endsWith('RESULTS')) await runs.answer();
  await jsm.streams.delete(stream);
  await createStreams(stack);
  await runs.run(many(2));
  expect(await runs.answer()).toEqual(many(2));
});

test('a successor of the same name is sent everything', async () => {
  const runs = new Runs();
  await runs.converge(many(2));
  runs.member.metadata.uid = 'second';
  expect((await runs.run(many(2))).pending).toBe(2);
});

test('a wrong call says what to do, and sends nothing', async () => {
  const runs = new Runs();
  await expect(runs.run([{ ...namespace('a'), kind: 'Secret' }])).rejects.toThrow('never travel on the bus');
  await expect(runs.run([{ ...namespace('a'), kind: 'Pod' }])).rejects.toThrow('add that kind to its sends');
  await expect(runs.run([namespace('a'), namespace('a')])).rejects.toThrow('Namespace a twice');
  await expect(runs.run([{ kind: 'Namespace' }])).rejects.toThrow('needs apiVersion, kind and metadata.name');
  await expect(runs.outbox().send(namespace('a'), [])).rejects.toThrow('takes a MemberCluster');
  const outbox = runs.outbox();
  await outbox.send(runs.member, []);
  await expect(outbox.send(runs.member, [namespace('a')])).rejects.toThrow('in one call');
  expect(await runs.waiting()).toEqual([]);
});

test('after any changes, dead runs and losses, a member that has confirmed holds what was asked', async () => {
  const change = fc.dictionary(fc.constantFrom('a', 'b', 'c', 'd'), fc.nat(1));
  const step = fc.tuple(change, fc.constantFrom('run', 'run', 'die', 'lose'), fc.nat(2));
  const property = fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: 8 }), async (steps) => {
    const [runs, held] = [new Runs(), new Map()];
    const carryOut = async (most) => {
      for (const object of await runs.answer(undefined, most)) held.set(object.metadata.name, object);
    };
    let objects;
    for (const [versions, fate, answers] of steps) {
      objects = Object.entries(versions).map(([name, version]) => versioned(name, version));
      await runs.run(objects, { dies: fate === 'die' });
      if (fate === 'lose') await jsm.streams.purge('CLUSTERBUS_TASKS');
      await carryOut(answers);
    }
    for (let rounds = 0; (await runs.run(objects)).pending > 0; rounds++) {
      expect(rounds).toBeLessThan(4);
      await carryOut();
    }
    expect(await runs.waiting()).toEqual([]);
    expect(objects.map(({ metadata }) => held.get(metadata.name))).toEqual(objects);
  });
  await fc.assert(property, { seed: 5, numRuns: 60 });
});
