import { VERSION } from '../../platform/process/version.js';
import { inboxOf } from '../credentials/rights.js';
import { BUS_URL, TLS_SECRET } from './names.js';
import type { Workload } from './workloads.js';

export const DEFAULT_IMAGE = `clusterbus:${VERSION}`;

export const USER = 65532;

/**
 * A security context for the `restricted` Pod Security level. It is set on the container, because Knative refuses one
 * on the pod.
 */
export const CONFINED = {
  runAsNonRoot: true,
  runAsUser: USER,
  runAsGroup: USER,
  readOnlyRootFilesystem: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

/** The port of a Deployment's probes and metrics. */
export const PROBE_PORT = 9464;
export const PROBE_TIMING = { timeoutSeconds: 5, periodSeconds: 5 };

/** A container's probes. `timing` applies to the readiness probe. */
export const probesAt = (port: number, timing?: object): object => ({
  readinessProbe: { httpGet: { path: '/readyz', port }, ...timing },
  livenessProbe: { httpGet: { path: '/healthz', port }, timeoutSeconds: 5, periodSeconds: 10, failureThreshold: 6 },
});

/**
 * The variables that a user may not set. The install or Knative sets most of them, and NATS_PASSWORD would put a secret
 * in the manifests.
 */
export const RESERVED_VARIABLES =
  /^(PORT|K_(SERVICE|CONFIGURATION|REVISION)|KUBECONFIG|NATS_(URL|PASSWORD)|CLUSTERBUS_BUS_INBOX)$/;

export interface PodOptions {
  image: string;
  /** The URL of the user's own bus. If unset, the install includes a bus. */
  busUrl?: string;
  busTls?: boolean;
  env?: Record<string, string>;
}

interface Process {
  args: string[];
  /** The port that serves the probes. */
  port: { containerPort: number; name?: string };
  env?: Record<string, string>;
  /** The timing of the readiness probe. */
  timing?: object;
}

const LOGIN = '/etc/clusterbus/bus';
const TLS = '/etc/clusterbus/tls';
/** Knative refuses a volume at /tmp. */
const SCRATCH = '/scratch';

/** Escapes `$`, because Kubernetes expands `$(NAME)` in arguments and variables. */
const literal = (text: string): string => text.replaceAll('$', () => '$$');

export const secretOf = ({ name }: Pick<Workload, 'name'>): string => `${name}-bus`;

/** The pod of a role or a function, with only fields that Knative takes too. */
export function podSpec(workload: Workload, { image, busUrl, busTls, env }: PodOptions, own: Process): object {
  const variables = {
    NATS_URL: busUrl ?? BUS_URL,
    ...(busUrl === undefined && { NATS_CREDS: `${LOGIN}/nats.creds`, CLUSTERBUS_BUS_REPLICAS: '3' }),
    ...(busTls && { NATS_CA: `${TLS}/ca.crt` }),
    CLUSTERBUS_BUS_INBOX: inboxOf(workload.user.name),
    CLUSTERBUS_HOST: '0.0.0.0',
    TMPDIR: SCRATCH,
    ...own.env,
    ...env,
  };
  const container = {
    name: 'clusterbus',
    image,
    args: own.args.map(literal),
    env: Object.entries(variables).map(([name, value]) => ({ name, value: literal(value) })),
    ...(busUrl !== undefined && { envFrom: [{ secretRef: { name: secretOf(workload) } }] }),
    ports: [own.port],
    ...probesAt(own.port.containerPort, own.timing),
    resources: { requests: { cpu: '50m', memory: '128Mi' }, limits: { memory: workload.memory } },
    securityContext: CONFINED,
    volumeMounts: [
      { name: 'bus', mountPath: LOGIN, readOnly: true },
      ...(busTls ? [{ name: 'tls', mountPath: TLS, readOnly: true }] : []),
      { name: 'tmp', mountPath: SCRATCH },
    ],
  };
  const authority = { secretName: TLS_SECRET, items: [{ key: 'ca.crt', path: 'ca.crt' }] };
  return {
    serviceAccountName: workload.name,
    enableServiceLinks: false,
    containers: [container],
    volumes: [
      { name: 'bus', secret: { secretName: secretOf(workload) } },
      ...(busTls ? [{ name: 'tls', secret: authority }] : []),
      { name: 'tmp', emptyDir: { sizeLimit: '64Mi' } },
    ],
  };
}
