// Decides between senders that claim one object, where one of them has the rule `exclusive`. The holder keeps the
// object, and the other is refused and waits. When the holder lets go or asks for its deletion, the other gets it.
import { ApiError } from '../../platform/kube/api-error.js';
import { kindId } from '../../platform/kube/kind-name.js';
import { type Inventory, NO_OBJECT } from '../inventory/inventory.js';
import { holds, type InventoryEntry, referenceOf } from '../wire/inventory-report.js';
import { CONFLICT } from '../wire/task-encoding.js';
import { done } from './objects.js';
import type { Item, TaskContext } from './task-context.js';

const rivalsOf = (inventory: Inventory, entry: InventoryEntry): InventoryEntry[] =>
  inventory.of(referenceOf(entry)).filter((other) => other !== entry);

/** Records a sender's claim. Throws if it must wait for another sender to let go. */
export function claim(inventory: Inventory, entry: InventoryEntry, { manifest, rules }: Item): void {
  const exclusive = (rules?.exclusive === true && kindId(manifest) !== 'Namespace') || undefined;
  const isSettled = entry.exclusive && holds(entry);
  const holder = isSettled
    ? undefined
    : inventory.of(manifest).find((other) => other !== entry && holds(other) && (exclusive ?? other.exclusive));
  inventory.update(entry, { exclusive, letGo: undefined, waiting: holder && true });
  if (!holder) return;
  inventory.update(entry, { ...NO_OBJECT, gone: true, drift: undefined });
  const fix = 'take it out of what one of the two sends';
  throw new ApiError(409, CONFLICT, `it is in conflict with the function ${holder.fn}, which holds it: ${fix}`);
}

/** The entry of the sender that had the object, and has let go of it. */
export const formerHolderOf = (inventory: Inventory, entry: InventoryEntry): InventoryEntry | undefined =>
  rivalsOf(inventory, entry).find(({ letGo }) => letGo);

/** In place of a deletion: gives the object to a sender that waits for it. Returns false if none does. */
export function handOver(inventory: Inventory, entry: InventoryEntry): boolean {
  const heir = rivalsOf(inventory, entry).find(({ waiting }) => waiting);
  if (!heir || entry.gone) return false;
  const { uid, origin, fn } = entry;
  inventory.update(heir, { uid, origin, formerFn: fn, waiting: undefined, gone: undefined });
  inventory.flag(heir);
  inventory.drop(entry);
  return true;
}

/** Ends a sender's claim on objects that it holds or waits for. Nothing changes on the member. */
export function letGoOfAll({ opened: { inventory }, options }: TaskContext, items: readonly Item[]): void {
  for (const item of items) {
    const entry = inventory.find(options.sender, item.manifest);
    if (entry && (holds(entry) || entry.letGo)) {
      inventory.update(entry, { letGo: true, exclusive: undefined, stamp: undefined, health: undefined });
      for (const other of rivalsOf(inventory, entry)) if (other.waiting) inventory.flag(other);
    } else if (entry) inventory.drop(entry);
    item.report(done('LetGo'));
  }
}
