// Reads the run records, and finds the record of each object in them, whether it ran alone or in a batch.
import { BATCH, recordsIn } from '../model/batch.js';
import { jobKey, type JobName, parseJobKey, RECORDS, recordSchema, type RunRecord } from '../model/record.js';
import type { Bus, Stored } from '../platform/nats/bus.js';
import { replay } from '../platform/nats/follow.js';
import { decode } from '../platform/text/json.js';
import { leaseDurationOf } from './lease.js';
import { STATE_STREAM } from './streams.js';

export interface StoredRecord {
  job: JobName;
  /** Unset during the job's first run. */
  record?: RunRecord;
  /** The sequence and the time of the record, or of the lease that replaces it during a run. */
  seq: number;
  time: number;
  /** That lease's length in milliseconds, or 0 if there is no lease. */
  leaseDuration: number;
  /** If this is one object's part in the record of a batch: the `jobKey` of that batch. */
  batch?: string;
}

/** The record of a job that has finished a run. */
export type FinishedRecord = StoredRecord & { record: RunRecord };

/** The records among messages of the state stream. */
export function recordsAmong(messages: Iterable<Stored>): StoredRecord[] {
  return [...messages].flatMap((message) => {
    const { subject, data, seq, time } = message;
    const job = subject.startsWith(`${RECORDS}.`) && parseJobKey(subject.slice(RECORDS.length + 1));
    if (!job) return [];
    return { job, record: decode(recordSchema, data), seq, time, leaseDuration: leaseDurationOf(message, 0) };
  });
}

/** The record of each job of one function, or of all. */
export async function readRecords(
  bus: Bus,
  { fn = '*', signal }: { fn?: string; signal: AbortSignal },
): Promise<StoredRecord[]> {
  // This throws if the stream is missing. `replay` would wait for it.
  await bus.jsm.streams.info(STATE_STREAM);
  const latest = new Map<string, StoredRecord>();
  await replay(bus, {
    stream: STATE_STREAM,
    filter: `${RECORDS}.${fn}.>`,
    signal,
    onMessage(message) {
      for (const stored of recordsAmong([message])) latest.set(message.subject, stored);
    },
  });
  return [...latest.values()];
}

/**
 * The record of each object that has had a run, by `jobKey`. While a function's batches are being replaced an object
 * may be in two records, and the later one counts.
 */
export function byObject(records: Iterable<StoredRecord>): Map<string, FinishedRecord> {
  const objects = new Map<string, FinishedRecord>();
  for (const stored of [...records].sort((a, b) => a.seq - b.seq)) {
    for (const own of stored.record ? recordsIn(stored.job, stored.record, stored.time) : [])
      objects.set(jobKey(own.job), {
        ...stored,
        ...own,
        batch: stored.job.routeKey === BATCH ? jobKey(stored.job) : undefined,
      });
  }
  return objects;
}
