import { BusyLimit } from '../../platform/async/busy-limit.js';
import { inParallel } from '../../platform/async/parallel.js';
import { ApiError } from '../../platform/kube/api-error.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Manifest } from '../../platform/kube/object.js';
import type { Call } from '../../platform/kube/transport.js';
import type { DeliveryRules } from '../../sdk/delivery.js';
import type { OpenInventory } from '../inventory/manager.js';
import type { SecretSource } from '../secrets/source.js';
import type { History } from '../wire/history.js';
import type { ItemOutcome } from './objects.js';

/** What a task's headers say. */
export interface TaskOptions {
  fn: string;
  /** It is '' for a task that did not come from `ctx.send`. The objects of such a task are not put in the inventory. */
  sender: string;
  adopt: boolean;
  /** The sender's own text about the objects (`SendOptions.note`), which the inventory keeps for it. */
  note: string;
  /** Its objects go only into namespaces that the same sender manages. */
  within: boolean;
  /** The most deletions that are allowed in an hour. */
  limit?: number;
  /** The token with which a person released held deletions, or ''. Released deletions are exempt from `limit`. */
  release: string;
  /** The hub's history when it was sent, or ''. */
  history: History;
  /** See `afterTask`. */
  original: boolean;
}

/** One object of a task, after validation. */
export interface Item {
  manifest: Manifest;
  /** The object as it was received. */
  received: { metadata: { uid?: unknown } };
  /** The `digest` of `received`. */
  content: string;
  /** It came by reference. */
  large?: true;
  rules?: DeliveryRules;
  /**
   * Records the item's result. After an error that is not an `ApiError`, it is unknown whether the member has acted.
   */
  report(outcome: ItemOutcome | { error: unknown }): void;
}

/** What applying one task needs: the member's API server and inventory, and the task's options. */
export interface TaskContext {
  kube: Kube;
  secrets: SecretSource;
  opened: OpenInventory;
  options: TaskOptions;
  call: Call;
}

/** Refuses all of a task's objects, before any is touched. */
export class TaskRefused extends ApiError {}

/** For one member. Each request in flight needs a connection. */
const LARGE_AT_ONCE = 4;
/** For all members. Reading hundreds of large answers in one go would keep the process from renewing its leases. */
const largeItems = new BusyLimit(16);

export function forEachItem(
  items: readonly Item[],
  call: Call,
  work: (item: Item) => Promise<ItemOutcome>,
): Promise<void> {
  const carryOut = async (item: Item): Promise<void> => {
    if (call.signal?.aborted) return;
    const outcome = item.large ? largeItems.run(() => work(item), call.signal) : work(item);
    item.report(await outcome.catch((error: unknown) => ({ error })));
  };
  return inParallel(items, carryOut, items.some(({ large }) => large) ? LARGE_AT_ONCE : undefined);
}
