// All that `import … from 'clusterbus'` offers. The map of the other folders is in docs/design/architecture.md.
export * from './api/built-in-kinds.js';
export { BundleContent } from './api/bundle-content.js';
export { readBundleContent } from './api/bundle-content-format.js';
export { BundleRevision } from './api/bundle-revision.js';
export { BundleRollout } from './api/bundle-rollout.js';
export { ControlPlane } from './api/control-plane.js';
export { ConfigMap, Namespace, Secret } from './api/core.js';
export { DataStore } from './api/data-store.js';
export { FleetBundle } from './api/fleet-bundle.js';
export { MemberCluster } from './api/member-cluster.js';
export { NatsBroker } from './api/nats-broker.js';
export { Propagation } from './api/propagation.js';
export type { Connection, Context } from './sdk/context.js';
export { deletionHolds } from './sdk/deletion-holds.js';
export type { Delivery, DeliveryRules, Inventory, InventoryItem } from './sdk/delivery.js';
export {
  defineDriver,
  type Driver,
  type DriverContext,
  type DriverMember,
  type ProvisionedCluster,
} from './sdk/driver.js';
export { compileExpression, type Expression } from './platform/cel/expression.js';
export { PermanentError } from './platform/errors.js';
export { ApiError } from './platform/kube/api-error.js';
export { splitByAuthor } from './platform/kube/authorship.js';
export { defineFunction, type FunctionDefinition, watching } from './sdk/function.js';
export { defineKind, type Kind, type ObjectOf } from './sdk/kind.js';
export type { MemberReader } from './sdk/member.js';
export { deriveName } from './sdk/names.js';
export type { Condition, KubeObject, Manifest, Reference } from './platform/kube/object.js';
export { type Outcome, requeue, skip } from './sdk/outcome.js';
export { diagnosePods } from './sdk/pods.js';
export { type LabelSelector, selects } from './platform/kube/selector.js';
export { stableHash } from './sdk/stable-hash.js';
export type { Step } from './sdk/step.js';
export type { BodyOf } from './sdk/writes.js';
export { type HubEvent, subscribe, type Subscription, type TaskMessage } from './roles/subscriber/index.js';
