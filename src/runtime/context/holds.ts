import { holdFinalizer } from '../../model/owner-labels.js';
import type { Dependency } from '../../model/record.js';
import { versionOf } from '../../model/version.js';
import { PermanentError } from '../../platform/errors.js';
import { addFinalizer, hasFinalizer, removeFinalizers } from '../../platform/kube/finalizers.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { KubeObject, NamespacedName } from '../../platform/kube/object.js';
import { canonical } from '../../platform/text/json.js';
import { asWatch } from '../../sdk/function.js';
import type { Kind } from '../../sdk/kind.js';
import { addressOf, type DependencyTracker } from '../run/dependency-tracker.js';
import type { RunScope } from '../run/scope.js';
import { fetchRecorded } from './children.js';
import type { Reader } from './reader.js';

/** `ctx.hold`: puts a finalizer on an object that cleanup will need, so that it outlasts the cleanup. */
export async function hold<O extends KubeObject>(
  scope: RunScope,
  reader: Reader,
  tracker: DependencyTracker,
  kind: Kind<O>,
  name: string,
  options?: { namespace?: string },
): Promise<O | undefined> {
  const { definition, hub, call } = scope;
  if (definition.batch) throw new PermanentError('ctx.hold cannot be used with batch: use ctx.get');
  if (!definition.watches?.some((watch) => kindId(asWatch(watch).kind) === kindId(kind))) {
    throw new PermanentError(
      `${definition.name} cannot hold a ${kindId(kind)}: add the kind to "watches" in its definition`,
    );
  }
  const finalizer = holdFinalizer(definition.name, scope.object.metadata);
  const found = await reader.get(kind, name, options);
  // The API server refuses a new finalizer on an object that is being deleted.
  if (!found || (found.metadata.deletionTimestamp && !hasFinalizer(found, finalizer))) return found;

  const address = addressOf(found);
  tracker.claim(address, 'held');
  const held = await addFinalizer(hub, found, finalizer, call);
  tracker.set({ ...address, seen: versionOf(held.metadata), role: 'held' });
  return held;
}

/** Removes this function's and owner's finalizer from each of the held objects. */
export async function releaseHolds(
  scope: Omit<RunScope, 'object'>,
  owner: NamespacedName,
  tracker: DependencyTracker,
  heldObjects: Dependency[],
): Promise<void> {
  for (const entry of heldObjects) {
    const finalizer = holdFinalizer(scope.definition.name, owner);
    const held = await fetchRecorded(scope, entry);
    const freed = held && (await removeFinalizers(scope.hub, held, (each) => each === finalizer, scope.call));
    if (freed && sameBesidesFinalizers(held, freed)) tracker.wrote(freed, held.metadata.resourceVersion);
    tracker.disown(entry, held ? versionOf(held.metadata) : entry.seen);
  }
}

/** A finalizer is removed without a version check, so someone else's change may lie between the read and the write. */
function sameBesidesFinalizers(a: KubeObject, b: KubeObject): boolean {
  const ignored = { finalizers: null, resourceVersion: null, managedFields: null };
  const rest = (object: KubeObject): string => canonical({ ...object, metadata: { ...object.metadata, ...ignored } });
  return rest(a) === rest(b);
}
