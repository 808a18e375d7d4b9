import { BATCH } from '../model/batch.js';
import { awaitsAnswers, OWN_KIND, type RunRecord } from '../model/record.js';
import { fromNameTokens } from '../model/subjects.js';
import { LANES } from '../model/work.js';
import type { NamespacedName } from '../platform/kube/object.js';
import { type Bus, hasBusCode } from '../platform/nats/bus.js';
import { BusCode } from '../platform/nats/error-codes.js';
import { byObject, type FinishedRecord, readRecords, type StoredRecord } from './records.js';
import { laneName, readLanes } from './work-queue.js';

/** How many milliseconds a command allows for reading every run record. */
export const READ_RECORDS_TIMEOUT = 60_000;

/** An object whose last run failed, or asked to be run again. */
export interface Unfinished extends NamespacedName, Pick<RunRecord, 'outcome' | 'failures'> {
  message: string;
  /** When the next run is due, in ISO 8601. Unset if only a change will start one. */
  nextRun?: string;
  /** Set if the object is of a kind that the function watches with a `map`, and not of the function's own kind. */
  mapped?: true;
  /** Set in place of an object for a batch that failed before it had run any: its name tokens. */
  batch?: string;
}

/** How much work one function has, as `status` and `doctor` show it. */
export interface Backlog {
  /** These two count runs. A batch's run is one, however many objects it has. */
  queued: number;
  running: number;
  /** The number of objects that the function has run on at least once. */
  objects: number;
  /** The objects whose last run threw. */
  failing: Unfinished[];
  /** The objects whose last run returned `requeue`. */
  waiting: Unfinished[];
}

/** The objects whose last run threw, and the batches that failed with no object to show it. */
export function failingIn(records: StoredRecord[], objects = byObject(records)): FinishedRecord[] {
  const empty = records.filter(({ job, record }) => job.routeKey === BATCH && !Object.keys(record?.objects ?? {})[0]);
  return [...objects.values(), ...empty].filter((each): each is FinishedRecord => !!each.record?.failures);
}

function unfinishedOf({ job, record, time }: FinishedRecord): Unfinished {
  const { outcome, failures, message = '', wait } = record;
  const nextRun = wait === undefined ? undefined : new Date(Math.min(time + wait, 8e15)).toISOString();
  const run = { outcome, failures, message, nextRun };
  if (job.routeKey === BATCH) return { name: `(batch ${job.nameTokens})`, ...run, batch: job.nameTokens };
  return { ...fromNameTokens(job.nameTokens), ...run, ...(job.routeKey !== OWN_KIND && { mapped: true }) };
}

/** Reads the backlog of each of these functions. Every count is zero on a bus that no watcher has set up. */
export async function readBacklogs(
  bus: Bus,
  functions: readonly string[],
  signal: AbortSignal,
): Promise<Map<string, Backlog>> {
  const backlogs = new Map(
    functions.map((fn): [string, Backlog] => [fn, { queued: 0, running: 0, objects: 0, failing: [], waiting: [] }]),
  );
  try {
    // Work leaves its queue once its record shows the run, so reading the queues first misses none between
    // the two reads.
    const lanes = await readLanes(bus);
    for (const [fn, backlog] of backlogs) {
      for (const lane of LANES) backlog.queued += lanes.get(laneName(fn, lane))?.waiting ?? 0;
    }
    const records = await readRecords(bus, { signal });
    for (const { job, leaseDuration } of records) {
      const backlog = backlogs.get(job.fn);
      if (backlog && leaseDuration > 0) backlog.running++;
    }
    const objects = byObject(records);
    for (const each of objects.values()) {
      const backlog = backlogs.get(each.job.fn);
      if (!backlog) continue;
      backlog.objects++;
      // Every change passes through this state on its way to a member, so it is progress and not a wait.
      const isDelivering = each.batch !== undefined && awaitsAnswers(each.record);
      if (each.record.outcome === 'requeued' && each.record.failures <= 0 && !isDelivering)
        backlog.waiting.push(unfinishedOf(each));
    }
    for (const each of failingIn(records, objects)) backlogs.get(each.job.fn)?.failing.push(unfinishedOf(each));
  } catch (error) {
    if (!hasBusCode(error, BusCode.streamNotFound)) throw error;
  }
  return backlogs;
}
