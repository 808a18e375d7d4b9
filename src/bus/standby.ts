import { z } from 'zod';
import { sleep } from '../platform/async/time.js';
import { hasBusCode, type Stored } from '../platform/nats/bus.js';
import { BusCode } from '../platform/nats/error-codes.js';
import { VERSION } from '../platform/process/version.js';
import { decode } from '../platform/text/json.js';
import { groupOf, leaseDurationOf, Lease, type LeaseStore } from './lease.js';
import { STATE_STREAM } from './streams.js';

const POLL_INTERVAL = 200;

const bodySchema = z.object({ v: z.literal(1), version: z.string(), blind: z.boolean().optional() });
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

const BLIND_BODY = JSON.stringify({ v: 1, version: VERSION, blind: true });

/** Makes each renewal of a role's lease say whether the role can watch the hub. If not, it cannot say so on the hub. */
export function reportHubContact(lease: Lease, seesHub: () => boolean): void {
  lease.body = () => (seesHub() ? BODY : BLIND_BODY);
}

export interface Holder {
  version: string;
  ttl: number;
  group?: string;
  /** It renews its lease, but cannot watch the hub. */
  blind?: boolean;
}

/** Who wrote this renewal. */
export function holderOf(renewal: Stored): Holder {
  const { version = 'of an unknown version', blind } = decode(bodySchema, renewal.data) ?? {};
  return { version, ttl: leaseDurationOf(renewal, 0), group: groupOf(renewal), blind };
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
    if (last && last.seq !== first?.seq && leaseDurationOf(last, 0) > 0) return holderOf(last);
  }
  return undefined;
}
