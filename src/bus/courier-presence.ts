import { z } from 'zod';
import { BASE_SHARDS } from '../model/shards.js';
import { INTERNAL } from '../model/subjects.js';
import type { Bus } from '../platform/nats/bus.js';
import { SHARD_COUNTS } from '../platform/process/settings.js';
import { decode } from '../platform/text/json.js';

const SUBJECT = `${INTERNAL}.couriers`;

const helloSchema = z.object({
  v: z.literal(1),
  id: z.string().max(64),
  /** `able`: the courier can take shards. `blind`: it cannot watch the hub. `leaving`: it is shutting down. */
  state: z.enum(['able', 'blind', 'leaving']),
  /** The number of shards that it is set to. Earlier releases leave it out. */
  shards: z.literal(SHARD_COUNTS).default(BASE_SHARDS),
});

/** The heartbeat by which a courier tells the other couriers that it exists. */
export type Hello = Omit<z.output<typeof helloSchema>, 'v'>;

export function sayHello(bus: Bus, hello: Hello): void {
  if (!bus.nats.isClosed()) bus.nats.publish(SUBJECT, JSON.stringify({ v: 1, ...hello }));
}

/** Calls back with each courier's heartbeat until the signal aborts. */
export function hearCouriers(bus: Bus, signal: AbortSignal, each: (hello: Hello) => void): void {
  const subscription = bus.nats.subscribe(SUBJECT, {
    callback(error, { data }) {
      const hello = error ? undefined : decode(helloSchema, data);
      if (hello) each(hello);
    },
  });
  signal.addEventListener('abort', () => subscription.unsubscribe());
}
