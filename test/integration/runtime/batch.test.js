import { fileURLToPath } from 'node:url';
import { useStack } from '../../support/stack.js';
import { conditionOf, declareMember, MEMBERS, namespace } from '../../support/tasks.js';
import { until } from '../../support/until.js';

const BATCHED = fileURLToPath(new URL('../../fixtures/batched.js', import.meta.url));
const stack = useStack({ propagation: false, env: { CLUSTERBUS_LEASE: '2s', CLUSTERBUS_BACKOFF_MIN: '50ms' } });
const names = Array.from({ length: 20 }, (_, index) => `m-${index}`);
let hub, worker;

/** How often the function has been called for each member. */
function calls() {
  const lines = worker.stderr.split('\n').filter((line) => line.includes('"called"'));
  return Object.fromEntries(lines.map((line) => JSON.parse(line)).map((each) => [each.object.slice(8), each.calls]));
}
const each = (count, others) => ({ ...Object.fromEntries(names.map((name) => [name, count])), ...others });
const tell = (name, what) => stack.hub.patch(`${MEMBERS}/${name}`, { metadata: { labels: { do: what } } });
const reports = (name, fields) =>
  until(async () => expect(await conditionOf(stack, name, 'Batched')).toMatchObject(fields));
const reads = () => hub.requests.filter(({ method, path }) => method === 'GET' && path.includes('/memberclusters'));

beforeAll(async () => {
  await Promise.all(names.map((name) => declareMember(stack, name)));
  hub = await stack.hubProxy();
  stack.role(['watcher']);
  worker = stack.role(['worker', BATCHED], hub.env);
  for (const name of names) await reports(name, { status: 'True' });
});

test('a change to what all have read calls each once, for one list of the members at most', async () => {
  await stack.hub.post('/api/v1/namespaces', namespace('read-by-all', { labels: { batched: 'yes' } }));
  await until(() => expect(calls()).toEqual(each(2)));
  expect(reads().filter(({ path }) => !path.endsWith('/memberclusters'))).toEqual([]);
  expect(reads().length).toBeLessThanOrEqual(2);
});

test('a change to one member, and its timers, call the function for that member alone', async () => {
  await tell('m-0', 'requeue');
  await until(() => expect(calls()).toEqual(each(2, { 'm-0': 5 })));
});

test("G5: one member's failure is its own, and is retried", async () => {
  await tell('m-1', 'throw');
  await tell('m-2', 'send-elsewhere');
  await reports('m-1', { status: 'False', message: 'it was told to' });
  await reports('m-2', { status: 'False', message: expect.stringContaining('takes only the MemberCluster that') });
  await until(() => calls()['m-1'] > 5);
  await tell('m-1', null);
  await reports('m-1', { status: 'True' });
  expect(calls()).toMatchObject({ 'm-2': 3, 'm-3': 2 });
});

test('a failure to read the members is retried, and loses no memory', async () => {
  hub.answer(500, ({ path }) => path.includes('/memberclusters'));
  await tell('m-3', 'nothing');
  await until(() => worker.stderr.includes('"batch":"1.0"'));
  hub.restore();
  await until(() => expect(calls()).toMatchObject({ 'm-3': 3, 'm-4': 3 }));
});

test('a member that is created again under its name starts afresh', async () => {
  await stack.hub.delete(`${MEMBERS}/m-4`);
  await declareMember(stack, 'm-4');
  await until(() => expect(calls()).toMatchObject({ 'm-4': 1 }));
});

test('G4: another replica resumes the batch of one that was killed', async () => {
  let stalled = false;
  hub.stall(({ path }) => path.endsWith('/m-5') && (stalled = true));
  await tell('m-5', 'throw');
  await until(() => stalled);
  await worker.kill();
  worker = stack.role(['worker', BATCHED]);
  await reports('m-5', { status: 'False' });
});
