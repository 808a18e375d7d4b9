import { awaitsAnswers, type JobName, type RunRecord } from '../../model/record.js';
import { fromNameTokens } from '../../model/subjects.js';
import type { Work } from '../../model/work.js';
import { type Span, telemetry } from '../../platform/telemetry/hooks.js';
import { formatName } from '../../platform/text/phrases.js';

/** Starts the span of a run. Returns `undefined` while traces are off. */
export function startRunSpan(
  { fn, nameTokens }: JobName,
  { trace, trigger }: Pick<Work, 'trace' | 'trigger'>,
): Span | undefined {
  if (!telemetry.tracer) return undefined;
  return telemetry.tracer.start(`run ${fn}`, {
    kind: 'consumer',
    parent: trace,
    attributes: {
      'clusterbus.function': fn,
      'clusterbus.object': formatName(fromNameTokens(nameTokens)),
      'clusterbus.trigger': trigger,
    },
  });
}

/** Counts a run and ends its span. `aborted` means that it lost its lease, so that its record was not stored. */
export function observeRun(
  fn: string,
  span: Span | undefined,
  record: Pick<RunRecord, 'outcome' | 'message'>,
  aborted: boolean,
  ms: number,
): void {
  const outcome = aborted ? 'aborted' : record.outcome;
  telemetry.meter?.count('runs_total', { function: fn, outcome });
  telemetry.meter?.observe('run_duration_seconds', { function: fn }, ms / 1000);
  const failed = outcome === 'failed' || outcome === 'refused';
  const failure = failed ? record.message : undefined;
  span?.end({ 'clusterbus.outcome': outcome }, aborted ? 'the run lost its lease' : failure);
}

/**
 * The trace that a batch's next runs join when members answer or report. A timer has none, and comes before the answer
 * of a member that is late, so it hands on the trace of the change that was sent.
 */
export const traceToKeep = ({ trace, record }: Pick<Work, 'trace' | 'record'>): string | undefined =>
  trace ?? (awaitsAnswers(record) ? record?.trace : undefined);
