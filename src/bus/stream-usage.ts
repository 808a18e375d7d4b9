import { DiscardPolicy, type StreamInfo } from 'nats';
import type { Bus } from '../platform/nats/bus.js';
import { STREAMS, TASKS_STREAM } from './streams.js';

export const MIB = 2 ** 20;

/** The metadata that holds the `max_bytes` that clusterbus set. Any other limit is an operator's. */
export const OWN_LIMIT = 'clusterbus.io/max-bytes';
/** The limit that releases without that metadata gave the streams that drop old messages. */
const UNMARKED_LIMIT = 128 * MIB;

export interface StreamUsage {
  name: string;
  bytes: number;
  /** Infinity if the stream has no limit. */
  limit: number;
  /** An operator set the limit, so it stays. */
  fixed: boolean;
  /** If not, it makes room by dropping its oldest messages. */
  refusesWhenFull: boolean;
}

export function usageOf({ config: { name, max_bytes: limit, metadata }, state }: StreamInfo): StreamUsage {
  const refusesWhenFull = STREAMS.some((each) => each.name === name && each.discard === DiscardPolicy.New);
  const ownLimit = Number(metadata?.[OWN_LIMIT] ?? (refusesWhenFull ? 0 : UNMARKED_LIMIT));
  const fixed = limit > 0 && limit !== ownLimit;
  return { name, bytes: state.bytes, limit: limit > 0 ? limit : Infinity, fixed, refusesWhenFull };
}

/** Whether the stream is so near its limit that it refuses large messages, or all. */
export const isFull = ({ bytes, limit, refusesWhenFull }: StreamUsage): boolean =>
  refusesWhenFull && limit - bytes < Math.min(MIB, limit / 4);

export const describeFull = ({ name, bytes, limit }: StreamUsage): string =>
  `the bus is full (${name} holds ${(bytes / MIB).toFixed(1)} of its ${(limit / MIB).toFixed(1)} MiB)`;

/** The subjects that have waiting tasks, with the longest queue first. */
export async function longestQueues(bus: Bus): Promise<{ subject: string; tasks: number }[]> {
  const { state } = await bus.jsm.streams.info(TASKS_STREAM, { subjects_filter: '>' });
  const queues = Object.entries(state.subjects ?? {}).map(([subject, tasks]) => ({ subject, tasks }));
  return queues.sort((a, b) => b.tasks - a.tasks);
}
