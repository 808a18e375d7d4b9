import { z } from 'zod';
import { type Duration, toMillis } from '../platform/async/time.js';
import { kindId, type KindName } from '../platform/kube/kind-name.js';
import type { KubeObject } from '../platform/kube/object.js';
import { checked, handler, nameSchema } from './checked.js';
import type { Context } from './context.js';
import { clusterScopedFault, type Filter, filterSchema } from './filter.js';
import { type IdOf, type Kind, kindSchema } from './kind.js';
import type { Outcome } from './outcome.js';
import type { Step } from './step.js';

// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a handler may end without a return
export type Result = Outcome | undefined | void;

/** An object of the function's own kind. The namespace defaults to that of the watched object. */
export interface Target {
  name: string;
  namespace?: string;
}

type MapContext = Pick<Context, 'get' | 'list' | 'log' | 'signal'>;

export interface Watch<W extends KubeObject = KubeObject> {
  kind: Kind<W>;
  /**
   * Returns the objects to run when `object` changes or is deleted. Those that it returned last time are run too.
   * Without `map`, a change runs the objects whose last run read `object`, or listed its kind.
   */
  map?(object: W, ctx: MapContext): Target[] | Promise<Target[]>;
  /** Publish whole objects in the kind's events, not just their metadata. Never for Secrets. */
  whole?: boolean;
}

/** An RBAC rule on the hub. */
export interface Permission {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
}

export interface FunctionDefinition<T extends KubeObject = KubeObject, Owned extends string = string> {
  /** A DNS label. It names the function's finalizer, its registration and its work on the bus. */
  name: string;
  on: Kind<T>;
  /**
   * Runs only on the objects that pass. One that stops passing is cleaned up as if it had been deleted: `finalize` is
   * called, and the children that it owns are pruned.
   */
  filter?: Filter;
  /**
   * `true`: any change of status starts a run. With condition types, only a change of their `status` does. The list may
   * also have `status.version`, for a change of that field.
   */
  statusChanges?: boolean | readonly string[];
  owns?: readonly Kind<KubeObject>[];
  watches?: readonly (Kind<KubeObject> | Watch)[];
  /** Also run each object this long after its last run. */
  every?: Duration;
  /** A run is aborted, and retried, after this long. Default: 2m. */
  timeout?: Duration;
  /**
   * The condition that turns `False` when a run fails, and `True` after a complete run that did not set it.
   * Without one, a failure is a Kubernetes Event.
   */
  condition?: string;
  /**
   * Fields of its objects that hold the time at which something expires, by a name for the thing, as in
   * `{ certificates: 'status.notAfter' }`. The watcher reports the soonest of each as a metric.
   */
  expires?: Readonly<Record<string, string>>;
  permissions?: readonly Permission[];
  /**
   * In `dev` and in tests, a call that the function has no right to make fails, as it would in an install. Without
   * this, the call goes on, with a warning. Both name the rule to add to `permissions`.
   */
  strict?: boolean;
  sends?: readonly Kind<KubeObject>[];
  /** The kinds that `ctx.member` may get and list in members. Never Secret. */
  reads?: readonly Kind<KubeObject>[];
  /**
   * For a function on MemberCluster that gives many members the same objects. One run then calls `reconcile` for a
   * hundred or so members side by side, under one lease and one `timeout`, and they share its `shared` lists. Each call
   * sends only to its own member. The function cannot have `owns`, `steps`, `finalize`, a `map` or `ctx.hold`.
   */
  batch?: boolean;
  /** The function gets the drivers that its worker has loaded, through `ctx.driver`. */
  usesDrivers?: boolean;
  reconcile?(object: T, ctx: Context<T, Owned>): Result | Promise<Result>;
  /** In place of `reconcile`: an ordered pipeline. */
  steps?: readonly Step<T, Owned>[];
  /** Cleans up before the object is deleted. With `steps`, it runs after the steps' own `finalize`. */
  finalize?(object: T, ctx: Context<T, Owned>): Result | Promise<Result>;
  /** Says which objects need cleanup. Any other has no finalizer, and is deleted without `finalize`. Default: all. */
  finalizeIf?(object: T): boolean;
}

const nonEmptyStrings = z.array(z.string()).min(1);

const duration = z.custom<Duration>((value) => {
  try {
    return toMillis(value as Duration) >= 1;
  } catch {
    return false;
  }
}, 'must be a duration, such as 30s, 5m or 1h');

const watchSchema = z
  .strictObject({ kind: kindSchema, map: handler.optional(), whole: z.boolean().optional() })
  .refine(({ kind, whole }) => !whole || kindId(kind) !== 'Secret', 'Secrets are never published whole');

const conditionType = z.string().regex(/^[A-Z][A-Za-z0-9]*$/, 'must be one CamelCase word');

const stepSchema = z.strictObject({
  name: conditionType,
  when: handler.optional(),
  inputs: handler.optional(),
  reconcile: handler,
  finalize: handler.optional(),
});

const stepsSchema = z
  .array(stepSchema)
  .min(1)
  .refine((steps) => new Set(steps.map(({ name }) => name)).size === steps.length, 'each needs a name of its own');

const functionSchema = z.strictObject({
  name: nameSchema,
  on: kindSchema,
  filter: filterSchema.optional(),
  statusChanges: z.union([z.boolean(), nonEmptyStrings]).optional(),
  owns: z.array(kindSchema).optional(),
  watches: z.array(z.preprocess((entry) => asWatch(entry as Watch), watchSchema)).optional(),
  every: duration.optional(),
  timeout: duration.optional(),
  condition: conditionType.optional(),
  expires: z
    .record(
      z.string().regex(/^[a-z][a-z0-9-]{0,62}$/),
      z.string().regex(/^\w+(\.\w+)+$/, 'must be the path of a field, such as status.notAfter'),
      { error: ({ code }) => (code === 'invalid_key' ? 'must be lower-case letters, digits and hyphens' : undefined) },
    )
    .optional(),
  permissions: z
    .array(z.strictObject({ apiGroups: nonEmptyStrings, resources: nonEmptyStrings, verbs: nonEmptyStrings }))
    .optional(),
  sends: z
    .array(
      kindSchema.refine(
        (kind) => kindId(kind) !== 'Secret',
        'Secrets never travel on the bus: a bundle or a Propagation sends them by reference',
      ),
    )
    .optional(),
  strict: z.boolean().optional(),
  reads: z
    .array(kindSchema.refine((kind) => kindId(kind) !== 'Secret', "a member's Secrets never travel on the bus"))
    .optional(),
  batch: z.boolean().optional(),
  usesDrivers: z.boolean().optional(),
  reconcile: handler,
  finalize: handler.optional(),
  finalizeIf: handler.optional(),
});

const pipelineSchema = functionSchema.extend({
  steps: stepsSchema,
  reconcile: z.undefined('give either reconcile or steps').optional(),
});

const notInBatches = z.undefined('cannot be used with batch').optional();
const batchSchema = functionSchema.extend({
  on: kindSchema.refine((kind) => kindId(kind) === 'MemberCluster.clusterbus.io', 'must be MemberCluster with batch'),
  watches: functionSchema.shape.watches.refine((all) => !all?.some(({ map }) => map), 'can have no map with batch'),
  owns: notInBatches,
  steps: notInBatches,
  finalize: notInBatches,
  finalizeIf: notInBatches,
});

type Mapper<W extends KubeObject> = (object: W, ctx: MapContext) => Target[] | Promise<Target[]>;

/** Kinds whose fields are all optional pass for each other, so the parameter's fields are compared too. */
type TakesKind<Map extends Mapper<W>, W extends KubeObject> = keyof Parameters<Map>[0] extends keyof W
  ? unknown
  : { mapIsForAnotherKind: never };

/** An entry of `watches` with a `map`, whose parameter gets the type of the kind's objects. */
export function watching<W extends KubeObject, Map extends Mapper<W>>(
  kind: Kind<W>,
  map: Map & TakesKind<Map, W>,
  options?: Pick<Watch, 'whole'>,
): Watch<W> {
  return { ...options, kind, map };
}

/** An entry of `watches` in its long form. */
export function asWatch(entry: Kind<KubeObject> | Watch): Watch {
  return typeof entry?.kind === 'object' ? (entry as Watch) : { kind: entry as Kind<KubeObject> };
}

/** The kinds in a function's `on`, `owns` and `watches`. */
export function kindsOf({ on, owns = [], watches = [] }: FunctionDefinition): Kind<KubeObject>[] {
  return [on, ...owns, ...watches.map((entry) => asWatch(entry).kind)];
}

export const ownsKind = ({ owns = [] }: FunctionDefinition, kind: KindName): boolean =>
  owns.some((each) => kindId(each) === kindId(kind));

/** Checks a function's definition. It starts nothing: a worker runs what a file exports by default. */
export function defineFunction<
  T extends KubeObject,
  // Without `owns`, no kind is owned. But a caller that states `T` turns inference off, and then any kind may be.
  // `Inferred` tells the two apart.
  Inferred = unknown,
  Owns extends Kind<KubeObject> = unknown extends Inferred ? Kind<KubeObject> : never,
>(definition: FunctionDefinition<T, IdOf<Owns>> & { on: Inferred; owns?: readonly Owns[] }): FunctionDefinition<T> {
  if (definition?.filter?.namespaces && definition.on?.scope === 'Cluster')
    throw new TypeError(`defineFunction: ${clusterScopedFault(definition.on.kind)}`);
  if (definition?.batch) return checked('defineFunction', batchSchema, definition);
  return checked('defineFunction', definition?.steps ? pipelineSchema : functionSchema, definition);
}
