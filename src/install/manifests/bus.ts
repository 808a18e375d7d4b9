import type { Manifest } from '../../platform/kube/object.js';
import { NATS_SERVER_VERSION } from '../../platform/nats/server-version.js';
import { digest } from '../../platform/text/json.js';
import { ACCOUNTS_DIGEST } from '../credentials/accounts.js';
import { spreading } from './availability.js';
import { BUS, BUS_NODES, BUS_PORTS, hostOf, labelsOf, metadataOf, TLS_SECRET } from './names.js';
import { CONFINED, USER } from './pod.js';

const NODES = 3;
const CONFIG = '/etc/nats';
const TLS = '/etc/nats-tls';
const DATA = '/data';
const labels = labelsOf(BUS);
const selector = { matchLabels: labels };

/** The key of the bus's Secret that its configuration includes. */
export const KEYS_FILE = 'keys.conf';

/** Where the nodes find each other. */
export const ROUTES = Array.from(
  { length: NODES },
  (_, index) => `${BUS}-${index}.${hostOf(BUS_NODES)}:${BUS_PORTS.cluster}`,
);

const configOf = (tls: boolean): string => `include "${KEYS_FILE}"
server_name: $POD_NAME
listen: "0.0.0.0:${BUS_PORTS.client}"
http: "0.0.0.0:${BUS_PORTS.monitor}"
authorization { timeout: 20 }
# A login holds the user's permissions.
max_control_line: 64KB
resolver { type: full, dir: "${DATA}/accounts", allow_delete: true, hard_delete: true }
cluster {
  name: clusterbus
  listen: "0.0.0.0:${BUS_PORTS.cluster}"
  no_advertise: true
  authorization { user: route, password: $route_password, timeout: 20 }
  routes: $route_urls
}
${tls ? `tls { cert_file: "${TLS}/tls.crt", key_file: "${TLS}/tls.key", timeout: 20 }\n` : ''}`;

export function busIngress(name: string, ingress: object[]): Manifest {
  const spec = { podSelector: selector, policyTypes: ['Ingress'], ingress };
  return { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata: metadataOf(name, BUS), spec };
}

/** Three NATS nodes with JetStream. Their Secret comes from `credentials install`. */
export function bundledBus({ busTls = false }: { busTls?: boolean }): Manifest[] {
  const config = configOf(busTls);
  const service = (name: string, ports: (keyof typeof BUS_PORTS)[], more?: object): Manifest => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: metadataOf(name, BUS),
    spec: { selector: labels, ports: ports.map((port) => ({ name: port, port: BUS_PORTS[port] })), ...more },
  });
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: metadataOf(BUS), automountServiceAccountToken: false },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: metadataOf(BUS), data: { 'nats.conf': config } },
    service(BUS, ['client']),
    service(BUS_NODES, ['cluster', 'monitor'], { clusterIP: 'None', publishNotReadyAddresses: true }),
    // The monitoring port asks for no credentials, so it is left closed.
    busIngress(BUS, [
      { ports: [{ port: BUS_PORTS.client }] },
      { from: [{ podSelector: selector }], ports: [{ port: BUS_PORTS.cluster }] },
    ]),
    statefulSet(busTls, digest([config, ACCOUNTS_DIGEST])),
  ];
}

/** `configDigest` goes into an annotation, so that the nodes restart when what they read at start-up changes. */
function statefulSet(tls: boolean, configDigest: string): Manifest {
  const probe = (query: string): object => ({
    httpGet: { path: `/healthz${query}`, port: BUS_PORTS.monitor },
    timeoutSeconds: 5,
  });
  const container = {
    name: 'nats',
    image: `nats:${NATS_SERVER_VERSION}`,
    args: ['--config', `${CONFIG}/nats.conf`, '--jetstream', `--store_dir=${DATA}`],
    env: [
      { name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      { name: 'GOMEMLIMIT', value: '800MiB' },
    ],
    ports: Object.entries(BUS_PORTS).map(([name, containerPort]) => ({ name, containerPort })),
    // A node counts as started once its streams have caught up, so a rollout never takes the quorum.
    startupProbe: { ...probe(''), periodSeconds: 5, failureThreshold: 180 },
    readinessProbe: probe('?js-server-only=true'),
    livenessProbe: { ...probe('?js-enabled-only=true'), failureThreshold: 6 },
    resources: { requests: { cpu: '100m', memory: '256Mi' }, limits: { memory: '1Gi' } },
    securityContext: CONFINED,
    volumeMounts: [
      { name: 'config', mountPath: CONFIG, readOnly: true },
      ...(tls ? [{ name: 'tls', mountPath: TLS, readOnly: true }] : []),
      { name: 'data', mountPath: DATA },
    ],
  };
  const pod = {
    serviceAccountName: BUS,
    enableServiceLinks: false,
    securityContext: { fsGroup: USER, fsGroupChangePolicy: 'OnRootMismatch' },
    ...spreading(BUS),
    containers: [container],
    volumes: [
      { name: 'config', projected: { sources: [{ configMap: { name: BUS } }, { secret: { name: BUS } }] } },
      ...(tls ? [{ name: 'tls', secret: { secretName: TLS_SECRET } }] : []),
    ],
  };
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '10Gi' } } };
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: metadataOf(BUS),
    spec: {
      replicas: NODES,
      serviceName: BUS_NODES,
      // The nodes start together, because none is ready until a second one runs.
      podManagementPolicy: 'Parallel',
      selector,
      template: { metadata: { labels, annotations: { 'clusterbus.io/bus': configDigest } }, spec: pod },
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
    },
  };
}
