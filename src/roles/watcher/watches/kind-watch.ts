import { FleetBundle } from '../../../api/fleet-bundle.js';
import { MemberCluster } from '../../../api/member-cluster.js';
import { bundleStateOf } from '../../../model/bundle-state.js';
import { timeAt } from '../../../model/expiry.js';
import { problemsOf } from '../../../model/member-problems.js';
import { renewalDeadline } from '../../../model/member-token.js';
import { FUNCTION_LABEL } from '../../../model/owner-labels.js';
import { type Dependency, dependencyKey } from '../../../model/record.js';
import { token, toNameTokens } from '../../../model/subjects.js';
import { steadySince, summarize, type Summary, versionOfSpecs } from '../../../model/summary.js';
import { sameVersion, UNSERVED, type Version, versionOf, versionOfList } from '../../../model/version.js';
import { childOf } from '../../../platform/async/signals.js';
import { messageOf } from '../../../platform/errors.js';
import { hasCode } from '../../../platform/kube/api-error.js';
import { kindId, kindOfId } from '../../../platform/kube/kind-name.js';
import type { Change } from '../../../platform/kube/kube.js';
import type { KubeObject } from '../../../platform/kube/object.js';
import { runReflector } from '../../../platform/kube/reflector.js';
import { selects } from '../../../platform/kube/selector.js';
import { batchingDelay, nextBatch } from '../../../platform/nats/batching.js';
import { telemetry } from '../../../platform/telemetry/hooks.js';
import type { Announcer } from '../events/announcer.js';
import type { LeaderContext } from '../leader-context.js';
import type { Demand } from './demand.js';

const BUNDLES = kindId(FleetBundle);
const MEMBERS = kindId(MemberCluster);

export interface WatchListener {
  objectChanged(watch: KindWatch, nameTokens: string, before: Summary | undefined, after: Summary | undefined): void;
  /** The watch became live, or its problem changed. */
  stateChanged(watch: KindWatch): void;
}

function reasonOf(error: unknown): string {
  if (hasCode(error, 404)) return 'KindNotServed';
  return hasCode(error, 403) ? 'Forbidden' : 'WatchFailed';
}

/** A finished list makes the cache `live`. A failure, or the start of another list, makes a live cache `stale`. */
type CacheState = 'never-listed' | 'live' | 'stale';

/** One list and watch of one kind, for all functions. It keeps a summary of each object. */
export class KindWatch {
  readonly id: string;
  readonly objects = new Map<string, Summary>();
  /** The newest resource version seen. */
  watchedVersion = '0';
  /** The API version in which the hub serves the kind. */
  apiVersion: string;
  /** Whether the kind's objects are in namespaces. It is unset until the hub has said so. */
  namespaced?: boolean;
  /** Why the watch fails. A kind that is not installed has a problem and is live too, with no objects. */
  problem?: { reason: string; message: string };
  /** When the hub last answered, if only to say that it has no such kind. */
  heardAt = performance.now();
  /** The kind's last event, if traces are on. */
  lastTrace?: { nameTokens: string; traceparent: string };

  #state: CacheState = 'never-listed';
  readonly #lifetime: AbortController;
  readonly #listVersions = new Map<string, Version>();
  /** The objects that the list under way has shown so far. */
  #listed = new Set<string>();
  /** When this watch last finished with a batch of changes, and so was ready for the next. */
  #readyAt = 0;

  constructor(
    private readonly leader: LeaderContext,
    readonly demand: Demand,
    private readonly listener: WatchListener,
    private readonly announcer?: Announcer,
  ) {
    this.id = kindId(demand);
    this.apiVersion = demand.apiVersion;
    this.#lifetime = childOf(leader.signal);
    const selector = demand.all
      ? undefined
      : { matchExpressions: [{ key: FUNCTION_LABEL, operator: 'Exists' as const }] };
    void runReflector<KubeObject>(
      leader.hub,
      demand,
      {
        signal: this.#lifetime.signal,
        metadataOnly: !demand.whole,
        selector,
        onResponse: () => (this.heardAt = performance.now()),
      },
      {
        listing: () => this.#beginList(),
        page: (items) => this.#addPage(items),
        listed: (version) => this.#finishList(version),
        changed: (changes) => this.#changed(changes),
        failed: (error) => this.#failed(error),
      },
    );
  }

  /** Whether `objects` follows the hub now. Otherwise an object that is missing from it may still exist. */
  get live(): boolean {
    return this.#state === 'live';
  }

  get everListed(): boolean {
    return this.#state !== 'never-listed';
  }

  /** Stops the watch and tells the listener that its objects are gone. No event is published for them. */
  stop(): void {
    this.#lifetime.abort();
    for (const nameTokens of [...this.objects.keys()]) this.#set(nameTokens, undefined);
  }

  /** The present version of an object or a list, or `undefined` if this watch cannot tell. */
  versionOf(dependency: Dependency): Version | undefined {
    const { namespace, name, selector, role } = dependency;
    if (!this.live || (!this.demand.all && role !== 'child' && role !== 'pruned')) return undefined;
    if (name !== undefined) return versionOf(this.objects.get(toNameTokens({ namespace, name })));
    // A CRD's objects go before it does, so the last run may have found the kind served and empty.
    if (this.problem?.reason === 'KindNotServed') return UNSERVED;
    const key = dependencyKey(dependency);
    let version = this.#listVersions.get(key);
    if (version === undefined) {
      const prefix = namespace ? `${token(namespace)}.` : '';
      const members: Summary[] = [];
      for (const [nameTokens, summary] of this.objects) {
        if (nameTokens.startsWith(prefix) && (!selector || selects(selector, summary.labels))) members.push(summary);
      }
      version = dependency.ignoreStatus
        ? versionOfSpecs(members)
        : versionOfList(members.map(({ resourceVersion }) => resourceVersion));
      this.#listVersions.set(key, version);
    }
    // The run may have asked for a version of the kind that is still not served.
    return version.type === 'absent' && dependency.seen.type === 'unserved' ? UNSERVED : version;
  }

  async #beginList(): Promise<void> {
    const { signal } = this.#lifetime;
    const [resource] = await Promise.all([
      this.leader.hub.discovery.require(this.demand, { signal }),
      this.announcer?.load(),
    ]);
    signal.throwIfAborted();
    this.apiVersion = resource.apiVersion;
    this.namespaced = resource.namespaced;
    if (this.announcer) this.announcer.source = { resource, whole: this.demand.whole, filters: this.demand.filters };
    if (this.live) this.#state = 'stale';
    this.#listed = new Set();
  }

  async #addPage(items: KubeObject[]): Promise<void> {
    this.#lifetime.signal.throwIfAborted();
    for (const object of items) this.#listed.add(this.#observe('ADDED', object));
    await this.announcer?.waitForCapacity();
  }

  /** Removes the objects that the finished list did not show, announces their deletes, and makes the cache live. */
  async #finishList(version: string, problem?: KindWatch['problem']): Promise<void> {
    for (const [nameTokens, announced] of this.announcer?.liveObjects() ?? []) {
      // A list of children alone says nothing about the others.
      if (this.#listed.has(nameTokens) || !(this.demand.all || announced.child)) continue;
      this.#lifetime.signal.throwIfAborted();
      this.announcer?.missing(nameTokens);
      await this.announcer?.waitForCapacity();
    }
    this.#lifetime.signal.throwIfAborted();
    for (const nameTokens of this.objects.keys()) if (!this.#listed.has(nameTokens)) this.#set(nameTokens, undefined);
    this.#listed = new Set();
    if (!problem) this.leader.log.info({ objects: this.objects.size }, `watching ${this.id}`);
    this.#state = 'live';
    this.watchedVersion = version;
    this.problem = problem;
    this.listener.stateChanged(this);
  }

  async #changed(changes: Change<KubeObject>[]): Promise<void> {
    this.#lifetime.signal.throwIfAborted();
    // If this batch was there at once, the watch is behind, and waiting to collect more changes would only add delay.
    const caughtUp = performance.now() - this.#readyAt > 1;
    for (const { type, object } of changes) {
      this.watchedVersion = object.metadata.resourceVersion;
      if (type !== 'BOOKMARK') this.#observe(type, object);
    }
    await this.announcer?.waitForCapacity();
    if (caughtUp && batchingDelay() > 0) await nextBatch();
    this.#readyAt = performance.now();
  }

  #observe(type: Change<KubeObject>['type'], object: KubeObject): string {
    const nameTokens = toNameTokens(object.metadata);
    const summary = summarize(object, this.demand.whole);
    const before = this.objects.get(nameTokens);
    // A list may have skipped versions, unless it shows the very same one.
    const since = type === 'MODIFIED' ? steadySince(before, summary) : undefined;
    const known = before ?? this.announcer?.announcedVersion(nameTokens);
    const steady = sameVersion(versionOf(known), versionOf(summary)) ? known?.steadySince : since;
    if (steady !== undefined) summary.steadySince = steady;
    if (this.demand.times)
      summary.times = Object.fromEntries(this.demand.times.map((path) => [path, timeAt(object, path)]));
    if (this.id === BUNDLES) summary.bundle = bundleStateOf(object as FleetBundle, before?.bundle, performance.now());
    if (this.id === MEMBERS && telemetry.meter) {
      summary.problems = problemsOf(object as MemberCluster);
      summary.renewalDeadline = renewalDeadline(object as MemberCluster);
    }
    const traceparent = this.announcer?.[type === 'DELETED' ? 'deleted' : 'present'](nameTokens, object, summary);
    if (traceparent) {
      this.lastTrace = { nameTokens, traceparent };
      summary.trace = {
        latest: traceparent,
        intent: before?.intent === summary.intent ? before.trace?.intent : traceparent,
      };
    }
    this.#set(nameTokens, type === 'DELETED' ? undefined : summary);
    return nameTokens;
  }

  #set(nameTokens: string, summary: Summary | undefined): void {
    const before = this.objects.get(nameTokens);
    if (summary) this.objects.set(nameTokens, summary);
    else this.objects.delete(nameTokens);
    this.#listVersions.clear();
    this.listener.objectChanged(this, nameTokens, before, summary);
  }

  async #failed(error: unknown): Promise<void> {
    const unserved = hasCode(error, 404);
    if (unserved) this.heardAt = performance.now();
    const reason = reasonOf(error);
    const message = reason === 'Forbidden' ? `${messageOf(error)}: grant the watcher list and watch` : messageOf(error);
    if (message === this.problem?.message && this.live) return;
    if (this.live) this.#state = 'stale';
    if (hasCode(error, 410)) return;
    if (message !== this.problem?.message)
      this.leader.log[unserved ? 'info' : 'warn'](`not watching ${this.id} for now: ${message}`);
    this.problem = { reason, message };
    this.listener.stateChanged(this);
    if (unserved) await this.#emptyIfUninstalled().catch(() => undefined);
  }

  /** A kind that a ready hub serves in no version has no objects. A hub that is starting may just not know it yet. */
  async #emptyIfUninstalled(): Promise<void> {
    const { hub } = this.leader;
    const { signal } = this.#lifetime;
    await hub.transport.request('GET', '/readyz', { signal });
    if (await hub.discovery.find(kindOfId(this.id), { signal })) return;
    await this.announcer?.load();
    this.#listed = new Set();
    await this.#finishList(this.watchedVersion, this.problem);
  }
}
