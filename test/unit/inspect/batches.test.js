import { failingIn } from '../../../dist/src/bus/backlog.js';
import { byObject } from '../../../dist/src/bus/records.js';
import { AwaitedJob } from '../../../dist/src/inspect/status/awaited-job.js';
import { summarize } from '../../../dist/src/inspect/status/fleet.js';
import { batchOf } from '../../../dist/src/model/batch.js';

const DONE = { uid: 'u', outcome: 'done', failures: 0 };
const FAILED = { uid: 'u', outcome: 'failed', failures: 1, message: 'no' };
const stored = (key, seq, record) => {
  const [routeKey, ...tokens] = key.split('.');
  const job = { fn: 'f', routeKey, nameTokens: tokens.join('.') };
  return { job, seq, time: 0, leaseDuration: 0, record: { dependencies: [], ...record } };
};

describe('the records of objects', () => {
  const failing = (...records) => failingIn(records).map(({ job }) => job.nameTokens);

  test('an object counts once, by its latest record, whether it ran alone or in a batch', () => {
    const alone = stored('on.ns.a', 1, FAILED);
    const batch = stored('batch.1.0', 2, { ...DONE, objects: { 'ns.a': DONE, 'ns.b': FAILED } });
    expect(failing(alone)).toEqual(['ns.a']);
    expect(failing(batch, alone)).toEqual(['ns.b']);
    expect([...byObject([batch, alone]).keys()]).toEqual(['f.on.ns.a', 'f.on.ns.b']);
  });

  test("a batch's failure is that of its objects, or its own if it has none", () => {
    expect(failing(stored('batch.1.0', 1, { ...FAILED, objects: { 'ns.a': DONE } }))).toEqual(['ns.a']);
    expect(failing(stored('batch.1.0', 1, { ...FAILED, objects: {} }))).toEqual(['1.0']);
  });

  test('a batch that fails with no objects makes its own members failing, and no others', () => {
    const names = Array.from({ length: 8 }, (_, index) => `m${index}`);
    const clusters = names.map((name) => ({ metadata: { namespace: 'ns', name }, spec: {} }));
    const functions = [
      { name: 'f', refused: [], held: [], failing: [{ name: '(batch 2.1)', batch: '2.1', message: 'no' }] },
    ];
    const shown = summarize(clusters, functions).filter(({ health }) => health === 'failing');
    expect(shown.map(({ name }) => name)).toEqual(
      names.filter((name) => batchOf('f', `ns.${name}`, 2).nameTokens === '2.1'),
    );
    expect(shown[0].message).toBe('f: no');
  });
});

describe('what status --wait makes of the records of a function that prunes', () => {
  const REQUEST = 10;
  const task = (since) => ({ id: String(since), seq: 1, items: [0, 1], small: true, since });
  let job, seq;

  /** Shows the job a record with this delivery state, and gives what is then left. */
  function see(state, record, batch = 'f.batch.1.0') {
    const deliveries = { 'ns.a': { v: 2, uid: 'u', set: 's', read: 0, tasks: [], failures: [], ...state } };
    job.see({ batch, seq: ++seq, record: { ...DONE, began: REQUEST, deliveries, ...record } });
    return job.obstacles().map(({ message, final }) => (final ? `${message}!` : message));
  }
  beforeEach(() => {
    [job, seq] = [new AwaitedJob('u', true), REQUEST];
    see({}, { began: 0 });
    job.requested(REQUEST, job.unrequested);
  });

  test.each([
    ['from before the request', { began: REQUEST - 1 }],
    ['of a run that was handed back', { outcome: 'interrupted' }],
    ['of an earlier member of the name', { uid: 'other' }],
  ])('a record %s proves nothing', (_, record) => {
    expect(see({}, record)).toEqual(['it has not run yet']);
  });

  test('later changes are not waited for', () => {
    expect(see({ tasks: [task(1), task(2)] })).toEqual(['it has not answered']);
    expect(see({ tasks: [task(2), task(3)] })).toEqual(['it has not answered']);
    expect(see({ tasks: [task(3)] })).toEqual([]);
  });

  test('what is sent anew after a lost lease is no later change', () => {
    see({ tasks: [task(1)] });
    expect(see({ tasks: [task(5), task(6)], rebuilt: 'unanswered' })).toEqual(['it has not answered']);
    expect(see({ tasks: [task(6)], rebuilt: 'answered' })).toEqual(['it has not answered']);
    expect(see({ tasks: [task(7)], rebuilt: 'answered' })).toEqual([]);
  });

  test('the next report is awaited, and then the deletions that it shows', () => {
    expect(see({ report: { seq: 4 }, outdatedReport: 4 })).toEqual(['it has not reported its inventory']);
    expect(see({ report: { seq: 5 }, outdatedReport: 5 }, { memory: {} })).toEqual(['its deletions are not done']);
    expect(see({ report: { seq: 6 }, outdatedReport: 6 })).toEqual([]);
  });

  test('a failure is final the second time', () => {
    const refused = { failed: [0, 1], failures: [{ at: 0, code: 403, message: 'denied' }] };
    expect(see({ ...refused, retry: { count: 1 } })).toEqual(['denied']);
    expect(see({ ...refused, retry: { count: 2 } })).toEqual(['denied!']);
    expect(see({}, FAILED)).toEqual(['no']);
    expect(see({}, { ...FAILED, failures: 2 })).toEqual(['no!']);
  });

  test('a new batch must be asked again', () => {
    expect(job.unrequested).toBeUndefined();
    expect(see({}, { began: 0 }, 'f.batch.2.1')).toEqual(['it has not run yet']);
    expect(job.unrequested.batch).toBe('f.batch.2.1');
  });

  test('Synced adds what no delivery state has', () => {
    see({});
    const obstaclesWith = job.snapshot();
    expect(obstaclesWith({ status: 'True' })).toEqual([]);
    expect(obstaclesWith({ status: 'False', reason: 'Failed', message: 'm' })).toEqual([{ message: 'm', final: true }]);
    expect(obstaclesWith({ status: 'False', reason: 'Pending', message: 'm' })).toEqual([
      { message: 'm', final: false },
    ]);
  });
});
