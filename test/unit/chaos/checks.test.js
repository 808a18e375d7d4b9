// The chaos run's checks pass in every good run, so these show that each of their rules can fail.
import { gzipSync } from 'node:zlib';
import { verifyHealth, verifyWaves } from '../../chaos/checks/rollouts.js';
import { inflatedIn } from '../../chaos/compressed.js';
import { deploymentOf } from '../../chaos/workloads.js';

const REVISION = 'failing-1';

/** Checks a run with one revision of the bundle `name`. Each arrival is `[member, arrivedAt, healthyAt]`. */
function complaintsOf(verify, name, arrivals, { approvedAt, ...evidence } = {}) {
  const sightings = arrivals.map(([member, arrivedAt, healthyAt]) => ({
    member,
    name,
    revision: REVISION,
    arrivedAt,
    healthyAt,
  }));
  const revisions = new Map([[REVISION, { name, appliedAt: 100, approvedAt }]]);
  const testbed = { workloads: { sightings, errors: [] }, revisions, absences: [], restores: [], ...evidence };
  const complaints = [];
  verify(testbed, undefined, (text) => complaints.push(text));
  return complaints;
}

describe('the check of waves', () => {
  const canary = ['member-1', 200, 300];
  const two = [
    ['member-2', 200],
    ['dialled', 400],
  ];
  const reversed = [
    ['dialled', 200],
    ['member-2', 400],
  ];
  const absent = (from, until) => ({ absences: [{ member: 'member-2', from, until }] });
  const restored = (backupAt) => ({ restores: [{ backupAt, at: 300 }] });

  test.each([
    ['each wave in its turn', 'halting', [canary, ['dialled', 400, 500], ['member-2', 600]], { approvedAt: 150 }],
    ['the place of a deleted member', 'reverting', two, absent(300, Infinity)],
    ['a late arrival on a member that was deleted', 'reverting', reversed, absent(150, 300)],
    ['an admission that a restore lost', 'reverting', two, restored(150)],
  ])('accepts %s', (_, name, arrivals, evidence) => {
    expect(complaintsOf(verifyWaves, name, arrivals, evidence)).toEqual([]);
  });

  test.each([
    ['a skipped canary', 'halting', [['dialled', 400]], { approvedAt: 150 }, /healthy in the wave canary/],
    ['a canary that is healthy too late', 'halting', [canary, ['dialled', 250]], { approvedAt: 150 }, /wave canary/],
    ['a missing approval', 'halting', [canary, ['dialled', 400]], {}, /without an approval/],
    ['a late approval', 'halting', [canary, ['dialled', 400]], { approvedAt: 450 }, /without an approval/],
    ['a short soak', 'reverting', [['dialled', 150, 180], canary], {}, /20 ms into the soak/],
    ['too many members at once', 'reverting', two, {}, /not healthy on member-2/],
    ['too many after an old deletion', 'reverting', two, absent(10, 50), /not healthy on member-2/],
    ['a member that joins and takes no turn', 'reverting', reversed, absent(50, 300), /not healthy on dialled/],
    ['a member that is deleted while it waits', 'reverting', reversed, absent(250, 300), /not healthy on dialled/],
    ['too many after a restore that kept the admission', 'reverting', two, restored(250), /not healthy on member-2/],
  ])('finds %s', (_, name, arrivals, evidence, complaint) => {
    expect(complaintsOf(verifyWaves, name, arrivals, evidence)).toEqual([expect.stringMatching(complaint)]);
  });
});

test.each([
  [300, 0],
  [500, 1],
  [undefined, 1],
])('a report at 400 of health that began at %s gives %i complaints', (healthyAt, count) => {
  const template = { manifests: [{ object: deploymentOf('halting', REVISION) }] };
  const entry = { name: 'halting', digest: 'abc', phase: 'Healthy' };
  const requests = [
    ['/bundlerevisions/halting-abc', { spec: { bundle: 'halting', digest: 'abc', template } }],
    ['/namespaces/fleet/memberclusters/edge/status', { status: { bundles: [entry] } }],
  ].map(([path, body]) => ({ path, body: JSON.stringify(body), at: 400 }));
  const evidence = {
    replicas: [{ hub: { requests } }],
    lastingMembers: [{ name: 'member-1', place: { namespace: 'fleet', name: 'edge' } }],
  };
  expect(complaintsOf(verifyHealth, 'halting', [['member-1', 200, healthyAt]], evidence)).toHaveLength(count);
});

test('the search for secrets opens gzip amid other bytes, in base64, and without its end', () => {
  const inside = Buffer.concat([Buffer.from('head'), gzipSync('one'), Buffer.from('tail'), gzipSync('two')]);
  const places = [inside, `{"data":"${gzipSync('three').toString('base64')}"}`, gzipSync('four').subarray(0, -8)];
  expect(places.flatMap((each) => [...inflatedIn(each)].map(String))).toEqual(['one', 'two', 'three', 'four']);
});
