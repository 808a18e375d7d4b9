import { withShorterTimers } from '../../../dist/src/testing/clock.js';

const HOUR = 3_600_000;
/** A run set its timer at time 0, and its record was stored 3 s later. */
const move = (record, by) => withShorterTimers({ outcome: 'done', ...record }, { storedAt: 3000, by, now: 4000 });

test('a move to the time of a timer makes it due, however late its record was stored', () => {
  expect(move({ wait: HOUR, waitEnds: HOUR }, HOUR - 4000).wait).toBe(0);
});

test('the delay in storing one move does not count in the next', () => {
  const first = move({ wait: 2 * HOUR, waitEnds: 2 * HOUR }, HOUR);
  expect(first.wait).toBe(HOUR - 4000);
  expect(withShorterTimers(first, { storedAt: 7000, by: HOUR - 8000, now: 8000 }).wait).toBe(0);
});

test('a batch is due with its first object, unless its whole run has failed', () => {
  const objects = { 'ns.a': { due: HOUR }, 'ns.b': { due: 2 * HOUR }, 'ns.c': {} };
  expect(move({ wait: HOUR, objects }, HOUR - 4000)).toMatchObject({
    wait: 0,
    objects: { 'ns.a': { due: 4000 }, 'ns.b': { due: HOUR + 4000 } },
  });
  expect(move({ outcome: 'failed', wait: 10_000, objects: { 'ns.a': { due: 0 } } }, 1000).wait).toBe(8000);
});
