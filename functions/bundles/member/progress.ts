// Turns what is observed of a bundle into its entry, with few writes.
//
// The hub hears of states, not of progress. A rollout that keeps moving costs a member three writes at most: Progressing
// if it takes over two seconds, one new message, and Healthy. A cause that comes or goes is written all the same.
import type { FleetBundle } from 'clusterbus';
import { digestOf } from '../render/index.js';
import { millisOf } from '../rollout/policy.js';
import { ageOf, changed, type Entry } from './entries.js';
import { type Revision, sameRevision } from './holdings.js';
import type { BundleMemory } from './memory.js';
import type { Observation } from './observation.js';
import { deletesOnRemoval } from './removal.js';

/** A bundle may be on its way to health for this many milliseconds before its entry says so. */
export const GRACE = 2000;
/** An invalid object gets this long, because the CRD or the webhook that judges it may just have changed. */
const INVALID_FOR = 10_000;
/**
 * How long a new message must stand before it is written: the first in a phase, a later one with which a cause comes or
 * goes, and any other.
 */
const RENEWAL = { first: 5000, cause: 10_000, detail: 60_000 };

/** A message without its counts, times, ports and generated names, which may differ at each retry. */
const gistOf = (message = ''): string => message.replace(/\w+/g, (word) => (/\d/.test(word) ? '0' : word));

export interface Progress {
  entry?: Entry;
  memory: Pick<BundleMemory, 'unreportedSince' | 'news' | 'renewed' | 'routine'>;
  /** The milliseconds after which the entry may change without any news. */
  wait?: number;
}

interface Inputs {
  bundle: FleetBundle;
  target: Revision;
  before?: Entry;
  memory: BundleMemory;
  now: number;
}

export function progressOf(seen: Observation, { bundle, target, before, memory, now }: Inputs): Progress {
  const report = (phase: Entry['phase'], message: string | undefined): Entry =>
    changed(
      bundle,
      before?.staysAt ? { ...before, since: undefined } : before,
      { ...target, phase, message, staysAt: undefined },
      now,
    );
  if (seen.phase === 'Healthy') return { entry: report('Healthy', undefined), memory: {} };

  const timeout = millisOf(bundle.spec.rollout.timeout);
  const reported = before && !before.staysAt && sameRevision(before, target) ? before : undefined;
  const routine = seen.routine ? true : undefined;
  const staying = (entry: Entry): Progress => {
    const { renewed } = memory;
    const next = report(entry.phase, seen.message);
    if (next.message === entry.message) return { entry, memory: { renewed, routine } };
    const hasNewCause = !(routine && memory.routine) && gistOf(next.message) !== gistOf(entry.message);
    const digest = digestOf(hasNewCause ? gistOf(next.message) : (next.message ?? '')).slice(0, 8);
    const news = memory.news?.digest === digest ? memory.news : { digest, since: now };
    const wait = news.since + RENEWAL[!renewed ? 'first' : hasNewCause ? 'cause' : 'detail'] - now;
    if (wait > 0) return { entry, memory: { renewed, routine: memory.routine, news }, wait };
    return { entry: next, memory: { renewed: true, routine } };
  };

  if (seen.phase !== 'Progressing') {
    if (reported?.phase === seen.phase) return staying(reported);
    return { entry: report(seen.phase, seen.message), memory: {} };
  }
  // Only health ends a failure. A retry does not.
  if (reported?.phase === 'Failed') return staying(reported);
  const deadline = seen.invalid ? Math.min(INVALID_FOR, timeout) : timeout;
  if (reported?.phase === 'Progressing') {
    const left = deadline - ageOf(reported, now);
    if (left <= 0) return { entry: report('Failed', seen.message), memory: {} };
    const next = staying(reported);
    return { ...next, wait: Math.min(left, next.wait ?? Infinity) };
  }

  const unreportedSince = memory.unreportedSince ?? now;
  const wait = unreportedSince + GRACE - now;
  // The entry is what tells a deleted bundle which members to wait for, so the first one is not put off.
  const mayWait = before !== undefined || !deletesOnRemoval(bundle);
  if (mayWait && (wait > 0 || seen.prompt))
    return { entry: before, memory: { unreportedSince }, wait: wait > 0 ? wait : undefined };
  // Waiting has taken the write that a new message would need.
  const renewed = before?.phase === 'Waiting' || undefined;
  return { entry: report('Progressing', seen.message), memory: { renewed, routine }, wait: deadline };
}
