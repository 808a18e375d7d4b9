import fc from 'fast-check';
import { blindSpotsOf, totalBlindness } from '../../../dist/src/inspect/status/blind-spots.js';
import { fleetStateOf } from '../../../dist/src/inspect/status/fleet-state.js';
import { summarize } from '../../../dist/src/inspect/status/fleet.js';
import { shardOf } from '../../../dist/src/model/shards.js';

const conditions = ['Provisioned', 'Ready', 'Synced'].map((type) => ({ type, status: 'True', message: 'Fine.' }));
const member = (name, metadata, status, spec) => ({
  metadata: { namespace: 'fleet', name, ...metadata },
  spec: { agent: {}, ...spec },
  status: { conditions, ...status },
});
const couriers = (shards, holder = {}) => ({ count: 16, holders: new Map(shards.map((index) => [index, holder])) });
const ALL = [...Array(16).keys()];
const ROLES = { watcher: {}, couriers: couriers(ALL) };
const fn = (name, more) => ({ name, replicas: 1, failing: [], refused: [], stranded: [], held: [], ...more });

function stateOf(clusters, roles, functions = [fn('fan-out'), fn('provision')]) {
  const blindSpots = blindSpotsOf({ ...ROLES, ...roles }, [], functions);
  return fleetStateOf({ clusters, bundles: [], registrations: [], functions, blindSpots, problems: [] });
}

test('with every role at work a member is ready, and there is no problem', () => {
  expect(stateOf([member('a')])).toMatchObject({ clusters: [{ health: 'ready' }], problems: [] });
});

test.each([
  ['No courier is active', { couriers: couriers([]) }, {}, ['Ready', 'Synced']],
  ['A courier cannot reach the hub', { couriers: couriers(ALL, { blind: true }) }, {}, ['Ready', 'Synced']],
  ['No watcher is active', { watcher: undefined }, {}, ['Synced']],
  ['The watcher cannot reach the hub', { watcher: { blind: true } }, {}, ['Synced']],
  ['No worker runs', {}, { replicas: 0 }, ['Synced']],
  ['does not answer', {}, { replicas: 0, unresponsive: true }, ['Synced']],
  ['is paused', {}, { paused: true }, ['Synced']],
  ['No dispatcher', {}, { served: true, uncalled: true }, ['Synced']],
  ['is not registered', {}, { name: 'other' }, ['Synced']],
])('a member is unknown, with the cause "%s"', (cause, roles, fanOut, stale) => {
  const { clusters, problems } = stateOf([member('a')], roles, [fn('fan-out', fanOut)]);
  expect(clusters).toMatchObject([{ health: 'unknown', message: expect.stringContaining(cause), conditions }]);
  expect(Object.keys(clusters[0].stale)).toEqual(stale);
  expect(problems).toContain(clusters[0].message);
});

test('a served function needs no replica', () => {
  const { clusters } = stateOf([member('a')], {}, [fn('fan-out', { served: true, replicas: 0 })]);
  expect(clusters[0].health).toBe('ready');
});

test('exactly the members of the shards that have a courier are ready', () => {
  const members = Array.from({ length: 50 }, (_, index) => member(`m${index}`));
  fc.assert(
    fc.property(fc.subarray(ALL), (served) => {
      for (const { name, health } of stateOf(members, { couriers: couriers(served) }).clusters)
        expect(health).toBe(served.includes(shardOf(`fleet.${name}`)) ? 'ready' : 'unknown');
    }),
    { seed: 20, numRuns: 20 },
  );
});

test('a blind spot hides no failure', () => {
  const failed = member('a', {}, { phase: 'Failed' });
  expect(summarize([failed], [], totalBlindness('Away.'))[0].health).toBe('failing');
});

test.each([
  [1, 'example.com/other', {}, {}, 1, 'pending'],
  [6, 'example.com/other', { phase: 'Deleting' }, {}, 1, 'failing'],
  [6, 'clusterbus.io/provision', { phase: 'Deleting' }, {}, 1, 'pending'],
  [31, 'clusterbus.io/provision', { phase: 'Deleting' }, {}, 1, 'failing'],
  [1, 'clusterbus.io/provision', {}, {}, 0, 'failing'],
  [1, 'clusterbus.io/provision', {}, { paused: true }, 1, 'failing'],
  [1, 'clusterbus.io/retired', {}, {}, 1, 'failing'],
])('after %i minutes, a deletion that waits for %s (%j, %j, %i workers) is %s', (...given) => {
  const [minutes, finalizer, status, spec, replicas, health] = given;
  const metadata = {
    deletionTimestamp: new Date(Date.now() - minutes * 60_000).toISOString(),
    finalizers: [finalizer],
  };
  const [row] = stateOf([member('a', metadata, status, spec)], {}, [fn('provision', { replicas })]).clusters;
  expect(row).toMatchObject({ health, message: expect.stringContaining(finalizer) });
  expect(row.deletion.stuck).toBe(health === 'failing');
});
