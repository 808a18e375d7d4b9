import { failingIn, READ_RECORDS_TIMEOUT } from '../../bus/backlog.js';
import { readRecords } from '../../bus/records.js';
import { BATCH } from '../../model/batch.js';
import { TRIGGERS } from '../../model/cause.js';
import { jobKey, type JobName, RUN_REQUESTS, runRequestSubject } from '../../model/record.js';
import { runRequestHeaders } from '../../model/run-request.js';
import { fromNameTokens } from '../../model/subjects.js';
import type { NamespacedName } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';

function requestRetry(bus: Bus, subject: string): Promise<number> {
  return bus.publish(subject, TRIGGERS['retry-requested'], { headers: runRequestHeaders('retry-requested') });
}

/** Asks for a run of a function on one object. */
export async function retryObject(bus: Bus, fn: string, namespacedName: NamespacedName): Promise<void> {
  await requestRetry(bus, runRequestSubject(fn, namespacedName));
}

/** Asks for a run on each object whose last run failed, in one namespace or in all. Returns their number. */
export async function retryFailing(bus: Bus, fn: string, namespace: string | undefined): Promise<number> {
  const records = await readRecords(bus, { fn, signal: AbortSignal.timeout(READ_RECORDS_TIMEOUT) });
  // A batch may have objects of any namespace.
  const inScope = ({ routeKey, nameTokens }: JobName): boolean =>
    namespace === undefined || routeKey === BATCH || fromNameTokens(nameTokens).namespace === namespace;
  const subjects = failingIn(records).flatMap(({ job }) => (inScope(job) ? `${RUN_REQUESTS}.${jobKey(job)}` : []));
  for (const subject of subjects) await requestRetry(bus, subject);
  return subjects.length;
}
