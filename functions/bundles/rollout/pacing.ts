// How often a bundle's members are counted. Every change of any member's status asks for a count, which lists them all.
import { type Context, type FleetBundle, type Outcome, requeue } from 'clusterbus';
import { digestOf } from './record.js';

/** When the members were last counted, the `pause` until the next count, and what the bundle asked for then. */
interface Memory {
  at: number;
  pause: number;
  request: string;
}

const requestOf = ({ metadata: { uid, generation, annotations } }: FleetBundle): string =>
  digestOf({ uid, generation, annotations });

/**
 * A run that reads nothing has no dependencies, so further changes of members cause no runs until this requeue is due.
 * A change of the bundle itself never waits.
 */
export function gatherChanges(bundle: FleetBundle, ctx: Context<FleetBundle>, reason: string): Outcome | undefined {
  const last = ctx.memory as Memory | undefined;
  if (last?.request !== requestOf(bundle)) return undefined;
  const wait = Math.min(last.pause, last.at + last.pause - Date.now());
  return wait > 0 ? requeue(wait, reason) : undefined;
}

/**
 * While members are under way, the next admission waits for the count, so it comes five times as often. But a count
 * that `took` long shows a busy hub or worker, and counting must then leave most of the time to the members.
 */
export function rememberCount(
  bundle: FleetBundle,
  ctx: Context<FleetBundle>,
  {
    listed,
    took = 0,
    underWay,
    wakeAt = Infinity,
  }: { listed: number; took?: number; underWay: boolean; wakeAt?: number },
): void {
  const at = Date.now();
  const shortest = Math.max(200, listed);
  const pause = Math.min(underWay ? Math.max(shortest, 2 * took) : Infinity, 5 * shortest, wakeAt - at);
  ctx.remember({ at, pause, request: requestOf(bundle) } satisfies Memory);
}
