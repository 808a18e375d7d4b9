// A copy of the hub that lacks no step looks like its original with an emptied bus, and only the original can expose it
// (G15). So a sender that has no memory of a member's past holds its deletions back until an original has had the time.
import { CLOCK_TOLERANCE } from '../../platform/async/time.js';
import { probeIntervalFor } from '../inventory/probe-interval.js';
import { isOlder, type Lineage } from '../wire/history.js';
import { TaskHeader } from '../wire/tasks.js';
import type { DeliveryState } from './delivery-state.js';
import type { ObjectSet } from './object-set.js';
import type { SendScope } from './scope.js';

/** For the copy's step to be stored on the member, and for the original's task to arrive once it has seen that step. */
const TIME_TO_OBJECT = 10_000;

/** Begins the quarantine if the lineage that the member has `reported` calls for it. */
export function considerQuarantine({ settings, fleetSize }: SendScope, state: DeliveryState, reported: Lineage): void {
  if (isOlder(reported, state.lineage))
    state.quarantineEnds ??= Date.now() + probeIntervalFor(settings, fleetSize ?? 1) + TIME_TO_OBJECT;
}

/** The unsent deletions that must wait. Those that a person has released need not. */
export function quarantined({ quarantineEnds = 0, unsent }: DeliveryState, { entries }: ObjectSet): number[] {
  if (quarantineEnds <= Date.now() + CLOCK_TOLERANCE) return [];
  return [...unsent].filter((position) => {
    const entry = entries[position];
    return entry?.method === 'DELETE' && !(TaskHeader.release in entry.headers);
  });
}
