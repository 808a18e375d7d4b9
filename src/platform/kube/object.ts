export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface Metadata {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
}

/** An object as an API server returns it. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

/**
 * Names one object. Any `KubeObject` is a valid reference. With a `uid`, it matches no later object of the same name.
 */
export interface Reference {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; uid?: string };
}

/** An object as one writes it. */
export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  [field: string]: unknown;
}

export interface Condition {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  /** One CamelCase word. */
  reason: string;
  message: string;
  observedGeneration?: number;
  lastTransitionTime: string;
}

/** A condition as a function sets it: the generation and the time of transition are filled in. */
export type ConditionUpdate = Pick<Condition, 'type' | 'status' | 'reason'> & { message?: string };

/** An object's namespace and name. A cluster-scoped object has no namespace. */
export interface NamespacedName {
  namespace?: string;
  name: string;
}

/** For an object that is kept in memory, where `managedFields` would take most of the room. */
export function withoutManagedFields<T extends KubeObject>(object: T): T {
  const { managedFields, ...metadata } = object.metadata as Metadata & { managedFields?: unknown };
  return { ...object, metadata };
}
