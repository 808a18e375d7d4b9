import type { Lease } from '../../bus/lease.js';
import { batchFingerprint, feedMemberOf } from '../../model/batch.js';
import { type Dependency, dependencyKey, encodeRecord, type JobName, type RunRecord } from '../../model/record.js';
import { isNewer } from '../../model/version.js';
import type { Work } from '../../model/work.js';
import { BusyLimit } from '../../platform/async/busy-limit.js';
import { messageOf } from '../../platform/errors.js';
import { Redactor } from '../../platform/text/redact.js';
import type { Host } from '../hosting/host.js';
import { withRunDeadline } from '../run/deadline.js';
import { DependencyTracker } from '../run/dependency-tracker.js';
import { isLeaving } from '../run/lifecycle.js';
import { fitsInMessage, outcomeOf, type RunResult } from '../run/outcome.js';
import { traceToKeep } from '../run/run-telemetry.js';
import type { RunScope } from '../run/scope.js';
import { recordToTrust } from '../steps/step-cache.js';
import { dueIn, isRequested } from './due.js';
import { type ObjectResult, runInBatch } from './run-in-batch.js';

/** Reading one object costs the hub about as much as listing this many. */
const OBJECTS_PER_READ = 50;

/** So the first members get their tasks while the others' are being made, and little is in memory at a time. */
const calls = new BusyLimit(32);

/** Like `Attempt`, for a batch: runs those of its objects that are due, side by side, and stores one record for all. */
export class BatchAttempt {
  readonly #tracker: DependencyTracker;
  readonly #previous?: RunRecord;
  readonly #due: Map<string, string>;
  /** By name tokens. An object has no entry while it runs, so a run that is cut short leaves nothing to rely on. */
  readonly #results = new Map<string, ObjectResult>();

  constructor(
    private readonly host: Host,
    private readonly job: JobName,
    private readonly work: Work & Required<Pick<Work, 'batch'>>,
    private readonly lease: Lease,
  ) {
    this.#previous = recordToTrust(work);
    const { objects = {}, dependencies = [] } = this.#previous ?? {};
    this.#tracker = new DependencyTracker(dependencies, work.changes);
    this.#due = dueIn(work, Date.now());
    for (const [name, record] of Object.entries(objects)) {
      if (Object.hasOwn(work.batch.objects, name)) this.#results.set(name, { record, feeds: [] });
      else host.objects.keep(name, undefined);
    }
    for (const each of dependencies) this.#results.get(feedMemberOf(each) ?? '')?.feeds.push(each);
  }

  /** `handBack` aborts when the process must stop. If no record can be stored, the caller must abandon the lease. */
  async perform(handBack: AbortSignal): Promise<void> {
    const { host, lease } = this;
    const result = await withRunDeadline(host, lease, handBack, (call) => this.#act(call));
    let record = this.#record(result);
    let body = encodeRecord(record);
    if (!fitsInMessage(body, host.bus)) {
      // The watcher answers this by making the batches smaller.
      const thrown = new Error('the batch has too much to record');
      record = { ...this.#record({ thrown }), dependencies: [], objects: {}, overflowed: true };
      body = encodeRecord(record);
    }
    const fields = { batch: this.job.nameTokens, trigger: this.work.trigger, retryInMs: record.wait };
    if (lease.signal.aborted)
      host.log.warn(fields, `the run was aborted, and will be done again: ${messageOf(lease.signal.reason)}`);
    else if (record.outcome === 'failed')
      host.log[record.message === this.#previous?.message ? 'debug' : 'warn'](
        fields,
        `the run failed: ${record.message ?? ''}`,
      );
    await lease.release(body);
  }

  async #act(call: RunScope['call']): Promise<undefined> {
    const { host, work } = this;
    const { objects, total } = work.batch;
    const fresh = isRequested(work) || this.#previous?.outcome !== 'done';
    const wanted = new Map<string, string | undefined>();
    for (const name of this.#due.keys()) {
      const watched = objects[name]?.[1] ?? '';
      // The watcher may not have seen the status that the last run wrote.
      const lags = isNewer(this.#results.get(name)?.record.resourceVersion ?? '', watched);
      wanted.set(name, fresh || lags ? undefined : watched);
    }
    const listAbove = Math.min(Object.keys(objects).length / 2, total / OBJECTS_PER_READ);
    const found = await host.objects.read(wanted, listAbove, call);

    const batch = { host, work, call, lease: this.lease, tracker: this.#tracker, listed: new Map(), fresh };
    const runOne = async ([name, trigger]: [string, string]): Promise<void> => {
      const [object, previous] = [found.get(name), this.#results.get(name)?.record];
      this.#results.delete(name);
      if (!object || isLeaving({ definition: host.definition, object })) return;
      const result = await runInBatch(batch, { object, trigger, previous });
      if (!call.signal.aborted) this.#results.set(name, result);
    };
    await Promise.all([...this.#due].map((each) => calls.run(() => runOne(each), call.signal)));
    return undefined;
  }

  /**
   * What the objects have read on the hub. Those that did not run still depend on what they read before, at the version
   * that they saw, so that wins over a later read.
   */
  #sharedDependencies(complete: boolean): Dependency[] {
    const earlier = this.#previous?.dependencies.filter((each) => feedMemberOf(each) === undefined) ?? [];
    const ranAll = complete && [...this.#results.keys()].every((name) => this.#due.has(name));
    // After a failure the next run is for all objects, and changes that are known already must not cut its backoff.
    const known = complete ? [] : this.work.changes.filter((each) => feedMemberOf(each) === undefined);
    const all = [...this.#tracker.dependencies(), ...(ranAll ? [] : earlier), ...known];
    return [...new Map(all.map((each) => [dependencyKey(each), each])).values()];
  }

  #record(result: RunResult): RunRecord {
    const { host, work } = this;
    const complete = 'returned' in result;
    const results = [...this.#results];
    const due = Math.min(...results.map(([, { record }]) => record.due ?? Infinity));
    const timers = [due === Infinity ? undefined : Math.max(1, due - Date.now())];
    const facts = { failures: this.#previous?.failures ?? 0, hubWasRead: false, timers, limits: host.settings.backoff };
    const { reason, ...outcome } = outcomeOf(result, facts, new Redactor());
    return {
      v: 1,
      version: host.version,
      uid: '',
      seen: complete ? batchFingerprint(results.map(([name, { record }]) => [name, record.seen])) : work.fingerprint,
      resourceVersion: results.reduce(
        (newest, [, { record }]) => (isNewer(record.resourceVersion, newest) ? record.resourceVersion : newest),
        '0',
      ),
      began: this.lease.began,
      served: work.batch.request,
      trigger: work.trigger,
      ...outcome,
      dependencies: [
        ...this.#sharedDependencies(complete),
        ...(complete ? results.flatMap(([, { feeds }]) => feeds) : []),
      ],
      objects: Object.fromEntries(results.map(([name, { record }]) => [name, record])),
      trace: traceToKeep(work),
    };
  }
}
