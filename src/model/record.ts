import { z } from 'zod';
import { selectorSchema } from '../platform/kube/selector.js';
import { stringifyJson } from '../platform/text/exact-json.js';
import { canonical } from '../platform/text/json.js';
import { STATE, toNameTokens } from './subjects.js';
import { formatVersion, type Version, versionCodec } from './version.js';

/** The `kind` of a dependency on a member's answers to its tasks. It is not a Kubernetes kind. */
export const ANSWERS = '@answers';

/** The `kind` of a dependency on a member's inventory reports. It is not a Kubernetes kind. */
export const INVENTORY = '@inventory';

/** Whether a dependency is on a member's answers or reports, and not on the hub. */
export const isFeed = ({ kind }: { kind: string }): boolean => kind === ANSWERS || kind === INVENTORY;

const dependencySchema = z.object({
  /** A `kindId`. */
  kind: z.string(),
  namespace: z.string().optional(),
  /** A dependency without a name is a list. */
  name: z.string().optional(),
  selector: selectorSchema.optional(),
  /** Set on a list whose version is not affected by changes of status. */
  ignoreStatus: z.boolean().optional(),
  /** The version that the run saw. */
  seen: versionCodec,
  /**
   * Unset if the run only read it. `pruned` is a former child or held object. It is kept so that a watch that still
   * shows the old ownership causes no run.
   */
  role: z.enum(['child', 'pruned', 'held']).optional(),
  /** Set on a child that is known to be from `ctx.create`. It saves a read, but the child's own label decides. */
  created: z.boolean().optional(),
  /** A keyed hash of a child's manifest. It is set only while the child is known to match that manifest. */
  applied: z.string().optional(),
  /** A child's `specHashOf`, which tells a change of status alone from other changes. `shape` is its stored name. */
  shape: z.string().optional(),
});

/** An object, a list or a member's messages that a run used besides its own object. If it changes, a run is due. */
export type Dependency = z.output<typeof dependencySchema>;

/** The dependency at a new version. A child must be applied again, unless only its status has changed. */
export function withNewVersion(dependency: Dependency, seen: Version, specHash: string | undefined): Dependency {
  return {
    ...dependency,
    seen,
    applied: specHash !== undefined && specHash === dependency.shape ? dependency.applied : undefined,
  };
}

/** Identifies what a dependency is on, whatever its version. Step records store hashes of this text. */
export function dependencyKey({
  kind,
  namespace = '',
  name,
  selector,
  ignoreStatus,
}: Omit<Dependency, 'seen'>): string {
  return `${kind} ${namespace}/${name ?? `/${canonical(selector)}${ignoreStatus ? ' without status' : ''}`}`;
}

const stepSchema = z.object({
  /** What the step applied, held and read, each as `<child|held|read> <hash of the dependency's key>`. */
  touched: z.array(z.string()),
  /** A keyed hash of the step's inputs and of what it touched. It is set if the step may be skipped. */
  checksum: z.string().optional(),
});

export type StepRecord = z.output<typeof stepSchema>;

const singleSchema = z.object({
  v: z.literal(1),
  /** The version of the function's code. */
  version: z.string(),
  uid: z.string(),
  /** The object's `Fingerprint`. */
  seen: z.string(),
  resourceVersion: z.string(),
  /** The stream sequence at which the run took its lease. The run has served every earlier run request. */
  began: z.number(),
  /** Why the run happened, as a sentence for people. */
  trigger: z.string(),
  outcome: z.enum(['done', 'requeued', 'skipped', 'failed', 'refused', 'interrupted']),
  message: z.string().optional(),
  /** How many runs in a row have failed. */
  failures: z.number(),
  /** Milliseconds from this record to the next run. */
  wait: z.number().optional(),
  /** Set under a test's clock: when `wait` ends, in milliseconds since 1970, however late the record was stored. */
  waitEnds: z.number().optional(),
  /**
   * Set if the run changed what it had listed, so that another is due at once. `count` is that one's place in a row of
   * such runs, and `changed` is a hash of the objects' names.
   */
  followUp: z.object({ count: z.number(), changed: z.string() }).optional(),
  dependencies: z.array(dependencySchema),
  /** Set if the dependencies did not fit in a message, and were left out. */
  overflowed: z.boolean().optional(),
  /** What `ctx.remember` stored. */
  memory: z.unknown().optional(),
  /** The step cache, by step name. */
  steps: z.record(z.string(), stepSchema).optional(),
  /** The delivery state of each member that `ctx.send` was called for. */
  deliveries: z.unknown().optional(),
  /** The run's `traceparent`, while its tasks are unanswered. */
  trace: z.string().optional(),
  /** For an object of a watch with a `map`: the `toNameTokens` of the objects that it was mapped to. */
  targets: z.array(z.string()).optional(),
});

/** `due` is the time of the object's next run, in milliseconds since 1970. */
const batchedSchema = singleSchema
  .pick({
    uid: true,
    seen: true,
    resourceVersion: true,
    outcome: true,
    message: true,
    failures: true,
    memory: true,
    deliveries: true,
  })
  .extend({ due: z.number().optional() });

/** One object's part in the record of its batch. */
export type ObjectRecord = z.output<typeof batchedSchema>;

export const recordSchema = singleSchema.extend({
  /** For a batch: its objects, by name tokens. `recordsIn` gives a whole record for each. */
  objects: z.record(z.string(), batchedSchema).optional(),
  /** For a batch, in place of `began`: the sequence of the last run request that all its objects have run for. */
  served: z.number().optional(),
});

/** What the last finished run of one function on one object saw, and how it ended. */
export type RunRecord = z.output<typeof recordSchema>;

/** Dependencies as they are stored. Unlike `z.encode`, this checks nothing and keeps the order of the fields. */
export function storedDependencies(dependencies: Dependency[]): z.input<typeof dependencySchema>[] {
  return dependencies.map((dependency) => ({ ...dependency, seen: formatVersion(dependency.seen) }));
}

export function storedRecord(record: RunRecord): z.input<typeof recordSchema> {
  return { ...record, dependencies: storedDependencies(record.dependencies) };
}

/** The body of a record's message. `decode(recordSchema, …)` reads it back. */
export const encodeRecord = (record: RunRecord): string => stringifyJson(storedRecord(record));

/** The `routeKey` of a job on the function's own kind, the one in its `on`. */
export const OWN_KIND = 'on';

/** A job is one function and one object. Its key in subjects is `<function>.<route key>.<namespace>.<name>`. */
export interface JobName {
  fn: string;
  /** Which of the function's kinds the object is of: `OWN_KIND`, `BATCH`, or the `kindToken` of a mapped watch. */
  routeKey: string;
  /** The object's `toNameTokens`. */
  nameTokens: string;
}

export const jobKey = ({ fn, routeKey, nameTokens }: JobName): string => `${fn}.${routeKey}.${nameTokens}`;

export function parseJobKey(key: string): JobName | undefined {
  const [fn = '', routeKey = '', ...tokens] = key.split('.');
  return tokens.length === 2 ? { fn, routeKey, nameTokens: tokens.join('.') } : undefined;
}

/** The subjects of run records. While a run is under way, its lease is on the same subject. */
export const RECORDS = `${STATE}.run`;
/** The subjects of `RunRequest`s. `poke` is their stored name. */
export const RUN_REQUESTS = `${STATE}.poke`;

export const recordSubject = (job: JobName): string => `${RECORDS}.${jobKey(job)}`;
export const runRequestSubject = (fn: string, object: { namespace?: string; name: string }): string =>
  `${RUN_REQUESTS}.${jobKey({ fn, routeKey: OWN_KIND, nameTokens: toNameTokens(object) })}`;

export const awaitsAnswers = (record?: Pick<RunRecord, 'dependencies'>): boolean =>
  record?.dependencies.some(({ kind }) => kind === ANSWERS) ?? false;
