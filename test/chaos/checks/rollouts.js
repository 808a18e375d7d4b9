// G17, judged by what the members' API servers saw: see workloads.js. No status on the hub counts as evidence.
import { isBad, ROLLOUTS, waveIndexOf } from '../changes/rollouts.js';
import { keyOf } from '../hub.js';
import { revisionOf } from '../workloads.js';

/** For each member that got the revision: `{ member, arrivedAt, healthyAt }`, each for the first time. */
function arrivalsOf({ workloads }, revision) {
  const arrivals = new Map();
  for (const { member, arrivedAt, healthyAt = Infinity } of workloads.sightings.filter(
    (each) => each.revision === revision,
  )) {
    const first = arrivals.get(member) ?? { member, arrivedAt, healthyAt };
    arrivals.set(member, { ...first, healthyAt: Math.min(first.healthyAt, healthyAt) });
  }
  return [...arrivals.values()];
}

/**
 * Whether the hub may have lost a member's admission by the time `at`. Its MemberCluster was deleted, which frees its
 * place, or the hub was restored from a backup that has the revision and is older than the admission.
 */
function mayHaveLostPlace({ absences, restores }, { appliedAt }, { member, arrivedAt }, at) {
  return (
    absences.some((each) => each.member === member && each.from <= at && appliedAt <= each.until) ||
    restores.some((each) => each.at <= at && appliedAt <= each.backupAt && each.backupAt <= arrivedAt)
  );
}

/**
 * Whether a member may have been admitted and then deleted before the other one got the revision. Its place was then
 * free, but what it had been sent can still arrive.
 */
const mayHaveLeftPlaceTo = ({ absences }, { appliedAt }, member, other) =>
  absences.some((each) => each.member === member && appliedAt <= each.from && each.from <= other.arrivedAt);

/** Why a revision should not have reached a member when it did. `arrivals` are all of that revision's. */
function* objectionsTo({ member, arrivedAt }, arrivals, applied, testbed) {
  const { waves } = ROLLOUTS[applied.name];
  const index = waveIndexOf(applied.name, member);
  const inWave = ({ members }) => arrivals.filter((each) => members.includes(each.member));

  for (const earlier of waves.slice(0, index)) {
    const healthyAt = Math.min(...inWave(earlier).map((each) => each.healthyAt));
    if (arrivedAt < healthyAt) yield `before it was healthy in the wave ${earlier.name}`;
    else if (arrivedAt < healthyAt + (earlier.soak ?? 0)) yield `${arrivedAt - healthyAt} ms into the soak`;
  }
  const { approval, maxConcurrent = Infinity } = waves[index];
  if (approval && !(applied.approvedAt <= arrivedAt)) yield 'without an approval';
  const others = inWave(waves[index])
    .filter((each) => each.member !== member && each.arrivedAt <= arrivedAt && arrivedAt < each.healthyAt)
    .filter((each) => !mayHaveLostPlace(testbed, applied, each, arrivedAt))
    .filter((each) => !mayHaveLeftPlaceTo(testbed, applied, member, each));
  if (others.length >= maxConcurrent) yield `while it was not healthy on ${others.map((each) => each.member)}`;
}

/** How often a member went from a bad revision back to an older one. */
function countRollbacks({ workloads: { sightings }, revisions }) {
  return sightings.filter(({ member, name, revision }, index) => {
    const before = sightings.slice(0, index).findLast((each) => each.member === member && each.name === name)?.revision;
    return before && isBad(before) && revisions.get(revision).appliedAt < revisions.get(before).appliedAt;
  }).length;
}

export function verifyWaves(testbed, hub, complain) {
  for (const error of testbed.workloads.errors) complain(`cannot tell: ${error.message}`);
  const counts = { arrivals: 0, passed: 0, stopped: 0 };
  for (const [revision, applied] of testbed.revisions) {
    const arrivals = arrivalsOf(testbed, revision);
    for (const arrival of arrivals) {
      for (const objection of objectionsTo(arrival, arrivals, applied, testbed))
        complain(`${applied.name}: ${revision} reached ${arrival.member} ${objection}`);
    }
    const reachedAll = arrivals.length === ROLLOUTS[applied.name].waves.flatMap(({ members }) => members).length;
    counts.arrivals += arrivals.length;
    if (!isBad(revision) && reachedAll) counts.passed++;
    if (isBad(revision) && arrivals.length > 0 && !reachedAll) counts.stopped++;
  }
  return (
    `${counts.arrivals} arrivals of ${testbed.revisions.size} revisions: ${counts.passed} good ones reached all members, ` +
    `${counts.stopped} bad ones were stopped on the way, and ${countRollbacks(testbed)} members were rolled back`
  );
}

/** The `status.bundles` in a JSON Patch or a merge patch of a MemberCluster. */
const entriesIn = (patch) =>
  (Array.isArray(patch) ? patch.find(({ path }) => path === '/status/bundles')?.value : patch.status?.bundles) ?? [];

/** Each time that a role told the hub that a member is healthy in a rollout: `{ place, revision, at }`. */
function claimsOf({ replicas }) {
  const writes = replicas.flatMap(({ hub }) => hub.requests).filter(({ body }) => body);
  const templates = writes
    .filter(({ path }) => path.includes('/bundlerevisions'))
    .map(({ body }) => JSON.parse(body).spec)
    .filter((spec) => spec?.bundle in ROLLOUTS);
  const byDigest = new Map(templates.map(({ digest, template }) => [digest, revisionOf(template.manifests[0].object)]));
  return writes.flatMap(({ path, body, at }) => {
    const [, namespace, name] = /\/namespaces\/([^/]+)\/memberclusters\/([^/]+)\/status$/.exec(path) ?? [];
    return (name ? entriesIn(JSON.parse(body)) : [])
      .filter((entry) => entry.name in ROLLOUTS && entry.phase === 'Healthy')
      .map(({ digest }) => ({ place: `${namespace}/${name}`, revision: byDigest.get(digest), at }));
  });
}

export function verifyHealth(testbed, hub, complain) {
  const claims = claimsOf(testbed);
  const wrong = new Set();
  for (const { place, revision, at } of claims) {
    const { name } = testbed.lastingMembers.find((each) => keyOf({ metadata: each.place }) === place) ?? {};
    if (!arrivalsOf(testbed, revision).some(({ member, healthyAt }) => member === name && healthyAt <= at))
      wrong.add(`${place} was called Healthy at ${revision} before it was`);
  }
  for (const text of wrong) complain(text);
  if (claims.length === 0) complain('no member was called Healthy');
  return `${claims.length} reports of health`;
}

export const checks = [
  { name: 'no revision went further than its wave allows', history: true, verify: verifyWaves },
  { name: "no earlier revision's health counted for a later one", history: true, verify: verifyHealth },
];
