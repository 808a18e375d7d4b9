// Kubernetes' common kinds. Each name is both a kind and the type of its objects. core.ts has the three that
// clusterbus itself uses.
import type * as Models from '../platform/kube/models.js';
import type { Metadata } from '../platform/kube/object.js';
import type { Kind, KindId } from '../sdk/kind.js';

/** An API server sends a `spec` even if it is empty, although the models make it optional. */
type BuiltIn<ApiVersion, Name, Model> = { apiVersion: ApiVersion; kind: Name; metadata: Metadata } & Models.Json<
  Omit<Model, 'apiVersion' | 'kind' | 'metadata' | 'spec'> & Required<Pick<Model, 'spec' & keyof Model>>
>;

/** A role that has no rules has `rules: null`. */
type WithNullRules<Model extends { rules?: unknown }> = Omit<Model, 'rules'> & { rules?: Model['rules'] | null };

/** Like `defineKind`, without its checks, which every process would pay for at its start. */
const builtIn = <T extends BuiltIn<string, string, unknown>>(
  apiVersion: T['apiVersion'],
  kind: T['kind'],
  scope: 'Namespaced' | 'Cluster' = 'Namespaced',
): Kind<T, KindId<T['apiVersion'], T['kind']>> => ({ apiVersion, kind, scope });

export type Pod = BuiltIn<'v1', 'Pod', Models.V1Pod>;
export const Pod = builtIn<Pod>('v1', 'Pod');

export type Service = BuiltIn<'v1', 'Service', Models.V1Service>;
export const Service = builtIn<Service>('v1', 'Service');

export type ServiceAccount = BuiltIn<'v1', 'ServiceAccount', Models.V1ServiceAccount>;
export const ServiceAccount = builtIn<ServiceAccount>('v1', 'ServiceAccount');

export type Node = BuiltIn<'v1', 'Node', Models.V1Node>;
export const Node = builtIn<Node>('v1', 'Node', 'Cluster');

export type PersistentVolume = BuiltIn<'v1', 'PersistentVolume', Models.V1PersistentVolume>;
export const PersistentVolume = builtIn<PersistentVolume>('v1', 'PersistentVolume', 'Cluster');

export type PersistentVolumeClaim = BuiltIn<'v1', 'PersistentVolumeClaim', Models.V1PersistentVolumeClaim>;
export const PersistentVolumeClaim = builtIn<PersistentVolumeClaim>('v1', 'PersistentVolumeClaim');

export type ResourceQuota = BuiltIn<'v1', 'ResourceQuota', Models.V1ResourceQuota>;
export const ResourceQuota = builtIn<ResourceQuota>('v1', 'ResourceQuota');

export type LimitRange = BuiltIn<'v1', 'LimitRange', Models.V1LimitRange>;
export const LimitRange = builtIn<LimitRange>('v1', 'LimitRange');

export type Event = BuiltIn<'v1', 'Event', Models.CoreV1Event>;
export const Event = builtIn<Event>('v1', 'Event');

export type Deployment = BuiltIn<'apps/v1', 'Deployment', Models.V1Deployment>;
export const Deployment = builtIn<Deployment>('apps/v1', 'Deployment');

export type StatefulSet = BuiltIn<'apps/v1', 'StatefulSet', Models.V1StatefulSet>;
export const StatefulSet = builtIn<StatefulSet>('apps/v1', 'StatefulSet');

export type DaemonSet = BuiltIn<'apps/v1', 'DaemonSet', Models.V1DaemonSet>;
export const DaemonSet = builtIn<DaemonSet>('apps/v1', 'DaemonSet');

export type ReplicaSet = BuiltIn<'apps/v1', 'ReplicaSet', Models.V1ReplicaSet>;
export const ReplicaSet = builtIn<ReplicaSet>('apps/v1', 'ReplicaSet');

export type Job = BuiltIn<'batch/v1', 'Job', Models.V1Job>;
export const Job = builtIn<Job>('batch/v1', 'Job');

export type CronJob = BuiltIn<'batch/v1', 'CronJob', Models.V1CronJob>;
export const CronJob = builtIn<CronJob>('batch/v1', 'CronJob');

export type HorizontalPodAutoscaler = BuiltIn<
  'autoscaling/v2',
  'HorizontalPodAutoscaler',
  Models.V2HorizontalPodAutoscaler
>;
export const HorizontalPodAutoscaler = builtIn<HorizontalPodAutoscaler>('autoscaling/v2', 'HorizontalPodAutoscaler');

export type PodDisruptionBudget = BuiltIn<'policy/v1', 'PodDisruptionBudget', Models.V1PodDisruptionBudget>;
export const PodDisruptionBudget = builtIn<PodDisruptionBudget>('policy/v1', 'PodDisruptionBudget');

export type Ingress = BuiltIn<'networking.k8s.io/v1', 'Ingress', Models.V1Ingress>;
export const Ingress = builtIn<Ingress>('networking.k8s.io/v1', 'Ingress');

export type IngressClass = BuiltIn<'networking.k8s.io/v1', 'IngressClass', Models.V1IngressClass>;
export const IngressClass = builtIn<IngressClass>('networking.k8s.io/v1', 'IngressClass', 'Cluster');

export type NetworkPolicy = BuiltIn<'networking.k8s.io/v1', 'NetworkPolicy', Models.V1NetworkPolicy>;
export const NetworkPolicy = builtIn<NetworkPolicy>('networking.k8s.io/v1', 'NetworkPolicy');

export type EndpointSlice = BuiltIn<'discovery.k8s.io/v1', 'EndpointSlice', Models.V1EndpointSlice>;
export const EndpointSlice = builtIn<EndpointSlice>('discovery.k8s.io/v1', 'EndpointSlice');

export type Role = BuiltIn<'rbac.authorization.k8s.io/v1', 'Role', WithNullRules<Models.V1Role>>;
export const Role = builtIn<Role>('rbac.authorization.k8s.io/v1', 'Role');

export type RoleBinding = BuiltIn<'rbac.authorization.k8s.io/v1', 'RoleBinding', Models.V1RoleBinding>;
export const RoleBinding = builtIn<RoleBinding>('rbac.authorization.k8s.io/v1', 'RoleBinding');

export type ClusterRole = BuiltIn<'rbac.authorization.k8s.io/v1', 'ClusterRole', WithNullRules<Models.V1ClusterRole>>;
export const ClusterRole = builtIn<ClusterRole>('rbac.authorization.k8s.io/v1', 'ClusterRole', 'Cluster');

export type ClusterRoleBinding = BuiltIn<
  'rbac.authorization.k8s.io/v1',
  'ClusterRoleBinding',
  Models.V1ClusterRoleBinding
>;
export const ClusterRoleBinding = builtIn<ClusterRoleBinding>(
  'rbac.authorization.k8s.io/v1',
  'ClusterRoleBinding',
  'Cluster',
);

export type StorageClass = BuiltIn<'storage.k8s.io/v1', 'StorageClass', Models.V1StorageClass>;
export const StorageClass = builtIn<StorageClass>('storage.k8s.io/v1', 'StorageClass', 'Cluster');

export type PriorityClass = BuiltIn<'scheduling.k8s.io/v1', 'PriorityClass', Models.V1PriorityClass>;
export const PriorityClass = builtIn<PriorityClass>('scheduling.k8s.io/v1', 'PriorityClass', 'Cluster');

export type Lease = BuiltIn<'coordination.k8s.io/v1', 'Lease', Models.V1Lease>;
export const Lease = builtIn<Lease>('coordination.k8s.io/v1', 'Lease');
