import { SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import type { Manifest } from '../../platform/kube/object.js';
import { digest } from '../../platform/text/json.js';

/** The bus's StatefulSet, its Service for clients, and its Secret. */
export const BUS = 'clusterbus-bus';
/** The Service that gives each node a name. */
export const BUS_NODES = `${BUS}-nodes`;
/** The Secret that the user provides for TLS, with `tls.crt`, `tls.key` and `ca.crt`. */
export const TLS_SECRET = `${BUS}-tls`;

export const BUS_PORTS = { client: 4222, cluster: 6222, monitor: 8222 };

export const hostOf = (service: string): string => `${service}.${SYSTEM_NAMESPACE}.svc`;
export const BUS_URL = `nats://${hostOf(BUS)}:${BUS_PORTS.client}`;

/** The longest name of a workload. It leaves room for the suffixes that KEDA and Knative add. */
const LONGEST = 52;

export function workloadName(user: string): string {
  const whole = `clusterbus-${user}`;
  return whole.length <= LONGEST ? whole : `${whole.slice(0, LONGEST - 11)}-${digest(user, 10)}`;
}

export const labelsOf = (name: string): Record<string, string> => ({
  'app.kubernetes.io/name': name,
  'app.kubernetes.io/part-of': 'clusterbus',
});

/** The metadata of an object in the install's namespace that belongs to the workload `app`. */
export const metadataOf = (name: string, app = name): Manifest['metadata'] => ({
  name,
  namespace: SYSTEM_NAMESPACE,
  labels: labelsOf(app),
});

/**
 * The install's namespace, which enforces a Pod Security level. Knative's sidecar has no seccomp profile unless its
 * operator asks for that, so by default `restricted` only warns.
 */
export const namespaceAt = (level: 'baseline' | 'restricted' = 'baseline'): Manifest => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: {
    name: SYSTEM_NAMESPACE,
    labels: { 'pod-security.kubernetes.io/enforce': level, 'pod-security.kubernetes.io/warn': 'restricted' },
  },
});

export const NAMESPACE = namespaceAt();
