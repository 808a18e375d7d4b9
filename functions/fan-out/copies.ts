import type { DeliveryRules, KubeObject, Manifest } from 'clusterbus';
import { isHubOnly, type KeyChanges } from './hub-only-keys.js';
import { referenceTo } from './secrets.js';
import { withoutServerSet } from './server-set.js';

/** Whether a copy may lack this label although the hub's object had it. Earlier releases left out `instance`. */
export const mayBeLeftOut = (key: string): boolean =>
  key === 'app.kubernetes.io/instance' || isHubOnly(key, 'Helm') === true;

export function isSendableNamespace({ metadata: { name, deletionTimestamp } }: KubeObject): boolean {
  return !deletionTimestamp && name !== 'default' && name !== 'clusterbus-system' && !name.startsWith('kube-');
}

/** Names a kind whatever its version: `ConfigMap`, `Deployment.apps`. */
export function kindOf({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  return apiVersion.includes('/') ? `${kind}.${apiVersion.replace(/\/.*/, '')}` : kind;
}

/** What every cluster puts into each of its namespaces. */
const EVERYWHERE = ['ConfigMap kube-root-ca.crt', 'ConfigMap openshift-service-ca.crt'];

/** Owners whose controller runs in every cluster. */
const BUILT_IN_OWNER = /^(Service|ReplicationController|Pod|Node|\w+\.(apps|batch))$/;

/**
 * Whether the object's controller is of one of these kinds. If an owner is sent, the member creates the children
 * itself.
 */
export function isChildOf({ metadata }: KubeObject, kinds: ReadonlySet<string>): boolean {
  return metadata.ownerReferences?.some((owner) => owner.controller && kinds.has(kindOf(owner))) === true;
}

/** False for an object that is being deleted, or that every member creates for itself. */
export function isSendable(object: KubeObject): boolean {
  const { name, deletionTimestamp, ownerReferences, labels = {} } = object.metadata;
  const owner = ownerReferences?.find(({ controller }) => controller);
  if (deletionTimestamp || (owner && BUILT_IN_OWNER.test(kindOf(owner)))) return false;
  if (labels['endpoints.kubernetes.io/managed-by'] === 'endpoint-controller') return false;
  return !EVERYWHERE.includes(`${kindOf(object)} ${name}`);
}

/** A hub's object as members get it, and the rules that follow from what was left out. */
export interface Copy {
  manifest: Manifest;
  rules: Pick<DeliveryRules, 'keep' | 'filled' | 'sourceUid' | 'secret'>;
}

/** By the object, and then by the other arguments of `copyOf`. */
const copies = new WeakMap<KubeObject, Map<string, Copy>>();

/** `autoscaled`: an autoscaler of the object is sent too. */
export function copyOf(object: KubeObject, keys?: KeyChanges, autoscaled = false): Copy {
  const variant = `${keys?.add.join() ?? ''} ${keys?.remove.join() ?? ''} ${String(autoscaled)}`;
  const known = copies.get(object) ?? new Map<string, Copy>();
  const copy = known.get(variant) ?? makeCopy(object, keys, autoscaled);
  copies.set(object, known.set(variant, copy));
  return copy;
}

function makeCopy(object: KubeObject, keys: KeyChanges | undefined, autoscaled: boolean): Copy {
  const { name, namespace, uid } = object.metadata;
  if (kindOf(object) === 'Secret' && namespace)
    return { manifest: referenceTo(object, keys), rules: { sourceUid: uid, secret: { namespace, name } } };
  const { written, filled, keep } = withoutServerSet(kindOf(object), object, autoscaled);
  const metadata: Manifest['metadata'] = { name, ...(namespace && { namespace }) };
  const listed = new Set<string>();
  for (const field of ['labels', 'annotations'] as const) {
    const kept = Object.entries(object.metadata[field] ?? {}).filter(([key, value]) => {
      const hubOnly = isHubOnly(key, value, keys);
      if (hubOnly === undefined) return Object.hasOwn(written.metadata[field] ?? {}, key);
      listed.add(`/metadata/${field}/${key.replace('/', '~1')}`);
      return !hubOnly;
    });
    if (kept.length > 0) metadata[field] = Object.fromEntries(kept);
  }
  const unlisted = filled.filter(({ path }) => !listed.has(path));
  return {
    manifest: Object.freeze({ ...written, metadata }),
    // A namespace is never replaced, so it needs no `sourceUid`.
    rules: {
      ...(namespace && { sourceUid: uid }),
      ...(keep && { keep }),
      ...(unlisted.length > 0 && { filled: unlisted }),
    },
  };
}
