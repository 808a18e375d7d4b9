import { ApiError } from '../../platform/kube/api-error.js';
import { kindId } from '../../platform/kube/kind-name.js';
import { NO_OBJECT } from '../inventory/inventory.js';
import type { OpenInventory } from '../inventory/manager.js';
import { type InventoryEntry, referenceOf } from '../wire/inventory-report.js';
import { LEFT_ALONE } from '../wire/task-encoding.js';
import { handOver } from './claims.js';
import { done, type ItemOutcome, removeObject } from './objects.js';
import { isMarker } from './special-kinds.js';
import { forEachItem, type Item, type TaskContext, TaskRefused } from './task-context.js';

const RESTORED = 'the hub was restored or is a copy, so deletions need a release';

export const present = ({ gone, origin }: InventoryEntry): boolean => !gone && origin !== undefined;

/**
 * Deletes a task's objects. The sender decided on them from an inventory report. They are checked again here against
 * the current inventory, so that neither an outdated report nor a task that waited can delete too much.
 */
export async function removeAll({ kube, opened, options, call }: TaskContext, items: readonly Item[]): Promise<void> {
  const { inventory } = opened;
  const { sender, fn, limit, release } = options;
  const lineage = sender && !items.every(({ manifest }) => isMarker(manifest)) ? inventory.lineages.get(fn) : undefined;
  if (lineage?.held && !release) throw new TaskRefused(409, 'HubRestored', RESTORED);
  if (lineage) inventory.setLineage(fn, { ...lineage, held: undefined });
  const occupants = new Map(inventory.entries.filter(present).map((entry) => [entry.namespace, entry]));
  const planned = new Map<Item, InventoryEntry | undefined>();
  for (const item of items) {
    const { manifest, received } = item;
    const entry = inventory.find(sender, manifest);
    const occupant = kindId(manifest) === 'Namespace' ? occupants.get(manifest.metadata.name) : undefined;
    if (sender && (!entry || entry.uid !== received.metadata.uid)) {
      item.report(done(LEFT_ALONE, 'it is not in the inventory'));
    } else if (entry && handOver(inventory, entry)) {
      item.report(done('HandedOver'));
    } else if (entry && inventory.of(manifest).some((other) => other !== entry && present(other))) {
      inventory.drop(entry);
      item.report(done(LEFT_ALONE, 'another function sends it too'));
    } else if (occupant) {
      const message = `it holds ${occupant.kind} ${occupant.name}, which is not to be deleted`;
      item.report({ error: new ApiError(409, 'Occupied', message) });
    } else planned.set(item, entry);
  }

  // The deletions are counted and stored before they are made, so that a crash cannot reset the count.
  const counted = [...planned].filter(([{ manifest }]) => !isMarker(manifest)).map(([, entry]) => entry);
  const refusal = await reserve(opened, release ? undefined : limit, counted);
  await forEachItem([...planned.keys()], call, async (item) => {
    if (refusal && !isMarker(item.manifest)) throw refusal;
    const entry = planned.get(item);
    const outcome = await removeObject(kube, item.manifest, { fn, known: entry }, call);
    if (entry && release) inventory.recordReleased(release, entry);
    if (entry) inventory.drop(entry);
    return outcome;
  });
}

/** An object that the member refused as immutable, and that has the rule `recreate`. */
export interface Replacement {
  item: Item;
  entry: InventoryEntry;
  limit: number;
}

/**
 * Deletes objects so that they can be created again, and then calls `create` for each. That is a deletion like any
 * other. If it is held back, the entries stay `obsolete`, so that their sender can have them released.
 */
export async function recreateAll(
  { kube, opened, options, call }: TaskContext,
  replacements: readonly Replacement[],
  create: (item: Item) => Promise<ItemOutcome>,
): Promise<void> {
  const { inventory } = opened;
  const entries = new Map(replacements.map(({ item, entry }) => [item, entry]));
  const refusal = inventory.lineages.get(options.fn)?.held
    ? new ApiError(409, 'HubRestored', RESTORED)
    : await reserve(opened, Math.min(...replacements.map(({ limit }) => limit)), [...entries.values()]);
  await forEachItem([...entries.keys()], call, async (item) => {
    if (refusal) throw new ApiError(refusal.code, refusal.reason, `it must be recreated, but ${refusal.message}`);
    const entry = entries.get(item) as InventoryEntry;
    await kube.delete(referenceOf(entry), call);
    inventory.update(entry, { ...NO_OBJECT, counted: undefined });
    return create(item);
  });
}

/** Counts deletions against the hourly limit. Returns the error to refuse them with, if they must not go ahead. */
async function reserve(
  opened: OpenInventory,
  limit: number | undefined,
  entries: (InventoryEntry | undefined)[],
): Promise<ApiError | undefined> {
  const { inventory } = opened;
  if (limit === undefined || entries.length === 0) return undefined;
  const uncounted = entries.filter((entry) => !entry?.counted);
  if (inventory.deletions + uncounted.length > limit)
    return new ApiError(429, 'OverLimit', `more than ${limit} deletions in an hour need a release`);
  if (uncounted.length > 0) inventory.countDeletions(uncounted.length);
  for (const entry of uncounted) if (entry) inventory.update(entry, { counted: true });
  const problem = await opened.save();
  return problem === undefined ? undefined : new ApiError(403, 'NoInventory', problem);
}
