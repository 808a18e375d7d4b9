import type { MemberCluster } from 'clusterbus';
import type { Blocked } from './candidates.js';
import { conditionOf, counted, firstOf, LONGEST_MESSAGE, nameOf, type Report } from './conditions.js';

export const BLOCKED = 'DeletionsBlocked';

const NAMED_CAUSES = 5;

/** Names the first objects for each of the first causes. */
function describe(blocked: readonly Blocked[]): string {
  const byCause = new Map<string, string[]>();
  for (const { item, cause } of blocked)
    if (!byCause.get(cause)?.push(nameOf(item))) byCause.set(cause, [nameOf(item)]);
  const causes = [...byCause].map(([cause, names]) => `${firstOf(names.sort())}: ${cause}.`).sort();
  const more =
    causes.length > NAMED_CAUSES ? ['"clusterbus plan -f FILE", with the Propagation in FILE, lists the others.'] : [];
  return [`${counted(blocked.length, 'deletion')} blocked.`, ...causes.slice(0, NAMED_CAUSES), ...more].join(' ');
}

/** The member's status fields on blocked deletions. It gets the condition only once a deletion has been blocked. */
export function blockedStatusOf(
  cluster: MemberCluster,
  blocked: readonly Blocked[],
): { blockedDeletions: { propagation: string; message: string }[] | undefined; conditions: Report[] } {
  if (blocked.length === 0) {
    const over: Report = {
      type: BLOCKED,
      status: 'False',
      reason: 'NothingBlocked',
      message: 'No deletion is blocked.',
    };
    return { blockedDeletions: undefined, conditions: conditionOf(cluster, BLOCKED) ? [over] : [] };
  }
  const names = [...new Set(blocked.flatMap(({ propagations }) => propagations))].sort();
  return {
    blockedDeletions: names.map((propagation) => {
      const own = blocked.filter(({ propagations }) => propagations.includes(propagation));
      return { propagation, message: describe(own).slice(0, LONGEST_MESSAGE) };
    }),
    conditions: [{ type: BLOCKED, status: 'True', reason: 'Blocked', message: describe(blocked) }],
  };
}
