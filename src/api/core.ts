import type { Json, V1NamespaceCondition } from '../platform/kube/models.js';
import type { KubeObject } from '../platform/kube/object.js';
import { defineKind } from '../sdk/kind.js';

export type ConfigMap = KubeObject & {
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
  immutable?: boolean;
};
export const ConfigMap = defineKind<ConfigMap, 'v1', 'ConfigMap'>({ apiVersion: 'v1', kind: 'ConfigMap' });

export type Secret = KubeObject & {
  type?: string;
  /** The values are base64. */
  data?: Record<string, string>;
  /** For writing values as plain text. An API server never returns it. */
  stringData?: Record<string, string>;
  immutable?: boolean;
};
export const Secret = defineKind<Secret, 'v1', 'Secret'>({ apiVersion: 'v1', kind: 'Secret' });

export type Namespace = KubeObject & {
  spec?: { finalizers?: string[] };
  status?: { phase?: 'Active' | 'Terminating'; conditions?: Json<V1NamespaceCondition>[] };
};
export const Namespace = defineKind<Namespace, 'v1', 'Namespace'>({
  apiVersion: 'v1',
  kind: 'Namespace',
  scope: 'Cluster',
});
