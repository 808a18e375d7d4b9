import fc from 'fast-check';
import { memberLines } from '../../../dist/src/cli/print/whereabouts-text.js';
import { deliveryStateSchema } from '../../../dist/src/delivery/sender/delivery-state.js';
import { findInIndex, setOf } from '../../../dist/src/delivery/sender/object-set.js';
import { refusedSends } from '../../../dist/src/delivery/sender/recorded-deliveries.js';
import { objectKey } from '../../../dist/src/delivery/wire/inventory-report.js';
import { judge } from '../../../dist/src/inspect/whereabouts/judge.js';
import { findingAt } from '../../../dist/src/inspect/whereabouts/recorded.js';
import { digest } from '../../../dist/src/platform/text/json.js';

const STATE = { v: 2, uid: 'u', set: 's', read: 0, tasks: [], failures: [] };
const FIRST = [0, 1];

test('an index has each object at its own position, whatever the names', () => {
  const names = fc.uniqueArray(fc.stringMatching(/^[ab.:*(-]{1,3}$/), { minLength: 2 });
  fc.assert(
    fc.property(names, fc.boolean(), (all, staged) => {
      const [absent, ...objects] = all.map((name) => ({ apiVersion: 'a.b/v1', kind: 'Role', metadata: { name } }));
      const { index, entries } = setOf(objects, { adopt: staged, stage: staged ? () => 20 : undefined });
      for (const [position, { object }] of entries.entries())
        expect(findInIndex(index, objectKey(object))).toEqual({ position, request: digest(object) });
      expect(findInIndex(index, objectKey(absent))).toBeUndefined();
    }),
    { seed: 20, numRuns: 50 },
  );
});

test.each([
  [{}, 'delivered'],
  [{ health: {} }, 'healthy'],
  [{ unsent: FIRST, health: {} }, 'pending'],
  [{ tasks: [{ id: 't', seq: 1, small: true, items: FIRST }] }, 'pending'],
  [{ failed: FIRST, unsent: FIRST }, 'refused'],
  [{ skipped: FIRST }, 'theirs'],
  [{ health: { unjudged: FIRST } }, 'unknown'],
  [{ health: { progressing: FIRST } }, 'progressing'],
  [{ health: { failed: FIRST } }, 'failed'],
])('a delivery state with %j makes a workload %s', (fields, state) => {
  const parsed = deliveryStateSchema.parse({ ...STATE, ...fields });
  expect(findingAt(parsed, { position: 0, request: 'c' }, true).state).toBe(state);
});

test('a refusal counts only while the function still sends to the member', () => {
  const deliveries = { 'ns.a': { ...STATE, failed: FIRST, failures: [{ at: 0, code: 403, message: 'denied' }] } };
  const dependencies = [{ kind: '@inventory', namespace: 'ns', name: 'a' }];
  expect(refusedSends({ deliveries, dependencies })).toEqual([{ member: 'ns.a', count: 1, message: 'denied' }]);
  expect(refusedSends({ deliveries, dependencies: [] })).toEqual([]);
});

describe('how an object stands on a member', () => {
  const cluster = (status) => ({ metadata: {}, spec: {}, status: { conditions: [{ type: 'Ready', status }] } });
  const wish = { meant: true, content: 'new' };
  const sent = (content) => [{ finding: { state: 'delivered' }, content }];
  const entry = { fn: 'f', uid: 'u', origin: 'created', stamp: 's', content: 'new' };
  const unwanted = { wish: { meant: false, why: 'no match' }, recorded: [{}] };

  test.each([
    ['confirmed', { recorded: sent('new') }, {}, 'delivered'],
    ['changed on the hub since', { recorded: sent('old') }, {}, 'pending'],
    ['not in its set yet', { recorded: [{}] }, {}, 'pending'],
    ['confirmed by a member that is gone', { recorded: sent('new') }, { cluster: cluster('False') }, 'unknown'],
    ['confirmed, with no courier', { recorded: sent('new') }, { unserved: 'None.' }, 'unknown'],
    ['confirmed, with no worker', { recorded: sent('new'), standstill: 'None.' }, {}, 'unknown'],
    ['without a record or an inventory', { recorded: [] }, {}, 'unknown'],
    ['not reached by its rollout', { recorded: [], wish: { ...wish, unreached: true } }, {}, 'pending'],
    ['only in the inventory', { recorded: [{ unreadable: true }] }, { inventory: [entry] }, 'delivered'],
    ['drifted, by the inventory', { recorded: [] }, { inventory: [{ ...entry, drift: 1 }] }, 'pending'],
    ['not meant for it', unwanted, { inventory: [] }, 'excluded'],
    ['not pruned', unwanted, { inventory: [entry] }, 'leftover'],
  ])('%s', (_, evidence, more, state) => {
    expect(judge({ cluster: cluster('True'), evidence: [{ fn: 'f', wish, ...evidence }], ...more }).state).toBe(state);
  });
});

test('5,000 members take a line for each cause', () => {
  const members = Array.from({ length: 5000 }, (_, index) => ({
    name: `m${index}`,
    ...(index === 0 ? { state: 'refused', message: 'no quota' } : { state: 'delivered' }),
  }));
  expect(memberLines({ members }).map(({ label, text }) => [label, text])).toEqual([
    ['m0', 'refused: no quota'],
    ['4,999 members', 'delivered'],
  ]);
});
