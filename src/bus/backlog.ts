import { BATCH } from '../model/batch.js';
import { awaitsAnswers, OWN_KIND, type RunRecord } from '../model/record.js';
import { fromNameTokens } from '../model/subjects.js';
import { LANES } from '../model/work.js';
import type { NamespacedName } from '../platform/kube/object.js';
import { type Bus, hasBusCode } from '../platform/nats/bus.js';
import { BusCode } from '../platform/nats/error-codes.js';
import { byObject, type FinishedRecord, readRecords, type StoredRecord } from './records.js';
import { laneName, type LaneState, readLanes } from './work-queue.js';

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

/** The work queues, by `laneName`, and the record of every job. */
export interface StoredWork {
  lanes: Map<string, LaneState>;
  records: StoredRecord[];
}

/** Both are empty on a bus that no watcher has set up. */
export async function readWork(bus: Bus, signal: AbortSignal): Promise<StoredWork> {
  try {
    // Work leaves its queue once its record shows the run, so reading the queues first misses none between
    // the two reads.
    const lanes = await readLanes(bus);
    return { lanes, records: await readRecords(bus, { signal }) };
  } catch (error) {
    if (!hasBusCode(error, BusCode.streamNotFound)) throw error;
    return { lanes: new Map(), records: [] };
  }
}

/** The backlog of one function. `records` are that function's alone. */
export function backlogOf(fn: string, { lanes, records }: StoredWork, objects = byObject(records)): Backlog {
  // Every change passes through this state on its way to a member, so it is progress and not a wait.
  const isDelivering = ({ batch, record }: FinishedRecord): boolean => batch !== undefined && awaitsAnswers(record);
  return {
    queued: LANES.reduce((sum, lane) => sum + (lanes.get(laneName(fn, lane))?.waiting ?? 0), 0),
    running: records.filter(({ leaseDuration }) => leaseDuration > 0).length,
    objects: objects.size,
    failing: failingIn(records, objects).map(unfinishedOf),
    waiting: [...objects.values()]
      .filter((each) => each.record.outcome === 'requeued' && each.record.failures <= 0 && !isDelivering(each))
      .map(unfinishedOf),
  };
}
