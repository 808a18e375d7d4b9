import type { Lease } from '../../bus/lease.js';
import { blockedNote, blockedStopwatch } from '../../platform/async/event-loop.js';
import { abortable, childOf } from '../../platform/async/signals.js';
import { LONGEST_TIMER } from '../../platform/async/time.js';
import type { Outcome } from '../../sdk/outcome.js';
import type { Host } from '../hosting/host.js';
import { timeoutOf } from '../hosting/registration.js';
import { HandedBack, type RunResult, settle } from './outcome.js';
import type { RunScope } from './scope.js';

export interface Deadline {
  millis: number;
  /** Gives the error's message if the time runs out. */
  timeoutMessage: () => string;
  lease: Lease;
  /** Aborts when the process must stop. */
  handBack: AbortSignal;
}

/** One error serves all runs, since making one costs a stack trace. */
const RUN_ENDED = new Error('the run has ended');

export const managerOf = ({ definition }: Host): string => `clusterbus-${definition.name}`;

/** Runs `action` within the function's timeout, and gives it the options for its requests. */
export function withRunDeadline(
  host: Host,
  lease: Lease,
  handBack: AbortSignal,
  action: (call: RunScope['call']) => Promise<Outcome | undefined>,
): Promise<RunResult> {
  const millis = timeoutOf(host.definition);
  const blocked = blockedStopwatch();
  const advice = "make it quicker, return requeue(), or raise the function's timeout";
  const timeoutMessage = (): string => `the run took over ${millis / 1000} s: ${blockedNote(blocked()) || advice}`;
  const deadline = { millis, timeoutMessage, lease, handBack };
  return settle(withDeadline(deadline, (limits) => action({ manager: managerOf(host), ...limits })));
}

/**
 * Runs `action` until it ends, the time runs out, the lease is lost or the process must stop. JavaScript cannot stop
 * an action that ignores its signal, so from then on `checkLease` throws, which refuses the calls that it still makes.
 */
export async function withDeadline<T>(
  { millis, timeoutMessage, lease, handBack }: Deadline,
  action: (limits: Pick<RunScope['call'], 'signal' | 'checkLease'>) => Promise<T>,
): Promise<T> {
  const controller = childOf(lease.signal);
  const { signal } = controller;
  const endsAt = performance.now() + millis;
  const timeOut = (): void => controller.abort(new Error(timeoutMessage()));
  const timer = setTimeout(timeOut, Math.min(millis, LONGEST_TIMER));
  const stop = (): void => controller.abort(new HandedBack('the worker is stopping'));
  if (handBack.aborted) stop();
  handBack.addEventListener('abort', stop);
  const checkLease = (): void => {
    // The timer cannot fire while a function blocks the event loop.
    if (performance.now() > endsAt) timeOut();
    signal.throwIfAborted();
    lease.check();
  };
  try {
    return await abortable(action({ signal, checkLease }), signal);
  } finally {
    clearTimeout(timer);
    handBack.removeEventListener('abort', stop);
    controller.abort(RUN_ENDED);
  }
}
