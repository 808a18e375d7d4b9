import { considerQuarantine, quarantined } from '../../../dist/src/delivery/sender/quarantine.js';
import { afterTask } from '../../../dist/src/delivery/wire/history.js';
import { TaskHeader } from '../../../dist/src/delivery/wire/tasks.js';

const scope = { settings: { lease: 8000 } };
const entries = [
  { method: 'POST', headers: {} },
  { method: 'DELETE', headers: { [TaskHeader.limit]: '20' } },
  { method: 'DELETE', headers: { [TaskHeader.release]: 'token' } },
];
const after = (...histories) => histories.reduce((lineage, history) => afterTask(lineage, history), undefined);
const [FIRST, SECOND] = ['0000000a:7', '0000000a:7,0000000b:8'];

function stateOf(sent, reported, fleetSize) {
  const state = { lineage: sent, unsent: new Set(entries.keys()) };
  considerQuarantine({ ...scope, fleetSize }, state, reported);
  return state;
}

test.each([
  ['has sent nothing yet', undefined, after(FIRST), [1]],
  ['began later than the member', after(SECOND), after(FIRST, SECOND), [1]],
  ['was there from the start', after(FIRST, SECOND), after(FIRST, SECOND), []],
  ['had its first task withdrawn', after(FIRST, SECOND), after(SECOND), []],
])('G15: the deletions that wait, if the sender %s', (_, sent, reported, waiting) => {
  expect(quarantined(stateOf(sent, reported), { entries })).toEqual(waiting);
});

test('G15: the quarantine outlasts the probes of a large fleet, ends, and does not begin again', () => {
  const before = Date.now();
  const state = stateOf(undefined, after(FIRST), 1000);
  expect(state.quarantineEnds).toBeGreaterThanOrEqual(before + 110_000);
  state.quarantineEnds = before;
  considerQuarantine(scope, state, after(FIRST));
  expect(quarantined(state, { entries })).toEqual([]);
});
