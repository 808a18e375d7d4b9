import type { RunRecord } from '../../model/record.js';
import { backoff } from '../../platform/async/time.js';
import { messageOf, PermanentError } from '../../platform/errors.js';
import type { Bus } from '../../platform/nats/bus.js';
import type { Settings } from '../../platform/process/settings.js';
import type { Redactor } from '../../platform/text/redact.js';
import { clip } from '../../platform/text/text.js';
import type { Outcome } from '../../sdk/outcome.js';

/** The process is stopping, and another replica is to do the run. */
export class HandedBack extends Error {
  override name = 'HandedBack';
}

/** What a run returned or threw. */
export type RunResult = { returned: Outcome | undefined } | { thrown: unknown };

export const settle = (run: Promise<Outcome | undefined>): Promise<RunResult> =>
  run.then(
    (returned) => ({ returned }),
    (thrown: unknown) => ({ thrown }),
  );

/** The next work message carries the record and the changed dependencies, so a record leaves room for those. */
export const fitsInMessage = (record: string, { payloadLimit }: Bus): boolean =>
  Buffer.byteLength(record) <= payloadLimit * 0.7;

/** How a run ended. `reason` is set for a failure, and goes in its condition or Event but not in the record. */
export type RunOutcome = Pick<RunRecord, 'outcome' | 'message' | 'failures' | 'wait'> & { reason?: string };

/**
 * The longest backoff while the hub cannot be read. No object is at fault, so each should run soon after it is back.
 */
const HUB_BACKOFF = 10_000;

/** The one place that turns what a run returned or threw into its outcome and the time of the next. */
export function outcomeOf(
  result: RunResult,
  facts: { failures: number; hubWasRead: boolean; timers: (number | undefined)[]; limits: Settings['backoff'] },
  redactor: Redactor,
): RunOutcome {
  const text = (message: unknown): string => clip(redactor.redact(messageOf(message)), 1000);
  const soonest = (...more: number[]): number | undefined => {
    const waits = [...facts.timers, ...more].filter((wait) => wait !== undefined);
    return waits.length > 0 ? Math.min(...waits) : undefined;
  };
  if ('returned' in result) {
    const { returned } = result;
    if (!returned) return { outcome: 'done', failures: 0, wait: soonest() };
    const message = text(returned.reason);
    if (returned.outcome === 'skip') return { outcome: 'skipped', message, failures: 0, wait: soonest() };
    return { outcome: 'requeued', message, failures: 0, wait: soonest(returned.after) };
  }
  const { thrown } = result;
  if (thrown instanceof HandedBack) return { outcome: 'interrupted', failures: facts.failures };
  const message = text(thrown);
  const failures = facts.failures + 1;
  if (thrown instanceof PermanentError) return { outcome: 'refused', message, failures, reason: thrown.reason };
  const most = facts.hubWasRead ? facts.limits.most : Math.min(facts.limits.most, HUB_BACKOFF);
  return { outcome: 'failed', message, failures, reason: 'Failed', wait: backoff(failures, facts.limits.first, most) };
}
