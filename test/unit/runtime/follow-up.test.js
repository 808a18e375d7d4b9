import { FollowUp } from '../../../dist/src/runtime/run/follow-up.js';

const job = (name, resourceVersion, metadata) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { namespace: 'ns', name, resourceVersion, labels: { app: 'x' }, ...metadata },
});
const LIST = { kind: 'Job.batch', namespace: 'ns', selector: { matchLabels: { app: 'x' } } };
const log = { warn: () => undefined };

function after(act, work = { cause: 'changed' }) {
  const followUp = new FollowUp();
  followUp.listed(LIST, [job('a', '1'), job('going', '1', { deletionTimestamp: 'then' })]);
  act(followUp);
  return followUp.request(work, log);
}

test.each([
  ['an update of a listed object', true, (run) => run.wrote(job('a', '2'))],
  ['an update that takes it out of the list', true, (run) => run.wrote(job('a', '2', { labels: {} }))],
  ['a new object that the list would have', true, (run) => run.wrote(job('b', '2'))],
  ['a deletion', true, (run) => run.deleted(job('a'))],
  ['a write that changed nothing', false, (run) => run.wrote(job('a', '1'))],
  ['a deletion that had begun before', false, (run) => run.deleted(job('going'))],
  ['an object with other labels', false, (run) => run.wrote(job('b', '2', { labels: {} }))],
  ['an object in another namespace', false, (run) => run.wrote(job('b', '2', { namespace: 'other' }))],
  ['an object of another group', false, (run) => run.wrote({ ...job('b', '2'), apiVersion: 'example.com/v1' })],
])('%s: %s', (_, follows, act) => {
  expect(after(act) !== undefined).toBe(follows);
});

test.each([
  ['the same object', () => 'a', 2],
  ['a new object', (run) => `new-${run}`, 11],
])('runs that each change %s come to an end', (_, nameFor, expected) => {
  let work = { cause: 'changed' };
  let runs = 0;
  do {
    runs++;
    work = { cause: 'follow-up', record: { followUp: after((run) => run.wrote(job(nameFor(runs), '2')), work) } };
  } while (work.record.followUp && runs < 100);
  expect(runs).toBe(expected);
});
