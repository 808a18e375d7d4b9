import type { MemberCluster } from '../../../api/member-cluster.js';
import type { MemberHealth } from '../../../delivery/executor/member-health.js';
import { retryForever } from '../../../platform/async/retry.js';
import type { ConditionUpdate } from '../../../platform/kube/object.js';
import { showsStatus, type StatusFields, writeStatus } from '../../../platform/kube/status.js';
import type { Logger } from '../../../platform/process/log.js';
import { limitHubCalls, type ShardContext } from '../context.js';

/** Whether the bus allows an agent's consumer. Without that consumer the agent can get no task. */
export type ConsumerState = { phase: 'unknown' } | { phase: 'created' } | { phase: 'refused'; message: string };

/**
 * What `Ready` should say of a member with an agent, or `undefined` to leave it as it is. A healthy member is ready
 * only once its consumer exists. A paused member takes no tasks, so it needs no consumer.
 */
export function readinessOf<T extends MemberHealth>(
  health: T | undefined,
  { paused, consumer }: { paused?: boolean; consumer?: ConsumerState },
): T | undefined {
  if (!health?.ready || paused || consumer?.phase === 'created') return health;
  if (consumer?.phase !== 'refused') return undefined;
  return { ...health, ready: false, reason: 'BusRefused', message: `It can get no task: ${consumer.message}` };
}

export function readyCondition({ ready, reason, message }: MemberHealth): ConditionUpdate {
  return { type: 'Ready', status: ready ? 'True' : 'False', reason, message };
}

export function logHealth(log: Logger, { ready, message }: MemberHealth): void {
  if (ready) log.info('the member is ready');
  else log.warn(`the member is not ready: ${message}`);
}

/**
 * Writes a member's `Ready` condition and related status fields, retrying until that succeeds or `signal` aborts.
 * A request that was already sent is cancelled only by `linkSignal`, so that a later write cannot overtake it.
 */
export async function writeReady(
  { hub, checkLease }: ShardContext,
  cluster: MemberCluster,
  status: StatusFields,
  { linkSignal, signal, log }: { linkSignal: AbortSignal; signal: AbortSignal; log: Logger },
): Promise<void> {
  if (showsStatus(cluster, status)) return;
  const call = { signal: linkSignal, checkLease, manager: 'clusterbus-courier' };
  const write = (): Promise<unknown> => limitHubCalls(() => writeStatus(hub, cluster, status, call), signal);
  await retryForever(write, { what: 'write Ready', log, signal });
}
