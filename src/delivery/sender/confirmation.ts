// Tells from the delivery states in run records when a member has confirmed what was meant for it at some moment.
import { deliveryStateSchema, retryable, waitingSince } from './delivery-state.js';

export interface Confirmation {
  /** `refused`: a retry has failed too, or none would help. */
  state: 'waiting' | 'confirmed' | 'refused';
  /** Why it is not confirmed. */
  message?: string;
  /** Whether the member has tasks to answer, if only for later changes. */
  busy: boolean;
  /** Whatever has waited since this time or longer must be answered. */
  since: number;
  /** Set once it is: the sequence of the last inventory report that lacks it, or 0. */
  outdatedReport?: number;
}

/**
 * Call this with a member's stored delivery state from each record in turn, and with its own last result. The first
 * call fixes what must be confirmed, so that later changes do not put that off. A sender that `prunes` can tell what
 * to delete only from an inventory report that has all that was sent, so for it that report is awaited too.
 */
export function confirmationOf(stored: unknown, last: Confirmation | undefined, prunes: boolean): Confirmation {
  const state = deliveryStateSchema.safeParse(stored).data;
  if (!state) return { state: 'waiting', message: 'its delivery state cannot be read', busy: false, since: Infinity };
  const { tasks, unsentSince = -1, failed, stuck, failures, retry, report } = state;
  // A state that was just rebuilt does not know how long its objects have waited.
  const kept = state.rebuilt === 'unanswered' ? undefined : last;
  const since = kept?.since ?? Math.max(unsentSince, ...tasks.map((task) => task.since));
  const progress = { since, busy: waitingSince(state) < Infinity };
  if (progress.busy && waitingSince(state) <= since)
    return { ...progress, state: 'waiting', message: 'it has not answered' };

  if (failed.size > 0) {
    // The first failure may pass, as that of an object which arrives together with its CRD.
    const isFinal = stuck.size > 0 || ((retry?.count ?? 0) > 1 && retryable(state).length > 0);
    const message = [...new Set(failures.map((each) => each.message))].slice(0, 3).join('; ');
    return { ...progress, state: isFinal ? 'refused' : 'waiting', message };
  }
  const outdatedReport = kept?.outdatedReport ?? state.outdatedReport ?? 0;
  if (prunes && outdatedReport > 0 && state.outdatedReport !== undefined && (report?.seq ?? 0) <= outdatedReport)
    return { ...progress, outdatedReport, state: 'waiting', message: 'it has not reported its inventory' };
  return { ...progress, outdatedReport, state: 'confirmed' };
}
