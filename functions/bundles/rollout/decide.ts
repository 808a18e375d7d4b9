// The decision: from a bundle, its record and its members to the next record. It does no I/O and reads no clock.
import type { FleetBundle } from 'clusterbus';
import { type Admission, packAdmissions } from './admissions.js';
import { type Census, censusOf, type WaveCensus } from './census.js';
import { isApproved, millisOf, policyDigest, wavesOf } from './policy.js';
import { digestOf, isComplete, type RolloutRecord, type Situation } from './record.js';
import { beginRevision, requestOf, withNewest } from './revisions.js';
import {
  admissionsToKeep,
  admittedIn,
  candidatesOf,
  failureOf,
  hasEvidence,
  isShaken,
  nextToAdmit,
  unadmittedHealthy,
} from './waves.js';

export interface Decision {
  /** The very record that was given, if nothing was decided. No member may act on another before it is stored. */
  record: RolloutRecord;
  /** The members, as that record has them. */
  census: Census;
  /** When the decision may change although nothing else does. */
  wakeAt?: number;
}

/** A wave that loses its health this often during its soak has failed. Without a limit, it could soak for ever. */
export const MOST_RELAPSES = 5;

/** The record after one step, and the members that the step admits. */
type Step = RolloutRecord & { admitted?: [string, Admission][] };

const timeText = (time: number): string => new Date(time).toISOString();

export function decide(given: Situation): Decision {
  const request = requestOf(given);
  let record = request && 'digest' in request ? beginRevision(given, request) : given.record;
  record = followEdits(given.bundle, record);
  for (;;) {
    const situation = { ...given, record };
    const census = censusOf(situation, given.clusters);
    const next = nextStep(situation, census);
    if (!next) return { record, census, wakeAt: wakeAtOf(situation, census) };
    record = withAdmissions(next, census);
  }
}

/** Tidies the admissions whenever something is decided anyway. That alone is never worth a write. */
function withAdmissions(next: Step, census: Census): RolloutRecord {
  const { admitted = [], ...record } = next;
  const all = isComplete(record) ? [] : [...admissionsToKeep(census, record), ...admitted];
  return { ...record, admissions: all.length > 0 ? packAdmissions(all) : undefined };
}

/**
 * A wave counts as begun or passed only while it, and each wave before it, has the name and the selector that it had
 * then. Otherwise a wider selector would give the revision to members that no limit has counted.
 */
function followEdits(bundle: FleetBundle, record: RolloutRecord): RolloutRecord {
  const waves = wavesOf(bundle);
  const { passed = [], wave } = record;
  const changed = [...passed, ...(wave ? [wave] : [])].findIndex(
    ({ name, clusterSelector = {} }, index) =>
      name !== waves[index]?.name || digestOf(clusterSelector) !== digestOf(waves[index].clusterSelector ?? {}),
  );
  return changed < 0 ? record : { ...record, passed: passed.slice(0, changed), wave: undefined };
}

/** One step of the newest revision's rollout, or `undefined` if it must wait. */
function nextStep(situation: Situation, census: Census): Step | undefined {
  const { bundle, record, stored, now } = situation;
  const { current, failure, passed = [] } = record;
  if (!current || isComplete(record) || failure?.rollback) return undefined;
  if (failure) return mayResume(situation, census) ? resume(situation) : undefined;

  const cause = census.waves.map((wave) => failureOf(census, wave)).find(Boolean);
  if (cause) return fail(situation, cause);
  const wave = census.waves[passed.length];
  if (!wave) {
    const ended = withNewest(record, { outcome: 'Complete', endedAt: timeText(now) });
    return { ...ended, stable: current, passed: undefined };
  }

  const soaked = followSoak(situation, census, wave);
  if (soaked) return soaked;
  const isHeldUp =
    bundle.spec.rollout.paused ||
    !stored.has(current.digest) ||
    census.members.length === 0 ||
    census.members.some(({ ahead }) => ahead) ||
    census.waves.slice(0, passed.length).some(isShaken);
  if (isHeldUp) return undefined;
  const { name, clusterSelector } = wave.wave;
  if (!record.wave)
    return isApproved(bundle, record, wave.wave) ? { ...record, wave: { name, clusterSelector } } : undefined;
  return record.wave.soakingSince ? passIfSoaked(situation, wave) : fillWave(situation, census, wave);
}

/** Admits the wave's next members. Once none is left or under way, the soak begins. */
function fillWave({ bundle, record, now }: Situation, census: Census, wave: WaveCensus): Step | undefined {
  const { name } = wave.wave;
  const admitted = nextToAdmit(bundle, record, census, wave).map(({ id }): [string, Admission] => [
    id,
    { wave: name, at: now },
  ]);
  if (admitted.length > 0) return { ...record, admitted };

  const unfinished =
    candidatesOf(census, wave).length + admittedIn(wave, 'progressing', 'waiting').length + census.unlisted.length;
  if (unfinished > 0 || !hasEvidence(census, wave)) return undefined;
  // Members may be healthy without an admission, as when a revision is tried again. The soak must watch them too.
  const proven = unadmittedHealthy(census, wave).map(({ id }): [string, Admission] => [
    id,
    { wave: name, at: now, proven: true },
  ]);
  return { ...record, wave: { ...record.wave, name, soakingSince: timeText(now) }, admitted: proven };
}

/** When the wave has soaked for long enough. A wave in which nobody has the revision has nothing to soak. */
export function soakEndOf({ wave: begun }: RolloutRecord, { wave, members }: WaveCensus): number | undefined {
  if (begun?.name !== wave.name || !begun.soakingSince) return undefined;
  return Date.parse(begun.soakingSince) + (members.every(({ joiner }) => joiner) ? 0 : millisOf(wave.soak));
}

/** Ends a soak during which more members were not healthy than may fail. It begins anew once they are healthy. */
function followSoak(situation: Situation, census: Census, wave: WaveCensus): RolloutRecord | undefined {
  const { record, now } = situation;
  if (!record.wave?.soakingSince) return undefined;
  const { name, soakingSince, relapses = 0 } = record.wave;
  // A member may have lost its health and regained it between two lists. A time in the future is another clock's error.
  const relapsed = admittedIn(wave, 'healthy').filter(
    ({ healthySince = 0 }) => healthySince > Date.parse(soakingSince) && healthySince <= now,
  );
  const unhealthy = [...admittedIn(wave, 'progressing', 'failed'), ...relapsed];
  if (unhealthy.length <= wave.maxFailed && hasEvidence(census, wave)) return undefined;
  const next = { ...record, wave: { ...record.wave, soakingSince: undefined, relapses: relapses + 1 } };
  if (relapses + 1 < MOST_RELAPSES) return next;
  const last = unhealthy[0] ? `, last on ${unhealthy[0].name}` : '';
  return fail(
    { ...situation, record: next },
    `wave ${name} lost its health ${MOST_RELAPSES} times during its soak${last}`,
  );
}

function passIfSoaked({ record, now }: Situation, wave: WaveCensus): RolloutRecord | undefined {
  if (now < (soakEndOf(record, wave) ?? Infinity)) return undefined;
  const { name, clusterSelector } = wave.wave;
  return { ...record, wave: undefined, passed: [...(record.passed ?? []), { name, clusterSelector }] };
}

function fail({ bundle, record, stored, now }: Situation, cause: string): RolloutRecord {
  const wanted = bundle.spec.rollout.onFailure === 'Rollback';
  const rollback = wanted && record.stable !== undefined && stored.has(record.stable.digest);
  const lacking = record.stable ? "the stable revision's BundleRevision has been deleted" : 'no revision is stable yet';
  const message = wanted && !rollback ? `No rollback, because ${lacking}. ${cause}` : cause;
  const ended = withNewest(record, { outcome: rollback ? 'RolledBack' : 'Halted', endedAt: timeText(now), message });
  const wave = record.wave && { ...record.wave, soakingSince: undefined };
  return { ...ended, wave, failure: { rollback, policy: policyDigest(bundle) } };
}

/**
 * A recovery alone never lets a halted revision reach another member: one that fails now and then would creep through
 * the fleet. So it goes on only if it has nobody left to admit, or if a person has changed the rules that halted it.
 */
function mayResume({ bundle, record }: Situation, census: Census): boolean {
  if (record.failure?.policy !== policyDigest(bundle)) return true;
  return (
    (record.wave?.relapses ?? 0) < MOST_RELAPSES &&
    census.unlisted.length === 0 &&
    census.members.some(({ state }) => state === 'healthy') &&
    census.waves.every((wave) => !isShaken(wave) && !failureOf(census, wave) && candidatesOf(census, wave).length === 0)
  );
}

function resume({ record }: Situation): RolloutRecord {
  const open = withNewest(record, { outcome: undefined, endedAt: undefined, message: undefined });
  return { ...open, wave: record.wave && { ...record.wave, relapses: undefined }, failure: undefined };
}

function wakeAtOf({ record, now }: Situation, { members, unlisted, waves }: Census): number | undefined {
  const times = [
    ...members.map(({ deadline }) => deadline),
    ...unlisted.map(({ until }) => until),
    ...waves.map((wave) => soakEndOf(record, wave)),
  ];
  const soonest = times.reduce(
    (first: number, time = Infinity) => (time > now ? Math.min(first, time) : first),
    Infinity,
  );
  return soonest === Infinity ? undefined : soonest;
}
