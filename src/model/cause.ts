/**
 * Why a run is due, as a code for programs. A `trigger` is the same as a sentence for people: it is stored, logged
 * and shown, and no logic reads it.
 */
export const CAUSES = [
  'added',
  'changed',
  'deleting',
  'deleted',
  /** The object no longer passes the function's filter. */
  'left-filter',
  'dependency-changed',
  /** A run request from a `map` or a test. */
  'requested',
  /** A run request from `clusterbus retry`. */
  'retry-requested',
  /** The last run ended without a record, so nobody knows what it did. */
  'lease-lost',
  /** The last run's process was stopping. */
  'handed-back',
  /** The last run changed something that it had listed. */
  'follow-up',
  'new-code',
  'retry',
  'requeue',
  'timer',
] as const;

export type Cause = (typeof CAUSES)[number];

/**
 * The trigger of each cause that has a fixed one. Roles of the first release compare four of them: see
 * `causeFromTrigger`.
 */
export const TRIGGERS = {
  added: 'added',
  changed: 'changed',
  deleting: 'deleting',
  deleted: 'deleted',
  'left-filter': 'it left the filter',
  'retry-requested': 'clusterbus retry',
  'lease-lost': 'the last run lost its lease',
  'handed-back': 'the last run was handed back',
  'follow-up': 'the last run changed what it had listed',
  'new-code': 'new code',
  retry: 'retry',
  requeue: 'requeue',
  timer: 'timer',
} satisfies Partial<Record<Cause, string>>;

/**
 * Compatibility: the first release sends work and run requests with a trigger and no cause. This recovers the four
 * causes that change how a run behaves. Nothing else may compare a trigger.
 */
export function causeFromTrigger(trigger: string): Cause | undefined {
  return (['changed', 'deleting', 'retry-requested', 'lease-lost'] as const).find((each) => TRIGGERS[each] === trigger);
}
