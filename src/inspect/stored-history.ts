import { type HubEvent, parseEvent } from '../bus/events.js';
import { leaseDurationOf } from '../bus/lease.js';
import { byObject, recordsAmong } from '../bus/records.js';
import { type NamedRun, parseRun } from '../bus/run-history.js';
import {
  EVENTS_STREAM,
  HISTORY_STREAM,
  RESULTS_STREAM,
  STATE_STREAM,
  TASKS_STREAM,
  WORK_STREAM,
} from '../bus/streams.js';
import { describeTask, type TaskDescription } from '../delivery/wire/task-encoding.js';
import { resultSubject, taskSubject } from '../delivery/wire/tasks.js';
import { BATCH, isBatchOf } from '../model/batch.js';
import { jobKey, type JobName, parseJobKey, RECORDS, type RunRecord } from '../model/record.js';
import { EVENTS, fromNameTokens, HISTORY, STATE, WORK } from '../model/subjects.js';
import { LANES, workSchema } from '../model/work.js';
import { messageOf } from '../platform/errors.js';
import type { NamespacedName } from '../platform/kube/object.js';
import { type Bus, hasBusCode, type Stored } from '../platform/nats/bus.js';
import { BusCode } from '../platform/nats/error-codes.js';
import { messagesOf } from '../platform/nats/stored-messages.js';
import { decode } from '../platform/text/json.js';
import { dueIn } from '../runtime/batch/due.js';

// Reads what the bus has stored about one object. Nothing here creates a consumer, and a missing stream counts as
// empty.

/** `time` is when the bus stored it, so that one clock orders everything. */
export type Timed<T> = T & { time: number };

/** Gives `otherwise` for a missing stream, and says what to do about missing rights. */
export async function unlessMissing<T>(reading: Promise<T>, otherwise: T): Promise<T> {
  try {
    return await reading;
  } catch (error) {
    if (hasBusCode(error, BusCode.streamNotFound)) return otherwise;
    throw withRightsHint(error);
  }
}

export function withRightsHint(error: unknown): Error {
  if (!/permissions violation/i.test(messageOf(error))) return error as Error;
  const fix = 'set NATS_CREDS to a file from "clusterbus credentials admin"';
  return new Error(`these bus credentials cannot read what the roles keep (${messageOf(error)}): ${fix}`, {
    cause: error,
  });
}

function collect<T>(
  bus: Bus,
  [stream, filter]: [string, string],
  parse: (message: Stored) => T | undefined,
  limit = Infinity,
): Promise<Timed<T>[]> {
  const read = async (): Promise<Timed<T>[]> => {
    const all: Timed<T>[] = [];
    for await (const message of messagesOf(bus, stream, filter)) {
      const parsed = parse(message);
      if (parsed && all.push({ ...parsed, time: message.time }) >= limit) break;
    }
    return all;
  };
  return unlessMissing(read(), []);
}

/** An object's events. `kind` and `nameTokens` are subject tokens. */
export const eventsOf = (bus: Bus, kind: string, nameTokens: string): Promise<Timed<{ event: HubEvent }>[]> =>
  collect(bus, [EVENTS_STREAM, `${EVENTS}.${kind}.${nameTokens}.*`], ({ data }) => {
    const event = parseEvent(data);
    return event && { event };
  });

export const runsOf = (bus: Bus, kind: string, nameTokens: string): Promise<Timed<NamedRun>[]> =>
  collect(bus, [HISTORY_STREAM, `${HISTORY}.*.${kind}.${nameTokens}`], parseRun);

const described = ({ subject, data }: Stored): TaskDescription | undefined => describeTask(subject, data);

export const answersOf = (bus: Bus, member: NamespacedName): Promise<Timed<TaskDescription>[]> =>
  collect(bus, [RESULTS_STREAM, resultSubject(member)], described);

export const waitingTasksOf = (bus: Bus, member: NamespacedName, limit: number): Promise<Timed<TaskDescription>[]> =>
  collect(bus, [TASKS_STREAM, taskSubject(member)], described, limit);

/** The namespaces in which an object of this name has events. `kind` and `name` are tokens. */
export async function namespacesWith(bus: Bus, kind: string, name: string): Promise<string[]> {
  const info = bus.jsm.streams.info(EVENTS_STREAM, { subjects_filter: `${EVENTS}.${kind}.*.${name}.*` });
  const subjects = Object.keys((await unlessMissing(info, undefined))?.state.subjects ?? {});
  return [
    ...new Set(subjects.flatMap((subject) => fromNameTokens(subject.split('.').slice(3).join('.')).namespace ?? [])),
  ];
}

export interface JobState {
  record?: RunRecord;
  /** When the record was stored, or the lease that replaces it during a run. */
  time: number;
  /** That lease's length in milliseconds, or 0 if there is no lease. */
  leaseDuration: number;
  queued: boolean;
}

/** The state of a function's work on one object. An object in a batch counts as running while its batch does. */
export async function stateOf(bus: Bus, job: JobName): Promise<JobState> {
  /** The last messages under a prefix that are the job's own or those of its batch. */
  const messagesFor = async (stream: string, prefix: string): Promise<Stored[]> => {
    const info = bus.jsm.streams.info(stream, { subjects_filter: `${prefix}.${BATCH}.>` });
    const batches = Object.keys((await unlessMissing(info, undefined))?.state.subjects ?? {}).filter((subject) => {
      const batch = parseJobKey(job.fn + subject.slice(prefix.length));
      return batch && isBatchOf(batch, job.nameTokens);
    });
    const subjects = [`${prefix}.${job.routeKey}.${job.nameTokens}`, ...batches];
    const all = await Promise.all(subjects.map((subject) => unlessMissing(bus.last(stream, subject), undefined)));
    return all.filter((message) => message !== undefined);
  };
  const concernsObject = ({ data }: Stored): boolean => {
    const work = decode(workSchema, data);
    return !work?.batch || dueIn(work, Date.now()).has(job.nameTokens);
  };
  // Work moves from the queue to the record, so reading the queue first cannot miss it.
  const work = await Promise.all(LANES.map((lane) => messagesFor(WORK_STREAM, `${WORK}.${job.fn}.${lane}`)));
  const records = recordsAmong(await messagesFor(STATE_STREAM, `${RECORDS}.${job.fn}`));
  const own = byObject(records).get(jobKey(job));
  const { time = 0, leaseDuration = 0, record } = own ?? records.at(-1) ?? {};
  return {
    // The failure of a batch stands for the objects that it did not get to.
    record: own || record?.failures ? record : undefined,
    time,
    leaseDuration,
    queued: work.flat().some(concernsObject),
  };
}

/** The time on the clock that stamps the leases. This machine's may be far off. */
export async function busTime(bus: Bus): Promise<number> {
  const info = await unlessMissing(bus.jsm.streams.info(STATE_STREAM), undefined);
  return Date.parse(info?.ts ?? '') || Date.now();
}

/** `now` is a `busTime` from before the lease was read. */
export const leaseIsValid = ({ time, leaseDuration }: Pick<JobState, 'time' | 'leaseDuration'>, now: number): boolean =>
  leaseDuration > 0 && now < time + leaseDuration;

export async function watcherIsActive(bus: Bus): Promise<boolean> {
  const now = await busTime(bus);
  const lease = await unlessMissing(bus.last(STATE_STREAM, `${STATE}.watcher`), undefined);
  return lease !== undefined && leaseIsValid({ time: lease.time, leaseDuration: leaseDurationOf(lease, 0) }, now);
}
