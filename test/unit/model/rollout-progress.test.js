import { approvalsOf, isRollingBack, rolloutProgress } from '../../../dist/src/model/rollout-progress.js';
import { bundleWith, conditions, STATUSES, wave } from '../../support/bundle-statuses.js';

const read = (status, metadata) => rolloutProgress(bundleWith(status, metadata));
const undo = (value) => ({ annotations: { 'clusterbus.io/undo': value } });

test.each([
  ['complete', 'succeeded', 'Complete'],
  ['progressing', 'waiting', 'Progressing'],
  ['awaiting', 'waiting', 'AwaitingApproval'],
  ['soaking', 'waiting', 'Soaking'],
  ['paused', 'waiting', 'Paused'],
  ['halted', 'failed', 'Halted'],
  ['rolledBack', 'failed', 'RolledBack'],
  ['invalid', 'failed', 'Stalled'],
])('a rollout that is %s has %s, unless its status is for an earlier request', (name, state, reason) => {
  expect(read(STATUSES[name])).toMatchObject({ state, reason });
  for (const metadata of [{ generation: 3 }, undo('1/2'), undo(' 1 / 2 ')]) {
    const progress = read(STATUSES[name], metadata);
    expect([progress.state, progress.reason, progress.status]).toEqual(['waiting', 'Undecided', undefined]);
  }
});

test.each([
  ['Failed', { waiting: 1 }, false],
  ['Passed', { progressing: 1 }, true],
  ['Failed', { healthy: 1, offline: 1, failed: 1 }, false],
  ['Pending', { progressing: 1 }, true],
])('a rollback with a wave that is %s and has %j is still under way: %s', (phase, counts, expected) => {
  expect(isRollingBack(read({ ...STATUSES.rolledBack, waves: [wave('a', phase, counts)] }))).toBe(expected);
});

test('an undo that has been carried out holds nothing up', () => {
  expect(read(STATUSES.complete, undo('1/1')).state).toBe('succeeded');
});

test('a bundle without a status, one that is being deleted, and one that has lost its health have not succeeded', () => {
  expect(read(undefined).state).toBe('waiting');
  expect(read(STATUSES.complete, { deletionTimestamp: '2026-01-01T00:00:00Z' }).state).toBe('failed');
  expect(read({ ...STATUSES.complete, conditions: conditions('Stalled', 'Unhealthy') }).state).toBe('failed');
  expect(read({ ...STATUSES.complete, conditions: conditions('Reconciling', 'Offline') }).state).toBe('waiting');
});

test('an approval is asked for by revision and wave, and only until it is given', () => {
  expect(read(STATUSES.awaiting).command).toBe('clusterbus rollout approve ingress --revision 2 --wave rest');
  const approved = (tokens) => read(STATUSES.awaiting, { annotations: { 'clusterbus.io/approve': tokens } });
  expect(approved('rest.1.old').reason).toBe('AwaitingApproval');
  expect(approved('other, rest.2.abc')).toMatchObject({ reason: 'Undecided', command: undefined });
});

test('approval tokens are split as the function splits them', () => {
  const annotations = { 'clusterbus.io/approve': ' a.1.x b.1.y,\nc.1.z, ' };
  expect(approvalsOf({ metadata: { annotations } })).toEqual(['a.1.x', 'b.1.y', 'c.1.z']);
});
