import { defineKind, type KubeObject, type LabelSelector, type Manifest, type NatsBroker } from 'clusterbus';
import { CONFIG_DIR, DATA_DIR } from './config.js';
import { baseNameOf, headlessServiceOf, labelsOf, PORTS, serverSecretOf } from './names.js';
import { amountOf, type Safeguards, safeguardsOf } from './safeguards.js';

type Resources = NatsBroker['spec']['resources'];
type Counts = Partial<Record<'observedGeneration' | 'replicas' | 'readyReplicas' | 'updatedReplicas', number>>;

interface Container {
  image?: string;
  resources?: Resources;
  env?: { name: string }[];
  lifecycle?: object;
}

export interface StatefulSet extends KubeObject {
  spec: {
    replicas: number;
    selector: LabelSelector;
    template: { metadata: { annotations?: Record<string, string> }; spec: { containers: Container[] } };
  };
  status?: Counts & { updateRevision?: string };
}

export const StatefulSet = defineKind<StatefulSet>({ apiVersion: 'apps/v1', kind: 'StatefulSet' });

const IMAGE = 'nats:2.15.3-alpine';
const USER = 1000;
const CONFIG_CHECKSUM = 'clusterbus.io/config';

export const CLAIM_TEMPLATE = 'data';
/**
 * The annotation that says which servers can form a cluster: "single", or a checksum of the route password. Servers
 * with different values cannot work together, so a change cannot be a rolling update.
 */
export const PEER_GROUP = 'clusterbus.io/peerage';

/** The API server rewrites quantities, such as 0.5 to 500m. */
const comparable = (resources: Resources): string =>
  JSON.stringify(
    [resources?.requests, resources?.limits].map((amounts = {}) =>
      Object.keys(amounts)
        .sort()
        .map((name) => [name, amountOf(amounts[name])]),
    ),
  );

/**
 * Whether the pods lack the safeguards, and nothing else calls for a restart. They then stay as they are, because a
 * restart loses each stream that is in one server's memory only.
 */
function staysUnguarded({ spec: { template } }: StatefulSet, { spec }: NatsBroker, config: string): boolean {
  const [{ image, resources, env, lifecycle } = {}] = template.spec.containers;
  if (lifecycle !== undefined || env?.some(({ name }) => name === 'GOMEMLIMIT')) return false;
  return (
    template.metadata.annotations?.[CONFIG_CHECKSUM] === config &&
    image === (spec.image ?? IMAGE) &&
    comparable(resources) === comparable(spec.resources)
  );
}

/** The broker's StatefulSet, which is to replace `old`. A change of `checksums.config` rolls the pods. */
export function statefulSetOf(
  broker: NatsBroker,
  checksums: { config: string; peerGroup: string },
  old?: StatefulSet,
): Manifest {
  const { env, lifecycle, terminationGracePeriodSeconds }: Safeguards =
    old && staysUnguarded(old, broker, checksums.config) ? { env: [] } : safeguardsOf(broker);
  const { size, image = IMAGE, storage, resources } = broker.spec;
  const labels = labelsOf(broker);
  const probe = (query: string): object => ({
    httpGet: { port: 'monitor', path: `/healthz${query}` },
    timeoutSeconds: 5,
  });
  const container = {
    name: 'nats',
    image,
    args: ['--config', `${CONFIG_DIR}/nats.conf`, '--name', '$(POD_NAME)'],
    env: [{ name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }, ...env],
    lifecycle,
    ports: Object.entries(PORTS).map(([name, containerPort]) => ({ name, containerPort })),
    resources,
    volumeMounts: [
      { name: 'config', mountPath: CONFIG_DIR, readOnly: true },
      { name: CLAIM_TEMPLATE, mountPath: DATA_DIR },
    ],
    // The full health check passes once a server has a leader and has caught up, so a rolling update waits for that.
    // The other two probes are weaker, because a server that has lost its peers can still serve its clients.
    startupProbe: { ...probe(''), periodSeconds: 5, failureThreshold: 360 },
    readinessProbe: probe('?js-server-only=true'),
    livenessProbe: probe('?js-enabled-only=true'),
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
  };
  const sources = [
    { configMap: { name: baseNameOf(broker) } },
    { secret: { name: serverSecretOf(broker), items: [{ key: 'auth.conf', path: 'auth.conf' }] } },
  ];
  const pod = {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER,
      runAsGroup: USER,
      fsGroup: USER,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: 'kubernetes.io/hostname',
        whenUnsatisfiable: 'ScheduleAnyway',
        labelSelector: { matchLabels: labels },
      },
    ],
    containers: [container],
    volumes: [{ name: 'config', projected: { sources } }],
  };
  const claim = {
    accessModes: ['ReadWriteOnce'],
    storageClassName: storage.className,
    resources: { requests: { storage: storage.size } },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name: baseNameOf(broker), labels, annotations: { [PEER_GROUP]: checksums.peerGroup } },
    spec: {
      replicas: size,
      serviceName: headlessServiceOf(broker),
      // The first server of a cluster is not ready until others have started.
      podManagementPolicy: 'Parallel',
      // Only the finalizer deletes claims, so that the deletionPolicy at the time of the deletion decides.
      persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' },
      selector: { matchLabels: labels },
      template: { metadata: { labels, annotations: { [CONFIG_CHECKSUM]: checksums.config } }, spec: pod },
      volumeClaimTemplates: [{ metadata: { name: CLAIM_TEMPLATE }, spec: claim }],
    },
  };
}
