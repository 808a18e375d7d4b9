// Which roles are at work, by their leases on the bus.
import { shardHolders } from '../../bus/shard-leases.js';
import { DISPATCHER } from '../../bus/sink-cursor.js';
import { type Holder, holderOf } from '../../bus/standby.js';
import { STATE_STREAM } from '../../bus/streams.js';
import { STATE } from '../../model/subjects.js';
import type { Bus } from '../../platform/nats/bus.js';
import { busTime, unlessMissing } from '../stored-history.js';

/** The holders of the roles' leases. */
export interface Roles {
  watcher?: Holder;
  dispatcher?: Holder;
  /** The number of shards, and the courier of each that has one. */
  couriers: { count: number; holders: Map<number, Holder> };
}

export async function rolesBy(holderOn: (subject: string) => Promise<Holder | undefined>): Promise<Roles> {
  const [watcher, dispatcher, couriers] = await Promise.all([
    holderOn(`${STATE}.watcher`),
    holderOn(`${DISPATCHER}.calls`),
    shardHolders(holderOn),
  ]);
  return { watcher, dispatcher, couriers };
}

/** It waits for no renewal, so a role that was killed or hangs still counts until its lease has run out. */
export async function readRoles(bus: Bus): Promise<Roles> {
  const now = await busTime(bus);
  return rolesBy(async (subject) => {
    const renewal = await unlessMissing(bus.last(STATE_STREAM, subject), undefined);
    const holder = renewal && holderOf(renewal);
    return holder && holder.ttl > 0 && now < renewal.time + holder.ttl ? holder : undefined;
  });
}

export const NO_WATCHER = 'No watcher is active, so no run begins: start "clusterbus watcher".';

/** Why no change causes a run, if that is so. */
export function watcherProblem({ watcher }: Roles): string | undefined {
  if (!watcher) return NO_WATCHER;
  return watcher.blind ? 'The watcher cannot reach the hub, so it notices no change: read its log.' : undefined;
}

/** Why nobody checks the members of this shard, if that is so. */
export function courierProblem({ couriers: { holders } }: Roles, shard: number): string | undefined {
  const holder = holders.get(shard);
  if (holder?.blind) return 'A courier cannot reach the hub, so it cannot report on its members: read its log.';
  if (holder) return undefined;
  return holders.size === 0
    ? 'No courier is active, so nobody checks the members or delivers to them: start "clusterbus courier".'
    : "Some shards have no courier, so nobody checks their members or delivers to them: read the couriers' logs.";
}
