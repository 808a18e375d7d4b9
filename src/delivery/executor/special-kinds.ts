// The objects that a member's own controllers make or remove, and those that must never be made anew.
import { SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { Fields } from '../../platform/kube/managed-fields.js';
import type { KubeObject, Manifest, Reference } from '../../platform/kube/object.js';
import type { InventoryEntry } from '../wire/inventory-report.js';

export const isSecret = (kind: KindName): boolean => kind.kind === 'Secret' && kindId(kind) === 'Secret';

/** Such a Secret must never be in a task. */
export function hasSecretData(manifest: Manifest): boolean {
  const { data, stringData } = manifest as { data?: unknown; stringData?: unknown };
  const isEmpty = (map: unknown): boolean => typeof map === 'object' && Object.keys(map ?? {}).length === 0;
  return isSecret(manifest) && !(isEmpty(data ?? {}) && isEmpty(stringData ?? {}));
}

export const isCrd = (kind: KindName): boolean => kindId(kind) === 'CustomResourceDefinition.apiextensions.k8s.io';

/**
 * A marker records which revision of a bundle a member has. It is clusterbus's own, so its kind needs no permission, and
 * its deletion is never counted or held.
 */
export const isMarker = ({ apiVersion, kind, metadata: { namespace, name } }: Reference): boolean =>
  kind === 'ConfigMap' &&
  apiVersion === 'v1' &&
  namespace === SYSTEM_NAMESPACE &&
  name.startsWith('clusterbus-bundle-');

export const isJob = (kind: KindName): boolean => kind.kind === 'Job' && kindId(kind) === 'Job.batch';

/** Whether the entry is of a Job that has been on the member. It stays when the Job goes, so that the Job runs once. */
export const hasRun = (entry: InventoryEntry): boolean =>
  isJob(entry) && entry.uid !== undefined && entry.origin !== undefined && !entry.left;

const ENDINGS = ['Complete', 'Failed', 'SuccessCriteriaMet', 'FailureTarget'];

export function hasFinished(job: KubeObject): boolean {
  const { status } = job as { status?: { completionTime?: string; conditions?: { type: string; status: string }[] } };
  const ended = status?.conditions?.some((each) => ENDINGS.includes(each.type) && each.status === 'True');
  return ended === true || status?.completionTime !== undefined;
}

/** A member makes this account in each namespace, and pods lose their tokens if it is deleted. */
export const isDefaultAccount = ({ apiVersion, kind, metadata }: Reference): boolean =>
  kind === 'ServiceAccount' && apiVersion === 'v1' && metadata.name === 'default';

/** The fields of a manifest besides its kind and metadata. */
export const contentKeysOf = ({ apiVersion, kind, metadata, ...content }: Manifest): string[] => Object.keys(content);

/** Such a manifest asks only that what was set before is taken away. */
export const isBlankAccount = (manifest: Manifest): boolean =>
  isDefaultAccount(manifest) &&
  contentKeysOf(manifest).length === 0 &&
  Object.keys({ ...manifest.metadata.labels, ...manifest.metadata.annotations }).length === 0;

/** Whether the manifest takes `clusterIP: None` out of a Service. A server accepts that, and keeps the value. */
export function dropsHeadless(live: KubeObject, own: Fields, manifest: Manifest): boolean {
  const [before, after] = [live, manifest].map((each) => (each as { spec?: Record<string, unknown> }).spec);
  const wasSent = kindId(live) === 'Service' && before?.clusterIP === 'None' && own['f:spec']?.['f:clusterIP'];
  return Boolean(wasSent) && !after?.clusterIP && after?.type !== 'ExternalName';
}

const IRREPLACEABLE = [
  'Namespace',
  'PersistentVolume',
  'PersistentVolumeClaim',
  'CustomResourceDefinition.apiextensions.k8s.io',
];

/** False for the kinds whose deletion takes data with it. */
export const isReplaceable = (kind: KindName): boolean => !IRREPLACEABLE.includes(kindId(kind));
