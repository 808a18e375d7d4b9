// What is known of a kind without asking a member: its scope, and its place in the order of delivery.
import type { Manifest, Reference } from 'clusterbus';
import { isObject } from './json.js';

type Typed = Pick<Reference, 'apiVersion' | 'kind'>;

export const groupOf = ({ apiVersion }: Typed): string => apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));

/** Names a kind whatever its version: `Secret`, `Deployment.apps`. */
export const kindIdOf = (object: Typed): string => [object.kind, groupOf(object)].filter(Boolean).join('.');

/** Equal for two manifests of the same object on a member. */
export const identityOf = (object: Reference): string =>
  `${kindIdOf(object)}/${object.metadata.namespace ?? ''}/${object.metadata.name}`;

export const describeObject = ({ kind, metadata: { namespace, name } }: Reference): string =>
  `${kind} ${namespace ? `${namespace}/` : ''}${name}`;

export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';

/** The API groups of Kubernetes itself, each with its cluster-scoped kinds. */
const BUILT_IN = new Map<string, readonly string[] | 'all'>([
  ['', ['Namespace', 'Node', 'PersistentVolume', 'ComponentStatus']],
  ['admissionregistration.k8s.io', 'all'],
  ['apiextensions.k8s.io', 'all'],
  ['apiregistration.k8s.io', 'all'],
  ['apps', []],
  ['autoscaling', []],
  ['batch', []],
  ['certificates.k8s.io', ['CertificateSigningRequest', 'ClusterTrustBundle']],
  ['coordination.k8s.io', []],
  ['discovery.k8s.io', []],
  ['events.k8s.io', []],
  ['flowcontrol.apiserver.k8s.io', 'all'],
  ['networking.k8s.io', ['IngressClass', 'IPAddress', 'ServiceCIDR']],
  ['node.k8s.io', 'all'],
  ['policy', ['PodSecurityPolicy']],
  ['rbac.authorization.k8s.io', ['ClusterRole', 'ClusterRoleBinding']],
  ['resource.k8s.io', ['DeviceClass', 'DeviceTaintRule', 'ResourceSlice']],
  ['scheduling.k8s.io', ['PriorityClass']],
  ['storage.k8s.io', ['CSIDriver', 'CSINode', 'StorageClass', 'VolumeAttachment', 'VolumeAttributesClass']],
]);

/** `undefined` for a custom kind whose CRD is not among the objects. */
export type ScopeOf = (object: Typed) => 'Cluster' | 'Namespaced' | undefined;

export function scopesAmong(objects: readonly Manifest[]): ScopeOf {
  const custom = new Map<string, 'Cluster' | 'Namespaced'>();
  for (const { spec } of objects.filter((object) => kindIdOf(object) === CRD)) {
    if (!isObject(spec) || !isObject(spec.names)) continue;
    custom.set([spec.names.kind, spec.group].join('.'), spec.scope === 'Cluster' ? 'Cluster' : 'Namespaced');
  }
  return (object) => {
    const clusterScoped = BUILT_IN.get(groupOf(object));
    if (!clusterScoped) return custom.get(kindIdOf(object));
    return clusterScoped === 'all' || clusterScoped.includes(object.kind) ? 'Cluster' : 'Namespaced';
  };
}

export const STAGES = { definitions: 10, configuration: 20, workloads: 30, extensions: 40, custom: 50 };

const WORKLOAD_GROUPS = ['apps', 'autoscaling', 'batch', 'discovery.k8s.io', 'policy'];
const WORKLOAD_KINDS = ['Service', 'Endpoints', 'Pod', 'ReplicationController', 'Ingress.networking.k8s.io'];
const EXTENSION_GROUPS = ['admissionregistration.k8s.io', 'apiregistration.k8s.io'];

export function defaultStageOf(object: Manifest): number {
  const [group, kind] = [groupOf(object), kindIdOf(object)];
  // It must be deleted before the roles that feed it. Kubernetes applies it after each change to those, which would
  // create it again.
  if (kind === 'ClusterRole.rbac.authorization.k8s.io' && object.aggregationRule) return STAGES.configuration + 1;
  if (kind === CRD || kind === 'Namespace') return STAGES.definitions;
  if (WORKLOAD_GROUPS.includes(group) || WORKLOAD_KINDS.includes(kind)) return STAGES.workloads;
  if (EXTENSION_GROUPS.includes(group)) return STAGES.extensions;
  return BUILT_IN.has(group) ? STAGES.configuration : STAGES.custom;
}

/** To delete one of these is to delete data. */
export const holdsData = (object: Typed): boolean =>
  [CRD, 'Namespace', 'PersistentVolume', 'PersistentVolumeClaim'].includes(kindIdOf(object));
