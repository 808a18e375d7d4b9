// What a census says about one wave: who may be admitted, and whether it is healthy or has failed.
import type { FleetBundle } from 'clusterbus';
import type { Admission } from './admissions.js';
import type { Census, Member, WaveCensus } from './census.js';
import { type State, unmetDependency } from './members.js';
import { type RolloutRecord, sameRevision } from './record.js';

/** With these, a record has at most 15,000 ids of 11 bytes, in a few hundred groups, whatever the fleet's size. */
export const MOST_UNPROVEN = 10_000;
export const MOST_PROVEN = 5000;
const MOST_GROUPS = 500;

/** Only admitted members can fail a rollout or hold it up. */
export const admittedIn = ({ members }: { members: Member[] }, ...states: State[]): Member[] =>
  members.filter(({ admission, state }) => admission && states.includes(state));

/** Whether more of the wave's admitted members are not healthy than may fail. */
export const isShaken = (wave: WaveCensus): boolean =>
  admittedIn(wave, 'progressing', 'failed').length > wave.maxFailed;

const isHealthy = ({ state }: Member): boolean => state === 'healthy';

/** Whether the wave has the one healthy member that it needs. An empty wave relies on a healthy member of another. */
export function hasEvidence(census: Census, wave: WaveCensus): boolean {
  if (wave.members.some(isHealthy)) return true;
  return wave.members.every(({ joiner }) => joiner) && census.members.some(isHealthy);
}

/** The members whose turn is still to come. Joiners have none, unless the wave has nobody else to prove the revision. */
export function candidatesOf(census: Census, wave: WaveCensus): Member[] {
  const needsJoiners =
    wave.members.every(({ joiner, state }) => joiner || state === 'offline') && !hasEvidence(census, wave);
  return wave.members.filter(
    ({ admission, state, joiner }) =>
      !admission && state !== 'healthy' && state !== 'offline' && (!joiner || needsJoiners),
  );
}

/** The wave's healthy members that have no admission and are no joiners, as many as the record has room for. */
export function unadmittedHealthy(census: Census, { members }: WaveCensus): Member[] {
  const room = Math.max(0, MOST_PROVEN - admittedIn(census, 'healthy').length);
  return members.filter((member) => isHealthy(member) && !member.admission && !member.joiner).slice(0, room);
}

/** The members that may be admitted now, within maxConcurrent. */
export function nextToAdmit(bundle: FleetBundle, record: RolloutRecord, census: Census, wave: WaveCensus): Member[] {
  // After an edit of the waves, members that are under way may belong to later ones.
  const members = census.waves.slice(census.waves.indexOf(wave)).flatMap((each) => each.members);
  const inFlight = admittedIn({ members }, 'progressing', 'waiting', 'offline');
  if (new Set(inFlight.map(({ admission }) => admission?.at)).size >= MOST_GROUPS) return [];
  const limit = Math.min(wave.maxConcurrent, MOST_UNPROVEN - admittedIn(census, 'failed').length);
  const room = Math.max(0, limit - inFlight.length - census.unlisted.length);

  const candidates = candidatesOf(census, wave);
  if (candidates.length <= room) return candidates;
  // Places are short, so none goes to a member that would only wait for dependsOn.
  const able = candidates.filter(({ cluster }) => unmetDependency(bundle, cluster) === undefined);
  // Members may have the revision without an admission, as after the loss of the record. They are under way already.
  const hasIt = ({ entry }: Member): number => Number(sameRevision(entry, record.current));
  return able.sort((a, b) => hasIt(b) - hasIt(a)).slice(0, room);
}

/**
 * The admissions to store with the next decision. Members that have left are dropped. Healthy and failed ones need no
 * time of their own any more, so they share a group. Past MOST_PROVEN, the healthy members of the latest waves are
 * dropped, since their status has the revision.
 */
export function admissionsToKeep(census: Census, { failure }: RolloutRecord): [string, Admission][] {
  const kept = census.unlisted.map(({ id, admission }): [string, Admission] => [id, admission]);
  let proven = 0;
  for (const { wave, members } of census.waves) {
    const at = members.reduce((first, { admission }) => Math.min(first, admission?.at ?? first), Infinity);
    for (const { id, admission, state } of members) {
      if (!admission || (state === 'healthy' && ++proven > MOST_PROVEN)) continue;
      // A member that still waits for dependsOn must not begin a revision that has failed meanwhile.
      if (failure && (state === 'waiting' || state === 'offline')) continue;
      if (state === 'healthy') kept.push([id, { wave: wave.name, at, proven: true }]);
      else kept.push([id, { ...admission, wave: wave.name, ...(state === 'failed' && { at }) }]);
    }
  }
  return kept;
}

/** Why the wave has failed, if it has. */
export function failureOf(census: Census, wave: WaveCensus): string | undefined {
  const failed = admittedIn(wave, 'failed');
  const [first] = failed;
  if (!first) return undefined;
  const what = `${failed.length} of ${wave.members.length} in wave ${wave.wave.name} failed`;
  const example = `${first.name}: ${first.message ?? 'it gave no reason'}`;
  if (failed.length > wave.maxFailed) return `${what}, and maxFailed is ${wave.maxFailed}. ${example}`;
  if (admittedIn(census, 'failed').length >= MOST_UNPROVEN)
    return `${what}, and no rollout goes on after ${MOST_UNPROVEN} failures. ${example}`;
  const hopeless = wave.members.every(
    ({ state, admission, joiner }) => joiner || state === 'offline' || (admission && state === 'failed'),
  );
  return hopeless && !hasEvidence(census, wave) ? `${what}, and none is healthy. ${example}` : undefined;
}
