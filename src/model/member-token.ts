import type { MemberCluster } from '../api/member-cluster.js';

/** A renewal that is this late is not merely waiting for its turn. */
const LATE = 5 * 60_000;

export const OVERDUE = 'RenewalOverdue';

/** From this time on, the renewal of a member's token counts as overdue. */
export function renewalDeadline({ metadata, status }: MemberCluster): number | undefined {
  const due = status?.token?.renewalTime;
  return due && !metadata.deletionTimestamp ? Date.parse(due) + LATE : undefined;
}

/**
 * What threatens a pushed member's token, with the fix. A renewal that nothing attempts writes no condition, so this
 * also reads the schedule.
 */
export function tokenProblem(cluster: MemberCluster, now: number): { reason: string; message: string } | undefined {
  const { metadata, status } = cluster;
  const condition = status?.conditions?.find(({ type }) => type === 'TokenRenewable');
  const { renewalTime, expirationTime } = status?.token ?? {};
  if (metadata.deletionTimestamp) return undefined;
  if (expirationTime && now >= Date.parse(expirationTime) && condition?.reason !== 'Expired') {
    const join = `clusterbus join ${metadata.namespace ?? ''}/${metadata.name} --push --member-context CONTEXT`;
    const message = `The token expired at ${expirationTime}. Apply the output of "${join}" to the hub.`;
    return { reason: 'Expired', message };
  }
  if (condition?.status === 'False') return { reason: condition.reason, message: condition.message };
  if (now < (renewalDeadline(cluster) ?? Infinity)) return undefined;
  const message =
    `The token expires at ${expirationTime ?? ''}, and nothing has tried its renewal, which was due at ${renewalTime ?? ''}. ` +
    'The function that provisions members must run: "clusterbus doctor" checks it.';
  return { reason: OVERDUE, message };
}
