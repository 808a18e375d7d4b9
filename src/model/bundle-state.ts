// What the watcher keeps of a FleetBundle's conditions, for metrics.
import type { FleetBundle } from '../api/fleet-bundle.js';
import { digest } from '../platform/text/json.js';

export interface BundleState {
  /** Which of `Ready`, `Reconciling` and `Stalled` is True. */
  condition: string;
  reason: string;
  /** The message has the revision, the wave and the counts, so this changes with any progress. */
  progress: string;
  /** Since when `progress` has been the same, on the watcher's own clock. */
  since: number;
}

export function bundleStateOf(
  { status }: FleetBundle,
  before: BundleState | undefined,
  now: number,
): BundleState | undefined {
  const holding = status?.conditions?.find(
    ({ type, status: value }) => value === 'True' && ['Ready', 'Reconciling', 'Stalled'].includes(type),
  );
  if (!holding) return undefined;
  const { type: condition, reason, message } = holding;
  const progress = digest([condition, reason, message], 12);
  return progress === before?.progress ? before : { condition, reason, progress, since: now };
}
