import type { Decision } from '../../../model/decide.js';
import { hasIntent } from '../../../model/fingerprint.js';
import { isFeed } from '../../../model/record.js';
import type { Summary } from '../../../model/summary.js';
import type { Job } from './job.js';
import type { SchedulerView } from './ports.js';

/**
 * Returns the `traceparent` of the span that caused a run. If the run covers several changes, that is the object's own
 * last change, or else that of the first changed dependency. Retries and timers have no parent, and begin new traces.
 */
export function traceParentOf(
  job: Job,
  decision: Decision,
  object: { summary?: Summary; seen: string },
  view: SchedulerView,
): string | undefined {
  const { record, runRequest } = job;
  if (decision.action !== 'run' || decision.lane === 'later') return undefined;
  const { changes } = decision;
  if (record?.seen !== object.seen) {
    const { intent = '', trace } = object.summary ?? {};
    return record && hasIntent(record.seen, intent) ? trace?.latest : trace?.intent;
  }
  // What a member says is not trusted to name a trace. The run that sent the tasks left its own in the record.
  const change = changes.find((each) => !isFeed(each));
  if (change) return view.traceOf(change);
  if (changes.length > 0) return record.trace;
  return runRequest && runRequest.seq > record.began ? runRequest.trace : undefined;
}
