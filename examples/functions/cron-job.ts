// A CronJob that behaves as the one in Kubebuilder's tutorial does. It needs the package `croner`.
import { type Context, defineFunction, defineKind, deriveName, Job, type ObjectOf, PermanentError } from 'clusterbus';
import { Cron } from 'croner';
import { z } from 'zod';

const SCHEDULED_AT = 'example.com/scheduled-at';
const MOST_MISSED_STARTS = 100;

/** An object whose other fields are kept. The API server checks those when a Job is made of them. */
const open = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.object(shape).meta({ 'x-kubernetes-preserve-unknown-fields': true });
const strings = z.record(z.string(), z.string()).optional();
const limit = z.int().min(0).optional();

export const CronJob = defineKind({
  apiVersion: 'example.com/v1',
  kind: 'CronJob',
  spec: z.object({
    schedule: z.string().describe('In cron format, and in UTC.'),
    suspend: z.boolean().default(false),
    concurrencyPolicy: z.enum(['Allow', 'Forbid', 'Replace']).default('Allow'),
    startingDeadlineSeconds: limit.describe('A start that is later than this is left out.'),
    successfulJobsHistoryLimit: limit,
    failedJobsHistoryLimit: limit,
    jobTemplate: z.object({
      metadata: z.object({ labels: strings, annotations: strings }).optional(),
      spec: open({ template: open({ spec: open({ restartPolicy: z.enum(['Never', 'OnFailure']) }) }) }),
    }),
  }),
  status: z.object({ active: z.array(z.string()), lastScheduleTime: z.string() }),
});
type CronJob = ObjectOf<typeof CronJob>;

export default defineFunction({
  name: 'cron-job',
  on: CronJob,
  owns: [Job],
  condition: 'Ready',
  strict: true,
  async reconcile(cronJob, ctx) {
    const { metadata, spec, status } = cronJob;
    // If this run creates or deletes a Job, another follows and brings the status up to date.
    const jobs = (await ctx.children(Job)).sort((a, b) => scheduledAt(a).localeCompare(scheduledAt(b)));
    const active = jobs.filter((job) => endOf(job) === undefined);
    // The status remembers the last start after its Job is deleted, so it is written before that.
    const lastScheduleTime = [status?.lastScheduleTime ?? '', ...jobs.map(scheduledAt)].sort().at(-1) || undefined;
    ctx.status({ active: active.map((job) => job.metadata.name), lastScheduleTime });
    await ctx.flush();

    await trimHistory(ctx, jobs, 'Complete', spec.successfulJobsHistoryLimit);
    await trimHistory(ctx, jobs, 'Failed', spec.failedJobsHistoryLimit);
    if (spec.suspend) return;

    const { due, next } = startsOf(spec, lastScheduleTime ?? metadata.creationTimestamp, ctx.now());
    if (next) ctx.runAgainAt(next);
    // The end of an active Job causes a run, which makes up for the start that is forbidden now.
    if (!due || (spec.concurrencyPolicy === 'Forbid' && active.length > 0)) return;
    if (spec.concurrencyPolicy === 'Replace') for (const job of active) await ctx.delete(job);

    // The name follows from the time, so a repeated run makes no second Job.
    const name = deriveName(metadata.name, String(due.getTime() / 1000), 63);
    const { labels, annotations } = spec.jobTemplate.metadata ?? {};
    await ctx.create(Job, {
      metadata: { name, labels, annotations: { ...annotations, [SCHEDULED_AT]: due.toISOString() } },
      spec: spec.jobTemplate.spec,
    });
    ctx.status({ lastScheduleTime: due.toISOString() });
    await ctx.event('Normal', 'Started', `Created the Job ${name}.`);
  },
});

function scheduledAt(job: Job): string {
  return job.metadata.annotations?.[SCHEDULED_AT] ?? '';
}

/** `Complete` or `Failed`, once the Job has ended. */
function endOf(job: Job): string | undefined {
  const ends = job.status?.conditions?.filter(({ type }) => type === 'Complete' || type === 'Failed');
  return ends?.find(({ status }) => status === 'True')?.type;
}

/** Deletes the oldest of the Jobs that ended in this way. */
async function trimHistory(ctx: Pick<Context, 'delete'>, jobs: Job[], end: string, keep = Infinity): Promise<void> {
  const ended = jobs.filter((job) => endOf(job) === end);
  for (const job of ended.slice(0, Math.max(0, ended.length - keep))) await ctx.delete(job);
}

/** The latest start after `since` that is due and within the deadline, and the first one that is still to come. */
function startsOf(spec: CronJob['spec'], since: string | undefined, now: Date): { due?: Date; next: Date | null } {
  const schedule = parse(spec.schedule);
  const oldest = now.getTime() - (spec.startingDeadlineSeconds ?? Infinity) * 1000;
  let next = schedule.nextRun(new Date(Math.max(new Date(since ?? now).getTime(), oldest)));
  let due: Date | undefined;
  for (let missed = 1; next && next <= now; missed++) {
    if (missed > MOST_MISSED_STARTS) {
      const message = `over ${MOST_MISSED_STARTS} starts were missed: set or lower spec.startingDeadlineSeconds`;
      throw new PermanentError(message, { reason: 'TooManyMissedStarts' });
    }
    [due, next] = [next, schedule.nextRun(next)];
  }
  return { due, next };
}

function parse(schedule: string): Cron {
  try {
    return new Cron(schedule, { timezone: 'UTC' });
  } catch (error) {
    throw new PermanentError(`spec.schedule is not valid: ${String(error)}`, { reason: 'InvalidSchedule' });
  }
}
