// Implements `status --wait`. The `Synced` condition cannot tell when a change has arrived, because it stays True while
// a prompt member confirms. So this asks each sending function for a run, and follows its records from that run on.
import { MemberCluster } from '../../api/member-cluster.js';
import { Propagation } from '../../api/propagation.js';
import { FunctionRegistration } from '../../api/registration.js';
import { byObject, recordsAmong } from '../../bus/records.js';
import { STATE_STREAM } from '../../bus/streams.js';
import { jobKey, OWN_KIND, RECORDS, runRequestSubject } from '../../model/record.js';
import { runRequestHeaders } from '../../model/run-request.js';
import { shardOf } from '../../model/shards.js';
import { fromNameTokens, toNameTokens } from '../../model/subjects.js';
import { inParallel } from '../../platform/async/parallel.js';
import { abortable, childOf } from '../../platform/async/signals.js';
import { sleep } from '../../platform/async/time.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { Scope } from '../../platform/kube/kube.js';
import type { KubeObject, NamespacedName } from '../../platform/kube/object.js';
import type { Stored } from '../../platform/nats/bus.js';
import { follow } from '../../platform/nats/follow.js';
import { named } from '../../platform/text/phrases.js';
import { builtInsThat } from '../../runtime/loading/built-ins.js';
import { type Filter, passes } from '../../sdk/filter.js';
import type { Connections } from '../connections.js';
import { watcherIsActive, withRightsHint } from '../stored-history.js';
import { awaitedBundles, bundleObstacles } from './awaited-bundles.js';
import { AwaitedJob, type Obstacle } from './awaited-job.js';
import { conditionOf } from './fleet.js';
import { hasValidName } from './functions.js';
import { courierProblem, readRoles } from './roles.js';

/** How often the records that have arrived are looked at. */
const TICK = 20;
/** While members are awaited the hub is read this often, or less on a hub that is slow to list. */
const HUB_INTERVAL = 1000;

/** A member and a sentence about it. */
export type MemberNote = NamespacedName & { message: string };

export interface WaitResult {
  /** How many members have confirmed everything. */
  confirmed: number;
  /** The members that are paused or not Ready. */
  skipped: MemberNote[];
  /** The wait has succeeded if there is none. */
  unconfirmed: MemberNote[];
  timedOut: boolean;
}

interface Awaited {
  fn: string;
  on: KindName;
  filter?: Filter;
  object: KubeObject;
  job: AwaitedJob;
}

const isMember = (kind: KindName): boolean => kindId(kind) === kindId(MemberCluster);
const isLive = ({ metadata }: KubeObject): boolean => !metadata.deletionTimestamp;
const conditionsOf = ({ status }: MemberCluster) => ({ conditions: status?.conditions ?? [] });

/** Why a member cannot confirm anything now, or `undefined` if it can. */
export function whySkipped(cluster: MemberCluster): string | undefined {
  if (cluster.spec.paused) return 'it is paused';
  if (!isLive(cluster)) return 'it is being deleted';
  return conditionOf(conditionsOf(cluster), 'Ready')?.status === 'True' ? undefined : 'it is not Ready';
}

/** Waits until each reachable member in the scope has confirmed what the hub holds at the call, or never will. */
export async function waitForMembers(
  connections: Connections,
  scope: Scope,
  timeout: AbortSignal,
): Promise<WaitResult> {
  const lifetime = childOf(timeout);
  const wait = new Wait(connections, scope, lifetime);
  try {
    await abortable(wait.run(), lifetime.signal);
  } catch (error) {
    if (!timeout.aborted) throw withRightsHint(error);
  } finally {
    lifetime.abort();
  }
  if (!wait.result) throw new Error('the time ran out before the hub and the bus were read: give a longer --timeout');
  return { ...wait.result, timedOut: timeout.aborted && wait.result.unconfirmed.length > 0 };
}

class Wait {
  /** As of the last reading of the hub. */
  result?: Omit<WaitResult, 'timedOut'>;
  /** By `jobKey`. */
  readonly #awaited = new Map<string, Awaited>();
  /** The UIDs of the members at the call. */
  #members = new Set<string>();
  /** The name tokens of those that are not skipped. */
  #reachable = new Set<string>();
  /** By the name tokens of each of those that is not done with its bundles. */
  #bundleObstacles = new Map<string, Obstacle>();
  /** Why a function cannot run, by its name. */
  #blockers = new Map<string, string>();

  constructor(
    private readonly connections: Connections,
    private readonly scope: Scope,
    private readonly lifetime: AbortController,
  ) {}

  async run(): Promise<void> {
    const { signal } = this.lifetime;
    await this.#start();
    for (let readAt = 0, readEarlyAt = 0; !signal.aborted; await sleep(TICK, signal)) {
      const began = performance.now();
      const isSettled = (each: Awaited): boolean =>
        this.#inScope(each, each.job.obstacles()).every(({ final }) => final);
      // Records do not show how a rollout is doing, so they give no cause to read early.
      const mayReadEarly = began >= readEarlyAt && this.#bundleObstacles.size === 0;
      if (began >= readAt || (mayReadEarly && [...this.#awaited.values()].every(isSettled))) {
        if (await this.#judge()) return;
        const now = performance.now();
        readEarlyAt = now + Math.max(5 * TICK, now - began);
        readAt = now + Math.max(HUB_INTERVAL, 4 * (now - began));
      }
      await this.#requestRuns();
    }
  }

  /** Finds the jobs to wait for, and begins to follow their records. */
  async #start(): Promise<void> {
    const { hub, bus } = this.connections;
    const { signal } = this.lifetime;
    // This fails at once for credentials that cannot read records. `follow` would try again and again.
    await watcherIsActive(bus);
    const clusters = await this.#list(MemberCluster);
    this.#members = new Set(clusters.map(({ metadata }) => metadata.uid));
    const registrations = await hub.list<FunctionRegistration>(FunctionRegistration, { signal });
    const idle = (await awaitedBundles(hub, signal))?.length ? [] : builtInsThat('deliversBundles');
    const senders: { fn: string; on: KindName; filter?: Filter }[] = registrations
      .filter((each) => hasValidName(each) && each.spec.sends.length > 0 && !idle.includes(each.metadata.name))
      .map(({ metadata, spec }) => ({ fn: metadata.name, on: spec.on, filter: spec.filter }));
    const deliverers = builtInsThat('deliversPropagations');
    const missing = deliverers.filter((name) => !senders.some(({ fn }) => fn === name));
    // A fleet that only its own functions send to needs no other.
    if (missing.length > 0 && (senders.length === 0 || (await hub.list(Propagation, { signal })).length > 0))
      senders.push(...missing.map((fn) => ({ fn, on: MemberCluster })));

    const onMessage = (message: Stored): void => {
      for (const [key, stored] of byObject(recordsAmong([message]))) this.#awaited.get(key)?.job.see(stored);
    };
    const onRefusal = (refusal: Error): void => this.lifetime.abort(refusal);
    for (const { fn, on, filter } of senders) {
      for (const object of isMember(on) ? clusters : await this.#list(on)) {
        if (!passes(filter, object.metadata)) continue;
        const key = jobKey({ fn, routeKey: OWN_KIND, nameTokens: toNameTokens(object.metadata) });
        this.#awaited.set(key, {
          fn,
          on,
          filter,
          object,
          job: new AwaitedJob(object.metadata.uid, deliverers.includes(fn)),
        });
      }
      // Without a registration there may be no stream either, and `follow` would wait for it.
      if (!missing.includes(fn))
        await follow(bus, { stream: STATE_STREAM, filter: `${RECORDS}.${fn}.>`, onMessage, onRefusal, signal });
    }
  }

  /** Asks for one run of each batch, and of each object that runs alone. */
  async #requestRuns(): Promise<void> {
    const runs = new Map<string, { subject: string; requested: ((seq: number) => void)[] }>();
    for (const [key, { fn, on, object, job }] of this.#awaited) {
      const record = job.unrequested;
      if (!record || (isMember(on) && !this.#reachable.has(toNameTokens(object.metadata)))) continue;
      const run = runs.get(record.batch ?? key) ?? { subject: runRequestSubject(fn, object.metadata), requested: [] };
      run.requested.push((seq) => job.requested(seq, record));
      runs.set(record.batch ?? key, run);
    }
    await inParallel([...runs.values()], async ({ subject, requested }) => {
      const headers = runRequestHeaders('requested');
      const seq = await this.connections.bus.publish(subject, 'clusterbus status --wait', { headers });
      for (const tell of requested) tell(seq);
    });
  }

  /** Reads the hub and sets `result`. Returns true if there is nothing left to wait for. */
  async #judge(): Promise<boolean> {
    const snapshots = [...this.#awaited].map(([key, each]) => ({ key, each, obstaclesWith: each.job.snapshot() }));
    const { clusters, present } = await this.#readHub();
    const byUid = new Map(clusters.map((cluster) => [cluster.metadata.uid, conditionsOf(cluster)]));
    const causes = new Map<string, string>();
    let [isWaiting, isBlocked] = [false, false];
    const bundleDeliverers = builtInsThat('deliversBundles');
    for (const { key, each, obstaclesWith } of snapshots) {
      const { fn, on, object } = each;
      const { uid } = object.metadata;
      let obstacles = obstaclesWith(conditionOf(byUid.get(uid) ?? { conditions: [] }, 'Synced'));
      // A bundle's objects are retried until its timeout, so only the member's status says when they have failed.
      if (bundleDeliverers.includes(fn))
        obstacles = obstacles
          .filter(({ member }) => member === undefined || !this.#bundleObstacles.has(member))
          .map((obstacle) => ({ ...obstacle, final: obstacle.final && obstacle.member === undefined }));
      const current = present.get(uid);
      const hasLeft = !current || !passes(each.filter, current.metadata);
      if (obstacles.length === 0 || hasLeft) this.#awaited.delete(key);
      if (hasLeft) continue;
      const blocker = this.#blockers.get(fn);
      const subject = isMember(on) ? fn : `${fn} on ${named(on.kind, object.metadata)}`;
      for (const { member, message, final } of this.#inScope(each, obstacles)) {
        // A run that has not ended well might have sent to any member.
        const own = member ?? (isMember(on) ? toNameTokens(object.metadata) : undefined);
        for (const tokens of own === undefined ? this.#reachable : [own])
          if (final || !causes.has(tokens)) causes.set(tokens, blocker ?? `${subject}: ${message}`);
        isWaiting ||= !final;
        isBlocked ||= blocker !== undefined;
      }
    }
    for (const [tokens, { message, final }] of this.#bundleObstacles) {
      if (final || !causes.has(tokens)) causes.set(tokens, message);
      isWaiting ||= !final;
    }
    // Without its courier, a member may be long dead, or have lost what it once confirmed.
    const roles = await readRoles(this.connections.bus);
    for (const tokens of this.#reachable) {
      const problem = causes.has(tokens) ? undefined : courierProblem(roles, shardOf(tokens, roles.couriers.count));
      if (problem) causes.set(tokens, problem);
      isWaiting ||= problem !== undefined;
    }
    this.result = {
      confirmed: this.#reachable.size - causes.size,
      skipped: clusters.flatMap((cluster) => {
        const [{ namespace, name }, message] = [cluster.metadata, whySkipped(cluster)];
        return message ? { namespace, name, message } : [];
      }),
      unconfirmed: [...causes].map(([tokens, message]) => ({ ...fromNameTokens(tokens), message })),
    };
    return isBlocked || !isWaiting;
  }

  /** Returns what is left of the members at the call, and the awaited objects that still exist, by UID. */
  async #readHub(): Promise<{ clusters: MemberCluster[]; present: Map<string, KubeObject> }> {
    const awaited = [...this.#awaited.values()];
    const kinds = new Map(awaited.filter(({ on }) => !isMember(on)).map(({ on }) => [kindId(on), on]));
    // The bundles are read first, so that no member's status is older than the revision that it is compared with.
    const bundles = await awaitedBundles(this.connections.hub, this.lifetime.signal);
    const [registrations, all, ...others] = await Promise.all([
      this.#list<FunctionRegistration>(FunctionRegistration),
      this.#list<MemberCluster>(MemberCluster),
      ...[...kinds.values()].map((kind) => this.#list(kind)),
    ]);
    const clusters = all.filter(({ metadata }) => this.#members.has(metadata.uid));
    const reachable = clusters.filter((each) => !whySkipped(each));
    this.#reachable = new Set(reachable.map(({ metadata }) => toNameTokens(metadata)));
    this.#bundleObstacles = await bundleObstacles(bundles, reachable, registrations);
    this.#blockers = new Map();
    for (const fn of new Set(awaited.map((each) => each.fn))) {
      const spec = registrations.find(({ metadata }) => metadata.name === fn)?.spec;
      if (!spec) this.#blockers.set(fn, `${fn} is not registered: start "clusterbus worker ${fn}"`);
      else if (spec.paused) this.#blockers.set(fn, `${fn} is paused: run "clusterbus resume ${fn}"`);
    }
    const present = [...clusters, ...others.flat()].filter(isLive);
    return { clusters, present: new Map(present.map((each) => [each.metadata.uid, each])) };
  }

  /** Leaves out what concerns only members that are not awaited, and failures in other namespaces than the scope's. */
  #inScope({ on, object: { metadata } }: Awaited, obstacles: Obstacle[]): Obstacle[] {
    const { namespace = metadata.namespace } = this.scope;
    return obstacles.filter(({ member, final }) => {
      if (member !== undefined && !this.#reachable.has(member)) return false;
      if (isMember(on)) return this.#reachable.has(toNameTokens(metadata));
      const isForeign = member === undefined && final && (metadata.namespace ?? namespace) !== namespace;
      return this.#reachable.size > 0 && !isForeign;
    });
  }

  /** A kind that the hub lacks has no objects. */
  async #list<T extends KubeObject>(kind: KindName): Promise<T[]> {
    const { connections, scope } = this;
    const { signal } = this.lifetime;
    if (isMember(kind)) return connections.hub.list<T>(MemberCluster, { ...scope, signal });
    return (await connections.hub.discovery.find(kind, { signal })) ? connections.hub.list<T>(kind, { signal }) : [];
  }
}
