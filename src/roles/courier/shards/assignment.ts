import { randomUUID } from 'node:crypto';
import { hearCouriers, type Hello, sayHello } from '../../../bus/courier-presence.js';
import type { Lease } from '../../../bus/lease.js';
import { awaitShardLeases } from '../../../bus/shard-leases.js';
import { reportHubContact } from '../../../bus/standby.js';
import { assignedShards, type ShardId } from '../../../model/shards.js';
import { LatestJob } from '../../../platform/async/latest-job.js';
import { retryForever } from '../../../platform/async/retry.js';
import { abortable, aborted, childOf, ENDED } from '../../../platform/async/signals.js';
import { sleep } from '../../../platform/async/time.js';
import { messageOf } from '../../../platform/errors.js';
import type { CourierContext, ShardContext } from '../context.js';

/** How long a new courier listens for the other couriers before it takes any shard. */
const DISCOVERY_WAIT = 100;
/** How long a courier waits for the bus when it releases a shard's lease. */
const RELEASE_TIMEOUT = 1000;

interface ShardHandler {
  /** Whether this courier's view of the hub is current. If not, it leaves its shards to couriers whose view is. */
  seesHub(): boolean;
  /** Throws if this courier must not take shards on this bus. */
  checkBus(): Promise<void>;
  /** Serves one shard. Returns once `context.signal` has aborted and the tasks in progress are back in their queues. */
  serve(shard: ShardId, context: ShardContext): Promise<void>;
}

/**
 * Takes and serves this courier's shards until its signal aborts.
 *
 * Couriers announce themselves on the bus, and each works out from those announcements which shards it should have.
 * They may briefly disagree, so leases settle who does have each shard (see bus/shard-leases.ts). That gives each
 * member one executor, which keeps its tasks in order, and one writer of its `Ready` condition.
 */
export async function takeShards(courier: CourierContext, handler: ShardHandler): Promise<void> {
  const { bus, settings, log, signal } = courier;
  const id = randomUUID();
  const others = new Map<string, Hello & { heardAt: number }>();
  const jobs = new Map<number, LatestJob>();
  const leased = new Set<ShardId>();
  let count = settings.shards;
  /** Ends the main loop's pause. */
  let changed = childOf(signal);
  let [lastInput, lastLogged] = ['', ''];

  const ownHello = (): Hello => {
    const state = handler.seesHub() ? 'able' : 'blind';
    return { id, state: signal.aborted ? 'leaving' : state, shards: settings.shards };
  };
  const assign = (): void => {
    const input = [ownHello(), ...others.values()].map((each) => each.id + each.state).join();
    if (input === lastInput) return;
    lastInput = input;
    const assigned = assignedShards(ownHello(), [...others.values()]);
    count = assigned.count;
    const indexes = new Set(assigned.indexes);
    for (const [index, job] of jobs) if (!indexes.has(index)) job.stop();
    for (const index of indexes) {
      const job = jobs.get(index) ?? new LatestJob(signal, (error) => log.error(messageOf(error)));
      const shard = { index, count };
      jobs.set(index, job);
      job.set(count, (own) => serveShard({ ...courier, signal: own }, shard, handler, leased));
    }
  };
  hearCouriers(bus, signal, (hello) => {
    const before = others.get(hello.id)?.state;
    if (hello.id === id) return;
    if (hello.state === 'leaving') others.delete(hello.id);
    else others.set(hello.id, { ...hello, heardAt: performance.now() });
    // The main loop greets a newcomer, and assigns the shards just once for many couriers that start together.
    if (before !== hello.state) changed.abort(ENDED);
  });
  sayHello(bus, ownHello());
  await sleep(DISCOVERY_WAIT, signal);
  while (!signal.aborted) {
    changed.abort(ENDED);
    changed = childOf(signal);
    sayHello(bus, ownHello());
    for (const { id: other, heardAt } of others.values()) {
      if (performance.now() - heardAt > settings.lease / 2) others.delete(other);
    }
    assign();
    const shards = [...leased].map(({ index }) => index).sort((a, b) => a - b);
    // `shares` is the released name of this log field.
    if (shards.join() !== lastLogged)
      log.info({ shares: shards }, `serving ${leased.size} of the fleet's ${count} shards`);
    lastLogged = shards.join();
    await sleep(settings.lease / 8, changed.signal);
  }
  sayHello(bus, ownHello());
  await Promise.all([...jobs.values()].map(({ ended }) => ended));
}

/** Acquires a shard's leases and serves the shard. If one is lost it starts over, until the signal aborts. */
async function serveShard(
  courier: CourierContext,
  shard: ShardId,
  handler: ShardHandler,
  leased: Set<ShardId>,
): Promise<void> {
  const { bus, settings, signal } = courier;
  // A problem with the bus hits all shards alike, so only shard 0 logs it.
  const log = shard.index === 0 ? courier.log : courier.log.child({}, { level: 'silent' });
  const acquire = async (): Promise<Lease[]> => {
    await handler.checkBus();
    return awaitShardLeases(bus, shard, { ttl: settings.lease, signal });
  };
  while (!signal.aborted) {
    const leases = await retryForever(() => abortable(acquire(), signal), { what: 'take tasks', log, signal });
    const serving = childOf(signal);
    for (const lease of leases) reportHubContact(lease, () => handler.seesHub());
    for (const lease of leases) void aborted(lease.signal).then(() => serving.abort(lease.signal.reason));
    const checkLease = (): void => {
      for (const lease of leases) lease.check();
    };
    leased.add(shard);
    try {
      await handler.serve(shard, { ...courier, signal: serving.signal, checkLease });
    } finally {
      leased.delete(shard);
      if (!signal.aborted) log.warn(`lost its members for now: ${messageOf(serving.signal.reason)}`);
      const releasing = Promise.all(leases.map((lease) => lease.release('')));
      await abortable(releasing, AbortSignal.timeout(RELEASE_TIMEOUT)).catch(() => undefined);
    }
  }
}
