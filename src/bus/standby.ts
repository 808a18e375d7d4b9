import { z } from 'zod';
import { sleep } from '../platform/async/time.js';
import { hasBusCode } from '../platform/nats/bus.js';
import { BusCode } from '../platform/nats/error-codes.js';
import { VERSION } from '../platform/process/version.js';
import { decode } from '../platform/text/json.js';
import { groupOf, leaseDurationOf, Lease, type LeaseStore } from './lease.js';
import { STATE_STREAM } from './streams.js';

const POLL_INTERVAL = 200;

const bodySchema = z.object({ v: z.literal(1), version: z.string() });
const BODY = JSON.stringify({ v: 1, version: VERSION });

/**
 * Stands by until a subject's lease is free, and then takes it. A lease is free once it is released, or has gone
 * unrenewed for its whole duration by this process's clock. `onStandby` is called once, if another process has the
 * lease or wins it. With `group`, it joins a lease of that group at once.
 */
export async function awaitLease(
  bus: LeaseStore,
  subject: string,
  { ttl, signal, onStandby, group }: { ttl: number; signal: AbortSignal; onStandby: () => void; group?: string },
): Promise<Lease> {
  let seen: { seq: number; freeAt: number } | undefined;
  for (let reported = false; ;) {
    const last = await bus.last(STATE_STREAM, subject);
    const seq = last?.seq ?? 0;
    const leaseDuration = last ? leaseDurationOf(last, ttl) : 0;
    if (!reported && leaseDuration > 0) onStandby();
    reported ||= leaseDuration > 0;
    if (seen?.seq !== seq) seen = { seq, freeAt: performance.now() + leaseDuration };
    signal.throwIfAborted();
    const joining = last && group !== undefined && groupOf(last) === group;
    const claim = { after: seq, ttl: joining ? Math.max(ttl, leaseDuration) : ttl, body: BODY, group };
    const lease = (joining || performance.now() >= seen.freeAt) && (await Lease.claim(bus, subject, claim));
    if (lease && signal.aborted) {
      // The caller has stopped waiting, and the lease would otherwise renew itself for ever.
      await lease.release('');
      signal.throwIfAborted();
    }
    if (lease) return lease;
    await sleep(POLL_INTERVAL, signal);
  }
}

export interface Holder {
  version: string;
  ttl: number;
  group?: string;
}

/**
 * Describes the live holder of a lease that `awaitLease` took, if there is one. To avoid comparing clocks, it waits to
 * see a renewal, for up to half the lease's duration.
 */
export async function holderOfLease(bus: LeaseStore, subject: string): Promise<Holder | undefined> {
  const read = () =>
    bus.last(STATE_STREAM, subject).catch((error: unknown) => {
      if (!hasBusCode(error, BusCode.streamNotFound)) throw error;
      return undefined;
    });
  const first = await read();
  for (
    const deadline = performance.now() + (first ? leaseDurationOf(first, 0) / 2 : 0);
    performance.now() < deadline;
  ) {
    await sleep(POLL_INTERVAL);
    const last = await read();
    const ttl = last && last.seq !== first?.seq ? leaseDurationOf(last, 0) : 0;
    if (last && ttl > 0)
      return { version: decode(bodySchema, last.data)?.version ?? 'of an unknown version', ttl, group: groupOf(last) };
  }
  return undefined;
}
