import { MemberCluster } from '../../api/member-cluster.js';
import { liftConsumerLimits } from '../../bus/consumer-limits.js';
import { readEventVersion } from '../../bus/events.js';
import type { Lease } from '../../bus/lease.js';
import { reportHubContact } from '../../bus/standby.js';
import { EVENTS_STREAM, HISTORY_STREAM, STATE_STREAM } from '../../bus/streams.js';
import { ensureStreams, type HubClaim, type StreamState } from '../../bus/topology.js';
import { ensureLanes, isBurst, laneName, type LaneState, readLanes } from '../../bus/work-queue.js';
import { EVENTS } from '../../model/subjects.js';
import { LANES } from '../../model/work.js';
import { FatalError } from '../../platform/async/retry.js';
import { abortable, childOf } from '../../platform/async/signals.js';
import { sleep } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import { kindId } from '../../platform/kube/kind-name.js';
import { allowBatching } from '../../platform/nats/batching.js';
import { replay } from '../../platform/nats/follow.js';
import { BusRefusal, Refusals } from '../../platform/nats/refusals.js';
import { telemetry } from '../../platform/telemetry/hooks.js';
import { Registrations } from '../../runtime/hosting/registrations.js';
import { builtInDeliverers } from '../../runtime/loading/built-ins.js';
import { coalescingTask } from './coalescing-task.js';
import { watcherGauges } from './gauges.js';
import type { LeaderContext } from './leader-context.js';
import { MemberGauges } from './member-gauges.js';
import { schedulerBus } from './scheduler/ports.js';
import { Scheduler } from './scheduler/scheduler.js';
import { warmStart } from './scheduler/warm-start.js';
import { HubView } from './watches/hub-view.js';
import { reportWatching } from './watching-condition.js';

const AUDIT_INTERVAL = 1000;
/**
 * How often to try again to lift the limits on consumers. The server may have been upgraded, or its account changed.
 */
const LIMITS_INTERVAL = 60_000;
const EXPIRY_INTERVAL = 3_600_000;
/** During a burst, changes are collected for this many milliseconds and handled together. */
const BURST_BATCH_DELAY = 50;
/** Reading this many records would take the processor from the warm start, so that first runs alone for a while. */
const LARGE_FLEET = 1000;
const WARM_START_ONLY_TIME = 300;

/**
 * Does the active watcher's work, and audits the bus every second. It throws when the leader's signal aborts. If the
 * bus has lost something, it returns the reason and repairs nothing: the caller starts over, which compares hub and bus
 * afresh.
 */
export async function lead(
  leader: LeaderContext,
  lease: Lease,
  claim: HubClaim,
  streams: Map<string, StreamState>,
): Promise<string> {
  const { bus, log, signal } = leader;
  const view: HubView = new HubView(leader, {
    changed: (kind, nameTokens, ownerKeys) => scheduler.changed(kind, nameTokens, ownerKeys),
    resync: () => scheduler.resync(),
  });
  const scheduler = new Scheduler(leader, schedulerBus(leader), view, () => report());
  const registrations = new Registrations(leader, (all) => {
    scheduler.register(all);
    syncLanes();
  });
  reportHubContact(lease, () => performance.now() - (registrations.failedAt ?? Infinity) < leader.settings.lease);
  let lastLanes = new Map<string, LaneState>();
  // Kept apart from the bus's, so that a function without work queues leaves the watcher ready for the others.
  const laneRefusals = new Refusals();
  const refusalFor = (fn: string): BusRefusal | undefined => {
    // A refusal on the work stream does not block a function whose own work queues exist.
    const hasLanes = LANES.every((lane) => lastLanes.has(laneName(fn, lane)));
    return bus.refusals.active[0] ?? (hasLanes ? undefined : laneRefusals.active[0]);
  };
  const report = coalescingTask(leader, 'report on the functions', () =>
    reportWatching(leader, registrations.all, view, refusalFor),
  );
  const trackLanes = laneRefusals.tracker(signal);
  const trackStreams = bus.refusals.tracker(signal);
  const trackReplay = bus.refusals.tracker(signal);
  const syncLanes = coalescingTask(leader, 'update the work queues', async () => {
    await registrations.listed;
    const audit = scheduler.beginAudit();
    const lanes = await readLanes(bus);
    audit(lanes);
    if (isBurst(lastLanes, lanes)) allowBatching(BURST_BATCH_DELAY, 1.5 * AUDIT_INTERVAL);
    lastLanes = lanes;
    leader.check();
    const functions = registrations.all.map(({ metadata }) => metadata.name);
    await trackLanes(ensureLanes(bus, functions, lanes.keys()));
  });
  const expireEvents = coalescingTask(leader, 'remove old events', async () => {
    for (const announcer of view.announcers.values()) await announcer.expire();
  });
  const liftLimits = coalescingTask(leader, "set the streams' limits on consumers", () => liftConsumerLimits(bus));
  let liftAt = 0;
  let latest = streams;
  telemetry.meter?.gauges(() => watcherGauges(view, scheduler.jobs, registrations, latest), signal);
  const memberGauges = new MemberGauges(leader.settings.memberMetrics);
  telemetry.meter?.gauges(() => {
    const onMembers = registrations.all.filter(({ spec }) => kindId(spec.on) === kindId(MemberCluster));
    return memberGauges.read({
      members: view.watchOf(MemberCluster)?.objects ?? new Map(),
      jobs: scheduler.jobs,
      onMembers: new Set(onMembers.map(({ metadata }) => metadata.name)),
      deliverers: builtInDeliverers(),
    });
  }, signal);
  const large = (streams.get(STATE_STREAM)?.messages ?? 0) >= LARGE_FLEET;
  // This is not awaited, since it may need a stream that only the audit below can create again.
  scheduler
    .start({
      registered: registrations.listed,
      warmStart: (until, routes) => warmStart({ ...leader, signal: until }, routes),
      warmStartOnlyFor: large ? WARM_START_ONLY_TIME : 0,
    })
    .catch(() => undefined);

  let audited = streams.get(EVENTS_STREAM)?.lastSeq ?? 0;
  let logged = '';
  for (let expireAt = performance.now() + 5 * AUDIT_INTERVAL; ;) {
    await sleep(AUDIT_INTERVAL, signal);
    signal.throwIfAborted();
    try {
      latest = await abortable(trackStreams(ensureStreams(bus, claim)), signal);
      for (const [name, { created }] of latest)
        if (name !== HISTORY_STREAM && created !== streams.get(name)?.created) return `the stream ${name} was lost`;
      const { firstSeq = 0, lastSeq = 0 } = latest.get(EVENTS_STREAM) ?? {};
      const announcers = [...view.announcers.values()];
      if (lastSeq < audited || announcers.some((announcer) => announcer.hasEventBefore(firstSeq)))
        return 'events were lost';
      await abortable(Promise.all(announcers.map((announcer) => announcer.waitForCapacity(0))), signal);
      if (await trackReplay(hasStrayEvent(leader, audited, lastSeq)))
        return 'an event of an earlier watcher arrived late';
      audited = lastSeq;
      logged = '';
    } catch (error) {
      if (error instanceof FatalError) throw error;
      const isNewRefusal = error instanceof BusRefusal && error.message !== logged;
      if (isNewRefusal) logged = error.message;
      log[isNewRefusal ? 'warn' : 'debug'](`cannot audit the bus: ${messageOf(error)}`);
    }
    syncLanes();
    report();
    if (performance.now() >= liftAt) {
      liftAt = performance.now() + LIMITS_INTERVAL;
      liftLimits();
    }
    if (performance.now() >= expireAt) {
      expireAt += EXPIRY_INTERVAL;
      expireEvents();
    }
  }
}

/**
 * Whether an earlier watcher's event was stored between these sequences. A publish that was stuck in a dead connection
 * can arrive after its object's newer events, and would then pass for the newest.
 */
async function hasStrayEvent(
  { bus, published, signal }: LeaderContext,
  after: number,
  through: number,
): Promise<boolean> {
  const own = new Set([...published].filter((seq) => seq > after && seq <= through));
  let stray = false;
  if (own.size < through - after) {
    const reading = childOf(signal);
    const timer = setTimeout(() => reading.abort(), 5000);
    await replay(bus, {
      stream: EVENTS_STREAM,
      filter: `${EVENTS}.>`,
      from: after + 1,
      headersOnly: true,
      signal: reading.signal,
      onMessage: (message) => {
        stray ||= message.seq <= through && !own.has(message.seq) && readEventVersion(message) !== undefined;
      },
    }).finally(() => {
      clearTimeout(timer);
      reading.abort();
    });
  }
  for (const seq of published) if (seq <= through) published.delete(seq);
  return stray;
}
