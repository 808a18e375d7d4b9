import type { Lease } from '../../bus/lease.js';
import { fingerprint, mappedFingerprint, NO_OBJECT, outsideFilter } from '../../model/fingerprint.js';
import { isPlaceholderOwner } from '../../model/owner-labels.js';
import { awaitsAnswers, encodeRecord, type JobName, OWN_KIND, type RunRecord } from '../../model/record.js';
import { fromNameTokens, kindToken } from '../../model/subjects.js';
import { summarize } from '../../model/summary.js';
import { causeOf, type Work } from '../../model/work.js';
import { toMillis } from '../../platform/async/time.js';
import { messageOf, PermanentError } from '../../platform/errors.js';
import type { KubeObject, NamespacedName } from '../../platform/kube/object.js';
import type { Logger } from '../../platform/process/log.js';
import { redactedLog } from '../../platform/process/redacted-log.js';
import type { Span } from '../../platform/telemetry/hooks.js';
import { asWatch, type Watch } from '../../sdk/function.js';
import type { Outcome } from '../../sdk/outcome.js';
import { releaseHolds } from '../context/holds.js';
import type { Host } from '../hosting/host.js';
import { recordToTrust } from '../steps/step-cache.js';
import { managerOf, withDeadline, withRunDeadline } from './deadline.js';
import { DependencyTracker } from './dependency-tracker.js';
import { HistoryRecorder } from './history-recorder.js';
import { isLeaving, isOutside, readObject, reconcileOrFinalize, syncFinalizer } from './lifecycle.js';
import { mapToTargets } from './mapping.js';
import { fitsInMessage, outcomeOf, type RunOutcome, type RunResult } from './outcome.js';
import { reportFailure } from './report-failure.js';
import { observeRun, startRunSpan } from './run-telemetry.js';
import { Run } from './run.js';
import type { RunScope } from './scope.js';
import { RunSecrets } from './secrets.js';

const REPORT_TIMEOUT = 10_000;

/** Executes one piece of work under a lease that has been taken, and replaces the lease with the run's record. */
export class Attempt {
  readonly #namespacedName: NamespacedName;
  readonly #log: Logger;
  /** Set if the object is not of the function's own kind, but of one that it watches with a `map`. */
  readonly #watch?: Watch;
  readonly #secrets = new RunSecrets();
  readonly #tracker: DependencyTracker;
  readonly #history: HistoryRecorder;
  readonly #span?: Span;
  #previous?: RunRecord;
  /** Set once the hub has answered the read of the object, even if there is no such object. */
  #read?: { object: KubeObject | undefined };
  #run?: Run;
  #targets?: string[];

  constructor(
    private readonly host: Host,
    private readonly job: JobName,
    private readonly work: Work,
    private readonly lease: Lease,
  ) {
    this.#namespacedName = fromNameTokens(job.nameTokens);
    this.#span = startRunSpan(job, work);
    const object = [this.#namespacedName.namespace, this.#namespacedName.name].filter(Boolean).join('/');
    const { redactor } = this.#secrets;
    this.#log = redactedLog(host.log, { object, trace_id: this.#span?.traceparent.slice(3, 35) }, redactor);
    this.#watch = host.definition.watches
      ?.map(asWatch)
      .find((watch) => 'map' in watch && kindToken(watch.kind) === job.routeKey);
    this.#previous = recordToTrust(work);
    this.#history = new HistoryRecorder(host, job, redactor);
    this.#targets = work.record?.targets;
    this.#tracker = new DependencyTracker(work.record?.dependencies ?? [], work.changes);
  }

  /** `handBack` aborts when the process must stop. If no record can be stored, the caller must abandon the lease. */
  async perform(handBack: AbortSignal): Promise<void> {
    const started = performance.now();
    const { wrote } = this.#history;
    let acting: Promise<unknown> | undefined;
    const { afterWrite } = this.host.burst;
    const act = (call: RunScope['call']): Promise<Outcome | undefined> =>
      (acting = this.#act({ wrote, afterWrite, ...call }));
    const result = await withRunDeadline(this.host, this.lease, handBack, act);

    try {
      const record = this.#storableRecord(result);
      await this.#reportOutcome(result, record, started, handBack).catch((error: unknown) =>
        this.#log.error(`cannot report how the run ended: ${messageOf(error)}`),
      );
      // Reporting a failure may have written the object's status, so its version is taken again.
      const { reason, ...stored } = record.reason ? { ...record, ...this.#seen() } : record;
      await this.lease.release(encodeRecord(stored));
    } catch (error) {
      this.#log.error(`the run left no record, and will be done again: ${messageOf(error)}`);
    } finally {
      // An aborted function may keep running, so its secret values stay redacted until it really ends.
      void Promise.allSettled([acting]).then(() => this.#secrets.end());
    }
  }

  /** Tells the log, the object, the history and the trace how the run ended. */
  async #reportOutcome(
    result: RunResult,
    record: RunRecord & RunOutcome,
    started: number,
    handBack: AbortSignal,
  ): Promise<void> {
    const { reason } = record;
    const fields = { trigger: this.work.trigger, ms: Math.round(performance.now() - started) };
    if (this.lease.signal.aborted) {
      this.#log.warn(fields, `the run was aborted, and will be done again: ${messageOf(this.lease.signal.reason)}`);
    } else if (reason) {
      const isNew = record.message !== this.#previous?.message;
      const stack = 'thrown' in result && result.thrown instanceof TypeError ? result.thrown.stack : undefined;
      this.#log[isNew ? 'warn' : 'debug'](
        { ...fields, retryInMs: record.wait, stack },
        `the run failed: ${record.message ?? ''}`,
      );
      const deadline = {
        millis: REPORT_TIMEOUT,
        timeoutMessage: () => 'the hub is silent',
        lease: this.lease,
        handBack,
      };
      await withDeadline(deadline, async (limits) => {
        const call = { ...limits, wrote: this.#history.wrote, manager: managerOf(this.host) };
        if (this.#run) await reportFailure(this.#run, call, { reason, message: record.message ?? '', isNew });
      }).catch((error: unknown) => this.#log.debug(`cannot report the failure: ${messageOf(error)}`));
    } else {
      this.#log.debug({ ...fields, outcome: record.outcome, reason: record.message }, 'ran');
    }
    const waits = record.outcome === 'requeued' || record.outcome === 'skipped';
    this.#history.close(record, waits ? this.#run?.waitingStep : this.#run?.step, this.lease.signal);
    observeRun(this.job.fn, this.#span, record, this.lease.signal.aborted, performance.now() - started);
  }

  /** Reads the object, and then maps it, reconciles it, finalizes it, or lets go of its held objects if it is gone. */
  async #act(call: RunScope['call']): Promise<Outcome | undefined> {
    const { definition, settings, hub, bus } = this.host;
    const log = this.#log;
    const { redactor } = this.#secrets;
    const scope = { definition, settings, hub, bus, log, redactor, call, traceparent: this.#span?.traceparent };
    if (this.job.routeKey !== OWN_KIND && !this.#watch)
      throw new Error(`this code has no map for ${this.job.routeKey}`);
    const { kind, apiVersion } = this.#watch?.kind ?? definition.on;
    // Where the function takes any version (`group/*`), the run reads the one that the watcher reads.
    const served =
      this.#watch || apiVersion.endsWith('*')
        ? apiVersion.replace(/\*$/, this.work.apiVersion.replace(/.*\//, ''))
        : apiVersion;

    const target = { apiVersion: served, kind, metadata: this.#namespacedName };
    const uidWithoutFinalizer = this.#watch ? undefined : this.work.unguarded;
    let object = isPlaceholderOwner(this.#namespacedName)
      ? undefined
      : await readObject(scope, target, uidWithoutFinalizer);
    this.#read = { object };
    this.#history.read(object);
    if (object) this.#secrets.collect(object);
    if (this.#watch) {
      this.#targets = await mapToTargets(
        scope,
        this.#secrets,
        { watch: this.#watch, namespacedName: this.#namespacedName, object },
        this.#previous,
      );
      return undefined;
    }
    if (object && object.metadata.uid !== this.#previous?.uid) this.#previous = undefined;
    // From here on a failure can be reported on the object.
    const inputs = { tracker: this.#tracker, secrets: this.#secrets, previous: this.#previous, work: this.work };
    if (object) this.#run = new Run({ object, ...scope }, this.host, inputs);
    const synced = object && (await syncFinalizer(scope, object));
    if (synced !== object) {
      object = synced;
      this.#read = { object };
      this.#run = object && new Run({ object, ...scope }, this.host, inputs);
    }
    if (this.#run) return reconcileOrFinalize(this.#run, this.#tracker, this.#previous?.message);
    await releaseHolds(scope, this.#namespacedName, this.#tracker, this.#tracker.withRole('held'));
    return undefined;
  }

  /** The state of the object that the record reports as handled. */
  #seen(): Pick<RunRecord, 'uid' | 'seen' | 'resourceVersion'> {
    // A run that could not read the object records the watcher's fingerprint, so that its retry waits for the backoff.
    if (!this.#read) return { uid: this.#previous?.uid ?? '', seen: this.work.fingerprint, resourceVersion: '0' };
    const object = this.#run?.reconciled.seen ?? this.#read.object;
    if (!object) return { uid: '', seen: NO_OBJECT, resourceVersion: '0' };
    const seen = this.#watch
      ? mappedFingerprint(object.metadata)
      : fingerprint(summarize(object, true), this.host.registration.spec);
    return {
      uid: object.metadata.uid,
      // This goes by how the run treated the object. If the run's own write takes it out of the filter, another follows.
      seen: !this.#watch && isOutside(this.host.definition, this.#read.object ?? object) ? outsideFilter(seen) : seen,
      resourceVersion: (this.#run?.reconciled.latest ?? object).metadata.resourceVersion,
    };
  }

  /** A result that cannot be recorded is a failure of the run. */
  #storableRecord(result: RunResult): RunRecord & RunOutcome {
    let record: RunRecord & RunOutcome;
    try {
      record = this.#record(result);
    } catch (error) {
      record = this.#record({ thrown: new Error(`the run's result cannot be recorded: ${messageOf(error)}`) });
    }
    if (fitsInMessage(encodeRecord(record), this.host.bus)) return record;
    const thrown = new PermanentError(
      'the run has too many children and reads to record: list instead of getting one by one',
    );
    return {
      ...this.#record({ thrown }),
      dependencies: [],
      overflowed: true,
      steps: undefined,
      deliveries: undefined,
      targets: undefined,
    };
  }

  #record(result: RunResult): RunRecord & RunOutcome {
    const { definition, settings, version } = this.host;
    const previous = this.#previous;
    const run = this.#run;
    const seen = this.#seen();
    const sent = run?.outbox.close();
    const period = run && definition.every && !isLeaving(run.scope) ? toMillis(definition.every) : undefined;
    const cause = causeOf(this.work);
    const outcome = outcomeOf(
      result,
      {
        // A change to the object may have fixed the failure, so the backoff starts again.
        failures:
          cause === 'changed' || cause === 'deleting' || cause === 'left-filter' ? 0 : (previous?.failures ?? 0),
        hubWasRead: this.#read !== undefined,
        timers: [period, sent?.wait, run?.againIn],
        limits: settings.backoff,
      },
      this.#secrets.redactor,
    );
    return {
      v: 1,
      version,
      ...seen,
      began: this.lease.began,
      trigger: this.work.trigger,
      ...outcome,
      waitEnds: settings.testClock === undefined || outcome.wait === undefined ? undefined : Date.now() + outcome.wait,
      followUp: 'returned' in result ? this.#tracker.followUp.request(this.work, this.#log) : undefined,
      dependencies: [...this.#tracker.dependencies(), ...(sent?.dependencies ?? [])],
      memory: run ? run.memory : previous?.memory,
      steps: run ? run.steps.records() : previous?.steps,
      deliveries: sent ? sent.deliveries : previous?.deliveries,
      targets: this.#targets,
      trace: this.#span && awaitsAnswers(sent) ? this.#span.traceparent : undefined,
    };
  }
}
