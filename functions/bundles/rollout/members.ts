// Where one member stands in a rollout, judged from its MemberCluster and the record.
import type { FleetBundle, MemberCluster } from 'clusterbus';
import { type Entry, entryOf, runFailureOf } from '../member/entries.js';
import type { Admission } from './admissions.js';
import { millisOf } from './policy.js';
import { isAhead, isComplete, outranksRollout, type Revision, type RolloutRecord, sameRevision } from './record.js';
import { isAvailable, readyOf } from './target.js';

export type State = 'healthy' | 'progressing' | 'waiting' | 'failed' | 'offline';

export interface Standing {
  state: State;
  /** Why it is not healthy, if that is known. */
  message?: string;
  /** While it is progressing: when it has failed. */
  deadline?: number;
  /** While it is healthy: since when. */
  healthySince?: number;
  /** It has a revision that the hub does not know, and this rollout must leave it alone. */
  ahead?: boolean;
}

const timeOf = (time: string | undefined): number => Date.parse(time ?? '') || 0;

export const unmetDependency = ({ spec }: FleetBundle, { status }: MemberCluster): string | undefined =>
  spec.dependsOn.find((name) => !status?.bundles?.some((each) => each.name === name && each.phase === 'Healthy'));

/** Whether the member came after the newest revision, by being created or by coming into the bundle's selector. */
export function hasJoined(record: RolloutRecord, cluster: MemberCluster, entry: Entry | undefined): boolean {
  const startedAt = timeOf(record.history?.at(-1)?.startedAt);
  if (timeOf(cluster.metadata.creationTimestamp) > startedAt) return true;
  // Without a stable revision, no member has an entry before its admission.
  return record.stable !== undefined && (!entry || timeOf(entry.joinedAt) > startedAt);
}

/** The revision that all members should end at. */
export const goalOf = ({ current, stable, failure }: RolloutRecord): Revision | undefined =>
  failure?.rollback ? stable : current;

/** Whether a rollback has been decided, and the member's entry still shows a revision that it takes back. */
export function awaitsRollback({ failure, stable }: RolloutRecord, entry: Entry | undefined): boolean {
  const { revision = 0 } = entry?.staysAt ?? entry ?? {};
  return failure?.rollback === true && revision > (stable?.revision ?? 0);
}

function hasLaterRevision(record: RolloutRecord, entry: Entry | undefined): boolean {
  if (entry?.phase !== 'Unknown' || entry.revision === undefined || entry.digest === undefined) return false;
  const own = { revision: entry.revision, digest: entry.digest };
  return isComplete(record) || record.failure ? isAhead(record, own) : outranksRollout(record, own);
}

export function standingOf(
  { bundle, record, now }: { bundle: FleetBundle; record: RolloutRecord; now: number },
  cluster: MemberCluster,
  admission: Admission | undefined,
): Standing {
  const found = entryOf(cluster, bundle);
  // What an entry says of any other revision is no evidence for this one.
  const entry = sameRevision(found, goalOf(record)) ? found : undefined;
  const available = isAvailable(cluster);
  const since = timeOf(entry?.since);
  const readySince = timeOf(readyOf(cluster)?.lastTransitionTime);
  const { timeout } = bundle.spec.rollout;
  const inTime = (from: number, message: string | undefined): Standing => {
    const deadline = from + millisOf(timeout);
    if (now < deadline) return { state: 'progressing', deadline, message };
    return { state: 'failed', message: `not healthy within ${timeout}${message ? `: ${message}` : ''}` };
  };

  if (hasLaterRevision(record, found)) return available ? { state: 'waiting', ahead: true } : { state: 'offline' };
  if (entry?.phase === 'Waiting' || (entry?.phase === 'Unknown' && entry.staysAt))
    return { state: available ? 'waiting' : 'offline', message: entry.message };
  if (!available && !admission) return { state: 'offline' };
  if (entry?.phase === 'Failed') return { state: 'failed', message: entry.message };
  if (!available && admission) {
    // A member that has never been healthy gains no time by going away and coming back.
    const wasHealthy = admission.proven === true || entry?.phase === 'Healthy';
    const from = wasHealthy ? Math.max(admission.at, since, readySince) : admission.at;
    return inTime(from, cluster.spec.paused ? 'the member is paused' : 'the member is not Ready');
  }
  if (entry?.phase === 'Healthy') return { state: 'healthy', healthySince: Math.max(since, readySince) };
  if (entry) return inTime(Math.max(admission?.at ?? 0, since), entry.message);
  const runFailure = runFailureOf(cluster);
  if (awaitsRollback(record, found)) {
    const from = Math.max(timeOf(record.history?.at(-1)?.endedAt), readySince);
    return inTime(from, runFailure ?? 'the member has not returned to the stable revision');
  }
  if (admission) return inTime(admission.at, runFailure ?? 'the member has not reported this revision');
  const dependency = unmetDependency(bundle, cluster);
  return { state: 'waiting', message: runFailure ?? (dependency && `It waits until ${dependency} is healthy there.`) };
}
