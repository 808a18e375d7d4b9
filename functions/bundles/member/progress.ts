// Turns what is observed of a bundle into its entry, with few writes.
//
// The hub hears of states, not of progress. A rollout that keeps moving costs a member three writes at most: Progressing
// if it takes over two seconds, one new message, and Healthy. One that is stuck on a new cause says so all the same.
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
/** How long a new message must stay the same before it is written: the first time in a phase, and later times. */
const [FIRST_RENEWAL, LATER_RENEWAL] = [5000, 60_000];

export interface Progress {
  entry?: Entry;
  memory: Pick<BundleMemory, 'unreportedSince' | 'news' | 'renewed'>;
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
  const staying = (entry: Entry, message: string | undefined): Progress => {
    const { renewed } = memory;
    const next = report(entry.phase, message);
    if (next.message === entry.message) return { entry, memory: { renewed } };
    const digest = digestOf(message ?? '').slice(0, 8);
    const news = memory.news?.digest === digest ? memory.news : { digest, since: now };
    const wait = news.since + (renewed ? LATER_RENEWAL : FIRST_RENEWAL) - now;
    return wait > 0 ? { entry, memory: { renewed, news }, wait } : { entry: next, memory: { renewed: true } };
  };

  if (seen.phase !== 'Progressing') {
    if (reported?.phase === seen.phase) return staying(reported, seen.message);
    return { entry: report(seen.phase, seen.message), memory: {} };
  }
  // Only health ends a failure. A retry does not.
  if (reported?.phase === 'Failed') return staying(reported, seen.message);
  const deadline = seen.invalid ? Math.min(INVALID_FOR, timeout) : timeout;
  if (reported?.phase === 'Progressing') {
    const left = deadline - ageOf(reported, now);
    if (left <= 0) return { entry: report('Failed', seen.message), memory: {} };
    const next = staying(reported, seen.message);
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
  return { entry: report('Progressing', seen.message), memory: { renewed }, wait: deadline };
}
