import type { KubeObject, Manifest } from 'clusterbus';
import { dropServerSet } from './server-set.js';

/**
 * Labels and annotations that describe the hub's copy. On a member, they would make tools such as Helm treat the copy
 * as theirs.
 */
const HUB_ONLY = [
  /^kubernetes\.io\/metadata\.name$/,
  /^kubectl\.kubernetes\.io\/last-applied-configuration$/,
  /^applyset\.kubernetes\.io\//,
  /^(meta\.)?helm\.sh\//,
  /^([a-z0-9.-]+\.)?fluxcd\.io\//,
  /^argocd\.argoproj\.io\//,
  // Argo CD's tracking label, which is Helm's release name too.
  /^app\.kubernetes\.io\/instance$/,
  /^openshift\.io\/sa\.scc\./,
  /^deployment\.kubernetes\.io\/revision$/,
  /^deprecated\.daemonset\.template\.generation$/,
  /^(pv|volume|volume\.beta)\.kubernetes\.io\/(bind-completed|bound-by-controller|storage-provisioner|selected-node|storage-resizer)$/,
  /^clusterbus\.io\/(managed|function|owner|inventory)$/,
  /^sent\.clusterbus\.io\//,
];

function isHubOnly(key: string, value: string): boolean {
  return (key === 'app.kubernetes.io/managed-by' && value === 'Helm') || HUB_ONLY.some((each) => each.test(key));
}

/** Whether a copy may lack this label although the hub's object had it. */
export const mayBeLeftOut = (key: string): boolean => isHubOnly(key, 'Helm');

export function isSendableNamespace({ metadata: { name, deletionTimestamp } }: KubeObject): boolean {
  return !deletionTimestamp && name !== 'default' && name !== 'clusterbus-system' && !name.startsWith('kube-');
}

/** Names a kind whatever its version: `ConfigMap`, `Deployment.apps`. */
export function kindOf({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  return apiVersion.includes('/') ? `${kind}.${apiVersion.replace(/\/.*/, '')}` : kind;
}

/** What every cluster puts into each of its namespaces. */
const EVERYWHERE = ['ConfigMap kube-root-ca.crt', 'ConfigMap openshift-service-ca.crt', 'ServiceAccount default'];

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
  // A default ServiceAccount is sent if someone has configured it.
  const configured = 'imagePullSecrets' in object || 'automountServiceAccountToken' in object;
  return configured || !EVERYWHERE.includes(`${kindOf(object)} ${name}`);
}

const manifests = new WeakMap<KubeObject, Manifest>();

/** A hub's object as members get it. */
export function manifestOf(object: KubeObject): Manifest {
  const known = manifests.get(object);
  if (known) return known;
  const { apiVersion, kind, metadata: own, status, ...content } = object as KubeObject & { status?: unknown };
  const metadata: Manifest['metadata'] = { name: own.name, ...(own.namespace && { namespace: own.namespace }) };
  for (const field of ['labels', 'annotations'] as const) {
    const kept = Object.entries(own[field] ?? {}).filter(([key, value]) => !isHubOnly(key, value));
    if (kept.length > 0) metadata[field] = Object.fromEntries(kept);
  }
  const copy = { kind, apiVersion, metadata, ...structuredClone(content) };
  dropServerSet(kindOf(object), copy, object);
  manifests.set(object, Object.freeze(copy));
  return copy;
}
