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

/** While members are under way, the next admission waits for the count, so it comes five times as often. */
export function rememberCount(
  bundle: FleetBundle,
  ctx: Context<FleetBundle>,
  { listed, underWay, wakeAt = Infinity }: { listed: number; underWay: boolean; wakeAt?: number },
): void {
  const at = Date.now();
  const pause = Math.min(Math.max(200, listed) * (underWay ? 1 : 5), wakeAt - at);
  ctx.remember({ at, pause, request: requestOf(bundle) } satisfies Memory);
}
