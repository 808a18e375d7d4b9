// The watcher watches the hub, publishes each change as an event, and queues a run wherever one is due. This file
// elects the active replica. Read lead.ts next, which joins watches/, events/ and scheduler/.
import { FunctionRegistration } from '../../api/registration.js';
import { serveConsumerGate } from '../../bus/consumer-gate.js';
import { liftConsumerLimits } from '../../bus/consumer-limits.js';
import type { Lease } from '../../bus/lease.js';
import { SequenceTimes } from '../../bus/sequence-times.js';
import { awaitLease } from '../../bus/standby.js';
import { StorageLimits } from '../../bus/storage-limits.js';
import { EVENTS_STREAM, STATE_STREAM } from '../../bus/streams.js';
import { reopenState } from '../../bus/storage-limits.js';
import { ensureStreams, type HubClaim } from '../../bus/topology.js';
import { STATE } from '../../model/subjects.js';
import { FatalError, retryForever } from '../../platform/async/retry.js';
import { abortable, childOf } from '../../platform/async/signals.js';
import { sleep } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import { readClusterUid } from '../../platform/kube/identity.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { RoleContext } from '../../platform/process/role.js';
import { telemetry } from '../../platform/telemetry/hooks.js';
import { type ConnectedRole, withHubAndBus } from '../../runtime/hosting/connections.js';
import { coalescingTask } from './coalescing-task.js';
import { lead } from './lead.js';

/** The leader's lease is on the bus, since renewing one on the hub would write to it even when nothing changes. */
const LEASE_SUBJECT = `${STATE}.watcher`;

const ADJUST_INTERVAL = 1000;

/** The watcher role: stands by while another is active, and leads when none is. */
export function runWatcher(role: RoleContext, { adoptBus }: { adoptBus: boolean }): Promise<void> {
  telemetry.meter?.gauges(() => [['watcher_active', {}, 0]]);
  return withHubAndBus(role, 'watcher', (connected) => standByAndLead(connected, adoptBus));
}

async function standByAndLead(role: ConnectedRole, adoptBus: boolean): Promise<never> {
  const { hub, bus, settings, log, signal, health } = role;
  serveConsumerGate(bus, log);
  const trackStreams = bus.refusals.tracker(signal);
  const retry = <T>(what: string, attempt: () => Promise<T>): Promise<T> =>
    retryForever(() => abortable(attempt(), signal), { what, log, signal });
  for (let adopt = adoptBus; ; adopt = false) {
    const claim = {
      hub: await retry('reach the hub', () => readClusterUid(hub, signal)),
      adopt,
      replicas: settings.bus.replicas,
    };
    const times = new SequenceTimes();
    const lease = await retry('use the bus', async () => {
      await trackStreams(ensureStreams(bus, claim));
      await reopenState(bus);
      // Couriers may be creating consumers already, so do not wait to be active. The active watcher retries and
      // reports failures.
      await liftConsumerLimits(bus).catch(() => undefined);
      health.started();
      const onStandby = (): void => log.info('another watcher holds the lease; standing by');
      return times.during(bus, awaitLease(bus, LEASE_SUBJECT, { ttl: settings.lease, signal, onStandby }));
    });
    try {
      await leadWhileLeased(role, lease, { ...claim, adopt: false }, times);
    } finally {
      await abortable(lease.release(''), AbortSignal.timeout(signal.aborted ? 1000 : settings.lease)).catch(
        () => undefined,
      );
    }
  }
}

/** Returns when the lease is lost, or when the watcher must start over. Throws if the role stops or cannot go on. */
async function leadWhileLeased(
  role: ConnectedRole,
  lease: Lease,
  claim: HubClaim,
  times: SequenceTimes,
): Promise<void> {
  const { hub, bus, settings, log } = role;
  const lifetime = childOf(role.signal);
  const { signal } = lifetime;
  lease.signal.addEventListener('abort', () => lifetime.abort(lease.signal.reason));
  try {
    if (
      lease.after === 0 &&
      (await retryForever(() => wasWatched(hub, signal), { what: 'read the functions', log, signal }))
    ) {
      // The runs' leases were lost with the bus's data, and their holders may not know it yet.
      log.info('the bus is empty; rebuilding it once earlier leases have run out');
      await sleep(settings.runLease, signal);
    }
    const track = bus.refusals.tracker(signal);
    const streams = await retryForever(() => track(ensureStreams(bus, claim)), { what: 'use the bus', log, signal });
    await keepStreamsBounded({ ...role, signal });
    const { created = '', firstSeq = 0 } = streams.get(EVENTS_STREAM) ?? {};
    const check = (): void => {
      lease.check();
      signal.throwIfAborted();
    };
    const epoch = `${created} ${Math.max(1, firstSeq)}`;
    const storedBy = (seq: number): number | undefined => times.storedBy(streams.get(STATE_STREAM)?.created, seq);
    const leader = { ...role, signal, check, storedBy, epoch, published: new Set<number>() };
    log.info('this watcher is active');
    log.warn(`starting over: ${await lead(leader, lease, claim, streams)}`);
  } catch (error) {
    if (role.signal.aborted || error instanceof FatalError || !signal.aborted) throw error;
    log.warn(`no longer active: ${messageOf(error)}`);
  } finally {
    lifetime.abort();
  }
}

/**
 * Gives the streams their limits, and goes on adjusting them until the signal aborts. It is apart from the audit, which
 * waits while the events stream is full.
 */
async function keepStreamsBounded({ bus, log, signal }: ConnectedRole): Promise<void> {
  const limits = new StorageLimits(bus);
  // The task below tries again, and logs the failure.
  await abortable(
    limits.adjust().catch(() => undefined),
    signal,
  );
  const adjust = coalescingTask({ log, signal }, "set the streams' limits on storage", () => limits.adjust());
  const timer = setInterval(adjust, ADJUST_INTERVAL);
  signal.addEventListener('abort', () => clearInterval(timer));
}

/** Whether a watcher has served this hub before, which shows in the conditions that it writes. */
async function wasWatched(hub: Kube, signal: AbortSignal): Promise<boolean> {
  const registrations = await hub.list<FunctionRegistration>(FunctionRegistration, { signal });
  return registrations.some(({ status }) => status?.conditions?.length);
}
