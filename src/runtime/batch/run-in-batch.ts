import type { Lease } from '../../bus/lease.js';
import { fingerprint } from '../../model/fingerprint.js';
import { type Dependency, type ObjectRecord, OWN_KIND } from '../../model/record.js';
import { toNameTokens } from '../../model/subjects.js';
import { summarize } from '../../model/summary.js';
import type { Work } from '../../model/work.js';
import { toMillis } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import type { KubeObject } from '../../platform/kube/object.js';
import { redactedLog } from '../../platform/process/redacted-log.js';
import { formatName } from '../../platform/text/phrases.js';
import type { Host } from '../hosting/host.js';
import { HistoryRecorder } from '../run/history-recorder.js';
import { reconcileOrFinalize } from '../run/lifecycle.js';
import { outcomeOf, settle } from '../run/outcome.js';
import { reportFailure } from '../run/report-failure.js';
import { observeRun, startRunSpan } from '../run/run-telemetry.js';
import { Run, type RunInputs } from '../run/run.js';
import type { RunScope } from '../run/scope.js';
import { RunSecrets } from '../run/secrets.js';

/** What the objects of one batch share during its run. */
interface Batch extends Pick<RunInputs, 'tracker' | 'listed' | 'fresh'> {
  host: Host;
  work: Work;
  lease: Lease;
  call: RunScope['call'];
}

export interface ObjectResult {
  record: ObjectRecord;
  /** The dependencies on its member's answers and reports. */
  feeds: Dependency[];
}

/** Calls the function for one object of a batch. It never rejects: a failure is that object's alone. */
export async function runInBatch(
  { host, work, lease, call: batchCall, ...shared }: Batch,
  { object, trigger, previous: last }: { object: KubeObject; trigger: string; previous?: ObjectRecord },
): Promise<ObjectResult> {
  const { definition, settings, hub, bus, version } = host;
  const started = performance.now();
  const job = { fn: definition.name, routeKey: OWN_KIND, nameTokens: toNameTokens(object.metadata) };
  const previous = last?.uid === object.metadata.uid ? last : undefined;
  const secrets = new RunSecrets();
  const { redactor } = secrets;
  const span = startRunSpan(job, { trace: work.trace, trigger });
  const log = redactedLog(
    host.log,
    { object: formatName(object.metadata), trace_id: span?.traceparent.slice(3, 35) },
    redactor,
  );
  const history = new HistoryRecorder(host, job, redactor);
  history.read(object);
  const call = { ...batchCall, wrote: history.wrote };
  const scope = { definition, settings, hub, bus, log, redactor, call, object, traceparent: span?.traceparent };
  const run = new Run(scope, host, { ...shared, secrets, previous, work });

  const result = await settle(reconcileOrFinalize(run, shared.tracker, undefined));
  const sent = run.outbox.close();
  const { reason, wait, ...outcome } = outcomeOf(
    result,
    {
      failures: trigger === 'changed' ? 0 : (previous?.failures ?? 0),
      hubWasRead: true,
      timers: [definition.every === undefined ? undefined : toMillis(definition.every), sent.wait, run.againIn],
      limits: settings.backoff,
    },
    redactor,
  );
  if (reason && !call.signal.aborted) {
    const { message = '' } = outcome;
    const isNew = message !== previous?.message;
    log[isNew ? 'warn' : 'debug']({ trigger, retryInMs: wait }, `the run failed: ${message}`);
    await reportFailure(run, call, { reason, message, isNew }).catch((error: unknown) =>
      log.debug(`cannot report the failure: ${messageOf(error)}`),
    );
  }
  history.close({ version, trigger, wait, ...outcome }, undefined, lease.signal);
  observeRun(job.fn, span, outcome, lease.signal.aborted, performance.now() - started);
  secrets.end();

  const { seen, latest } = run.reconciled;
  if (latest !== object) host.objects.keep(job.nameTokens, latest);
  const { uid, resourceVersion } = latest.metadata;
  const [watched, watchedVersion] = work.batch?.objects[job.nameTokens] ?? [];
  const record = {
    uid,
    seen: (resourceVersion === watchedVersion && seen === object && watched) || fingerprintOf(seen, host),
    resourceVersion,
    ...outcome,
    due: wait === undefined ? undefined : Date.now() + wait,
    memory: run.memory,
    deliveries: sent.deliveries,
  };
  return { record, feeds: sent.dependencies };
}

const fingerprintOf = (object: KubeObject, { registration }: Host): string =>
  fingerprint(summarize(object, true), registration.spec);
