// What the judgements of all kinds have in common: their results, and reading an object's conditions.
import type { KubeObject } from '../../platform/kube/object.js';
import type { Verdict } from '../wire/verdicts.js';

export const HEALTHY: Verdict = { state: 'healthy' };
export const progressing = (message: string): Verdict => ({ state: 'progressing', message });
export const failed = (message: string): Verdict => ({ state: 'failed', message });

export const NOT_OBSERVED = progressing('its controller has not acted on its latest change');

export interface ReportedCondition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: unknown;
}

/** An object as the member has it. A custom kind may have anything in these fields. */
export interface Live<Spec = unknown, Status = unknown> extends KubeObject {
  spec?: Partial<Spec>;
  status?: Partial<Status> & { observedGeneration?: unknown; conditions?: unknown };
}

export function conditionsOf({ status }: Pick<Live, 'status'>): ReportedCondition[] {
  const all = Array.isArray(status?.conditions) ? (status.conditions as (Partial<ReportedCondition> | null)[]) : [];
  return all.filter((each): each is ReportedCondition => typeof each?.type === 'string');
}

export const conditionOf = (object: Pick<Live, 'status'>, type: string): ReportedCondition | undefined =>
  conditionsOf(object).find((each) => each.type === type);

/** The first of these conditions that is True. */
export const trueCondition = (object: Live, ...types: string[]): ReportedCondition | undefined =>
  conditionsOf(object).find(({ type, status }) => types.includes(type) && status === 'True');

/** `what`, followed by the condition's own words. */
export const explained = (what: string, condition?: ReportedCondition): string =>
  [what, condition?.message || condition?.reason].filter((part) => part && typeof part === 'string').join(': ');
