import { BATCH } from '../../../model/batch.js';
import type { Decision } from '../../../model/decide.js';
import { awaitsAnswers, OWN_KIND } from '../../../model/record.js';
import type { Meter } from '../../../platform/telemetry/hooks.js';
import type { Job } from './job.js';

/** Updates a job's `due` and `changedAt` for metrics, and records how long a change took once it has converged. */
export function trackProgress(meter: Meter, job: Job, decision: Decision, now: number): void {
  // A lease repeats the previous record, so `after` stays the same, and the work keeps its age, while runs keep dying.
  const after = job.record?.began ?? 0;
  if (decision.action === 'run') {
    if (job.due?.after !== after) job.due = { after, since: now };
    if (decision.lane === 'fresh' && [OWN_KIND, BATCH].includes(job.routeKey)) job.changedAt ??= now;
    return;
  }
  if (decision.action === 'wait' && job.leasedUntil !== undefined && job.leasedUntil > now) return;
  job.due = undefined;
  const complete = (job.record?.outcome === 'done' || job.record?.outcome === 'skipped') && !awaitsAnswers(job.record);
  if (job.changedAt === undefined || (decision.action === 'wait' && !complete)) return;
  meter.observe('convergence_seconds', { function: job.fn }, (now - job.changedAt) / 1000);
  job.changedAt = undefined;
}
