import { BATCH, batchCountOf, batchesFor, batchFingerprint, batchOf } from '../../../model/batch.js';
import type { Situation } from '../../../model/decide.js';
import { type Fingerprint, fingerprint } from '../../../model/fingerprint.js';
import type { Summary } from '../../../model/summary.js';
import type { Work } from '../../../model/work.js';
import type { JobTable } from './job-table.js';
import type { Job } from './job.js';
import { isSelected, type Route } from './routes.js';

/** Milliseconds for each object of the function, and in all: see `gatherUntil`. */
const QUIET = { each: 3, most: 400 };
const GATHER = { each: 5, most: 30_000 };
const CHECK_INTERVAL = 100;

interface Batch {
  objects: Map<string, [fingerprint: Fingerprint, resourceVersion: string]>;
  /** Unset after a change to `objects`. */
  fingerprint?: Fingerprint;
}

/** Divides the objects of one function with `batch: true` into batches. The number of batches never goes down. */
export class Batches {
  /** When any member last answered or reported. */
  heardAt = -Infinity;
  #count = 1;
  #batches = new Map<string, Batch>();
  /** While earlier jobs of the function may still run: when to look for them again, and whether any was found. */
  #replacing?: { checkAt: number; found: boolean };

  constructor(
    readonly route: Route,
    private readonly objects: ReadonlyMap<string, Summary>,
    private readonly jobs: JobTable,
    /** Called after the number of batches has gone up. */
    private readonly onSplit: () => void,
  ) {
    let count = batchesFor(objects.size);
    for (const job of jobs.all.values())
      if (job.fn === route.fn && job.routeKey === BATCH) count = Math.max(count, this.#plausible(batchCountOf(job)));
    this.#divide(count);
  }

  /**
   * When members' answers and reports may cause the next run: once they have stopped coming, or some time after the
   * last run. So one run takes many, and takes no processor from the members that still wait for their tasks.
   */
  gatherUntil(recordedAt: number): number {
    const time = ({ each, most }: typeof QUIET): number => Math.min(most, each * this.objects.size);
    return Math.min(this.heardAt + time(QUIET), recordedAt + time(GATHER));
  }

  /** Whether this is one of the present batches, and not a job of the function from before them. */
  includes(job: Job): boolean {
    return job.routeKey === BATCH && batchCountOf(job) === this.#count;
  }

  /**
   * An object must not run in its batch while it runs in a job from before (G3). Returns when to ask again, or
   * `undefined` once those jobs are gone. After the last has gone it looks once more, for a lease that was on its way.
   */
  blockedUntil(now: number): number | undefined {
    const replacing = this.#replacing;
    if (!replacing || now < replacing.checkAt) return replacing?.checkAt;
    const found = [...this.jobs.all.values()].some(
      (job) => job.fn === this.route.fn && job.revision > 0 && !this.includes(job),
    );
    this.#replacing = found || replacing.found ? { checkAt: now + CHECK_INTERVAL, found } : undefined;
    return this.#replacing?.checkAt;
  }

  jobOf(nameTokens: string): Job {
    return this.jobs.getOrAdd(batchOf(this.route.fn, nameTokens, this.#count));
  }

  /** Takes in a change to one object, and returns the job of its batch. */
  changed(nameTokens: string): Job {
    this.#file(nameTokens);
    if (batchesFor(this.objects.size) > this.#count) this.split();
    return this.jobOf(nameTokens);
  }

  /** Doubles the number of batches. Returns false if there is one for each object already. */
  split(): boolean {
    if (this.#count >= this.objects.size) return false;
    this.#divide(this.#count * 2);
    // A batch that has no record yet may have its first lease on the way.
    this.#replacing = { checkAt: 0, found: true };
    this.onSplit();
    return true;
  }

  /** Describes a batch to `decide()`, as if it were one object. */
  observe({ nameTokens }: Job, watchedVersion: string): Situation['object'] {
    const batch: Batch = this.#batches.get(nameTokens) ?? { objects: new Map() };
    batch.fingerprint ??= batchFingerprint([...batch.objects].map(([name, [seen]]) => [name, seen]));
    return { fingerprint: batch.fingerprint, watchedVersion, uid: '', deleting: false, finalizing: false };
  }

  workOf({ nameTokens, runRequest, record }: Job): Work['batch'] {
    const objects = Object.fromEntries(this.#batches.get(nameTokens)?.objects ?? []);
    return { objects, total: this.objects.size, request: Math.max(runRequest?.seq ?? 0, record?.served ?? 0) };
  }

  /** A job's name comes from a subject, which a function can make up. */
  #plausible(count: number): number {
    return Number.isInteger(Math.log2(count)) && count <= 2 ** 20 ? count : 1;
  }

  #divide(count: number): void {
    this.#count = count;
    this.#batches = new Map();
    this.#replacing = { checkAt: 0, found: false };
    for (const nameTokens of this.objects.keys()) this.#file(nameTokens);
    for (const nameTokens of this.#batches.keys())
      this.jobs.getOrAdd({ fn: this.route.fn, routeKey: BATCH, nameTokens });
  }

  #file(nameTokens: string): void {
    const key = batchOf(this.route.fn, nameTokens, this.#count).nameTokens;
    const batch: Batch = this.#batches.get(key) ?? { objects: new Map() };
    this.#batches.set(key, batch);
    const summary = this.objects.get(nameTokens);
    // A function in batches has no `finalize`, so it does not run on an object that is being deleted.
    if (!summary || summary.deleting || !isSelected(this.route.spec, nameTokens, summary))
      batch.objects.delete(nameTokens);
    else batch.objects.set(nameTokens, [fingerprint(summary, this.route.spec), summary.resourceVersion]);
    batch.fingerprint = undefined;
  }
}
