// The rules by which a function that prunes members holds deletions until a person releases them. They do no I/O.
import { hash } from 'node:crypto';
import type { Inventory, InventoryItem } from './delivery.js';

type Reason = 'HubRestored' | 'MemberRecreated' | 'OverLimit' | 'HeldBefore';

interface HoldFacts<Own> {
  inventory: Pick<Inventory, 'hubRestored' | 'deletions'>;
  /** The most deletions that the member may have in an hour. */
  limit: number;
  /** A reason of your own to hold them, such as an edit that may be a mistake. Only a restored hub goes before it. */
  own?: Own;
  /** They were held, and have not been released. Keep that on the hub, where it outlives the bus. */
  heldBefore: boolean;
}

/** The deletions that are in sight: their `token`, `since` when it has been that, and when the `first` were seen. */
interface Sighting {
  token: string;
  since: number;
  first: number;
}

const SETTLE_TIME = 2000;

function tokenOf(objects: readonly InventoryItem[], scope?: string, deletedIds: readonly string[] = []): string {
  const ids = [...new Set([...objects.map(({ id }) => id), ...deletedIds])].sort();
  return hash('sha256', JSON.stringify(scope === undefined ? ids : [scope, ids])).slice(0, 16);
}

export const deletionHolds = {
  /** Deletions wait until their set has been the same for this many milliseconds, so that a burst is judged whole. */
  SETTLE_TIME,

  /** The release token for exactly these objects. Give each set that can be released by itself a `scope` of its own. */
  tokenOf: (objects: readonly InventoryItem[], scope?: string): string => tokenOf(objects, scope),

  /** Whether `token` releases these objects. A release that is under way has already deleted some that it names. */
  releases(token: string, objects: readonly InventoryItem[], { released }: Inventory, scope?: string): boolean {
    const deletedSoFar = released?.token === token ? released.ids : [];
    return objects.length > 0 && [[], deletedSoFar].some((ids) => token === tokenOf(objects, scope, ids));
  },

  /** Why the deletion of these objects needs a release, or `undefined` if it may go ahead. */
  reasonFor<Own extends string = never>(
    objects: readonly InventoryItem[],
    { inventory, limit, own, heldBefore }: HoldFacts<Own>,
  ): Reason | Own | undefined {
    if (inventory.hubRestored) return 'HubRestored';
    if (own) return own;
    if (objects.some(({ inherited }) => inherited)) return 'MemberRecreated';
    if (objects.length + inventory.deletions > limit) return 'OverLimit';
    return heldBefore ? 'HeldBefore' : undefined;
  },

  /** Each reason in words that follow "because". */
  causes: (limit: number): Record<Reason, string> => ({
    HubRestored: 'the hub was restored from a backup or is a copy, and may lack objects that were made since',
    MemberRecreated: 'the objects were sent for an earlier MemberCluster of this name',
    OverLimit: `with the deletions of the last hour they exceed the pruneLimit of ${limit}`,
    HeldBefore: 'a hold has not been released',
  }),

  /** How many milliseconds the deletions of `token` must still wait. Remember `seen`, and pass it as `last` next time. */
  settle(last: Partial<Sighting> | undefined, token: string, now = Date.now()): { seen: Sighting; wait: number } {
    const since = (last?.token === token ? last.since : undefined) ?? now;
    const wait = Math.max(0, Math.min(SETTLE_TIME, since + SETTLE_TIME - now));
    return { seen: { token, since, first: last?.first ?? since }, wait };
  },
};
