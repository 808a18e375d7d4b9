import type { JobName, RunRecord } from '../../../model/record.js';
import type { RunRequest } from '../../../model/run-request.js';
import type { WorkState } from './work-state.js';

/** One function and one object, as the scheduler tracks them. Times are from `performance.now()`. */
export interface Job extends JobName {
  /** The key by which children and held objects name this job as their owner. */
  readonly ownerKey: string;
  /** The sequence of the record's message, or 0 if there is none. */
  revision: number;
  record?: RunRecord;
  recordedAt: number;
  /** When the lease expires, if a run has one. */
  leasedUntil?: number;
  runRequest?: RunRequest;
  /** The job is not evaluated while the scheduler waits for the bus to read its record again, or to remove it. */
  recordState: 'current' | 'rereading' | 'removing';
  work: WorkState;
  /** Evaluates the job again when a retry is due or a lease expires. */
  timer?: NodeJS.Timeout;
  /** For a batch: until then, further answers and reports need no evaluation, because a run will follow anyway. */
  gatherUntil?: number;
  /** For metrics: since when a run has been due. `after` is the `began` of the run before it. */
  due?: { after: number; since: number };
  /** For metrics: when the oldest change that has not converged was seen. */
  changedAt?: number;
}
