import { type Duration, toDelay } from '../platform/async/time.js';

/** How a run ends when it is neither complete nor failed. Such a run prunes nothing. */
export type Outcome = { outcome: 'requeue'; after: number; reason: string } | { outcome: 'skip'; reason: string };

/** Ends the run, and asks for another after `duration`. A change still causes one sooner. */
export function requeue(duration: Duration, reason: string): Outcome {
  return { outcome: 'requeue', after: toDelay(duration), reason };
}

/** Ends the run, and waits for a change. From `finalize`, it keeps the finalizer. */
export function skip(reason: string): Outcome {
  return { outcome: 'skip', reason };
}
