// Decides how many bytes each stream may hold. A server or an account that is over its limit refuses every message,
// even for a stream that is under its own `max_bytes`. So a lease is sure of room only while all streams have a limit,
// and the limits add up to less than the bus has.
import { MIB, type StreamUsage } from './stream-usage.js';
import {
  EVENTS_STREAM,
  HISTORY_STREAM,
  INVENTORY_STREAM,
  RESULTS_STREAM,
  SENT_STREAM,
  STATE_STREAM,
  TASKS_STREAM,
  WORK_STREAM,
} from './streams.js';

/** On a bus with less room than this, the streams' sizes shrink in proportion. */
export const AMPLE_ROOM = 4096 * MIB;

interface Size {
  /** The limit of the empty stream, in MiB. It doubles whenever the stream is half full. */
  initial: number;
  /** Where the doubling ends, in MiB. Without it, the stream grows with the fleet for as long as the bus has room. */
  most?: number;
  /** Leases, records or work are in it, so it never gives up room that it needs to another stream. */
  vital?: true;
}

const SIZES: Record<string, Size> = {
  [STATE_STREAM]: { initial: 64, vital: true },
  [WORK_STREAM]: { initial: 32, vital: true },
  [EVENTS_STREAM]: { initial: 64 },
  [TASKS_STREAM]: { initial: 1024, most: 1024 },
  [RESULTS_STREAM]: { initial: 64, most: 512 },
  [INVENTORY_STREAM]: { initial: 32, most: 1024 },
  [SENT_STREAM]: { initial: 32, most: 128 },
  [HISTORY_STREAM]: { initial: 32, most: 128 },
};

/** A stream stores a message before it drops the older one, so the limits leave this part of the room unused. */
const SLACK = 0.02;

/**
 * Divides the bus's room among the streams, and returns each one's limit by its name. No limit is below what the stream
 * holds, since the server would drop the excess. If the room is too small for all, the streams share what is free.
 */
export function divideRoom(room: number, streams: StreamUsage[]): Map<string, number> {
  const claims = streams.map((stream) => claimOf(stream, room));
  let free = Math.max(0, room * (1 - SLACK) - claims.reduce((sum, { least }) => sum + least, 0));
  const limits = new Map<string, number>();
  // Modest claims come first, and what they leave of an equal share goes to the larger ones.
  claims.sort((a, b) => a.wanted - a.least - (b.wanted - b.least));
  for (const [index, { name, least, wanted }] of claims.entries()) {
    const granted = Math.floor(Math.min(wanted - least, free / (claims.length - index)));
    free -= granted;
    limits.set(name, least + granted);
  }
  return limits;
}

function claimOf({ name, bytes, limit, fixed }: StreamUsage, room: number) {
  if (fixed) return { name, least: limit, wanted: limit };
  const { initial = 0, most = Infinity, vital } = SIZES[name] ?? {};
  const unit = MIB * Math.min(1, room / AMPLE_ROOM);
  let size = initial;
  while (size < most && size * unit < 2 * bytes) size *= 2;
  // A stream that holds more than its size allows gets some room to work in, once.
  const wanted = Math.ceil(Math.max(size * unit, bytes, Math.min(limit, bytes + (size * unit) / 4)));
  const kept = vital && limit < Infinity ? Math.min(limit, wanted) : 0;
  // To the server, a limit of 0 means none.
  return { name, least: Math.max(1, bytes, kept), wanted };
}

/**
 * How many tasks may wait for one member. NATS limits a subject by count alone, so this many messages of its default
 * `max_payload` leave a quarter of the stream to the other members.
 */
export const tasksPerMember = (streamLimit: number): number => Math.max(16, Math.floor((0.75 * streamLimit) / MIB));
