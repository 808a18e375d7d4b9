// What is wrong with a member by its own status, in the fixed words that metrics and alerts use.
import type { MemberCluster } from '../api/member-cluster.js';

export const MEMBER_PROBLEMS = [
  'NotReady',
  'NotProvisioned',
  'NotSynced',
  'WorkloadsUnhealthy',
  'BundlesUnhealthy',
  'DeletionsHeld',
  'Deleting',
  'TokenNotRenewed',
  // These two come from run records.
  'FunctionFailing',
  'SendRefused',
] as const;

export type MemberProblem = (typeof MEMBER_PROBLEMS)[number];

/** The reason for each problem that a member has. */
export type MemberProblems = Partial<Record<MemberProblem, string>>;

const PROBLEM_UNLESS_TRUE = new Map<string, MemberProblem>([
  ['Ready', 'NotReady'],
  ['Provisioned', 'NotProvisioned'],
  ['Synced', 'NotSynced'],
  ['WorkloadsHealthy', 'WorkloadsUnhealthy'],
  ['BundlesReady', 'BundlesUnhealthy'],
  ['TokenRenewable', 'TokenNotRenewed'],
]);

/** Returns `undefined` for a paused member: pausing is how to take one down without an alert. */
export function problemsOf({ metadata, spec, status = {} }: MemberCluster): MemberProblems | undefined {
  const { conditions = [], bundles = [] } = status;
  if (spec.paused) return undefined;
  // A member that is going away loses its conditions one by one, and none of that is news.
  if (metadata.deletionTimestamp) return { Deleting: status.phase ?? 'Unknown' };

  const problems: MemberProblems = {};
  for (const { type, status, reason } of conditions) {
    const problem = PROBLEM_UNLESS_TRUE.get(type);
    if (problem && status !== 'True') problems[problem] = reason;
    if (type === 'DeletionsHeld' && status === 'True' && reason !== 'Releasing') problems.DeletionsHeld = reason;
  }
  const held = bundles.find((entry) => entry.held && entry.heldReason !== 'Releasing');
  if (held) problems.DeletionsHeld ??= held.heldReason ?? 'Held';
  // No report is no evidence of health. A cluster that is still being made cannot have one yet.
  const has = (type: string): boolean => conditions.some((each) => each.type === type);
  if (!has('Ready') && !problems.NotProvisioned)
    problems[has('Provisioned') ? 'NotReady' : 'NotProvisioned'] = 'NoReport';
  return problems;
}
