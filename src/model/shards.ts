import { digest } from '../platform/text/json.js';

/**
 * The least number of shards, and the only one that earlier releases know. Any other number is a multiple of it, so
 * each shard lies within one of these base shards.
 */
export const BASE_SHARDS = 16;

/** One of the `count` groups into which the members are divided. */
export interface ShardId {
  index: number;
  count: number;
}

/** The hash of a member's `toNameTokens`. It must never change, or couriers would serve a member twice. */
export const hashOf = (key: string): number => parseInt(digest(key, 4), 16);

/** The shard of the member with these `toNameTokens`. */
export const shardOf = (key: string, count = BASE_SHARDS): number => hashOf(key) % count;

/** A courier, as it announces itself. */
interface Courier {
  id: string;
  state: string;
  /** The number of shards that it is set to. */
  shards: number;
}

/**
 * The shards that a courier should serve beside these others.
 *
 * All use the least number of shards that any of them is set to, so a rolling change of the setting takes effect once.
 * They divide the shards by rendezvous hashing: when a courier comes or goes, only its own shards move.
 */
export function assignedShards(own: Courier, others: Courier[]): { count: number; indexes: number[] } {
  const all = [own, ...others];
  const count = Math.min(...all.map(({ shards }) => shards));
  const able = all.filter(({ state }) => state === 'able');
  const candidates = able.length > 0 ? able : all;
  const wins = (index: number): boolean => {
    const rank = digest([index, own.id]);
    return candidates.every(({ id }) => id === own.id || rank < digest([index, id]));
  };
  return { count, indexes: candidates.includes(own) ? [...Array(count).keys()].filter(wins) : [] };
}
