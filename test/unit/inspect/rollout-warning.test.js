import { NO_DECISION, warningOf } from '../../../dist/src/inspect/bundles/follow.js';

const WAITING = { state: 'waiting', reason: 'Progressing', status: { members: 2 } };
const SUCCEEDED = { ...WAITING, state: 'succeeded', reason: 'Complete' };
const UNDECIDED = { state: 'waiting', reason: 'Undecided' };
const [NO_COURIER, NO_WORKER] = [{ unserved: 'No courier.' }, { why: 'No worker.' }];

test.each([
  [SUCCEEDED, {}, undefined],
  [SUCCEEDED, { seen: false }, undefined],
  [SUCCEEDED, NO_WORKER, "The members' health is unknown now. No worker."],
  [SUCCEEDED, NO_COURIER, "The members' health is unknown now. No courier."],
  [{ ...SUCCEEDED, status: { members: 0 } }, NO_COURIER, undefined],
  [WAITING, NO_COURIER, 'No courier.'],
  [WAITING, { ...NO_COURIER, ...NO_WORKER }, 'No worker.'],
  [UNDECIDED, NO_COURIER, undefined],
  [UNDECIDED, NO_WORKER, 'No worker.'],
  [UNDECIDED, { seen: false }, NO_DECISION],
])('the warning for a rollout that is %j, with %j', (progress, probe, warning) => {
  expect(warningOf({ progress }, { seen: true, ...probe })).toBe(warning);
});
