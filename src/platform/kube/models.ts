// The types of Kubernetes' own kinds, from the official client. Nothing here exists at run time. Each model is named by
// its file, because the package's index would add all of the client's APIs to every user's type check.
export type { CoreV1Event } from '@kubernetes/client-node/dist/gen/models/CoreV1Event.js';
export type { V1ClusterRole } from '@kubernetes/client-node/dist/gen/models/V1ClusterRole.js';
export type { V1ClusterRoleBinding } from '@kubernetes/client-node/dist/gen/models/V1ClusterRoleBinding.js';
export type { V1CronJob } from '@kubernetes/client-node/dist/gen/models/V1CronJob.js';
export type { V1DaemonSet } from '@kubernetes/client-node/dist/gen/models/V1DaemonSet.js';
export type { V1Deployment } from '@kubernetes/client-node/dist/gen/models/V1Deployment.js';
export type { V1EndpointSlice } from '@kubernetes/client-node/dist/gen/models/V1EndpointSlice.js';
export type { V1Ingress } from '@kubernetes/client-node/dist/gen/models/V1Ingress.js';
export type { V1IngressClass } from '@kubernetes/client-node/dist/gen/models/V1IngressClass.js';
export type { V1Job } from '@kubernetes/client-node/dist/gen/models/V1Job.js';
export type { V1Lease } from '@kubernetes/client-node/dist/gen/models/V1Lease.js';
export type { V1LimitRange } from '@kubernetes/client-node/dist/gen/models/V1LimitRange.js';
export type { V1NamespaceCondition } from '@kubernetes/client-node/dist/gen/models/V1NamespaceCondition.js';
export type { V1NetworkPolicy } from '@kubernetes/client-node/dist/gen/models/V1NetworkPolicy.js';
export type { V1Node } from '@kubernetes/client-node/dist/gen/models/V1Node.js';
export type { V1PersistentVolume } from '@kubernetes/client-node/dist/gen/models/V1PersistentVolume.js';
export type { V1PersistentVolumeClaim } from '@kubernetes/client-node/dist/gen/models/V1PersistentVolumeClaim.js';
export type { V1Pod } from '@kubernetes/client-node/dist/gen/models/V1Pod.js';
export type { V1PodDisruptionBudget } from '@kubernetes/client-node/dist/gen/models/V1PodDisruptionBudget.js';
export type { V1PriorityClass } from '@kubernetes/client-node/dist/gen/models/V1PriorityClass.js';
export type { V1ReplicaSet } from '@kubernetes/client-node/dist/gen/models/V1ReplicaSet.js';
export type { V1ResourceQuota } from '@kubernetes/client-node/dist/gen/models/V1ResourceQuota.js';
export type { V1Role } from '@kubernetes/client-node/dist/gen/models/V1Role.js';
export type { V1RoleBinding } from '@kubernetes/client-node/dist/gen/models/V1RoleBinding.js';
export type { V1Service } from '@kubernetes/client-node/dist/gen/models/V1Service.js';
export type { V1ServiceAccount } from '@kubernetes/client-node/dist/gen/models/V1ServiceAccount.js';
export type { V1StatefulSet } from '@kubernetes/client-node/dist/gen/models/V1StatefulSet.js';
export type { V1StorageClass } from '@kubernetes/client-node/dist/gen/models/V1StorageClass.js';
export type { V2HorizontalPodAutoscaler } from '@kubernetes/client-node/dist/gen/models/V2HorizontalPodAutoscaler.js';

/** The client puts `_` before a field that is a reserved word in some language, such as `default` and `from`. */
type WireName<Field> = Field extends `_${infer Name}` ? Name : Field;

/** Kubernetes sends these as `null` while they are unset. */
type NullWhenUnset = 'lastProbeTime' | 'eventTime' | 'firstTimestamp' | 'lastTimestamp';

/** A model as JSON has it. The client turns times into `Date`s and renames fields, and clusterbus does neither. */
export type Json<Model> = unknown extends Model
  ? unknown
  : Model extends Date
    ? string
    : Model extends readonly (infer Item)[]
      ? Json<Item>[]
      : Model extends object
        ? Fields<keyof Model extends WireName<keyof Model> ? Model : Renamed<Model>>
        : Model;

type Fields<Model> = { [Field in keyof Model]: Json<Model[Field]> | (Field extends NullWhenUnset ? null : never) };

/** Only for the models that need it, since an editor shows no documentation for a field that was mapped to a name. */
type Renamed<Model> = { [Field in keyof Model as WireName<Field>]: Model[Field] };
