import { MemberCluster } from '../../api/member-cluster.js';
import { listQueues } from '../../delivery/wire/task-queue.js';
import { grantOf } from '../../install/credentials/agent-credentials.js';
import { BASE_SHARDS, hashOf, type ShardId, shardOf } from '../../model/shards.js';
import { toNameTokens } from '../../model/subjects.js';
import { abortable, aborted } from '../../platform/async/signals.js';
import { withoutManagedFields } from '../../platform/kube/object.js';
import { runReflector } from '../../platform/kube/reflector.js';
import { telemetry } from '../../platform/telemetry/hooks.js';
import { type LinkContext, reportFailures, type ShardContext } from './context.js';
import { courierGauges } from './gauges.js';
import { Grants } from './grants.js';
import { PeriodicTask } from './periodic-task.js';
import { Shard } from './shards/shard.js';

/** How often the bus is searched for the tasks and consumers of members that do not exist. */
const SWEEP_INTERVAL = 60_000;
/** How often the agents' accounts on the bus are compared with the hub, even if the hub has not changed. */
const GRANTS_INTERVAL = 30_000;

/** Watches the hub's MemberClusters, and hands each to its shard if this courier has that shard. */
export class Fleet {
  /** All members, by `toNameTokens` of their namespace and name. */
  readonly #clusters = new Map<string, MemberCluster>();
  /** The shards that this courier holds. */
  readonly #shards = new Map<ShardId, Shard>();
  readonly #sweep = new PeriodicTask("look for deleted members' tasks", SWEEP_INTERVAL);
  readonly #grants = new PeriodicTask("bring agents' credentials up to date", GRANTS_INTERVAL);
  /** Aborts when the first list is complete. */
  readonly #listed = new AbortController();
  /** `undefined` while the watch works. */
  #watchFailedAt: number | undefined = -Infinity;

  constructor(private readonly courier: Omit<LinkContext, 'checkLease'>) {
    telemetry.meter?.gauges(() => {
      const own = [...this.#clusters].filter(([key]) => this.#shardOf(key));
      return courierGauges(
        [...this.#shards.keys()].reduce((sum, { count }) => sum + BASE_SHARDS / count, 0),
        own.map(([, cluster]) => cluster),
      );
    });
  }

  /** Resolves once the hub's MemberClusters are known. */
  listed(): Promise<void> {
    return abortable(aborted(this.#listed.signal), this.courier.signal);
  }

  /** Whether the watch of MemberClusters works, or failed less than a lease ago. */
  get isCurrent(): boolean {
    return this.#watchFailedAt === undefined || performance.now() - this.#watchFailedAt < this.courier.settings.lease;
  }

  /** Returns when the courier stops. */
  async follow(): Promise<void> {
    const { hub, signal } = this.courier;
    const listed = new Set<string>();
    const report = reportFailures(this.courier, 'MemberClusters');
    const sweeping = this.#sweep.run(this.courier, () => this.#sweepQueues());
    await runReflector<MemberCluster>(
      hub,
      MemberCluster,
      { signal },
      {
        listing: () => listed.clear(),
        page: (items) => {
          for (const item of items) listed.add(this.#put(item));
        },
        listed: () => {
          for (const key of this.#clusters.keys()) if (!listed.has(key)) this.#drop(key);
          this.#watchFailedAt = undefined;
          this.#listed.abort();
        },
        changed: (changes) => {
          for (const { type, object } of changes) {
            if (type === 'DELETED') this.#drop(toNameTokens(object.metadata));
            else if (type !== 'BOOKMARK') this.#put(object);
          }
        },
        failed: (error) => {
          this.#watchFailedAt ??= performance.now();
          report(error);
        },
      },
    );
    await sweeping;
  }

  /** Serves one shard. Returns once its lease has ended and the tasks in progress are back in their queues. */
  async serve(id: ShardId, context: ShardContext): Promise<void> {
    const { index, count } = id;
    const shard = new Shard({ ...this.courier, ...context });
    this.#shards.set(id, shard);
    for (const [key, cluster] of this.#clusters) if (shardOf(key, count) === index) shard.put(key, cluster);
    this.#sweep.wake();
    // Only the holder of shard 0 manages agents' credentials, so that the bus's accounts are listed just once.
    if (index === 0) {
      const grants = new Grants(context);
      await this.#grants.run(context, () => grants.reconcile([...this.#clusters.values()]));
    }
    await aborted(context.signal);
    this.#shards.delete(id);
    await shard.stop();
  }

  /** The member's shard, if this courier holds it. While the number of shards changes, it may hold some of each. */
  #shardOf(key: string): Shard | undefined {
    const hash = hashOf(key);
    for (const [{ index, count }, shard] of this.#shards) if (hash % count === index) return shard;
    return undefined;
  }

  #put(whole: MemberCluster): string {
    const cluster = withoutManagedFields(whole);
    const key = toNameTokens(cluster.metadata);
    const before = grantOf(this.#clusters.get(key));
    const now = grantOf(cluster);
    if (before?.id !== now?.id || before?.uid !== now?.uid) this.#grants.wake();
    this.#clusters.set(key, cluster);
    this.#shardOf(key)?.put(key, cluster);
    return key;
  }

  #drop(key: string): void {
    if (this.#clusters.get(key)?.spec.agent) this.#grants.wake();
    this.#clusters.delete(key);
    this.#shardOf(key)?.drop(key);
  }

  /** Cleans up after members that were deleted while no courier served them, and tasks sent after a deletion. */
  async #sweepQueues(): Promise<void> {
    if (this.#shards.size === 0) return;
    for (const queue of await listQueues(this.courier.bus)) {
      await this.#shardOf(toNameTokens(queue))?.sweep(queue);
    }
  }
}
