import { limitsOf, millisOf } from '../../../../../dist/functions/bundles/rollout/policy.js';
import { recordFromStatus } from '../../../../../dist/functions/bundles/rollout/revisions.js';
import { isOnline, loadRollout, MINUTE, SECOND, World } from '../../../../support/rollouts/world.js';

const code = await loadRollout();
const ring = (name, fields) => ({ name, clusterSelector: { matchLabels: { ring: name } }, ...fields });
const REST = { name: 'rest' };

/** Runs the hub's side and all members, without moving the clock, until nothing changes. */
function settle(world) {
  for (let round = 0; round < 12; round++) {
    world.decide();
    for (const [name, cluster] of world.clusters) {
      if (!isOnline(cluster) || !world.targetOf(name)) continue;
      world.deliver(name);
      world.report(name, world.fateOf(name));
    }
  }
  return world.decide();
}

/** Members that are healthy at `good-1`. The first letter of a name is its ring. */
function fleet(names, policy, spec) {
  const world = new World(code, {}, spec);
  for (const name of names) world.join(name, name[0]);
  world.release('good-1');
  settle(world);
  world.now += MINUTE;
  world.editPolicy(policy);
  return world;
}

const versions = (world) => [...world.clusters.keys()].map((name) => world.versionOn(name));
const roll = (world, version) => (world.release(version), settle(world));
const later = (world, millis) => ((world.now += millis), settle(world));
const approve = (world) => world.annotate('approve', world.last.report.waves.find(({ approval }) => approval).approval);

describe('limits', () => {
  test.each([
    ['20%', 9, 1, 1],
    ['20%', 4, 1, 0],
    ['29%', 100, 29, 29],
    [3, 2, 3, 3],
  ])('%s of %i allows %i at a time, and %i failures', (limit, size, maxConcurrent, maxFailed) => {
    expect(limitsOf({ maxConcurrent: limit, maxFailed: limit }, size)).toEqual({ maxConcurrent, maxFailed });
  });

  test('a duration is the sum of its parts', () => {
    expect(millisOf('1d1h1m1s1ms')).toBe(90_061_001);
  });

  test('a member that never shows the revision holds its place, and fails at the timeout', () => {
    const world = fleet(['a1', 'a2'], { waves: [{ name: 'all', maxConcurrent: 1 }] });
    world.release('good-2');
    world.decide();
    world.now += 10 * MINUTE - 1;
    expect(world.decide()).toMatchObject({ phase: 'Progressing', healthy: 0, progressing: 1, waiting: 1 });
    expect(world.last.wakeAt).toBe(world.now + 1);
    world.now += 1;
    expect(world.decide()).toMatchObject({ phase: 'Halted', failures: [{ cluster: 'fleet/a1' }] });
  });

  test('tolerated failures let the rollout end, and Ready names them', () => {
    const world = fleet(['a1', 'a2'], { waves: [{ name: 'all', maxFailed: 1 }] });
    world.release('good-2');
    world.decide();
    for (const name of ['a1', 'a2']) world.deliver(name);
    world.report('a1', 'Failed', { message: 'no quota' });
    world.report('a2', 'Healthy');
    expect(world.decide().phase).toBe('Complete');
    expect(world.last.verdict).toMatchObject({ type: 'Ready', reason: 'FailuresTolerated' });
    expect(world.last.verdict.message).toContain('fleet/a1: no quota');
  });

  test('a wave in which all have failed fails, whatever maxFailed allows', () => {
    expect(roll(fleet(['a1'], { waves: [{ name: 'all', maxFailed: 5 }] }), 'bad-2').phase).toBe('Halted');
  });

  test('the record and the status stay small in a large fleet, which takes few writes', () => {
    const world = new World(code);
    const names = Array.from({ length: 16_000 }, (_, index) => `m${index}`);
    for (const name of names) world.join(name, 'a');
    world.release('good-1');
    expect(world.decide()).toMatchObject({ progressing: 10_000, waiting: 6000 });
    for (const name of names) {
      world.deliver(name);
      if (world.installed.has(name)) world.report(name, 'Healthy');
    }
    expect(world.decide()).toMatchObject({ healthy: 10_000, progressing: 6000 });
    expect(JSON.stringify(world.rollout.spec).length).toBeLessThan(11 * (5000 + 6000) + 1000);
    expect(JSON.stringify(world.last.report).length).toBeLessThan(1000);
  });

  test("a member's health is no reason to write the record while nothing is decided", () => {
    const world = fleet(['a1', 'a2'], {});
    world.release('good-2');
    world.decide();
    world.deliver('a1');
    world.report('a1', 'Healthy');
    expect(world.store(world.think())).toBe(false);
  });
});

describe('members that come and go', () => {
  test('a joiner gets what its wave has, and neither fails the rollout nor resets the soak', () => {
    const world = fleet(['a1', 'b1', 'c1'], { waves: [ring('a'), ring('b', { soak: '5m' }), REST] });
    const { soakUntil } = roll(world, 'good-2').waves[1];
    world.now += MINUTE;
    for (const name of ['a2', 'b2', 'c2']) world.join(name, name[0]);
    settle(world);
    expect(versions(world).slice(3)).toEqual(['good-2', 'good-1', 'good-1']);
    for (const name of ['a2', 'b2', 'c2']) world.report(name, 'Failed');
    expect(world.decide().waves[1]).toMatchObject({ phase: 'Soaking', soakUntil });
    world.now += 4 * MINUTE;
    world.decide();
    expect(world.targetOf('c2').revision).toBe(1);
    expect(settle(world)).toMatchObject({ phase: 'Complete', healthy: 6 });
  });

  test('members that all come after the bundle still go through the waves', () => {
    const world = new World(code, { waves: [ring('a'), REST] });
    expect(roll(world, 'bad-1')).toMatchObject({ phase: 'Complete', stableRevision: undefined });
    expect(world.last.verdict).toMatchObject({ type: 'Ready', reason: 'NoMembers' });
    world.now += MINUTE;
    for (const name of ['a1', 'b1']) world.join(name, name[0]);
    expect(settle(world).phase).toBe('Halted');
    expect(versions(world)).toEqual(['bad-1', undefined]);
  });

  test('an offline member blocks nothing, and skips the revisions that it has missed', () => {
    const world = fleet(['a1', 'a2', 'b1'], { waves: [ring('a'), REST] });
    world.setReady('a2', false);
    expect(roll(world, 'good-2')).toMatchObject({ phase: 'Complete', offline: 1 });
    roll(world, 'good-3');
    expect(world.targetOf('a2').revision).toBe(1);
    world.setReady('a2', true);
    expect(world.targetOf('a2').revision).toBe(3);
  });

  test('a wave that is all offline waits', () => {
    const world = fleet(['a1', 'b1'], { waves: [ring('a'), REST] });
    world.setPaused('a1', true);
    roll(world, 'good-2');
    later(world, 60 * MINUTE);
    expect(world.last.verdict.reason).toBe('Offline');
    expect(versions(world)).toEqual(['good-1', 'good-1']);
  });

  test('an empty wave waits if it is the first, and is skipped after a healthy one', () => {
    const world = fleet(['a1', 'b1'], { waves: [ring('typo'), REST] });
    roll(world, 'good-2');
    expect([world.last.verdict.reason, ...versions(world)]).toEqual(['EmptyWave', 'good-1', 'good-1']);
    world.editPolicy({ waves: [ring('a'), ring('empty', { soak: '1h' }), REST] });
    expect(settle(world).phase).toBe('Complete');
  });

  test('a canary that falls silent fails at the timeout, even if it was healthy', () => {
    const world = fleet(['a1', 'b1'], { waves: [ring('a', { soak: '1h' }), REST], onFailure: 'Rollback' });
    roll(world, 'good-2');
    world.now += 30 * MINUTE;
    world.setReady('a1', false);
    expect(later(world, 9 * MINUTE).phase).toBe('Progressing');
    expect(later(world, MINUTE).phase).toBe('RolledBack');
    expect(world.targetOf('a1')).toMatchObject({ revision: 1, rollback: true });
  });

  test('a MemberCluster that is made anew inherits no admission', () => {
    const world = fleet(['a1', 'a2'], { waves: [{ name: 'all', maxConcurrent: 1 }] });
    world.release('good-2');
    world.decide();
    world.now += SECOND;
    world.join('a1', 'a');
    expect(world.targetOf('a1').revision).toBe(1);
    expect(later(world, MINUTE).phase).toBe('Complete');
  });

  test('waiting for dependsOn has no timeout, takes no scarce place, and ends with a halt', () => {
    const world = fleet(['a1', 'a2'], { waves: [{ name: 'all', maxConcurrent: 1 }] }, { dependsOn: ['cni'] });
    world.report('a2', 'Healthy', { name: 'cni' });
    world.release('good-2');
    world.decide();
    expect([world.targetOf('a1').revision, world.targetOf('a2').revision]).toEqual([1, 2]);
    world.deliver('a2');
    world.report('a2', 'Healthy');
    world.decide();
    world.report('a1', 'Waiting', { ...world.rollout.spec.current, staysAt: world.installed.get('a1') });
    world.now += 60 * MINUTE;
    expect(world.decide()).toMatchObject({ phase: 'Progressing', waiting: 1 });
    world.report('a2', 'Failed');
    expect(world.decide().phase).toBe('Halted');
    expect(world.targetOf('a1').revision).toBe(1);
  });

  test('a conflict is named at once, and is a failure at the timeout', () => {
    const world = fleet(['a1'], {});
    roll(world, 'stuck-2');
    world.report('a1', 'Conflict');
    expect([world.decide().phase, world.last.verdict.reason]).toEqual(['Progressing', 'Conflict']);
    world.now += 10 * MINUTE;
    expect(world.decide().phase).toBe('Halted');
  });
});

describe('health', () => {
  test('a relapse between two lists restarts the soak, and the fifth fails the rollout', () => {
    const world = fleet(['a1', 'b1'], { waves: [ring('a', { soak: '5m' }), REST] });
    roll(world, 'good-2');
    const phases = [1, 2, 3, 4, 5].map(() => {
      world.now += 4 * MINUTE;
      world.report('a1', 'Progressing');
      world.report('a1', 'Healthy');
      return world.decide().waves[0].phase;
    });
    expect(phases).toEqual(['Soaking', 'Soaking', 'Soaking', 'Soaking', 'Failed']);
    expect(later(world, 60 * MINUTE).phase).toBe('Halted');
  });

  test('an earlier wave that loses its health holds the next up, and then fails the rollout', () => {
    const world = fleet(['a1', 'b1'], { waves: [ring('a'), { ...REST, approval: true }] });
    roll(world, 'good-2');
    world.report('a1', 'Progressing');
    approve(world);
    world.decide();
    expect([world.last.verdict.reason, world.targetOf('b1').revision]).toEqual(['EarlierWaveUnhealthy', 1]);
    world.now += 10 * MINUTE;
    expect(world.decide().phase).toBe('Halted');
  });

  test('health that is lost after the end shows in Ready, and rolls nothing back', () => {
    const world = fleet(['a1', 'a2'], { onFailure: 'Rollback' });
    roll(world, 'good-2');
    world.report('a1', 'Failed');
    expect(world.decide()).toMatchObject({ phase: 'Complete', stableRevision: 2, failed: 1 });
    expect(world.last.verdict).toMatchObject({ type: 'Stalled', reason: 'Unhealthy' });
  });

  test.each([
    ['stays halted while others are left to admit', [ring('a'), REST], 'Halted'],
    ['ends if nobody is', [REST], 'Complete'],
  ])('when its failed member recovers, a rollout %s', (_, waves, phase) => {
    const world = fleet(['a1', 'b1'], { waves });
    world.release('good-2');
    world.decide();
    world.deliver('a1');
    world.report('a1', 'Failed');
    expect(world.decide().phase).toBe('Halted');
    expect(settle(world).phase).toBe(phase);
    world.editPolicy({ timeout: '20m' });
    expect(settle(world).phase).toBe('Complete');
  });

  test('Rollback halts, and says why, if there is nothing to go back to', () => {
    const first = new World(code, { onFailure: 'Rollback' });
    first.join('a1', 'a');
    expect(roll(first, 'bad-1').history).toMatchObject([
      { outcome: 'Halted', message: expect.stringMatching(/no revision is stable/) },
    ]);
    const lost = fleet(['a1'], { onFailure: 'Rollback' });
    lost.stored.clear();
    expect(roll(lost, 'bad-2').history[1]).toMatchObject({
      outcome: 'Halted',
      message: expect.stringMatching(/has been deleted/),
    });
  });
});

describe('a rollback', () => {
  function rolledBack() {
    const world = fleet(['a1', 'a2', 'b1'], { waves: [ring('a'), REST], onFailure: 'Rollback' });
    roll(world, 'stuck-2');
    world.report('a1', 'Failed');
    world.decide();
    return world;
  }

  test('counts members as progressing until they are back, and as failed if they never are', () => {
    const world = rolledBack();
    expect(world.last.report).toMatchObject({ phase: 'RolledBack', healthy: 1, progressing: 2, waiting: 0 });
    world.deliver('a1');
    world.report('a1', 'Healthy');
    world.now += 10 * MINUTE;
    expect(world.decide()).toMatchObject({
      progressing: 0,
      failures: [{ cluster: 'fleet/a2', message: expect.stringContaining('has not returned') }],
    });
  });

  test('names an offline member that it has not reached, which gets a timeout of its own on its return', () => {
    const world = rolledBack();
    world.setReady('a2', false);
    later(world, 60 * MINUTE);
    expect(world.last.verdict.message).toContain('has not reached 1 offline member, such as fleet/a2');
    world.setReady('a2', true);
    expect(world.decide()).toMatchObject({ progressing: 1, failed: 0 });
  });

  test('takes back a superseded revision from a member that was away, also once the next has begun', () => {
    const world = fleet(['a1', 'b1'], { waves: [ring('a'), REST], onFailure: 'Rollback' });
    roll(world, 'stuck-2');
    world.relabel('a1', { ring: 'b' });
    world.relabel('b1', { ring: 'a' });
    world.setReady('a1', false);
    expect(roll(world, 'bad-3').phase).toBe('RolledBack');
    roll(world, 'stuck-4');
    world.setReady('a1', true);
    expect(world.targetOf('a1')).toMatchObject({ revision: 1, rollback: true });
  });
});

describe('what people do', () => {
  test('a pause admits nobody, but a member that is under way still times out', () => {
    const world = fleet(['a1', 'b1'], { waves: [ring('a'), REST], onFailure: 'Rollback' });
    roll(world, 'stuck-2');
    world.editPolicy({ paused: true });
    expect(later(world, MINUTE).phase).toBe('Paused');
    expect(later(world, 9 * MINUTE).phase).toBe('RolledBack');
    expect(versions(world)).toEqual(['good-1', 'good-1']);
  });

  test.each([
    ['has passed', undefined],
    ['soaks', '1m'],
  ])('widening a wave that %s lets nobody past its limits', (_, soak) => {
    const world = fleet(['a1', 'b1', 'b2'], { waves: [ring('a', { soak }), { ...REST, approval: true }] });
    roll(world, 'good-2');
    world.editPolicy({ waves: [{ name: 'a', clusterSelector: {}, maxConcurrent: 1 }, REST] });
    expect(world.targetOf('b1').revision).toBe(1);
    world.decide();
    expect(['b1', 'b2'].map((name) => world.targetOf(name).revision)).toEqual([2, 1]);
  });

  test('an approval does not fit a revision of the same number and template on a restored hub', () => {
    const world = fleet(['a1'], { waves: [{ ...REST, approval: true }] });
    const backup = world.rollout;
    roll(world, 'good-2');
    approve(world);
    world.rollout = backup;
    expect(later(world, MINUTE)).toMatchObject({ revision: 2, phase: 'AwaitingApproval' });
  });

  test('an undo is a new revision, which lasts until the next edit of the template', () => {
    const world = fleet(['a1'], {});
    roll(world, 'good-2');
    world.annotate('undo', '1/2');
    expect(settle(world).history.at(-1)).toMatchObject({ revision: 3, undoes: 1, outcome: 'Complete' });
    world.editPolicy({ timeout: '1h' });
    expect([settle(world).revision, ...versions(world)]).toEqual([3, 'good-1']);
    expect(roll(world, 'good-1').revision).toBe(3);
    expect([roll(world, 'good-2').revision, ...versions(world)]).toEqual([4, 'good-2']);
  });

  test('each step of one decision is announced, in order', () => {
    const world = fleet(['a1', 'b1'], { waves: [ring('a'), ring('empty'), { ...REST, approval: true }] });
    world.release('good-2');
    world.decide();
    world.deliver('a1');
    world.report('a1', 'Healthy');
    world.decide();
    expect(world.last.steps.map(({ reason }) => reason)).toEqual(['WavePassed', 'WaveSkipped', 'AwaitingApproval']);
  });
});

describe('a hub that has lost its past', () => {
  /** The hub is put back to where revision 2 had admitted its canary. The members have revision 3. */
  function restored() {
    const world = fleet(['a1', 'b1'], { waves: [ring('a'), REST] });
    world.release('good-2');
    world.decide();
    const { bundle, rollout, clusters } = world;
    const backup = { bundle, rollout, clusters: new Map(clusters) };
    roll(world, 'good-3');
    Object.assign(world, backup);
    expect(['a1', 'b1'].map((name) => world.targetOf(name))).toEqual([undefined, undefined]);
    for (const name of ['a1', 'b1']) world.report(name, 'Unknown');
    later(world, 60 * MINUTE);
    expect(world.last.verdict).toMatchObject({ type: 'Stalled', reason: 'UnknownRevision' });
    expect(versions(world)).toEqual(['good-3', 'good-3']);
    return world;
  }

  test.each([
    ['a new template', (world) => world.release('good-4'), 'good-4'],
    ['a person', (world) => world.annotate('undo', '2/2'), 'good-2'],
  ])('members keep what it does not know until %s asks, and then go through the waves', (_, ask, version) => {
    const world = restored();
    ask(world);
    world.decide();
    expect(['a1', 'b1'].map((name) => world.targetOf(name)?.revision)).toEqual([4, undefined]);
    settle(world);
    expect(versions(world)).toEqual([version, version]);
  });

  test('members that have the very template need no admission', () => {
    const world = restored();
    world.release('good-3');
    world.decide();
    expect(world.targetOf('b1')).toMatchObject({ revision: 4, digest: world.installed.get('b1').digest });
  });

  test('members that were healthy before the record was rebuilt can still fail the soak', () => {
    const world = fleet(['a1', 'a2', 'b1'], { waves: [ring('a', { soak: '5m' }), REST] });
    roll(world, 'good-2');
    world.rollout = { ...world.rollout, spec: recordFromStatus(world.bundle, '') };
    expect(world.decide().waves[0].phase).toBe('Soaking');
    world.report('a2', 'Failed');
    world.now += 5 * MINUTE;
    expect([world.decide().phase, world.targetOf('b1').revision]).toEqual(['Halted', 1]);
  });

  test('a restore that makes the bundle and all members anew keeps the limits of later waves', () => {
    const world = fleet(['a1', 'b1', 'b2'], { waves: [ring('a', { soak: '5m' }), { ...REST, maxConcurrent: 1 }] });
    roll(world, 'good-2');
    world.now += 5 * MINUTE;
    const creationTimestamp = new Date(world.now).toISOString();
    world.bundle = { ...world.bundle, metadata: { ...world.bundle.metadata, creationTimestamp } };
    for (const name of ['a1', 'b1', 'b2']) {
      world.join(name, name[0]);
      world.report(name, 'Healthy');
    }
    world.decide();
    world.now += 5 * MINUTE;
    world.decide();
    expect(['b1', 'b2'].map((name) => world.targetOf(name).revision)).toEqual([2, 1]);
  });

  test('a record that is rebuilt from the status keeps an undo', () => {
    const world = fleet(['a1'], {});
    roll(world, 'good-2');
    world.annotate('undo', '1/2');
    settle(world);
    expect(recordFromStatus(world.bundle, '')).toEqual(world.rollout.spec);
  });
});
