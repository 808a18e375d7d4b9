import { describeFull, isFull } from '../../bus/stream-usage.js';
import type { Survey } from '../../bus/survey.js';
import { FULL_STREAM_FIX } from '../../platform/nats/fullness.js';
import { counted, formatName, some } from '../../platform/text/phrases.js';
import { NEARLY_FULL } from './bus-limits.js';
import { failed, failedBy, type Finding, warning } from './finding.js';

/** Finds what has no room left, or soon will have none: the server, the account, a stream, or a member's queue. */
export function checkStorage({ refusal, fullness, streams, queues, queueLimit }: Survey): Finding[] {
  const findings: Finding[] = [];
  if (refusal) findings.push(failedBy(refusal, FULL_STREAM_FIX));
  else if (fullness >= NEARLY_FULL) {
    const message = `the streams take ${Math.round(fullness * 100)}% of the storage that their account may use`;
    findings.push(warning(message, "raise the account's JetStream limit"));
  }
  for (const stream of streams) {
    const { name, bytes, limit, refusesWhenFull } = stream;
    if (isFull(stream)) findings.push(failed(describeFull(stream), FULL_STREAM_FIX));
    else if (refusesWhenFull && bytes >= NEARLY_FULL * limit)
      findings.push(warning(`${name} is ${Math.round((100 * bytes) / limit)}% full`, FULL_STREAM_FIX));
  }
  const fix = 'check that each of these members is Ready and takes its tasks, or delete it';
  const listed = (which: typeof queues): string =>
    some(which.map(({ member, tasks }) => `${formatName(member)} (${counted(tasks, 'task')})`));
  const full = queues.filter(({ tasks }) => tasks >= queueLimit);
  if (full[0]) findings.push(failed(`the queue is full, and refuses further tasks, for ${listed(full)}`, fix));
  else if (queues[0] && (findings[0] || queues[0].tasks >= NEARLY_FULL * queueLimit))
    findings.push(warning(`tasks are waiting for ${listed(queues)}`, fix));
  return findings;
}
