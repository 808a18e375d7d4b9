import { Namespace } from '../../api/core.js';
import { ApiError } from '../../platform/kube/api-error.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Reference } from '../../platform/kube/object.js';
import { labelsToKeep, NO_OBJECT } from '../inventory/inventory.js';
import { OWNER } from '../inventory/owner.js';
import { fillSecret } from '../secrets/fill.js';
import { afterTask, lastToken } from '../wire/history.js';
import { type InventoryEntry, requestDigest } from '../wire/inventory-report.js';
import { rulesDigest } from '../wire/object-rules.js';
import { LEFT_ALONE } from '../wire/task-encoding.js';
import { claim, formerHolderOf } from './claims.js';
import { present, recreateAll, type Replacement } from './deletions.js';
import { expectKindOf } from './new-kinds.js';
import { done, ensureObject, Immutable, type ItemOutcome, originOf, withdrawFields } from './objects.js';
import { fieldsOf, revisionOf, valuesOf } from './ownership.js';
import { refusalToCreate } from './refusals.js';
import { groupOf } from './sent-annotation.js';
import { hasRun, isBlankAccount, isCrd, isDefaultAccount, isJob, isReplaceable } from './special-kinds.js';
import { forEachItem, type Item, type TaskContext, TaskRefused } from './task-context.js';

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
export async function ensureAll(context: TaskContext, all: readonly Item[]): Promise<void> {
  const { kube, opened, options, call } = context;
  const { inventory } = opened;
  const { sender, fn, adopt } = options;
  if (!sender)
    return forEachItem(all, call, async (item) => {
      const write = await fillSecret(context, item);
      return (await ensureObject(kube, write.manifest, { ...options, rules: item.rules }, write.call)).done;
    });

  const note = options.note || undefined;
  const items = all.filter(({ manifest }) => !isBlankAccount(manifest));
  const hasPattern = [...new Set(items.map(({ manifest }) => kindId(manifest)))].every((kind) =>
    inventory.hasStored((entry) => entry.sender === sender && entry.note === note && kindId(entry) === kind),
  );
  // A Job may be gone again by the time that anyone looks for its annotation.
  opened.writeBehind = !items.some(({ manifest }) => isJob(manifest));
  if (items.length < all.length) {
    const blank = all.filter(({ manifest }) => isBlankAccount(manifest));
    await forEachItem(blank, call, (item) => emptyAccount(context, item));
  }
  const entries = new Map<Item, InventoryEntry>();
  for (const item of items) {
    try {
      const entry = entryFor(context, item);
      claim(inventory, entry, item);
      entries.set(item, entry);
    } catch (error) {
      opened.writeBehind = false;
      item.report({ error });
    }
  }
  if (!hasPattern && [...entries.values()].some(({ uid, left }) => !uid && !left)) await opened.save();

  const managedNamespaces = new Map<string, Promise<boolean>>();
  const mayEnter = (name: string): Promise<boolean> => {
    const answer = managedNamespaces.get(name) ?? isManaged(context, name);
    managedNamespaces.set(name, answer);
    return answer;
  };
  const changedNamespaces = new Set<string>();
  const replacements: Replacement[] = [];
  const [group, token] = [groupOf(options), lastToken(options.history)];
  const ensure = async (item: Item): Promise<ItemOutcome> => {
    const { manifest, rules, content } = item;
    const entry = entries.get(item) as InventoryEntry;
    const { namespace, name } = manifest.metadata;
    const stamp = requestDigest(content, adopt, options.note, rulesDigest(rules));
    const confirmed = { content, stamp, drift: undefined, sourceUid: rules?.sourceUid ?? entry.sourceUid };
    try {
      if (options.within && namespace && !(await mayEnter(namespace))) {
        inventory.update(entry, { ...confirmed, left: true });
        return done(LEFT_ALONE, "its namespace is the member's own");
      }
      if (hasRun(entry) && (await hasRunAndGone(context, item, entry, content))) {
        opened.health.noteApply(entry, rules?.health);
        inventory.update(entry, confirmed);
        inventory.forgetOldestJobs();
        return done('AlreadyRun');
      }
      if (entry.gone) inventory.update(entry, NO_OBJECT);
      const inOwnNamespace =
        isDefaultAccount(manifest) && inventory.find(sender, namespaceOf(namespace))?.origin === 'created';
      const former = formerHolderOf(inventory, entry);
      const [known, formerFn] = [former ?? entry, former?.fn ?? entry.formerFn];
      const how = { adopt, fn, known, formerFn, sent: { group, token, content }, rules, inOwnNamespace };
      const write = await fillSecret(context, item, entry);
      const { object, origin, done: outcome } = await ensureObject(kube, write.manifest, how, write.call);
      const { uid } = object.metadata;
      const left = outcome.reason === LEFT_ALONE || undefined;
      if (formerFn !== undefined && !left) {
        opened.writeBehind = false;
        inventory.update(entry, { formerFn: undefined });
        if (former) inventory.drop(former);
      }
      if (isCrd(manifest) && ['Created', 'Updated', 'Adopted'].includes(outcome.reason)) expectKindOf(kube, name);
      if (kindId(manifest) === 'Namespace' && (uid !== entry.uid || left !== entry.left)) changedNamespaces.add(name);
      const [exact, revision] = [rules?.drift === 'Exact' || undefined, left ? undefined : revisionOf(object, fn)];
      const observed = { fields: fieldsOf(object, fn, exact), revision, values: revision && valuesOf(object, fn) };
      opened.health.noteApply(entry, rules?.health, object);
      inventory.update(entry, { ...confirmed, uid, origin, left, exact, ...observed });
      return outcome;
    } catch (error) {
      opened.writeBehind = false;
      if (!entry.uid && error instanceof ApiError && error.code < 500) inventory.update(entry, { gone: true });
      if (error instanceof Immutable && mayReplace(context, entry, error)) {
        if (isReplaced(item, entry)) inventory.update(entry, { obsolete: 'replaced' });
        if (rules?.recreate) {
          // Nothing is deleted unless the member would take the new object.
          if (error.refusal) throw error.refusal;
          inventory.update(entry, { obsolete: 'recreate' });
          replacements.push({ item, entry, limit: rules.recreate.limit });
        }
      }
      throw error;
    }
  };
  await forEachItem([...entries.keys()], call, ensure);
  if (replacements.length > 0) await recreateAll(context, [...replacements], ensure);
  // Objects that were refused or left alone because of their namespace may succeed now, so ask for them again.
  for (const entry of changedNamespaces.size > 0 ? inventory.entries : [])
    if (entry.sender === sender && changedNamespaces.has(entry.namespace ?? '')) inventory.flag(entry);
}

const namespaceOf = (name = ''): Reference => ({ ...Namespace, metadata: { name } });

/** An item's entry, as it is before the item is applied. Throws an `ApiError` if the inventory has no room. */
function entryFor({ opened, options }: TaskContext, { manifest }: Item): InventoryEntry {
  const { inventory } = opened;
  const [{ sender, fn }, note] = [options, options.note || undefined];
  const { apiVersion, kind, metadata } = manifest;
  const { name, namespace, labels = {} } = metadata;
  const entry =
    inventory.find(sender, manifest) ?? inventory.add({ sender, fn, apiVersion, kind, namespace, name, note });
  // A sender judges deletions by these, so it must not see them out of date.
  if (entry.note !== note || entry.inherited || entry.counted || entry.obsolete || entry.letGo)
    opened.writeBehind = false;
  inventory.setNote(entry, note);
  // An object that is gone has no stored entry, so its entry starts afresh.
  if (entry.gone && !hasRun(entry)) inventory.update(entry, NO_OBJECT);
  return inventory.update(entry, {
    apiVersion,
    labels: labelsToKeep(labels),
    inherited: undefined,
    counted: undefined,
    obsolete: undefined,
    stamp: undefined,
  });
}

/** Whether the item is a copy of another object than the member's is. */
const isReplaced = ({ rules }: Item, { sourceUid }: InventoryEntry): boolean =>
  sourceUid !== undefined && (rules?.sourceUid ?? sourceUid) !== sourceUid;

/** Only what this sender alone has created is ever made anew. */
const mayReplace = ({ opened }: TaskContext, entry: InventoryEntry, { existing }: Immutable): boolean =>
  entry.origin === 'created' &&
  entry.uid === existing.metadata.uid &&
  isReplaceable(existing) &&
  !opened.inventory.of(existing).some((other) => other !== entry && present(other));

/**
 * For a Job that has been on the member: whether it is this very Job, and is gone. It then stays gone. Throws if the
 * member still has an earlier Job of the name, because applying the item to that would not run it.
 */
async function hasRunAndGone(
  { kube, opened, call }: TaskContext,
  item: Item,
  entry: InventoryEntry,
  content: string,
): Promise<boolean> {
  const live = await kube.get(item.manifest, call);
  if (live && live.metadata.uid !== entry.uid) return false;
  if (live && !live.metadata.deletionTimestamp) {
    if (!isReplaced(item, entry)) return false;
    const refusal = await refusalToCreate(kube, item.manifest, live, call);
    throw new Immutable(live, 'the member has an earlier Job of this name: delete that to have this one run', refusal);
  }
  const isCopy = (item.rules?.sourceUid ?? entry.sourceUid) !== undefined;
  if (isCopy ? isReplaced(item, entry) : entry.content !== content) return false;
  opened.inventory.update(entry, { gone: true });
  return true;
}

/** Takes back what was set in a default ServiceAccount. One in which nothing was set costs no request, and no entry. */
async function emptyAccount({ kube, opened, options, call }: TaskContext, { manifest }: Item): Promise<ItemOutcome> {
  const entry = opened.inventory.find(options.sender, manifest);
  if (!entry) return done('Unchanged');
  if (entry.origin === 'adopted' && !options.adopt) return done(LEFT_ALONE, 'the member had it already');
  opened.writeBehind = false;
  const live = entry.origin && (await kube.get(manifest, call));
  if (live) await withdrawFields(kube, live, options.fn, call);
  opened.inventory.drop(entry);
  return done('Updated');
}

/**
 * Whether the sender manages the member's namespace of this name. Throws if the namespace is missing or being deleted.
 */
async function isManaged({ kube, opened, options, call }: TaskContext, name: string): Promise<boolean> {
  const reference = namespaceOf(name);
  const entry = opened.inventory.find(options.sender, reference);
  const live = await kube.get(reference, call);
  if (!live) throw new ApiError(404, 'NotFound', `its namespace ${name} is not on the member yet`);
  if (live.metadata.deletionTimestamp)
    throw new ApiError(409, 'Terminating', `its namespace ${name} is being deleted on the member`);
  return entry?.uid === live.metadata.uid ? !entry.left : originOf(live) === 'created';
}
