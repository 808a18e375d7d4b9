import { z } from 'zod';
import { toMillis } from '../async/time.js';
import { messageOf, UsageError } from '../errors.js';

const duration = (fallback: string, least: string) =>
  z
    .string()
    .default(fallback)
    .transform((text, context) => {
      try {
        if (toMillis(text) >= toMillis(least)) return toMillis(text);
        context.addIssue(`must be at least ${least}`);
      } catch (error) {
        context.addIssue(messageOf(error));
      }
      return z.NEVER;
    });

const text = z.string().optional();

const port = z
  .string()
  .refine((given) => /^\d{1,5}$/.test(given) && Number(given) <= 65_535, 'must be a port number, from 0 to 65535')
  .transform(Number);

/**
 * A run must outlast the election of a JetStream leader, which takes up to 9 s, and a dead worker's run must be resumed
 * within 20 s. A role loses only time with its lease, and some takeovers wait for more than one, so that is shorter.
 */
const DEFAULT_RUN_LEASE = 15_000;

/** Keys of labels, by the name that each gets in a metric. The names are those of kube-state-metrics. */
const metricLabels = z
  .string()
  .default('')
  .transform((given, context) => {
    const keys = new Map<string, string>();
    for (const key of new Set(given.split(/[\s,]+/).filter(Boolean))) {
      const name = `label_${key.replace(/\W/g, '_')}`;
      if (!/^([a-z0-9.-]+\/)?[a-zA-Z0-9][\w.-]*$/.test(key))
        context.addIssue(`${JSON.stringify(key)} is no label's key: give such as team,topology.kubernetes.io/region`);
      else if (keys.has(name)) context.addIssue(`${keys.get(name)} and ${key} would both be ${name}: give only one`);
      keys.set(name, key);
    }
    return keys;
  });

export const SHARD_COUNTS = [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192];

const environment = z.object({
  KUBECONFIG: text,
  NATS_URL: z.string().default('nats://127.0.0.1:4222'),
  NATS_CREDS: text,
  NATS_USER: text,
  NATS_PASSWORD: text,
  NATS_CA: text,
  NATS_CERT: text,
  NATS_KEY: text,
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent']))
    .default('info'),
  NO_COLOR: text,
  CLUSTERBUS_HOST: z.string().default('127.0.0.1'),
  CLUSTERBUS_METRICS_PORT: port.optional(),
  CLUSTERBUS_METRICS_MEMBER_LABELS: metricLabels,
  CLUSTERBUS_METRICS_MEMBER_LIMIT: z
    .string()
    .regex(/^\d{1,6}$/, 'must be a number from 0 to 999999')
    .default('100')
    .transform(Number),
  CLUSTERBUS_LOCAL_DIR: text,
  CLUSTERBUS_FUNCTION_KUBECONFIG: text,
  CLUSTERBUS_TEST_CLOCK: text,
  CLUSTERBUS_BUS_REPLICAS: z.coerce.number('must be a number from 1 to 5').int().min(1).max(5).optional(),
  CLUSTERBUS_BUS_INBOX: z
    .string()
    .regex(/^[\w-]+(\.[\w-]+)*$/, 'must be a subject without wildcards')
    .optional(),
  CLUSTERBUS_SHARDS: z
    .string()
    .default('16')
    .transform(Number)
    .pipe(z.literal(SHARD_COUNTS, 'must be a power of two from 16 to 8192')),
  CLUSTERBUS_LEASE: duration('8s', '1s'),
  CLUSTERBUS_SILENCE: duration('40s', '2s'),
  CLUSTERBUS_BACKOFF_MIN: duration('500ms', '10ms'),
  CLUSTERBUS_BACKOFF_MAX: duration('5m', '10ms'),
});

export interface BusSettings {
  url: string;
  /** This and the next three are paths of files. */
  creds?: string;
  ca?: string;
  cert?: string;
  key?: string;
  user?: string;
  password?: string;
  /** The replicas of each stream. If it is unset, new streams get 1 and existing ones keep theirs. */
  replicas?: number;
  /** The prefix of this process's reply subjects. The default is `_INBOX`, which all clients share. */
  inbox?: string;
}

/** All times are milliseconds. */
export interface Settings {
  kubeconfig?: string;
  context?: string;
  bus: BusSettings;
  logLevel: string;
  color: boolean;
  /** The address that servers bind to. */
  host: string;
  metricsPort?: number;
  /** How many members the metrics name for each problem, and the keys of their labels by the name in the metric. */
  memberMetrics: { limit: number; labels: ReadonlyMap<string, string> };
  localDir?: string;
  /** In a local stack: the kubeconfig of the account that has the functions' derived role. */
  functionKubeconfig?: string;
  /** The file in which `clusterbus/testing` keeps the offset of the functions' clock. */
  testClock?: string;
  /** The number of shards that a courier asks to divide the fleet into. */
  shards: number;
  /** How long a role's lease outlives its last renewal. */
  lease: number;
  /** The same for a run's lease. */
  runLease: number;
  /** How long a connection may be silent before it is taken for dead. */
  silence: number;
  backoff: { first: number; most: number };
}

/** The port of `serve`. Other roles leave `PORT` alone, since many platforms set it for their own purposes. */
export function readPort(env: NodeJS.ProcessEnv = process.env): number {
  const parsed = port.safeParse(env.PORT || '8080');
  if (!parsed.success) throw new UsageError(`PORT: ${parsed.error.issues[0]?.message ?? ''}`);
  return parsed.data;
}

/** Reads the environment. An empty variable counts as unset. */
export function readSettings(env: NodeJS.ProcessEnv = process.env): Settings {
  const parsed = environment.safeParse(Object.fromEntries(Object.entries(env).filter(([, value]) => value)));
  if (!parsed.success) {
    throw new UsageError(parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
  }
  const { data } = parsed;
  return {
    kubeconfig: data.KUBECONFIG,
    bus: {
      url: data.NATS_URL,
      creds: data.NATS_CREDS,
      ca: data.NATS_CA,
      cert: data.NATS_CERT,
      key: data.NATS_KEY,
      user: data.NATS_USER,
      password: data.NATS_PASSWORD,
      replicas: data.CLUSTERBUS_BUS_REPLICAS,
      inbox: data.CLUSTERBUS_BUS_INBOX,
    },
    logLevel: data.LOG_LEVEL,
    color: data.NO_COLOR === undefined,
    host: data.CLUSTERBUS_HOST,
    metricsPort: data.CLUSTERBUS_METRICS_PORT,
    memberMetrics: { limit: data.CLUSTERBUS_METRICS_MEMBER_LIMIT, labels: data.CLUSTERBUS_METRICS_MEMBER_LABELS },
    localDir: data.CLUSTERBUS_LOCAL_DIR,
    functionKubeconfig: data.CLUSTERBUS_FUNCTION_KUBECONFIG,
    testClock: data.CLUSTERBUS_TEST_CLOCK,
    shards: data.CLUSTERBUS_SHARDS,
    lease: data.CLUSTERBUS_LEASE,
    runLease: env.CLUSTERBUS_LEASE ? data.CLUSTERBUS_LEASE : DEFAULT_RUN_LEASE,
    silence: data.CLUSTERBUS_SILENCE,
    backoff: { first: data.CLUSTERBUS_BACKOFF_MIN, most: data.CLUSTERBUS_BACKOFF_MAX },
  };
}
