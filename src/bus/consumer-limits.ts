import type { StreamConfig, StreamInfo } from 'nats';
import { messageOf } from '../platform/errors.js';
import { type Bus, hasBusCode } from '../platform/nats/bus.js';
import { BusCode } from '../platform/nats/error-codes.js';
import { explainRefusal } from '../platform/nats/refusals.js';
import { STREAMS } from './streams.js';

// Each agent has a consumer, and so has each work queue of a function and each reader. From 2.15 on, nats-server
// allows a stream 1,000 consumers unless the stream or its account sets a limit, and it treats -1 as "not set".

/** The limit that clusterbus gives a stream. It is the highest possible, so it never lowers an operator's limit. */
const UNLIMITED_CONSUMERS = 2 ** 31 - 1;

/** Subscribers get no further consumer once the events stream has this many. */
const MAX_SUBSCRIBERS = 1000;
/** If an operator has limited the events stream's consumers, half are reserved for the roles, up to this many. */
const RESERVED_FOR_ROLES = 100;

export const FIXED_LIMIT = "nats-server before 2.12.5 cannot change a stream's max_consumers";

/** The number of consumers on the events stream at which subscribers are refused another. */
export function subscriberLimit({ config: { max_consumers: limit } }: StreamInfo): number {
  if (limit <= 0) return MAX_SUBSCRIBERS;
  return Math.min(MAX_SUBSCRIBERS, limit - Math.min(RESERVED_FOR_ROLES, Math.ceil(limit / 2)));
}

/** Changes a stream's configuration. Use it for every change but that of the limit on consumers. */
export function updateStream(bus: Bus, name: string, change: Partial<StreamConfig>): Promise<StreamInfo> {
  return bus.jsm.streams.update(name, change).catch((error: unknown) => {
    if (!hasBusCode(error, BusCode.tooManyConsumers)) throw error;
    // If the account has since been given a limit, the server refuses any update that keeps a higher one.
    const withinAccount: object = { ...change, max_consumers: -1 };
    return bus.jsm.streams.update(name, withinAccount);
  });
}

/**
 * Replaces the server's default limit on each stream that has no limit of its own. An operator's limit stays.
 * Even a new stream gets its limit by an update. A server that cannot change the limit then refuses, whereas a limit
 * given at creation would stay for good.
 */
export async function liftConsumerLimits(bus: Bus): Promise<void> {
  for (const { name } of STREAMS) {
    if ((await bus.jsm.streams.info(name)).config.max_consumers > 0) continue;
    // The library's type for an update lacks this field.
    const change: object = { max_consumers: UNLIMITED_CONSUMERS };
    await bus.jsm.streams.update(name, change).catch((error: unknown) => {
      // The account has a limit, so the server's default does not apply.
      if (hasBusCode(error, BusCode.tooManyConsumers)) return;
      if (hasBusCode(error, BusCode.invalidStreamConfig) && /MaxConsumers/i.test(messageOf(error)))
        throw new Error(`${FIXED_LIMIT}; it has no default limit either, so all works`, { cause: error });
      explainRefusal('an update of', name)(error);
    });
  }
}
