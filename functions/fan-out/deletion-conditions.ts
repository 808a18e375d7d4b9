// A Propagation's conditions on its deletions, from what its members' statuses say.
import type { Context, MemberCluster, Propagation } from 'clusterbus';
import { BLOCKED } from './blocked.js';
import { conditionOf, counted, fullNameOf, HELD, type Report } from './conditions.js';
import { awaitedRemovals } from './removal.js';
import { ABANDON, leavingOf } from './scope.js';
import { selectsMember } from './sending-rules.js';

export const REMOVING = 'Removing';

/** What one member says about a Propagation's deletions. */
interface Finding {
  cluster: MemberCluster;
  reason: string;
  message: string;
}

/** A condition that is True, and quotes the first member. `undefined` if there is none. */
function quoteFirst(type: string, [first, ...rest]: readonly Finding[], advice = ''): Report | undefined {
  if (!first) return undefined;
  const others = rest.length > 0 ? ` and ${counted(rest.length, 'other member')}` : '';
  const message = `On ${fullNameOf(first.cluster)}${others}. ${first.message}${advice}`;
  return { type, status: 'True', reason: first.reason, message };
}

/** Sets the conditions on held, blocked and awaited deletions. Returns the last two, where they are True. */
export function reportDeletions(
  propagation: Propagation,
  clusters: readonly MemberCluster[],
  ctx: Context<Propagation>,
): { blocked?: Report; removing?: Report } {
  const { name, deletionTimestamp } = propagation.metadata;
  const holds = clusters.flatMap((cluster): Finding[] => {
    const hold = conditionOf(cluster, HELD);
    if (hold?.status !== 'True' || cluster.status?.heldPropagations?.includes(name) === false) return [];
    const concerns = selectsMember(propagation, cluster) || leavingOf(propagation, cluster) !== undefined;
    return concerns ? [{ cluster, reason: hold.reason, message: hold.message }] : [];
  });
  const blocks = clusters.flatMap((cluster): Finding[] => {
    const block = cluster.status?.blockedDeletions?.find((each) => each.propagation === name);
    return block ? [{ cluster, reason: 'Blocked', message: block.message }] : [];
  });
  const reason = deletionTimestamp ? 'Deleting' : 'Deselected';
  const removals = awaitedRemovals(propagation, clusters).map((each) => ({ ...each, reason }));
  const abandon = ` To stop waiting and leave the objects, run "kubectl annotate propagation ${name} ${ABANDON}=true".`;

  const blocked = quoteFirst(BLOCKED, blocks);
  const removing = quoteFirst(REMOVING, removals, deletionTimestamp ? abandon : '');
  const over = (type: string, reason: string, message: string): Report => ({ type, status: 'False', reason, message });
  const conditions = [quoteFirst(HELD, holds) ?? over(HELD, 'NothingHeld', 'No member waits for a release.')];
  // These two appear only on a Propagation that has needed them.
  if (blocked ?? conditionOf(propagation, BLOCKED))
    conditions.push(blocked ?? over(BLOCKED, 'NothingBlocked', 'No deletion is blocked.'));
  if (removing ?? conditionOf(propagation, REMOVING))
    conditions.push(removing ?? over(REMOVING, 'Removed', 'No member has objects left to delete.'));
  ctx.status({ held: holds.length, conditions });
  return { blocked, removing };
}
