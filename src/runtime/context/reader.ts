import { z } from 'zod';
import { dependencyKey } from '../../model/record.js';
import { UNSERVED } from '../../model/version.js';
import { abortable } from '../../platform/async/signals.js';
import { hasCode } from '../../platform/kube/api-error.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { KubeObject, Reference } from '../../platform/kube/object.js';
import { selectorSchema } from '../../platform/kube/selector.js';
import { checked } from '../../sdk/checked.js';
import type { GetOptions, ListOptions } from '../../sdk/context.js';
import { asWatch, ownsKind } from '../../sdk/function.js';
import type { Kind } from '../../sdk/kind.js';
import { addressOf, type DependencyTracker } from '../run/dependency-tracker.js';
import type { RunScope } from '../run/scope.js';
import type { RunSecrets } from '../run/secrets.js';
import { type SharedLists, toListing } from './shared-lists.js';
import { warnOfUnwatchedRead } from './warnings.js';

/**
 * Unknown fields are refused: ignoring one in a selector would select too much, and the watcher could not follow it.
 */
const listOptions = z.strictObject({
  namespace: z.string().optional(),
  shared: z.boolean().optional(),
  fresh: z.boolean().optional(),
  ignoreStatus: z.boolean().optional(),
  metadataOnly: z.boolean().optional(),
  unwatched: z.boolean().optional(),
  selector: selectorSchema.optional(),
});

/** What a run's reads are recorded in, and shared through. */
export interface Tracking {
  tracker: DependencyTracker;
  lists: SharedLists;
  /** In a batch: the shared lists that its objects have asked for, so that each is looked up once. */
  listed?: Map<string, Promise<readonly KubeObject[]>>;
  /** Takes no list that was read before the run began. */
  fresh?: boolean;
}

/** A run's reads of the hub. Each read of a watched kind becomes a dependency of the run. */
export class Reader {
  readonly #watched: Set<string>;

  constructor(
    private readonly scope: RunScope,
    private readonly secrets: RunSecrets,
    private readonly tracking?: Tracking,
  ) {
    const unmapped = (scope.definition.watches ?? []).map(asWatch).filter((watch) => !('map' in watch && watch.map));
    this.#watched = new Set(unmapped.map(({ kind }) => kindId(kind)));
  }

  watch(kind: KindName): void {
    this.#watched.add(kindId(kind));
  }

  /** Builds a reference in the API version that the hub serves. It has a namespace only if the kind is namespaced. */
  async locate(kind: KindName, name: string, namespace = this.scope.object.metadata.namespace): Promise<Reference> {
    const { apiVersion, namespaced } = await this.#require(kind);
    if (namespaced && typeof namespace !== 'string')
      throw new TypeError(`${kind.kind} ${name} needs a namespace: say which`);
    return { apiVersion, kind: kind.kind, metadata: namespaced ? { name, namespace } : { name } };
  }

  async get<O extends KubeObject>(kind: Kind<O>, name: string, options?: GetOptions): Promise<O | undefined> {
    const target = await this.locate(kind, name, options?.namespace);
    const object = await this.#whileServed(kind, this.scope.hub.get<O>(target, this.scope.call));
    if (object) this.secrets.collect(object);
    const tracker = this.#trackerFor(kind);
    if (tracker) tracker.read(addressOf(target), object);
    else this.tracking?.tracker.readUnwatched(addressOf(target));
    if (this.tracking && !tracker && !options?.unwatched)
      warnOfUnwatchedRead(this.scope, kind, { target, found: object });
    return object;
  }

  list<O extends KubeObject>(kind: Kind<O>, options: ListOptions = {}): Promise<readonly O[]> {
    const listed = this.tracking?.listed;
    // Each run must learn a Secret's values for itself, to redact them.
    const hasValues = kind?.kind === 'Secret' && !options.metadataOnly;
    if (!listed || !options.shared || options.fresh || hasValues) return this.#list(kind, options);
    const namespace = options.namespace ?? this.scope.object.metadata.namespace;
    const key = JSON.stringify([kind?.apiVersion, kind?.kind, options, namespace, kind && !this.#trackerFor(kind)]);
    if (!listed.has(key)) listed.set(key, this.#list(kind, options));
    return listed.get(key) as Promise<readonly O[]>;
  }

  async #list<O extends KubeObject>(kind: Kind<O>, options: ListOptions): Promise<readonly O[]> {
    const { hub, call, object } = this.scope;
    const {
      selector,
      ignoreStatus,
      metadataOnly,
      namespace: requested = object.metadata.namespace,
    } = checked('ctx.list', listOptions, options);
    const { apiVersion, namespaced } = await this.#require(kind);
    const namespace = namespaced && requested !== '*' ? requested : undefined;
    const address = { kind: kindId(kind), namespace, selector, ignoreStatus };
    const tracker = this.#trackerFor(kind);

    call.checkLease();
    // A shared list outlives the run that began it, so its request does not get this run's signal.
    const shared = options.shared
      ? this.tracking?.lists.get(
          `${apiVersion} ${dependencyKey(address)}${metadataOnly ? ' metadata' : ''}`,
          options.fresh || this.tracking.fresh ? undefined : tracker?.watchedVersion(address),
          async () => toListing(await hub.list(kind, { namespace, selector, metadataOnly }), ignoreStatus),
        )
      : undefined;
    const { items, version } = await this.#whileServed(
      kind,
      shared
        ? abortable(shared, call.signal)
        : hub
            .list(kind, { ...call, namespace, selector, metadataOnly })
            .then((listed) => toListing(listed, ignoreStatus)),
    );
    if (address.kind === 'Secret') for (const item of items) this.secrets.collect(item);
    tracker?.listed(address, items, version);
    // The run's own write causes a run only where someone else's could. For a kind with a `map`, the map decides.
    if (tracker || ownsKind(this.scope.definition, kind)) this.tracking?.tracker.followUp.listed(address, items);
    if (this.tracking && !tracker && !options.unwatched) warnOfUnwatchedRead(this.scope, kind);
    return items as readonly O[];
  }

  async discover<O extends KubeObject, Id extends string>(kind: Kind<O, Id>): Promise<Kind<O, Id> | undefined> {
    try {
      const { apiVersion, plural, namespaced } = await this.#require(kind);
      return { ...kind, apiVersion, plural, scope: namespaced ? 'Namespaced' : 'Cluster' };
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  async #require(kind: KindName): ReturnType<RunScope['hub']['discovery']['require']> {
    this.scope.call.checkLease();
    if (typeof kind?.apiVersion !== 'string' || typeof kind.kind !== 'string')
      throw new TypeError('a kind needs apiVersion and kind: give one such as Secret, or the result of defineKind(…)');
    return this.#whileServed(kind, this.scope.hub.discovery.require(kind, this.scope.call));
  }

  /** Handles a kind that the hub does not serve. Discovery is cached, so any read may be the first to find that out. */
  async #whileServed<R>(kind: KindName, read: Promise<R>): Promise<R> {
    try {
      return await read;
    } catch (error) {
      // The run depends on the kind not being served, so the first object of that kind causes another run.
      if (hasCode(error, 404)) this.#trackerFor(kind)?.listed({ kind: kindId(kind) }, [], UNSERVED);
      throw error;
    }
  }

  #trackerFor(kind: KindName): DependencyTracker | undefined {
    return this.#watched.has(kindId(kind)) ? this.tracking?.tracker : undefined;
  }
}
