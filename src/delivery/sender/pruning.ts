// Decides what `ctx.send` deletes under its option `prune`. It does no I/O.
import { z } from 'zod';
import { PermanentError } from '../../platform/errors.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Reference } from '../../platform/kube/object.js';
import { counted } from '../../platform/text/phrases.js';
import { deletionHolds } from '../../sdk/deletion-holds.js';
import type { Inventory, InventoryItem, Pruning, SendOptions } from '../../sdk/delivery.js';
import { objectKey } from '../wire/inventory-report.js';
import type { PruningState, SentHold } from './pruning-state.js';

const DEFAULT_LIMIT = 20;
const SETTLING = 'deletions wait for a run that returns neither requeue nor skip, and then 2 s for further changes';

/** Deleting one of these also deletes objects that clusterbus did not create. */
const CONTAINERS = ['Namespace', 'CustomResourceDefinition.apiextensions.k8s.io'];

const optionsSchema = z.object({
  prune: z.literal([true, false, 'All'], "prune must be true, false or 'All'").optional(),
  pruneLimit: z.int('pruneLimit must be a whole number').min(0, 'pruneLimit must not be negative').optional(),
});

export function checkPruneOptions(options: SendOptions): void {
  if (options.prune === undefined && options.pruneLimit === undefined) return;
  const [issue] = optionsSchema.safeParse(options).error?.issues ?? [];
  if (issue) throw new PermanentError(`ctx.send: ${issue.message}`);
  if (options.prune === undefined) throw new PermanentError('ctx.send: pruneLimit does nothing without prune');
  if (options.prune && options.remove) throw new PermanentError('ctx.send: give either prune or remove');
  if (options.prune && options.letGo)
    throw new PermanentError('ctx.send: give either prune or letGo, since prune would delete what letGo leaves');
}

export interface PruningFacts {
  /** The function, and the id of the sender. */
  fn: string;
  sender: string;
  objects: readonly Reference[];
  options: Pick<SendOptions, 'prune' | 'pruneLimit'>;
  inventory: Inventory | undefined;
  /** The member is paused or not Ready. */
  away: boolean;
  /** The release tokens on the MemberCluster. */
  tokens: readonly string[];
  last: PruningState;
  now: number;
}

export interface PruningVerdict {
  remove?: SendOptions['remove'];
  /** What the function is told. */
  progress?: Pruning;
  next: PruningState;
  /** The milliseconds until the deletions have settled. */
  wait?: number;
}

export function judgePruning(facts: PruningFacts): PruningVerdict {
  const { inventory, away, last, now, options } = facts;
  const waiting = (objects: number, message: string, next: PruningState, isStuck = away): PruningVerdict => ({
    progress: { state: 'Waiting', objects, message },
    next: { ...next, busy: isStuck ? undefined : message },
  });
  if (!inventory) return waiting(0, 'the member has not reported its inventory', last);
  if (inventory.problem) return waiting(0, inventory.problem, last, true);

  const objects = leftovers(facts, inventory);
  if (objects.length === 0)
    return inventory.outdated ? waiting(0, 'the member has yet to report what it was just sent', {}) : { next: {} };

  const limit = options.pruneLimit ?? DEFAULT_LIMIT;
  const deleting = (next: PruningState, release?: string): PruningVerdict => {
    if (away) return waiting(objects.length, 'the member is paused or not Ready', next);
    const message = `${counted(objects.length, 'deletion')} under way`;
    const progress = { state: 'Deleting' as const, objects: objects.length, message };
    return { remove: { objects, limit, release }, progress, next: { ...next, busy: message } };
  };
  const { held } = last;
  if (held && facts.tokens.includes(held.token)) {
    if (deletionHolds.releases(held.token, objects, inventory, scopeOf(facts, held.since)))
      return deleting({ held: { ...held, releasing: true } }, held.token);
  }

  const hold = holdOf(facts, objects, inventory, limit);
  if (hold) {
    const message = `${counted(objects.length, 'deletion')} held, because ${hold.cause}: run "clusterbus release ${facts.fn}"`;
    return { progress: { state: 'Held', objects: objects.length, message }, next: { held: hold } };
  }
  const { seen, wait } = deletionHolds.settle(last.seen, deletionHolds.tokenOf(objects), now);
  if (wait > 0) return { ...waiting(objects.length, SETTLING, { seen }), wait };
  return deleting({ seen });
}

/** What this sender has created on the member, and no longer sends. */
function leftovers({ objects, options }: PruningFacts, inventory: Inventory): InventoryItem[] {
  const isSent = matcherOf(objects);
  const unsent = inventory.objects.filter((item) => item.origin === 'created' && !isSent(item));
  const contents = unsent.filter((item) => !CONTAINERS.includes(kindId(item)));
  if (options.prune !== 'All') return contents;
  const going = new Set(unsent);
  const staying = [...objects, ...inventory.objects.filter((item) => !going.has(item) && item.origin !== 'theirs')];
  const occupied = new Set(staying.map(({ metadata }) => metadata.namespace));
  return [...contents, ...unsent.filter((item) => kindId(item) === 'Namespace' && !occupied.has(item.metadata.name))];
}

/**
 * The member refuses an object that lacks its namespace, or that has one and is cluster-scoped. Such a slip must not
 * delete the object that was meant.
 */
function matcherOf(objects: readonly Reference[]): (item: Reference) => boolean {
  const unscoped = (each: Reference): string => objectKey({ ...each, metadata: { name: each.metadata.name } });
  const [keys, names] = [new Set(objects.map(objectKey)), new Set(objects.map(unscoped))];
  return (item) =>
    item.metadata.namespace ? keys.has(objectKey(item)) || keys.has(unscoped(item)) : names.has(unscoped(item));
}

/**
 * The state that a run leaves unless it completes. It can neither start nor end a hold. But if it finds other deletions
 * than those that were settling, it ends their wait: a later run must not take them for settled.
 */
export function afterIncompleteRun(last: PruningState, { next }: PruningVerdict): PruningState {
  return { ...last, busy: undefined, seen: last.seen?.token === next.seen?.token ? last.seen : undefined };
}

/**
 * The state that a send without `prune` leaves. Nothing is held then, but turning `prune` on again must not release what
 * was. So a state stays only if it shows that nothing was held.
 */
export function afterSendWithoutPrune(last: PruningState | undefined): PruningState | undefined {
  return last && !last.held && !last.unsure ? {} : undefined;
}

const scopeOf = ({ sender }: PruningFacts, since: number): string => `${sender} ${since}`;

function holdOf(
  facts: PruningFacts,
  objects: InventoryItem[],
  inventory: Inventory,
  limit: number,
): SentHold | undefined {
  const { held, unsure } = facts.last;
  const reason = deletionHolds.reasonFor(objects, { inventory, limit, heldBefore: held !== undefined });
  if (!reason && !unsure) return undefined;
  const noRecord = 'no record says whether they were held before, as after the bus was emptied';
  const since = held?.since ?? facts.now;
  const token = deletionHolds.tokenOf(objects, scopeOf(facts, since));
  // A hold that only goes on keeps the cause that it began with.
  const earlier = reason === 'HeldBefore' && token === held?.token ? held.cause : undefined;
  const cause = earlier ?? (reason ? deletionHolds.causes(limit)[reason] : noRecord);
  return { cause, token, since, ids: objects.map(({ id }) => id) };
}
