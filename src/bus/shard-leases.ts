// Each of the 16 base shards has a subject for its lease. With 16 shards, one courier has that lease alone. With more,
// the couriers within a base shard hold it as a group, and each also takes a lease for its own shard. The group is
// named after the number of shards, so couriers that divide the fleet differently never serve the same member.
import { BASE_SHARDS, type ShardId } from '../model/shards.js';
import { STATE } from '../model/subjects.js';
import type { Lease, LeaseStore } from './lease.js';
import { awaitLease, type Holder } from './standby.js';

const baseSubject = (index: number): string => `${STATE}.courier.${index % BASE_SHARDS}`;
const ownSubject = ({ index, count }: ShardId): string =>
  count === BASE_SHARDS ? baseSubject(index) : `${STATE}.courier.${index}-of-${count}`;

/** Waits for the leases that a shard needs, and takes them. The shard may be served while all of them are held. */
export async function awaitShardLeases(
  bus: LeaseStore,
  shard: ShardId,
  { ttl, signal }: { ttl: number; signal: AbortSignal },
): Promise<Lease[]> {
  const options = { ttl, signal, onStandby: () => undefined };
  const own = await awaitLease(bus, ownSubject(shard), options);
  if (shard.count === BASE_SHARDS) return [own];
  try {
    return [own, await awaitLease(bus, baseSubject(shard.index), { ...options, group: String(shard.count) })];
  } catch (error) {
    void own.release('');
    throw error;
  }
}

/** The number of shards in use, and the live holder of each that has one, by its index. */
export async function shardHolders(
  holderOn: (subject: string) => Promise<Holder | undefined>,
): Promise<{ count: number; holders: Map<number, Holder> }> {
  const holdersOf = (count: number): Promise<(Holder | undefined)[]> =>
    Promise.all(Array.from({ length: count }, (_, index) => holderOn(ownSubject({ index, count }))));
  const base = await holdersOf(BASE_SHARDS);
  const count = Math.max(BASE_SHARDS, ...base.map((holder) => Number(holder?.group) || 0));
  const holders = new Map<number, Holder>();
  for (const [index, holder] of (count === BASE_SHARDS ? base : await holdersOf(count)).entries()) {
    if (holder && (count === BASE_SHARDS || base[index % BASE_SHARDS]?.group === String(count)))
      holders.set(index, holder);
  }
  return { count, holders };
}
