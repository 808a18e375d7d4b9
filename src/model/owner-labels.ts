import { kindId } from '../platform/kube/kind-name.js';
import type { KubeObject, NamespacedName, Reference } from '../platform/kube/object.js';
import { digest } from '../platform/text/json.js';

// Labels on a child, and a finalizer on a held object (`ctx.hold`), name the function and the object that own it. A
// lost run record is rebuilt from them. They identify the owner by name, because a restore of the hub changes UIDs.

export const FUNCTION_LABEL = 'clusterbus.io/function';
const OWNER_LABEL = 'clusterbus.io/owner';
/** Marks a child of `ctx.create`, which is never pruned. Its value identifies the owner. */
export const CREATED_LABEL = 'clusterbus.io/created-for';
const HOLD = /^([a-z0-9-]+)\.clusterbus\.io\/held-([0-9a-f]+)$/;

export const finalizerOf = (fn: string): string => `clusterbus.io/${fn}`;

/**
 * A name for an owner whose object and run record are both gone, while a held object still has its finalizer. The
 * finalizer gives only a hash of the owner's name, so the run that removes it goes by this placeholder. It cannot clash
 * with a real name, because no object can have a `%` in its name.
 */
export const placeholderOwnerOf = (ownerKey: string): NamespacedName => ({ name: ownerKey.replace(/.* /, '%') });

export const isPlaceholderOwner = ({ name }: NamespacedName): boolean => name.startsWith('%');

const ownerHash = ({ namespace = '', name }: NamespacedName): string =>
  isPlaceholderOwner({ name }) ? name.slice(1) : digest([namespace, name], 20);

/** The owner label includes a hash of the child's own name, so that someone's copy of a child is not taken for ours. */
const childHash = (child: Reference): string =>
  digest([kindId(child), child.metadata.namespace ?? '', child.metadata.name], 8);

/** Identifies a function and an object as an owner. `ownersOf` gives this key for their children and held objects. */
export const ownerKeyOf = (fn: string, owner: NamespacedName): string => `${fn} ${ownerHash(owner)}`;

export function childLabels(fn: string, owner: NamespacedName, child: Reference): Record<string, string> {
  return { [FUNCTION_LABEL]: fn, [OWNER_LABEL]: `${ownerHash(owner)}-${childHash(child)}` };
}

export const createdLabels = (owner: NamespacedName): Record<string, string> => ({ [CREATED_LABEL]: ownerHash(owner) });

export const isCreated = ({ metadata }: KubeObject): boolean => metadata.labels?.[CREATED_LABEL] !== undefined;

export const isChildOf = (fn: string, owner: NamespacedName, child: KubeObject): boolean =>
  ownersOf(child).some(({ key, role }) => role === 'child' && key === ownerKeyOf(fn, owner));

export const holdFinalizer = (fn: string, owner: NamespacedName): string =>
  `${fn}.clusterbus.io/held-${ownerHash(owner)}`;

/** The name of the function whose `ctx.hold` added this finalizer, or `undefined` for any other finalizer. */
export const holderOf = (finalizer: string): string | undefined => HOLD.exec(finalizer)?.[1];

export interface Owner {
  /** See `ownerKeyOf`. */
  key: string;
  role: 'child' | 'held';
}

/** Reads from an object's labels and finalizers whose child it is, and who holds it. */
export function ownersOf(
  object: Reference & { metadata: { labels?: Record<string, string>; finalizers?: string[] } },
): Owner[] {
  const { labels = {}, finalizers = [] } = object.metadata;
  const holders = finalizers.flatMap((finalizer): Owner[] => {
    const [, fn, owner] = HOLD.exec(finalizer) ?? [];
    return fn && owner ? [{ key: `${fn} ${owner}`, role: 'held' }] : [];
  });
  const fn = labels[FUNCTION_LABEL];
  const [owner, child] = labels[OWNER_LABEL]?.split('-') ?? [];
  return fn && owner && child === childHash(object) ? [{ key: `${fn} ${owner}`, role: 'child' }, ...holders] : holders;
}
