import { childLabels, createdLabels, FUNCTION_LABEL, isChildOf, isCreated } from '../../model/owner-labels.js';
import { versionOf } from '../../model/version.js';
import { inParallel } from '../../platform/async/parallel.js';
import { PermanentError } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { KubeObject, Manifest, Reference } from '../../platform/kube/object.js';
import { addressOf, type DependencyTracker } from '../run/dependency-tracker.js';
import type { RunScope } from '../run/scope.js';
import { type Children, controllerReference, MAX_CHILDREN } from './children.js';
import { warnOfDroppedStatus } from './warnings.js';

/**
 * `ctx.create`: makes a child unless it exists, and returns it as the hub has it. A label marks it as made once, so
 * that it is not pruned even after the run record is lost.
 */
export async function createChild(
  scope: RunScope,
  children: Children,
  tracker: DependencyTracker,
  manifest: Manifest,
): Promise<KubeObject> {
  const { hub, call, definition, object } = scope;
  if (manifest?.metadata && 'generateName' in manifest.metadata && !manifest.metadata.name) {
    throw new PermanentError(
      'ctx.create takes no generateName, since a repeated run would make a second child: give a name that says what the child is for, as with deriveName',
    );
  }
  const owned = await children.prepare(manifest);
  const labels = { ...owned.metadata.labels, ...createdLabels(object.metadata) };
  const body = { ...owned, metadata: { ...owned.metadata, labels } };
  await warnOfDroppedStatus(scope, { verb: 'create', target: body, body });
  const address = addressOf(body);
  const known = tracker.get(address);

  let child = known?.seen.type === 'object' ? await hub.get(body, call) : undefined;
  if (!child && tracker.withRole('child').length >= MAX_CHILDREN + (known ? 1 : 0)) {
    throw new PermanentError(
      `an object may have ${MAX_CHILDREN} children at most: find the old ones with ctx.children, and delete them`,
    );
  }
  const made = child ? undefined : await createUnlessExists(scope, body);
  child ??= made ?? (await hub.get(body, call));
  if (!child) throw new Error(`${body.kind} ${body.metadata.name} went while it was being created`);
  if (made) tracker.wrote(made, undefined);
  else children.requireOurs(child, undefined);

  const { uid, resourceVersion, ownerReferences: owners = [] } = child.metadata;
  const isOrphan = !owners.some(({ controller }) => controller);
  if (isOrphan || !isCreated(child) || !isChildOf(definition.name, object.metadata, child)) {
    // An earlier version of the function applied it, it was orphaned or restored, or someone has removed its labels.
    const ours = { ...childLabels(definition.name, object.metadata, child), ...createdLabels(object.metadata) };
    const others = owners.filter((each) => each.uid !== object.metadata.uid);
    // A merge patch replaces the whole list of owners, so it names the version that was read.
    const adoption = isOrphan && { resourceVersion, ownerReferences: [...others, controllerReference(object)] };
    child = await hub.patch(child, { metadata: { uid, labels: ours, ...adoption } }, call);
    tracker.wrote(child, resourceVersion);
  }
  // A change that this run has not seen in full, such as one since `ctx.children`, must still cause another.
  const seen = made ? undefined : tracker.get(address)?.seen;
  tracker.set({ ...address, seen: seen ?? versionOf(child.metadata), role: 'child', created: true });
  return child;
}

async function createUnlessExists({ hub, call }: RunScope, body: Reference): Promise<KubeObject | undefined> {
  try {
    return await hub.create(body, { ...call, strict: true });
  } catch (error) {
    if (hasCode(error, 409) && error.reason === 'AlreadyExists') return undefined;
    throw error;
  }
}

/**
 * `ctx.children`: the object's children of one kind, oldest first. The created ones are listed by their label. The
 * applied ones share no label that is their owner's alone, so those in the record are read one by one.
 */
export async function listChildren(
  scope: RunScope,
  children: Children,
  tracker: DependencyTracker,
  kind: KindName,
): Promise<KubeObject[]> {
  const { hub, call, definition, object } = scope;
  children.requireOwned(kind);
  const { apiVersion, namespaced } = await hub.discovery.require(kind, call);
  const id = kindId(kind);
  const matchLabels = { [FUNCTION_LABEL]: definition.name, ...createdLabels(object.metadata) };
  const namespace = namespaced ? object.metadata.namespace : undefined;
  const found = await hub.list(kind, { ...call, namespace, selector: { matchLabels } });

  const listed = new Set(found.map((each) => tracker.get(addressOf(each))));
  const others = tracker.withRole('child').filter((each) => each.kind === id && !listed.has(each));
  await inParallel(others, async ({ name = '', namespace: where }) => {
    const child = await hub.get({ apiVersion, kind: kind.kind, metadata: { name, namespace: where } }, call);
    if (child) found.push(child);
  });

  const ours = found.filter((child) => {
    // An earlier object of the same name leaves its children to the garbage collector.
    const controller = child.metadata.ownerReferences?.find((each) => each.controller);
    const isControlled = (controller?.uid ?? object.metadata.uid) === object.metadata.uid;
    return isControlled && isChildOf(definition.name, object.metadata, child);
  });
  for (const child of ours.filter(isCreated)) {
    const address = addressOf(child);
    const seen = versionOf(child.metadata);
    tracker.set({ ...address, seen, ...tracker.get(address), role: 'child', created: true });
  }
  tracker.followUp.listed({ kind: id, selector: { matchLabels: { [FUNCTION_LABEL]: definition.name } } }, ours);
  const rank = ({ metadata }: KubeObject): string => `${metadata.creationTimestamp ?? ''} ${metadata.name}`;
  return ours.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1));
}
