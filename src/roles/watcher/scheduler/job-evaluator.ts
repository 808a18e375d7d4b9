import { laneName, type LaneState } from '../../../bus/work-queue.js';
import { decide, type Decision, LAG } from '../../../model/decide.js';
import { isPlaceholderOwner } from '../../../model/owner-labels.js';
import { isFeed, OWN_KIND } from '../../../model/record.js';
import { fromNameTokens } from '../../../model/subjects.js';
import type { Work } from '../../../model/work.js';
import { telemetry } from '../../../platform/telemetry/hooks.js';
import type { Batches } from './batches.js';
import type { EvaluationQueue } from './evaluation-queue.js';
import type { JobTable } from './job-table.js';
import type { Job } from './job.js';
import type { SchedulerBus, SchedulerContext, SchedulerView } from './ports.js';
import { trackProgress } from './progress.js';
import { observe, type Route, workFor } from './routes.js';
import { traceParentOf } from './trace-parent.js';
import {
  beginPublishing,
  covers,
  dequeued,
  differenceResolved,
  lost,
  published,
  type WorkState,
} from './work-state.js';

/** How long after a failed request to the bus the job is evaluated again. */
const RETRY_DELAY = 500;

/**
 * Calls `decide()` for one job at a time and acts on the answer: it publishes work, sets a timer or forgets the job.
 */
export class JobEvaluator {
  constructor(
    private readonly context: SchedulerContext,
    private readonly bus: SchedulerBus,
    private readonly view: SchedulerView,
    private readonly jobs: JobTable,
    private readonly queue: EvaluationQueue,
  ) {}

  /** `route` is unset if the job's function is not registered, or does not run on that kind. */
  evaluate(job: Job, route: Route | undefined, batches?: Batches): void {
    const watch = route && this.view.watchOf(route.kind);
    if (!route || !watch) return this.retire(job);
    if (job.recordState !== 'current' || !this.jobs.has(job)) return;
    clearTimeout(job.timer);
    job.gatherUntil = undefined;
    const now = performance.now();
    if (route.spec.paused) return dequeued(job);
    const summary = batches ? undefined : watch.objects.get(job.nameTokens);
    // Only a finished list can show that an object is gone.
    if (batches ? !watch.everListed : !summary && !watch.live) return;
    if (job.record?.overflowed && batches?.split()) return;
    const blockedUntil = batches?.blockedUntil(now);
    if (blockedUntil !== undefined) return this.queue.addAt(job, blockedUntil);

    const object =
      batches?.observe(job, watch.watchedVersion) ?? observe(route, job.nameTokens, summary, watch.watchedVersion);
    const { record, recordedAt, leasedUntil, runRequest } = job;
    const decision = decide({
      record,
      recordedAt,
      leasedUntil,
      runRequest,
      now,
      version: route.spec.version,
      object,
      observe: (dependency) => this.view.observe(dependency),
      owned: this.#isOwner(job) ? this.view.ownedBy(job.ownerKey) : [],
    });
    if (telemetry.meter) trackProgress(telemetry.meter, job, decision, now);

    switch (decision.action) {
      case 'forget':
        return this.#forget(job, job.runRequest);
      case 'wait':
        if (leasedUntil === undefined) differenceResolved(job);
        return this.queue.addAt(job, decision.until);
      case 'run':
        if (batches && decision.cause === 'dependency-changed' && decision.changes.every(isFeed)) {
          job.gatherUntil = batches.gatherUntil(recordedAt);
          if (now < job.gatherUntil) return this.queue.addAt(job, job.gatherUntil);
        }
        return this.#publish(job, decision, () => {
          const trace =
            telemetry.tracer && traceParentOf(job, decision, { summary, seen: object.fingerprint }, this.view);
          const { apiVersion } = watch;
          return workFor(route, job, object, decision, { apiVersion, trace, batch: batches?.workOf(job) });
        });
    }
  }

  /** Forgets a job that is to have no more runs. Its record must stay while it is a run's lease. */
  retire(job: Job, { keepRequest = false } = {}): void {
    if (job.recordState !== 'current' || !this.jobs.has(job)) return;
    clearTimeout(job.timer);
    if ((job.leasedUntil ?? 0) > performance.now()) this.queue.addAt(job, job.leasedUntil);
    else if (!keepRequest || job.revision > 0) this.#forget(job, keepRequest ? undefined : job.runRequest);
  }

  /**
   * Finds work that left its queue although the job's record did not move. Either the bus lost the work with a
   * consumer or a stream leader, or a worker dropped it because the record on the bus is not the one known here.
   *
   * Call this before reading the work queues, and then call its result with them. Work that is published in between is
   * left for the next audit, since the work queues may not show it.
   */
  beginAudit(): (lanes: Map<string, LaneState>) => void {
    const queued = [...this.jobs.all.values()].flatMap((job) =>
      job.work.type === 'queued' ? [{ job, work: job.work }] : [],
    );
    return (lanes) => {
      for (const { job, work } of queued) {
        const takenThrough = lanes.get(laneName(job.fn, work.lane))?.takenThrough ?? 0;
        if (job.work === work && work.seq <= takenThrough) this.#rereadRecord(job, work);
      }
    };
  }

  /** Whether this job is responsible for the children and held objects that carry its owner key. */
  #isOwner(job: Job): boolean {
    if (job.routeKey !== OWN_KIND) return false;
    // A job with a placeholder name (see `placeholderOwnerOf`) gives way once the real owner exists again.
    const superseded =
      this.jobs.byOwnerKey.get(job.ownerKey).size > 1 && isPlaceholderOwner(fromNameTokens(job.nameTokens));
    return !superseded;
  }

  #publish(job: Job, { lane, evidence }: Decision & { action: 'run' }, buildWork: () => Work): void {
    if (covers(job.work, lane)) return;
    const now = performance.now();
    const { difference } = job.work;
    // A run was just made for this very difference, so it saw something other than the watch does. Publishing again
    // at once would loop until the watch catches up.
    if (difference && difference.evidence === evidence && now < difference.at + LAG)
      return this.queue.addAt(job, difference.at + LAG);

    const publishing = beginPublishing(job, lane, evidence === undefined ? undefined : { evidence, at: now });
    const publish = async (): Promise<void> => {
      try {
        this.context.check();
        published(job, publishing, await this.bus.publishWork(job, lane, buildWork()));
      } catch (error) {
        lost(job, publishing);
        this.queue.addAt(job, performance.now() + RETRY_DELAY);
        throw error;
      }
    };
    this.queue.track(publish());
  }

  #rereadRecord(job: Job, work: WorkState): void {
    this.#withRecordState(job, 'rereading', async () => {
      const message = await this.bus.readRecord(job);
      if (job.work !== work) return;
      lost(job, work);
      if ((message?.seq ?? 0) !== job.revision) this.jobs.setRecord(job, message);
    });
  }

  /** Removes the job's messages from the bus, by sequence so that a lease taken meanwhile stays, and then the job. */
  #forget(job: Job, runRequest: Job['runRequest']): void {
    const { revision } = job;
    if (revision === 0 && !runRequest) return this.jobs.remove(job);
    this.#withRecordState(job, 'removing', async () => {
      this.context.check();
      for (const seq of [revision, runRequest?.seq]) if (seq) await this.bus.removeState(seq);
      if (job.runRequest === runRequest) job.runRequest = undefined;
      if (job.revision === revision) this.jobs.setRecord(job, undefined);
    });
  }

  /** Keeps the job in this state until `action` has ended, and then has it evaluated again. */
  #withRecordState(job: Job, state: 'rereading' | 'removing', action: () => Promise<void>): void {
    job.recordState = state;
    const end = (delay: number): void => {
      job.recordState = 'current';
      this.queue.addAt(job, performance.now() + delay);
    };
    this.queue.track(
      action().then(
        () => end(0),
        (error: unknown) => {
          end(RETRY_DELAY);
          throw error;
        },
      ),
    );
  }
}
