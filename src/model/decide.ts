import { type Cause, TRIGGERS } from './cause.js';
import { type Fingerprint, isOutsideFilter, NO_OBJECT } from './fingerprint.js';
import { ANSWERS, type Dependency, dependencyKey, INVENTORY, type RunRecord, withNewVersion } from './record.js';
import type { RunRequest } from './run-request.js';
import { ABSENT, formatVersion, isNewer, resourceVersionOf, sameVersion, type Version } from './version.js';
import type { Lane } from './work.js';

/** A dependency as the watcher sees it. */
export interface Observation {
  version: Version;
  /** The newest resource version, or stream sequence, that the watch has seen. */
  watchedVersion: string;
  /** See `specHashOf`. */
  specHash?: string;
  /** The resource version since which the object's only changes were `ctx.hold` finalizers being added and removed. */
  steadySince?: string;
}

/** Everything that decides whether one function must run on one object. Times are on the watcher's own clock. */
export interface Situation {
  now: number;
  /** The function's registered code version. */
  version: string;
  object: {
    fingerprint: Fingerprint;
    /** The newest resource version that the watch of the object's kind has seen. */
    watchedVersion: string;
    uid?: string;
    resourceVersion?: string;
    deleting: boolean;
    /** Whether the object has the function's finalizer. */
    finalizing: boolean;
  };
  record?: RunRecord;
  /** When the record was written. */
  recordedAt: number;
  /** When the lease expires, if a run has one. */
  leasedUntil?: number;
  runRequest?: RunRequest;
  /** Returns `undefined` while the watcher cannot tell, as when the watch is down. */
  observe(dependency: Dependency): Observation | undefined;
  /** The children and held objects (`ctx.hold`) whose labels or finalizers name this object as their owner. */
  owned: Dependency[];
}

export type Decision =
  /** No run is due. Decide again at `until`, or when something changes. */
  | { action: 'wait'; until?: number }
  /** The object is gone, or outside the function's filter, and needs no cleanup, so its record can be removed. */
  | { action: 'forget' }
  | {
      action: 'run';
      lane: Lane;
      cause: Cause;
      trigger: string;
      changes: Dependency[];
      /** Identifies the difference that was found, so that the scheduler does not queue runs for it in a loop. */
      evidence?: string;
    };

/**
 * A run reads the hub itself, so its record may be ahead of the watch. For this many milliseconds the watcher waits
 * for the watch to catch up. After that, the likelier explanation is a hub that was restored to older versions.
 */
export const LAG = 5000;

/** Level-triggered: it compares the hub with the record, so it gives the same answer whatever events were missed. */
export function decide(situation: Situation): Decision {
  const { now, object, record, recordedAt, leasedUntil, runRequest } = situation;
  if (leasedUntil !== undefined && now < leasedUntil) return { action: 'wait', until: leasedUntil };

  const { changes, watchIsBehind } = compareDependencies(situation);
  const objectDiffers = record !== undefined && record.seen !== object.fingerprint;
  const objectIsBehind = objectDiffers && isAheadOfWatch(situation, record.resourceVersion, object.watchedVersion);
  const dueAt = record?.wait === undefined ? Infinity : recordedAt + record.wait;

  const run = (lane: Lane, cause: keyof typeof TRIGGERS, evidence?: string): Decision => {
    return { action: 'run', lane, cause, trigger: TRIGGERS[cause], changes, evidence };
  };
  const wait = (): Decision => {
    const lagEndsAt = objectIsBehind || watchIsBehind ? recordedAt + LAG : Infinity;
    const until = Math.min(dueAt > now ? dueAt : Infinity, lagEndsAt);
    return until === Infinity ? { action: 'wait' } : { action: 'wait', until };
  };

  if (object.fingerprint === NO_OBJECT) {
    if (objectIsBehind) return wait();
    if (!needsCleanup(record, changes)) return { action: 'forget' };
    const backingOff = record?.seen === NO_OBJECT && dueAt > now && dueAt !== Infinity;
    return backingOff ? wait() : run('fresh', 'deleted', NO_OBJECT);
  }
  const outside = isOutsideFilter(object.fingerprint);
  if (outside && !object.finalizing && isCleanedUp(record) && ownedButUnrecorded(situation).length === 0) {
    if (objectIsBehind) return { action: 'wait', until: recordedAt + LAG };
    // The record says which children stay behind, so it is kept while there are any.
    const hasState = record !== undefined || leasedUntil !== undefined || runRequest !== undefined;
    return hasState && situation.owned.length === 0 ? { action: 'forget' } : { action: 'wait' };
  }
  // Only `finalize` runs on an object that is being deleted, and only while the object has the finalizer.
  if (object.deleting && !object.finalizing) return { action: 'wait' };

  if (leasedUntil !== undefined) return run('fresh', 'lease-lost');
  if (outside && !(record && isOutsideFilter(record.seen)) && !objectIsBehind)
    return run('fresh', 'left-filter', evidenceOf(object, changes));
  if (!record) return run('fresh', object.deleting ? 'deleting' : 'added');
  if (objectDiffers && !objectIsBehind) {
    const change = record.uid === object.uid ? 'changed' : 'added';
    return run('fresh', object.deleting ? 'deleting' : change, evidenceOf(object, changes));
  }
  const request = runRequest && runRequest.seq > (record.served ?? record.began) ? runRequest : undefined;
  // `clusterbus retry` takes precedence over a changed dependency, because it lets no step be skipped.
  if (changes[0] && request?.cause !== 'retry-requested') {
    const trigger = describeChange(changes[0], changes.length - 1);
    const evidence = evidenceOf(object, changes);
    return { action: 'run', lane: 'fresh', cause: 'dependency-changed', trigger, changes, evidence };
  }
  if (request) return { action: 'run', lane: 'fresh', cause: request.cause, trigger: request.trigger, changes };
  if (record.outcome === 'interrupted') return run('fresh', 'handed-back');
  if (record.followUp) return run('fresh', 'follow-up');
  if (record.version !== situation.version) return run('later', 'new-code');
  if (dueAt > now) return wait();
  if (record.outcome === 'failed') return run('later', 'retry');
  return run('later', record.outcome === 'requeued' ? 'requeue' : 'timer');
}

/** Whether the last run saw something newer than the watch has, and so recently that the watch may just be slow. */
function isAheadOfWatch({ now, recordedAt }: Situation, recorded: string, watchedVersion: string): boolean {
  return now < recordedAt + LAG && isNewer(recorded, watchedVersion);
}

/**
 * An object that is gone needs one more run to let go of its held objects (`ctx.hold`), or to notify the objects that
 * it was mapped to.
 */
function needsCleanup(record: RunRecord | undefined, changes: Dependency[]): boolean {
  if (record?.targets?.length) return true;
  return [...(record?.dependencies ?? []), ...changes].some(({ role }) => role === 'held');
}

/** For an object outside the filter: whether it was never run, or the run that cleans up after it is complete. */
export function isCleanedUp(record: RunRecord | undefined): boolean {
  return !record || (record.outcome === 'done' && isOutsideFilter(record.seen));
}

function evidenceOf(object: Situation['object'], changes: Dependency[]): string {
  return [object.fingerprint, object.resourceVersion, ...changes.map(({ seen }) => formatVersion(seen))].join(' ');
}

function compareDependencies(situation: Situation): { changes: Dependency[]; watchIsBehind: boolean } {
  const changes: Dependency[] = [];
  let watchIsBehind = false;
  for (const dependency of situation.record?.dependencies ?? []) {
    const observed = situation.observe(dependency);
    if (!observed || sameVersion(observed.version, dependency.seen) || dependency.role === 'pruned') continue;
    if (isAheadOfWatch(situation, resourceVersionOf(dependency.seen), observed.watchedVersion)) watchIsBehind = true;
    else if (!onlyOtherHoldsChanged(dependency, observed, situation.owned))
      changes.push(withNewVersion(dependency, observed.version, observed.specHash));
  }
  return { changes: changes.concat(ownedButUnrecorded(situation)), watchIsBehind };
}

/**
 * The children and held objects (`ctx.hold`) that the record lacks. A run that died made them, or the bus has been
 * emptied since.
 */
function ownedButUnrecorded({ owned, record }: Situation): Dependency[] {
  if (owned.length === 0 || record?.overflowed) return [];
  const recorded = new Map(record?.dependencies.map((dependency) => [dependencyKey(dependency), dependency]));
  return owned.filter((each) => {
    const { role, seen = ABSENT } = recorded.get(dependencyKey(each)) ?? {};
    const recordedVersion = resourceVersionOf(seen);
    const watchedVersion = resourceVersionOf(each.seen);
    // The watch may not have shown yet that the last run pruned it or removed its finalizer.
    if (role === 'pruned') return isNewer(watchedVersion, recordedVersion);
    return role === undefined && !isNewer(recordedVersion, watchedVersion);
  });
}

/** Without this, each object that came to hold a shared Secret would rerun all the others that hold it. */
function onlyOtherHoldsChanged(dependency: Dependency, observed: Observation, owned: Dependency[]): boolean {
  const { version, steadySince } = observed;
  if (dependency.role !== 'held' || steadySince === undefined) return false;
  const seenVersion = resourceVersionOf(dependency.seen);
  const seenWhileSteady = !isNewer(steadySince, seenVersion) && !isNewer(seenVersion, resourceVersionOf(version));
  const key = dependencyKey(dependency);
  return seenWhileSteady && owned.some((each) => each.role === 'held' && dependencyKey(each) === key);
}

export function describeChange({ kind, namespace, name, seen }: Dependency, others: number): string {
  const fullName = [namespace, name].filter(Boolean).join('/');
  const more = others > 0 ? `, and ${others} more` : '';
  if (kind === ANSWERS) return `${fullName} answered${more}`;
  if (kind === INVENTORY) return `${fullName} reported its inventory${more}`;
  if (name === undefined) return `the list of ${kind} changed${more}`;
  return `${kind} ${fullName} ${seen.type === 'absent' ? 'went' : 'changed'}${more}`;
}
