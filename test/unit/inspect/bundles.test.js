import { checkBundles } from '../../../dist/src/inspect/doctor/bundles.js';
import { bundleObstacles } from '../../../dist/src/inspect/status/awaited-bundles.js';
import { NO_BLIND_SPOTS } from '../../../dist/src/inspect/status/blind-spots.js';
import { summarizeBundles } from '../../../dist/src/inspect/status/bundles.js';
import { fleetStateOf } from '../../../dist/src/inspect/status/fleet-state.js';
import { summarize } from '../../../dist/src/inspect/status/fleet.js';
import { bundleWith, STATUSES } from '../../support/bundle-statuses.js';

const kind = (name) => ({ apiVersion: 'clusterbus.io/v1alpha1', kind: name });
const registration = (name, on, more) => ({
  metadata: { name },
  spec: { on: kind(on), owns: [], watches: [], paused: false, ...more },
});
const deliverer = registration('bundles', 'MemberCluster');
const RUNNING = [deliverer, registration('decider', 'FleetBundle', { watches: [kind('BundleRollout')] })];

const held = {
  ...STATUSES.complete,
  held: 1,
  conditions: [...STATUSES.complete.conditions, { type: 'DeletionsHeld', status: 'True', message: 'Held.' }],
};

function member(bundles, bundlesReady) {
  const conditions = ['Provisioned', 'Ready', 'Synced'].map((type) => ({ type, status: 'True', message: 'Fine.' }));
  if (bundlesReady) conditions.push({ type: 'BundlesReady', message: 'Why.', ...bundlesReady });
  return { metadata: { namespace: 'fleet', name: 'a' }, spec: { agent: {} }, status: { conditions, bundles } };
}

test.each([
  ['complete', STATUSES.complete, 'ready', 'ok'],
  ['complete with a tolerated failure', { ...STATUSES.complete, failed: 1 }, 'pending', 'warning'],
  ['complete with held deletions', held, 'pending', 'warning'],
  ['awaiting approval', STATUSES.awaiting, 'pending', 'warning'],
  ['paused', STATUSES.paused, 'paused', 'warning'],
  ['halted', STATUSES.halted, 'failing', 'failed'],
  ['rolled back', STATUSES.rolledBack, 'failing', 'failed'],
  ['invalid', STATUSES.invalid, 'failing', 'failed'],
  ['new', undefined, 'pending', 'warning'],
])('status and doctor agree on a bundle that is %s', async (_, status, health, finding) => {
  const bundles = [bundleWith(status)];
  expect(summarizeBundles(bundles, { registrations: RUNNING, functions: [] })).toMatchObject([{ health }]);
  expect(await checkBundles(bundles, RUNNING)).toMatchObject([{ status: finding }]);
});

test.each([
  [[], [], 'delivers bundles'],
  [[deliverer, registration('approver', 'FleetBundle')], [], 'decides rollouts'],
  [[registration('bundles', 'MemberCluster', { paused: true }), RUNNING[1]], [], '"clusterbus resume bundles"'],
  [RUNNING, [{ name: 'decider', replicas: 0 }], 'No worker runs the function decider'],
])('a complete bundle is not ready while nothing runs for it: %#', (registrations, functions, message) => {
  expect(summarizeBundles([bundleWith(STATUSES.complete)], { registrations, functions })).toMatchObject([
    { health: 'unknown', message: expect.stringContaining(message) },
  ]);
});

test.each([
  [undefined, 'ready'],
  ['They cannot be read.', 'unknown'],
])('with the problem %j in the watch of bundles, a complete one is %s', (bundlesProblem, health) => {
  const rest = { clusters: [], registrations: RUNNING, functions: [], blindSpots: NO_BLIND_SPOTS, problems: [] };
  const { bundles } = fleetStateOf({ ...rest, bundles: [bundleWith(STATUSES.complete)], bundlesProblem });
  expect(bundles).toMatchObject([{ health }]);
});

test.each([
  [[], undefined, 'ready'],
  [[], { status: 'True', reason: 'Healthy' }, 'ready'],
  [[{ name: 'ingress', held: true }], { status: 'True', reason: 'Healthy' }, 'pending'],
  [[], { status: 'False', reason: 'Progressing' }, 'pending'],
  [[], { status: 'Unknown', reason: 'Unknown' }, 'pending'],
  [[], { status: 'False', reason: 'Conflict' }, 'failing'],
  [[], { status: 'False', reason: 'SomeReasonOfTheRuntime' }, 'failing'],
])('a member with %j and BundlesReady %j is %s', (bundles, bundlesReady, health) => {
  expect(summarize([member(bundles, bundlesReady)])).toMatchObject([{ health }]);
});

test.each([
  ['complete', { revision: 2, phase: 'Healthy' }, 'done'],
  ['awaiting', { revision: 2, phase: 'Healthy' }, 'done'],
  ['awaiting', { revision: 1, phase: 'Healthy' }, 'awaited'],
  ['complete', { revision: 2, phase: 'Healthy', uid: 'earlier' }, 'awaited'],
  ['progressing', { revision: 2, phase: 'Progressing' }, 'awaited'],
  ['progressing', { revision: 2, phase: 'Failed' }, 'given up'],
  ['complete', { revision: 2, phase: 'Healthy', held: true }, 'given up'],
  ['paused', { revision: 1, phase: 'Healthy' }, 'given up'],
  ['halted', { revision: 2, phase: 'Healthy' }, 'given up'],
  ['rolledBack', { revision: 1, phase: 'Healthy' }, 'given up'],
])('for status --wait, in a rollout that is %s a member with %j is %s', async (status, entry, expected) => {
  const cluster = member([{ name: 'ingress', uid: 'u1', ...entry }]);
  const [obstacle] = (await bundleObstacles([bundleWith(STATUSES[status])], [cluster], RUNNING)).values();
  expect(obstacle ? (obstacle.final ? 'given up' : 'awaited') : 'done').toBe(expected);
});
