import { Namespace } from '../../api/core.js';
import { inParallel } from '../../platform/async/parallel.js';
import { ApiError } from '../../platform/kube/api-error.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Manifest } from '../../platform/kube/object.js';
import type { Call } from '../../platform/kube/transport.js';
import { digest } from '../../platform/text/json.js';
import type { OpenInventory } from '../inventory/manager.js';
import { OWNER } from '../inventory/owner.js';
import { afterTask, type History, lastToken } from '../wire/history.js';
import { type InventoryEntry, requestDigest } from '../wire/inventory-report.js';
import { LEFT_ALONE } from '../wire/task-encoding.js';
import { type ItemOutcome, done, ensureObject, fieldsOf, originOf, removeObject } from './objects.js';
import { groupOf } from './sent-annotation.js';

/**
 * The inventory keeps an object's labels up to this size, so that a sender can later tell which selectors matched it.
 */
const MOST_LABEL_BYTES = 1024;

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
  /** The bytes that were received. */
  body: Uint8Array;
  /**
   * Records the item's result. After an error that is not an `ApiError`, it is unknown whether the member has acted.
   */
  report(outcome: ItemOutcome | { error: unknown }): void;
}

/** What applying one task needs: the member's API server and inventory, and the task's options. */
interface TaskContext {
  kube: Kube;
  opened: OpenInventory;
  options: TaskOptions;
  call: Call;
}

/** Refuses all of a task's objects, before any is touched. */
export class TaskRefused extends ApiError {}

const decoder = new TextDecoder();
const parse = (body: Uint8Array): { metadata: { uid?: unknown } } =>
  JSON.parse(decoder.decode(body)) as ReturnType<typeof parse>;

const forEachItem = (items: readonly Item[], call: Call, work: (item: Item) => Promise<ItemOutcome>): Promise<void> =>
  inParallel(items, async (item) => {
    if (!call.signal?.aborted) item.report(await work(item).catch((error: unknown) => ({ error })));
  });

/** Takes in the history of a task. Throws `TaskRefused` if the task comes from a copy of the member's hub. */
export async function followHistory({ opened, options: { fn, history, original } }: TaskContext): Promise<void> {
  if (!history) return;
  const before = opened.inventory.lineages.get(fn);
  const lineage = afterTask(before, history, original);
  if (!lineage) {
    const fix = `if this one is to replace that, stop that, and delete the ConfigMap clusterbus-system/${OWNER} on the member`;
    throw new TaskRefused(409, 'OtherOwner', `this hub is a copy of the one that serves the member: ${fix}`);
  }
  opened.inventory.setLineage(fn, lineage);
  opened.inventory.heardFrom.add(fn);
  // A break in the history cannot be found again after a crash.
  if (before && (lineage.former !== before.former || lineage.copy !== before.copy)) await opened.save();
}

/**
 * Applies a task's objects. The inventory is written behind where it can be rebuilt after a crash: from an object's
 * annotation, and a stored entry of its group. The first entries of a group are stored before their objects are made.
 */
export async function ensureAll({ kube, opened, options, call }: TaskContext, items: readonly Item[]): Promise<void> {
  const { inventory } = opened;
  const { sender, fn, adopt } = options;
  if (!sender)
    return forEachItem(items, call, async ({ manifest }) => (await ensureObject(kube, manifest, options, call)).done);

  const note = options.note || undefined;
  const hasPattern = [...new Set(items.map(({ manifest }) => kindId(manifest)))].every((kind) =>
    inventory.hasStored((entry) => entry.sender === sender && entry.note === note && kindId(entry) === kind),
  );
  opened.writeBehind = true;
  const entries = new Map<Item, InventoryEntry>();
  for (const item of items) {
    const { apiVersion, kind, metadata } = item.manifest;
    const { name, namespace, labels = {} } = metadata;
    try {
      const entry =
        inventory.find(sender, item.manifest) ?? inventory.add({ sender, fn, apiVersion, kind, namespace, name, note });
      // A sender judges deletions by notes, so it must not see an outdated one.
      if (entry.note !== note || entry.inherited || entry.counted) opened.writeBehind = false;
      inventory.setNote(entry, note);
      // An object that is gone has no stored entry, so its entry starts afresh.
      if (entry.gone) inventory.update(entry, { uid: undefined, origin: undefined, left: undefined, gone: undefined });
      inventory.update(entry, {
        apiVersion,
        labels: Buffer.byteLength(JSON.stringify(labels)) <= MOST_LABEL_BYTES ? labels : undefined,
        inherited: undefined,
        counted: undefined,
        stamp: undefined,
      });
      entries.set(item, entry);
    } catch (error) {
      item.report({ error });
    }
  }
  if (!hasPattern && [...entries.values()].some(({ uid, left }) => !uid && !left)) await opened.save();

  const managedNamespaces = new Map<string, Promise<boolean>>();
  const mayEnter = (name: string): Promise<boolean> => {
    const answer = managedNamespaces.get(name) ?? isManaged({ kube, opened, options, call }, name);
    managedNamespaces.set(name, answer);
    return answer;
  };
  const changedNamespaces = new Set<string>();
  const [group, token] = [groupOf(options), lastToken(options.history)];
  await forEachItem([...entries.keys()], call, async (item) => {
    const { manifest, body } = item;
    const entry = entries.get(item) as InventoryEntry;
    const { namespace, name } = manifest.metadata;
    const content = digest(parse(body));
    const confirmed = { content, stamp: requestDigest(content, adopt, options.note), drift: undefined };
    try {
      if (options.within && namespace && !(await mayEnter(namespace))) {
        inventory.update(entry, { ...confirmed, left: true });
        return done(LEFT_ALONE, "its namespace is the member's own");
      }
      const {
        object,
        origin,
        done: outcome,
      } = await ensureObject(kube, manifest, { adopt, fn, known: entry, sent: { group, token, content } }, call);
      const { uid } = object.metadata;
      const left = outcome.reason === LEFT_ALONE || undefined;
      if (kindId(manifest) === 'Namespace' && (uid !== entry.uid || left !== entry.left)) changedNamespaces.add(name);
      inventory.update(entry, { ...confirmed, uid, origin, left, fields: fieldsOf(object, fn) });
      return outcome;
    } catch (error) {
      opened.writeBehind = false;
      if (!entry.uid && error instanceof ApiError && error.code < 500) inventory.update(entry, { gone: true });
      throw error;
    }
  });
  // Objects that were refused or left alone because of their namespace may succeed now, so ask for them again.
  for (const entry of changedNamespaces.size > 0 ? inventory.entries : [])
    if (entry.sender === sender && changedNamespaces.has(entry.namespace ?? '')) inventory.flag(entry);
}

/**
 * Whether the sender manages the member's namespace of this name. Throws if the namespace is missing or being deleted.
 */
async function isManaged({ kube, opened, options, call }: TaskContext, name: string): Promise<boolean> {
  const reference = { ...Namespace, metadata: { name } };
  const entry = opened.inventory.find(options.sender, reference);
  const live = await kube.get(reference, call);
  if (!live) throw new ApiError(404, 'NotFound', `its namespace ${name} is not on the member yet`);
  if (live.metadata.deletionTimestamp)
    throw new ApiError(409, 'Terminating', `its namespace ${name} is being deleted on the member`);
  return entry?.uid === live.metadata.uid ? !entry.left : originOf(live) === 'created';
}

/**
 * Deletes a task's objects. The sender decided on them from an inventory report. They are checked again here against
 * the current inventory, so that neither an outdated report nor a task that waited can delete too much.
 */
export async function removeAll({ kube, opened, options, call }: TaskContext, items: readonly Item[]): Promise<void> {
  const { inventory } = opened;
  const { sender, fn, limit, release } = options;
  const lineage = sender ? inventory.lineages.get(fn) : undefined;
  if (lineage?.held && !release)
    throw new TaskRefused(409, 'HubRestored', 'the hub was restored or is a copy, so deletions need a release');
  if (lineage) inventory.setLineage(fn, { ...lineage, held: undefined });
  const present = ({ gone, origin }: InventoryEntry): boolean => !gone && origin !== undefined;
  const occupants = new Map(inventory.entries.filter(present).map((entry) => [entry.namespace, entry]));
  const planned = new Map<Item, InventoryEntry | undefined>();
  for (const item of items) {
    const { manifest, body } = item;
    const entry = inventory.find(sender, manifest);
    const occupant = kindId(manifest) === 'Namespace' ? occupants.get(manifest.metadata.name) : undefined;
    if (sender && (!entry || entry.uid !== parse(body).metadata.uid)) {
      item.report(done(LEFT_ALONE, 'it is not in the inventory'));
    } else if (entry && inventory.of(manifest).some((other) => other !== entry && present(other))) {
      inventory.drop(entry);
      item.report(done(LEFT_ALONE, 'another function sends it too'));
    } else if (occupant) {
      const message = `it holds ${occupant.kind} ${occupant.name}, which is not to be deleted`;
      item.report({ error: new ApiError(409, 'Occupied', message) });
    } else planned.set(item, entry);
  }

  // The deletions are counted and stored before they are made, so that a crash cannot reset the count.
  const refusal = await reserve(opened, release ? undefined : limit, [...planned.values()]);
  await forEachItem([...planned.keys()], call, async (item) => {
    if (refusal) throw refusal;
    const entry = planned.get(item);
    const outcome = await removeObject(kube, item.manifest, entry, call);
    if (entry && release) inventory.recordReleased(release, entry);
    if (entry) inventory.drop(entry);
    return outcome;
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
