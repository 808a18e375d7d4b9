// Judges one object from what it says of itself. The default follows kstatus, and docs/guides/health.md says where not.
import { ExpressionError } from '../../platform/cel/expression-error.js';
import type { Expression } from '../../platform/cel/expression.js';
import { kindId } from '../../platform/kube/kind-name.js';
import { canonical } from '../../platform/text/json.js';
import { hasFinished, isJob } from '../executor/special-kinds.js';
import type { Verdict } from '../wire/verdicts.js';
import { BUILT_IN_JUDGES, type Facts } from './built-in.js';
import {
  conditionOf,
  conditionsOf,
  explained,
  failed,
  HEALTHY,
  type Live,
  NOT_OBSERVED,
  progressing,
  trueCondition,
} from './verdict.js';

export interface CompiledRule {
  healthy?: Expression;
  failed?: Expression;
}

export function judge(object: Live, rule: CompiledRule = {}, facts: Facts = {}): Verdict {
  // A Job's TTL deletes it in the foreground, which does not change how it ended.
  if (object.metadata.deletionTimestamp && !(isJob(object) && hasFinished(object)))
    return progressing('it is being deleted');
  if (isStatusOutdated(object, rule, facts)) return NOT_OBSERVED;

  const isFailed = rule.failed && evaluate(rule.failed, object);
  if (isFailed === true) return failed(explained('its rule "failed" is true', unreadyCondition(object)));
  if (isFailed instanceof ExpressionError && isFailed.reason !== 'MissingField')
    return progressing(`its rule "failed" cannot be evaluated: ${isFailed.message}`);
  if (!rule.healthy) return (BUILT_IN_JUDGES.get(kindId(object)) ?? byConditions)(object, facts);

  const isHealthy = evaluate(rule.healthy, object);
  if (isHealthy === true) return HEALTHY;
  if (isHealthy === false) return progressing(explained('its rule "healthy" is not true', unreadyCondition(object)));
  const fault = isHealthy.reason === 'MissingField' ? 'is not true' : 'cannot be evaluated';
  return progressing(`its rule "healthy" ${fault}: ${isHealthy.message}`);
}

function evaluate(expression: Expression, object: Live): boolean | ExpressionError {
  try {
    return expression.evaluate(object) === true;
  } catch (error) {
    if (error instanceof ExpressionError) return error;
    throw error;
  }
}

function unreadyCondition(object: Live): ReturnType<typeof conditionOf> {
  const ready = conditionOf(object, 'Ready');
  return ready?.status === 'True' ? undefined : ready;
}

function byConditions(object: Live): Verdict {
  const [stalled, reconciling] = [trueCondition(object, 'Stalled'), trueCondition(object, 'Reconciling')];
  if (stalled) return failed(explained('it is stalled', stalled));
  const unready = unreadyCondition(object);
  if (unready) return progressing(explained('it is not ready', unready));
  return reconciling ? progressing(explained('it is reconciling', reconciling)) : HEALTHY;
}

/** Whether the status is, or may well be, about an earlier generation. */
function isStatusOutdated(object: Live, rule: CompiledRule, { hasStatus, recentChange }: Facts): boolean {
  const { generation } = object.metadata;
  if (generation === undefined) return false;
  const observed = observedGenerationOf(object);
  if (observed !== undefined) return observed < generation;
  if (BUILT_IN_JUDGES.has(kindId(object)) || !hasStatus || !recentChange) return false;
  // The status does not say what it is about, so its controller gets a short time to change it. It may never do so.
  if (canonical(object.status ?? {}) !== canonical(recentChange.status ?? {})) return false;
  return generation > 1 || (!rule.healthy && !conditionOf(object, 'Ready'));
}

/** Some controllers put it only in their conditions, and some write it as text. */
function observedGenerationOf(object: Live): number | undefined {
  const numbers = (values: unknown[]): number[] =>
    values.filter((value) => ['number', 'string'].includes(typeof value) && Number(value) > 0).map(Number);
  const [stated] = numbers([object.status?.observedGeneration, conditionOf(object, 'Ready')?.observedGeneration]);
  return stated ?? numbers(conditionsOf(object).map((each) => each.observedGeneration)).sort((a, b) => b - a)[0];
}
