// Gives the streams the limits that stream-sizes.ts decides, in place and without dropping a message.
import { DiscardPolicy, type StreamConfig, type StreamInfo } from 'nats';
import { type Bus, hasBusCode } from '../platform/nats/bus.js';
import { BusCode } from '../platform/nats/error-codes.js';
import { BusFull, FULL_STREAM_FIX } from '../platform/nats/fullness.js';
import { explainRefusal } from '../platform/nats/refusals.js';
import { leaderInfo } from '../platform/nats/stream-info.js';
import { updateStream } from './consumer-limits.js';
import { AMPLE_ROOM, divideRoom, tasksPerMember } from './stream-sizes.js';
import { describeFull, isFull, longestQueues, MIB, OWN_LIMIT, usageOf } from './stream-usage.js';
import { HISTORY_STREAM, STATE_STREAM, STREAMS, TASKS_STREAM } from './streams.js';

/** With this as its `max_msg_size`, a stream refuses every message. */
const CLOSED = 1;

/** How often the room is measured, and how often while a stream is short of it. */
const MEASURE_INTERVAL = 60_000;
const MEASURE_INTERVAL_WHEN_SHORT = 5000;

/** Keeps the streams' limits in step with their contents and with the bus's room. Only the active watcher has one. */
export class StorageLimits {
  #room = Infinity;
  #measuredAt = -Infinity;

  constructor(private readonly bus: Bus) {}

  /** Updates the limits if one is missing or well off. It also reports a full stream to the readiness probe. */
  async adjust(): Promise<void> {
    const { bus } = this;
    const streams = await Promise.all(STREAMS.map(({ name }) => leaderInfo(bus, name)));
    const usage = streams.map(usageOf);
    const full = usage.find(isFull);
    if (full) bus.fullness.report(new BusFull(describeFull(full), FULL_STREAM_FIX));
    const isShort =
      bus.fullness.refusal !== undefined ||
      usage.some(({ refusesWhenFull, bytes, limit }) => refusesWhenFull && bytes > limit / 2);
    if (performance.now() - this.#measuredAt >= (isShort ? MEASURE_INTERVAL_WHEN_SHORT : MEASURE_INTERVAL)) {
      const reserved = usage.reduce((sum, { limit }) => sum + (limit < Infinity ? limit : 0), 0);
      const enough = AMPLE_ROOM + 8 * usage.reduce((sum, { bytes }) => sum + bytes, 0);
      const spare = await measureSpareRoom(bus, enough);
      // If the bus has less than is reserved, it does not say how much. So the guess is halved until the limits fit.
      this.#room = spare === undefined ? Math.max(MIB, Math.min(this.#room, reserved) / 2) : reserved + spare;
      if (spare !== undefined) this.#measuredAt = performance.now();
    }
    const limits = divideRoom(this.#room, usage);
    const changes = await Promise.all(streams.map((info) => changeFor(bus, info, limits.get(info.config.name) ?? 0)));
    if (!changes.some(({ needed }) => needed)) return;
    // The streams that shrink come first, which frees their reservations for the others.
    for (const change of changes.toSorted((a, b) => a.growth - b.growth)) {
      await applyChange(bus, change).catch((error: unknown) => {
        this.#measuredAt = -Infinity;
        explainRefusal('an update of', change.info.config.name)(error);
      });
    }
  }
}

/** The change that gives a stream this limit, and marks it as clusterbus's own. */
const ownLimit = ({ config }: StreamInfo, limit: number): Partial<StreamConfig> => ({
  max_bytes: limit,
  metadata: { ...config.metadata, [OWN_LIMIT]: String(limit) },
});

/**
 * How many more bytes the streams may reserve, up to `enough`; `undefined` if they have reserved too much already.
 * A server tells its limit only to the system account. But it refuses a `max_bytes` that it or the account cannot
 * reserve, with the replicas counted, so this raises one stream's limit until it is refused, and then puts it back.
 */
async function measureSpareRoom(bus: Bus, enough: number): Promise<number | undefined> {
  const info = await leaderInfo(bus, HISTORY_STREAM);
  const { max_bytes, metadata } = info.config;
  const canReserve = (more: number): Promise<boolean> =>
    updateStream(bus, HISTORY_STREAM, ownLimit(info, Math.max(0, max_bytes) + more)).then(
      () => true,
      (error: unknown) => {
        if (!hasBusCode(error, BusCode.storageNotReserved, BusCode.streamLimitTooHigh)) throw error;
        return false;
      },
    );
  let [fits, tooMuch] = [Math.max(0, info.state.bytes - Math.max(0, max_bytes)) + 1, enough];
  if (await canReserve(enough)) fits = enough;
  else if (!(await canReserve(fits))) return undefined;
  try {
    while (tooMuch - fits > Math.max(MIB / 16, fits / 256)) {
      const middle = Math.floor((fits + tooMuch) / 2);
      if (await canReserve(middle)) fits = middle;
      else tooMuch = middle;
    }
    return fits;
  } finally {
    await updateStream(bus, HISTORY_STREAM, { max_bytes, metadata });
  }
}

interface Change {
  info: StreamInfo;
  limit: number;
  /** How many more bytes the stream reserves with it. */
  growth: number;
  /** Whether it is worth an update. */
  needed: boolean;
}

async function changeFor(bus: Bus, info: StreamInfo, limit: number): Promise<Change> {
  const { name, max_bytes, discard, max_msg_size, max_msgs_per_subject } = info.config;
  const isOff = (now: number, due: number): boolean => Math.abs(due - now) > now / 8;
  const needed =
    isOff(max_bytes, limit) ||
    max_msg_size === CLOSED ||
    (usageOf(info).refusesWhenFull && discard !== DiscardPolicy.New) ||
    (name === TASKS_STREAM && isOff(max_msgs_per_subject, await queueLimit(bus, info, limit)));
  return { info, limit, growth: limit - Math.max(0, max_bytes), needed };
}

/** The limit on the tasks of one member. A longer queue that exists already stays whole, and cannot grow. */
async function queueLimit(bus: Bus, { config, state }: StreamInfo, streamLimit: number): Promise<number> {
  const usual = tasksPerMember(streamLimit);
  const limitInForce = config.max_msgs_per_subject > 0 ? config.max_msgs_per_subject : Infinity;
  if (Math.min(state.messages, limitInForce) <= usual) return usual;
  return Math.max(usual, (await longestQueues(bus))[0]?.tasks ?? 0);
}

async function applyChange(bus: Bus, { info: before, limit: planned, growth, needed }: Change): Promise<void> {
  if (growth === 0 && !needed) return;
  const { name, max_msg_size } = before.config;
  const { refusesWhenFull, bytes, limit: limitBefore } = usageOf(before);
  // A lower limit drops the messages that exceed it, even those that came a moment ago. So a stream that must lose none,
  // and is near its new limit, is closed while its content is read and the limit set.
  const isAtRisk =
    (refusesWhenFull && planned < limitBefore && bytes > planned / 2) ||
    (name === TASKS_STREAM && before.state.messages > tasksPerMember(planned) / 2);
  const reopen = { max_msg_size: max_msg_size === CLOSED ? -1 : max_msg_size };
  if (isAtRisk) await updateStream(bus, name, { max_msg_size: CLOSED });
  try {
    const info = await leaderInfo(bus, name);
    const limit = Math.max(planned, info.state.bytes);
    await updateStream(bus, name, {
      ...(!usageOf(info).fixed && ownLimit(info, limit)),
      ...(refusesWhenFull && { discard: DiscardPolicy.New }),
      ...(name === TASKS_STREAM && {
        max_msgs_per_subject: await queueLimit(bus, info, limit),
        discard_new_per_subject: true,
      }),
      ...reopen,
    });
  } catch (error) {
    if (isAtRisk) await updateStream(bus, name, reopen);
    throw error;
  }
}

/** A watcher may have died while it had the state stream closed. Until that is open, no watcher can get the lease. */
export async function reopenState(bus: Bus): Promise<void> {
  const { config } = await leaderInfo(bus, STATE_STREAM);
  if (config.max_msg_size === CLOSED) await updateStream(bus, STATE_STREAM, { max_msg_size: -1 });
}
