// All that a member's API server can make us read, keep or wait for. A tenant chooses that server, and one process
// serves many tenants. guard.ts enforces these limits, and docs/guides/members.md states them.
import { getHeapStatistics } from 'node:v8';

export const MIB = 2 ** 20;

/** A *cost* is an estimate of memory and work, in bytes: the length of some JSON, plus this for each value in it. */
export const VALUE_COST = 32;

/** Times are multiples of the silence timeout, which is 40 s by default. */
export const MEMBER_LIMITS = {
  /** One answer, or one event of a watch. */
  answer: { bytes: 16 * MIB, values: 1_000_000, depth: 256, silences: 1.5 },
  /** The characters that are kept of an error's message. */
  errorLength: 16_384,
  /** The most milliseconds that we wait after a 429, and the most that a server may ask for. */
  retryAfter: { waited: 5000, asked: 300_000 },
  /** `cost` holds only for a list that is kept whole. */
  list: { pageSize: 250, pages: 1000, cost: 32 * MIB, silences: 7.5 },
  /** How many times in a row the watch of one kind may end at once. */
  quickWatches: 24,
  /** The cost that is read at full speed, and for each second after that. `call` is added for each page or watch. */
  rate: { burst: 64 * MIB, perSecond: 8 * MIB, call: MIB / 8 },
  /** The versions of one API group. */
  versions: 100,
  /** The stored inventory. Each of its kinds needs a watch. */
  inventory: { cost: 80 * MIB, kinds: 200 },
  /** For all members together: answers and lists that are still arriving, and large inventories. */
  shared: { arriving: 128 * MIB, inventories: getHeapStatistics().heap_size_limit / 2, largeInventory: 16 * MIB },
};

export type Limits = typeof MEMBER_LIMITS;

/** A member's API server has gone over a limit. */
export class LimitError extends Error {
  override name = 'LimitError';
}
