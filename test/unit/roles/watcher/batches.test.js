import { jest } from '@jest/globals';
import { LEASE, pass, SchedulerRig } from '../../../support/scheduler-rig.js';

let rig;
beforeEach(() => {
  jest.useFakeTimers();
  rig = new SchedulerRig();
  rig.spec = { batch: true };
});
afterEach(() => {
  rig.stop.abort();
  jest.useRealTimers();
});

const names = (from, to) => Array.from({ length: to - from }, (_, index) => `o${from + index}`);
const objectsOf = (batch) => Object.keys(rig.work.get(batch).batch.objects);

/** Takes so many objects through their first run. */
async function afterFirstRun(count, record) {
  for (const name of names(0, count)) rig.put(name);
  await rig.start();
  for (const batch of rig.work.keys()) await rig.finishBatch(batch, record);
  return rig.takePublished();
}

test('each object is in exactly one batch, and a change runs only that one', async () => {
  expect(await afterFirstRun(500)).toHaveLength(4);
  expect([...rig.work.keys()].flatMap(objectsOf).sort()).toEqual(
    names(0, 500)
      .map((name) => `ns.${name}`)
      .sort(),
  );
  const home = [...rig.work.keys()].find((batch) => objectsOf(batch).includes('ns.o7'));
  await rig.change('o7');
  expect(rig.takePublished()).toEqual([`${home.split('.')[1]} fresh changed`]);
});

test('G6: a restart reruns nothing, even if the objects would fit in fewer batches', async () => {
  await afterFirstRun(129);
  await rig.delete('o0');
  for (const batch of rig.work.keys()) await rig.finishBatch(batch);
  const { state, watch } = rig;
  rig.stop.abort();
  rig = Object.assign(new SchedulerRig(), { state, spec: { batch: true } });
  rig.watch.objects = watch.objects;
  await rig.start();
  expect([rig.takePublished(), state.size]).toEqual([[], 2]);
});

test('batches are split as the objects grow, or when a record is too large, and the old records go', async () => {
  await afterFirstRun(128);
  await rig.change('one-more');
  await pass(500);
  expect([rig.takePublished().length, rig.state.size]).toEqual([2, 0]);
  await rig.finishBatch('2.0', { overflowed: true, outcome: 'failed', wait: 1000 });
  await pass(500);
  expect(['4.0', '4.1', '4.2', '4.3'].flatMap(objectsOf)).toHaveLength(129);
});

test('G3: no batch runs while one of its objects has a lease from before', async () => {
  rig.put('a');
  rig.storeLease('a');
  await rig.start();
  await pass(LEASE - 100);
  expect(rig.takePublished()).toEqual([]);
  await pass(500);
  expect([rig.takePublished(), rig.state.size]).toEqual([['0 fresh added'], 0]);
});

test('a request for an object runs its batch, even if it comes while other work is queued', async () => {
  await afterFirstRun(3);
  await rig.change('o0');
  rig.storeRunRequest('o1');
  await pass();
  await rig.finishBatch('1.0');
  expect(rig.takePublished()).toEqual(['0 fresh changed', '0 fresh requested']);
  await rig.finishBatch('1.0');
  expect(rig.takePublished()).toEqual([]);
});

test("members' answers are gathered into one run, and a change does not wait for that", async () => {
  await afterFirstRun(100, { dependencies: [{ kind: '@answers', namespace: 'ns', name: 'o0', seen: '0/0' }] });
  rig.view.observe = () => ({ version: { type: 'answers', seq: 1 }, watchedVersion: '1' });
  rig.scheduler.changed('@answers', 'ns.o0', []);
  await pass(200);
  rig.scheduler.changed('@answers', 'ns.o0', []);
  await pass(200);
  expect(rig.takePublished()).toEqual([]);
  await pass(100);
  expect(rig.takePublished()).toEqual(['0 fresh dependency-changed']);

  await rig.finishBatch('1.0', { dependencies: [{ kind: '@answers', namespace: 'ns', name: 'o0', seen: '0/0' }] });
  await rig.change('o1');
  expect(rig.takePublished()).toEqual(['0 fresh changed']);
});
