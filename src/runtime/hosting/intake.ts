import { setMaxListeners } from 'node:events';
import { Lease } from '../../bus/lease.js';
import { type Offer, pullWork } from '../../bus/work-queue.js';
import { encodeRecord, recordSubject } from '../../model/record.js';
import { type Lane, LANES } from '../../model/work.js';
import { abortable } from '../../platform/async/signals.js';
import { backoff, sleep } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import { BatchAttempt } from '../batch/batch-attempt.js';
import { Attempt } from '../run/attempt.js';
import type { Burst } from './burst.js';
import type { Host } from './host.js';
import { Slots } from './slots.js';

/** After SIGTERM, runs get this many milliseconds to finish. Then they are handed back, for another replica to do. */
const GRACE = 750;

/** Takes one function's work from the bus and runs it, until the signal aborts and all is finished or handed back. */
export async function takeWork(host: Host, concurrency: number, signal: AbortSignal): Promise<void> {
  const slots = new Slots(concurrency);
  const handBack = new AbortController();
  setMaxListeners(Infinity, handBack.signal);
  await Promise.all(LANES.map((lane) => takeFromLane(host, lane, slots, signal, handBack.signal)));
  await windDown([slots], handBack);
}

/** Lets the runs under way finish, or else hands them back. */
export async function windDown(all: Slots[], handBack: AbortController): Promise<void> {
  const timer = setTimeout(() => handBack.abort(), GRACE);
  // If the bus is down, no run can be handed back. The process stops anyway, and the leases expire.
  const timeout = AbortSignal.timeout(GRACE + 2000);
  for (const slots of all) while (!slots.idle && !timeout.aborted) await slots.change(timeout);
  clearTimeout(timer);
}

async function takeFromLane(
  host: Host,
  lane: Lane,
  slots: Slots,
  signal: AbortSignal,
  handBack: AbortSignal,
): Promise<void> {
  const { bus, definition, log } = host;
  const full = (): boolean => slots.free(lane) <= 0 && !signal.aborted;
  for (let failures = 0; !signal.aborted;) {
    while (full()) await slots.change(signal);
    let outdated = false;
    try {
      // Pull only as much as can start at once, so that no work waits here while another replica is idle.
      if (signal.aborted) return;
      let unfilled = slots.free(lane);
      for await (const offer of pullWork(bus, definition.name, lane, unfilled, signal)) {
        unfilled--;
        if (lane === 'fresh') slots.freshBacklog = offer.backlog;
        outdated = await isOutdated(host, offer, signal);
        while (!outdated && full()) await slots.change(signal);
        const burst = lane === 'fresh' && offer.backlog ? host.burst : undefined;
        if (outdated || signal.aborted) offer.decline(outdated ? 50 : undefined);
        else void slots.occupy(lane, timed(accept(host, offer, handBack), burst));
      }
      // Another replica may have taken the rest of the backlog.
      if (lane === 'fresh' && unfilled > 0) slots.freshBacklog = false;
      failures = 0;
    } catch (error) {
      // The queue is missing until the watcher has seen the registration.
      if (++failures === 12) log.warn(`no work can be taken (${messageOf(error)}): is a watcher running?`);
      await sleep(backoff(failures, 25, 1000), signal);
    }
    if (outdated) await sleep(1000, signal);
  }
}

/** Times a run for `burst`, which is given only if more work was waiting. */
async function timed(run: Promise<void>, burst: Burst | undefined): Promise<void> {
  const began = performance.now();
  await run;
  burst?.runEnded(performance.now() - began);
}

/** Whether this replica's code is outdated, so that it must leave the work to a replica with the registered code. */
export async function isOutdated({ version, registration }: Host, offer: Offer, signal: AbortSignal): Promise<boolean> {
  const offered = offer.work.version;
  return offered !== version && !(await abortable(registration.isCurrent(offered), signal).catch(() => false));
}

/** Takes the lease and does the run. Drops the work if the record has changed since it was queued. Never rejects. */
export async function accept(host: Host, offer: Offer, handBack: AbortSignal): Promise<void> {
  const { job, work } = offer;
  let lease: Lease | undefined;
  try {
    // The lease carries the last record, so that if this run dies, the next one starts from the same record.
    const body = work.record ? encodeRecord(work.record) : '';
    lease = await Lease.claim(host.bus, recordSubject(job), {
      after: work.revision,
      ttl: host.settings.runLease,
      body,
    });
    // The message can go. If this run dies, its expired lease causes another. Without a lease, the work is outdated.
    offer.take();
    if (!lease) return;
    const { batch } = work;
    await (
      batch ? new BatchAttempt(host, job, { ...work, batch }, lease) : new Attempt(host, job, work, lease)
    ).perform(handBack);
  } catch (error) {
    if (lease) host.log.error(`cannot begin a run: ${messageOf(error)}`);
    else host.log.debug(`cannot take a lease: ${messageOf(error)}`);
  } finally {
    // A lease that was not released would renew itself for ever, and the object would get no other run.
    lease?.abandon();
  }
}
