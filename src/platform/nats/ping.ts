import type { Bus } from './bus.js';

/**
 * Resolves once the server has answered a ping, which needs no permission. Rejects while the bus refuses this process a
 * stream or a consumer, or is full.
 */
export async function pingBus(bus: Bus): Promise<void> {
  await bus.nats.rtt().catch((error: unknown) => {
    throw new Error('not connected', { cause: error });
  });
  const refusal = bus.refusals.active[0] ?? bus.fullness.refusal;
  if (refusal) throw refusal;
}
