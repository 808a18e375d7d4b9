import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Lease } from '../bus/lease.js';
import { readRecords, type StoredRecord } from '../bus/records.js';
import { STATE_STREAM } from '../bus/streams.js';
import type { StackClients } from '../dev/convergence/pending.js';
import { encodeRecord, jobKey, recordSubject, type RunRecord } from '../model/record.js';
import { type Duration, sleep, toMillis, toTime } from '../platform/async/time.js';
import type { Bus } from '../platform/nats/bus.js';

/** How long a move waits for the runs that are under way. */
const RUNS_TIMEOUT = 60_000;
const LEASE = 15_000;
/** A run reads its clock and notes its timer at slightly different instants. So a timer that is this close is due. */
const DUE_WITHIN = 500;

/**
 * The time that a stack's functions see. Workers add the offset in a file to their own time. The watcher's clock also
 * counts leases and cannot move, so the timers in the run records are shortened instead.
 */
export class TestClock {
  #offset = 0;
  #moving: Promise<unknown> = Promise.resolve();

  private constructor(private readonly file: string) {}

  static async open(dir: string): Promise<TestClock> {
    const clock = new TestClock(join(dir, 'clock'));
    await clock.#store(0);
    return clock;
  }

  /** The variable that makes a worker follow this clock. */
  get env(): Record<string, string> {
    return { CLUSTERBUS_TEST_CLOCK: this.file };
  }

  now(): Date {
    return new Date(Date.now() + this.#offset);
  }

  /** Moves by a duration, or to a time. `clients` is unset if no function runs. */
  advance(step: Duration | Date, clients?: StackClients): Promise<void> {
    const moved = this.#moving.then(async () => {
      const isTime = typeof step === 'object';
      const by = isTime ? toTime(step) - this.now().getTime() : toMillis(step);
      if (isTime && by < 0)
        throw new RangeError(`the clock cannot go back to ${step.toISOString()}: it is ${this.now().toISOString()}`);
      await this.#store(this.#offset + by);
      if (clients) await shortenTimers(clients, by);
    });
    this.#moving = moved.catch(() => undefined);
    return moved;
  }

  /** A worker must never read a file that is half written. */
  async #store(offset: number): Promise<void> {
    await writeFile(`${this.file}.new`, String(offset));
    await rename(`${this.file}.new`, this.file);
    this.#offset = offset;
  }
}

/** Brings forward the timer of each run that began before the clock moved. Later runs have seen the new time. */
async function shortenTimers({ bus, signal }: StackClients, by: number): Promise<void> {
  const movedAt = (await bus.jsm.streams.info(STATE_STREAM)).state.last_seq;
  const done = new Set<string>();
  for (const deadline = Date.now() + RUNS_TIMEOUT; ; await sleep(20, signal)) {
    signal.throwIfAborted();
    const running: string[] = [];
    for (const stored of await readRecords(bus, { signal })) {
      const key = jobKey(stored.job);
      if (done.has(key) || (stored.record?.began ?? 0) > movedAt) continue;
      if (stored.leaseDuration === 0 && (await shortenTimer(bus, stored, by))) done.add(key);
      else running.push(stored.job.fn);
    }
    if (running.length === 0) return;
    if (Date.now() > deadline)
      throw new Error(`the clock has moved, but a run of ${running[0] ?? ''} has not ended within 1m to follow it`);
  }
}

/** Returns false if a run took the record first. */
async function shortenTimer(bus: Bus, { job, record, seq, time }: StoredRecord, by: number): Promise<boolean> {
  if (record?.wait === undefined) return true;
  const lease = await Lease.claim(bus, recordSubject(job), { after: seq, ttl: LEASE, body: encodeRecord(record) });
  if (!lease) return false;
  return lease.release(encodeRecord(withShorterTimers(record, { storedAt: time, by, now: Date.now() })));
}

/**
 * The record with its timers `by` milliseconds sooner. `wait` counts from when a record was stored, which on a busy
 * machine is well after the timer was set. So the times that the run itself noted count first.
 */
export function withShorterTimers(
  record: RunRecord,
  { storedAt, by, now }: { storedAt: number; by: number; now: number },
): RunRecord {
  const shifted = (due: number): number => (due - by > now + DUE_WITHIN ? due - by : now);
  const objects = structuredClone(record.objects);
  let waitEnds = shifted(record.waitEnds ?? storedAt + (record.wait ?? 0));
  for (const each of Object.values(objects ?? {})) {
    if (each.due === undefined) continue;
    each.due = shifted(each.due);
    // After a batch's run has failed as a whole, only its backoff counts.
    if (record.outcome === 'done') waitEnds = Math.min(waitEnds, each.due);
  }
  return { ...record, wait: waitEnds - now, waitEnds, objects };
}
