import type { FunctionRegistration } from '../../../api/registration.js';
import type { LaneState } from '../../../bus/work-queue.js';
import { placeholderOwnerOf } from '../../../model/owner-labels.js';
import { isFeed, OWN_KIND, parseJobKey, RECORDS, RUN_REQUESTS } from '../../../model/record.js';
import { readRunRequest } from '../../../model/run-request.js';
import { toNameTokens } from '../../../model/subjects.js';
import { childOf } from '../../../platform/async/signals.js';
import { sleep } from '../../../platform/async/time.js';
import type { Stored } from '../../../platform/nats/bus.js';
import { demands } from '../watches/demand.js';
import type { ViewListener } from '../watches/hub-view.js';
import { Batches } from './batches.js';
import { EvaluationQueue } from './evaluation-queue.js';
import { JobEvaluator } from './job-evaluator.js';
import { JobTable, topicsOf } from './job-table.js';
import type { Job } from './job.js';
import type { SchedulerBus, SchedulerContext, SchedulerView } from './ports.js';
import { type Route, RouteTable } from './routes.js';

/** The phases of a scheduler's start, in order. The warm start runs beside it until the last. */
type Phase =
  /** The warm start has the processor to itself, and no watch is started. Only a large fleet has this phase. */
  | 'warm-start-only'
  /** The watches are listing and the records are being read. No job is evaluated. */
  | 'loading-records'
  /** Jobs are evaluated, but some watch has neither listed its kind nor failed. */
  | 'awaiting-watches'
  | 'running';

interface StartOptions {
  /** Resolves once `register` has been called with the hub's registrations. */
  registered: Promise<void>;
  /** Begins the warm start, which must stop when the signal aborts. */
  warmStart: (signal: AbortSignal, routes: () => Iterable<Route>) => void;
  /** For how many milliseconds after `registered` only the warm start runs. */
  warmStartOnlyFor: number;
}

/**
 * Queues a run whenever the hub differs from what a function's last run saw, or a timer in its record is due.
 * This class finds the jobs that each change affects. `JobEvaluator` decides what each of them needs.
 */
export class Scheduler implements ViewListener {
  readonly #jobs: JobTable;
  readonly #queue: EvaluationQueue;
  readonly #evaluator: JobEvaluator;
  readonly #warmStart: AbortController;
  #phase: Phase = 'loading-records';
  #registrations: FunctionRegistration[] = [];
  #routes = new RouteTable([]);
  /** By the name of each function with `batch: true`. */
  readonly #batches = new Map<string, Batches>();
  /** The kinds that runs had read when the watches were last updated, joined into one string. */
  #kindsRead = '';
  /** What has changed since the last pass. The next pass finds the jobs, so that a burst costs one lookup. */
  readonly #changedTopics = new Set<string>();
  readonly #changedOwnerKeys = new Set<string>();

  constructor(
    private readonly context: SchedulerContext,
    private readonly bus: SchedulerBus,
    private readonly view: SchedulerView,
    private readonly onResync: () => void,
  ) {
    this.#jobs = new JobTable(context.settings.runLease);
    this.#queue = new EvaluationQueue(context, {
      beforePass: () => this.#beforePass(),
      evaluate: (job) => this.#evaluate(job),
    });
    this.#evaluator = new JobEvaluator(context, bus, view, this.#jobs, this.#queue);
    this.#warmStart = childOf(context.signal);
    context.signal.addEventListener('abort', () => {
      for (const job of this.jobs) clearTimeout(job.timer);
    });
  }

  get jobs(): Iterable<Job> {
    return this.#jobs.all.values();
  }

  /** Reads the records and follows them. No job is evaluated until they are read and `registered` has resolved. */
  async start({ registered, warmStart, warmStartOnlyFor }: StartOptions): Promise<void> {
    const { signal } = this.context;
    void registered.then(() => warmStart(this.#warmStart.signal, () => this.#routes.all));
    if (warmStartOnlyFor > 0) {
      this.#phase = 'warm-start-only';
      await registered.then(() => sleep(warmStartOnlyFor, signal));
      signal.throwIfAborted();
      this.#phase = 'loading-records';
      this.#updateWatches();
    }
    await Promise.all([this.#followRecords(), this.view.followMembers(), registered]);
    this.#phase = 'awaiting-watches';
    this.#queue.open();
    this.resync();
  }

  /** Replaces the set of registered functions. */
  register(registrations: FunctionRegistration[]): void {
    const wasPaused = (fn: string): boolean => this.#routes.get(fn, OWN_KIND)?.spec.paused ?? false;
    const newlyPaused = registrations.filter(({ metadata, spec }) => spec.paused && !wasPaused(metadata.name));
    this.#registrations = registrations;
    this.#routes = new RouteTable(registrations);
    // The dropped runs are still due, so they are queued again when the function resumes.
    for (const { metadata } of newlyPaused) this.#queue.track(this.bus.dropWork(metadata.name));
    this.#updateWatches();
    this.resync();
  }

  changed(kind: string, nameTokens: string, ownerKeys: string[]): void {
    for (const { fn, routeKey, kind: routeKind, spec } of this.#routes.ofKind(kind)) {
      // A watch that is not live is listing, and most of what a list shows has not changed.
      const jobs = this.view.watchOf(routeKind)?.live ? this.#queue.urgent : this.#queue.background;
      const job = spec.batch
        ? this.#batches.get(fn)?.changed(nameTokens)
        : this.#jobs.getOrAdd({ fn, routeKey, nameTokens });
      if (job) jobs.add(job);
    }
    if (isFeed({ kind })) for (const batches of this.#batches.values()) batches.heardAt = performance.now();
    for (const ownerKey of ownerKeys) this.#changedOwnerKeys.add(ownerKey);
    for (const topic of topicsOf(kind, nameTokens)) this.#changedTopics.add(topic);
    this.#queue.schedulePass();
  }

  /** Evaluates every job again. */
  resync(): void {
    this.#batches.clear();
    for (const route of this.#routes.all) {
      const { fn, routeKey, kind, spec } = route;
      const objects = this.view.watchOf(kind)?.objects;
      if (!objects) continue;
      if (spec.batch) this.#batches.set(fn, new Batches(route, objects, this.#jobs, () => this.#replaceBatches(fn)));
      else for (const nameTokens of objects.keys()) this.#jobs.getOrAdd({ fn, routeKey, nameTokens });
    }
    for (const job of this.jobs) this.#queue.background.add(job);
    for (const ownerKey of this.view.ownerKeys()) {
      if (this.#jobs.byOwnerKey.get(ownerKey).size === 0) this.#changedOwnerKeys.add(ownerKey);
    }
    this.#endWarmStartIfListed();
    this.#queue.schedulePass();
    this.onResync();
  }

  /** See `JobEvaluator.beginAudit`. */
  beginAudit(): (lanes: Map<string, LaneState>) => void {
    return this.#evaluator.beginAudit();
  }

  #evaluate(job: Job): void {
    const batches = this.#batches.get(job.fn);
    if (!batches) return this.#evaluator.evaluate(job, this.#routes.get(job.fn, job.routeKey));
    if (batches.includes(job)) return this.#evaluator.evaluate(job, batches.route, batches);
    // A run request names one object, and its batch serves it. Until then the request stays on the bus.
    const batch = job.runRequest && batches.jobOf(job.nameTokens);
    const request = batch && (job.runRequest?.seq ?? 0) > (batch.record?.served ?? 0) ? job.runRequest : undefined;
    if (batch && request && request.seq > (batch.runRequest?.seq ?? 0)) {
      batch.runRequest = request;
      this.#queue.urgent.add(batch);
      this.#queue.schedulePass();
    }
    this.#evaluator.retire(job, { keepRequest: request !== undefined });
  }

  /** Drops the work that was queued for a function's earlier batches, and evaluates the old jobs and the new. */
  #replaceBatches(fn: string): void {
    if (this.#phase === 'running') this.#queue.track(this.bus.dropWork(fn));
    for (const job of this.jobs) if (job.fn === fn) this.#queue.background.add(job);
    this.#queue.schedulePass();
  }

  #endWarmStartIfListed(): void {
    if (this.#phase !== 'awaiting-watches') return;
    if (![...this.view.watches].every(({ everListed, problem }) => everListed || problem)) return;
    this.#phase = 'running';
    this.#warmStart.abort();
  }

  async #followRecords(): Promise<void> {
    let caughtUp = false;
    await this.bus.followState((message) => {
      // A message's time is from the server's clock, so it is used only for those that were stored before the start.
      if (caughtUp) this.#onStateMessage(message);
      else this.#onStateMessage(message, Math.max(0, Date.now() - message.time), this.context.storedBy(message.seq));
    });
    caughtUp = true;
  }

  #onStateMessage(message: Stored, age?: number, storedBy?: number): void {
    const prefix = [RECORDS, RUN_REQUESTS].find((each) => message.subject.startsWith(`${each}.`));
    const name = prefix && parseJobKey(message.subject.slice(prefix.length + 1));
    if (!name) return;
    const job = this.#jobs.getOrAdd(name);
    if (prefix === RUN_REQUESTS) job.runRequest = readRunRequest(message);
    else if (message.seq > job.revision) this.#jobs.setRecord(job, message, age, storedBy);
    const jobs = this.#phase === 'loading-records' ? this.#queue.background : this.#queue.urgent;
    jobs.add(job);
    this.#queue.schedulePass();
  }

  /** Watches the kinds that functions are registered for, and those that their runs have read. */
  #updateWatches(): void {
    if (this.#phase === 'warm-start-only') return;
    const kindsRead = [...this.#jobs.byKindRead.keys()];
    this.#kindsRead = kindsRead.join();
    this.view.watchOnly(demands(this.#registrations, kindsRead));
  }

  #beforePass(): void {
    if ([...this.#jobs.byKindRead.keys()].join() !== this.#kindsRead) this.#updateWatches();
    const { urgent } = this.#queue;
    const now = performance.now();
    for (const topic of this.#changedTopics) {
      for (const job of this.#jobs.byTopic.get(topic))
        if (!topic.startsWith('@') || (job.gatherUntil ?? 0) <= now) urgent.add(job);
    }
    this.#changedTopics.clear();
    for (const ownerKey of this.#changedOwnerKeys) for (const job of this.#ownersOf(ownerKey)) urgent.add(job);
    this.#changedOwnerKeys.clear();
  }

  /**
   * The jobs with this owner key. Every object of a live watch has a job, so if a held object's key has none, its
   * owner is gone and left no record. A job with a placeholder name is then added, to remove the `ctx.hold` finalizer.
   */
  #ownersOf(ownerKey: string): Iterable<Job> {
    const jobs = this.#jobs.byOwnerKey.get(ownerKey);
    if (jobs.size > 0) return jobs;
    const [fn = ''] = ownerKey.split(' ');
    const route = this.#routes.get(fn, OWN_KIND);
    if (!route || !this.view.watchOf(route.kind)?.live) return [];
    if (!this.view.ownedBy(ownerKey).some(({ role }) => role === 'held')) return [];
    return [this.#jobs.getOrAdd({ fn, routeKey: OWN_KIND, nameTokens: toNameTokens(placeholderOwnerOf(ownerKey)) })];
  }
}
