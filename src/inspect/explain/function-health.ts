import { pruningIn } from '../../delivery/sender/pruning-state.js';
import { finalizerOf } from '../../model/owner-labels.js';
import { ANSWERS } from '../../model/record.js';
import { fromNameTokens } from '../../model/subjects.js';
import type { Metadata, NamespacedName } from '../../platform/kube/object.js';
import { formatName } from '../../platform/text/phrases.js';
import { type Filter, passes } from '../../sdk/filter.js';
import { type Availability, type Refusal, refusalsIn } from '../status/functions.js';
import { type JobState, leaseIsValid } from '../stored-history.js';

/** The state of one function's work on one object. */
export interface FunctionHealth extends Omit<Availability, 'on'> {
  /**
   * `blocked`: a run is under way in a worker that does not answer. `lost`: its worker stopped during a run. `refused`:
   * the run was complete, but a member refuses what it sent. `new`: no run is on record. `filtered`: the object does
   * not pass its filter.
   */
  state:
    | 'running'
    | 'queued'
    | 'blocked'
    | 'lost'
    | 'failing'
    | 'refused'
    | 'waiting'
    | 'skipped'
    | 'done'
    | 'new'
    | 'filtered';
  /** The last run's message. */
  message?: string;
  failures: number;
  /** ISO 8601. It is unset if only a change will cause another run. */
  nextRun?: string;
  /** What the last run looked for and did not find, and the members whose answers it lacks. */
  waitsFor: string[];
  /** The first members that refuse what it sends. */
  refused: Refusal[];
}

function stateOf(
  job: JobState,
  { unresponsive }: Pick<Availability, 'unresponsive'>,
  now: number,
): FunctionHealth['state'] {
  const { record, leaseDuration, queued } = job;
  if (leaseDuration > 0 && unresponsive) return 'blocked';
  if (leaseIsValid(job, now)) return 'running';
  if (leaseDuration > 0) return 'lost';
  if (queued || record?.outcome === 'interrupted') return 'queued';
  if (!record) return 'new';
  if (record.failures > 0) return 'failing';
  if (record.outcome === 'requeued') return 'waiting';
  return record.outcome === 'skipped' ? 'skipped' : 'done';
}

/** `now` is a `busTime`. */
export function functionHealthOf(
  { on, ...availability }: Availability,
  object: NamespacedName,
  job: JobState,
  now: number,
): FunctionHealth {
  const { wait, message, failures = 0, dependencies = [], outcome } = job.record ?? {};
  const waitsFor = dependencies.flatMap(({ kind, namespace, name, seen, role }) => {
    if (name === undefined) return [];
    if (kind === ANSWERS) return `an answer from ${formatName({ namespace, name })}`;
    const missing = outcome !== 'done' && seen.type === 'absent' && !role && !kind.startsWith('@');
    return missing ? `${kind} ${formatName({ namespace, name })}, which does not exist` : [];
  });
  for (const [member, { held, busy }] of pruningIn(job.record?.deliveries)) {
    const where = formatName(fromNameTokens(member));
    if (held && !held.releasing)
      waitsFor.push(`"clusterbus release ${availability.name}": deletions on ${where} are held`);
    else if (busy) waitsFor.push(`pruning on ${where}: ${busy}`);
  }
  const refused = job.record ? refusalsIn(job.record, object) : [];
  let state = stateOf(job, availability, now);
  if (state === 'done' && waitsFor.length > 0) state = 'waiting';
  if ((state === 'done' || state === 'waiting') && refused.length > 0) state = 'refused';
  const due = wait !== undefined && job.leaseDuration === 0 && !job.queued;
  return {
    ...availability,
    state,
    message,
    failures,
    nextRun: due ? new Date(Math.min(job.time + wait, 8e15)).toISOString() : undefined,
    waitsFor: waitsFor.slice(0, 20),
    refused: refused.slice(0, 20),
  };
}

/** A function has nothing to do for an object that does not pass its filter, once it has cleaned up. */
export function withFilter(health: FunctionHealth, filter: Filter | undefined, metadata?: Metadata): FunctionHealth {
  const isIdle = ['new', 'done'].includes(health.state) && !metadata?.finalizers?.includes(finalizerOf(health.name));
  return metadata && isIdle && !passes(filter, metadata)
    ? { ...health, state: 'filtered', nextRun: undefined }
    : health;
}
