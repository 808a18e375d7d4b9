import type { Delivery, MemberCluster } from 'clusterbus';
import { BLOCKED } from './blocked.js';
import { counted, HELD, LONGEST_MESSAGE, nameOf, type Report, whyUnavailable } from './conditions.js';
import type { Pruning } from './pruning.js';
import type { Scope } from './scope.js';
import type { Selection } from './selection.js';
import { prunes, sendersOf } from './sending-rules.js';
import type { Sources } from './sources.js';

interface Progress extends Scope {
  selection: Selection;
  problems: Sources['problems'];
  delivery: Delivery;
  pruning: Pruning;
}

type Unsynced = NonNullable<NonNullable<MemberCluster['status']>['unsynced']>;

/**
 * The member's `Synced` condition, and which Propagations keep it from being true. Returns `undefined` while a change
 * is on its way and not late: the hub hears of states and not of progress, so a prompt member costs it no write. For
 * the same reason, no message has a count that each change would move.
 */
export function syncedOf(
  cluster: MemberCluster,
  progress: Progress,
): { condition: Report; unsynced?: Unsynced } | undefined {
  const { propagations, leaving, selection, problems, delivery, pruning } = progress;
  const { pending, late, skipped, failed, failures, isSource } = delivery;
  const verdict = pruning.state === 'unknown' ? undefined : pruning.verdict;
  const noun = selection.objects.length === selection.namespaces ? 'namespace' : 'object';
  const alone =
    skipped > 0
      ? ` ${counted(skipped, noun)} left alone: the member's own, which a Propagation with adopt would manage.`
      : '';
  const held = verdict?.action === 'hold' ? ` ${counted(verdict.objects.length, 'deletion')} held: see ${HELD}.` : '';
  const blocked = verdict?.blocked.length ? ` Some deletions are blocked: see ${BLOCKED}.` : '';
  const synced = (reason: string, message: string, rest = alone + held + blocked): { condition: Report } => ({
    condition: { type: 'Synced', status: 'True', reason, message: message + rest },
  });
  const unsynced = (reason: string, message: string): { condition: Report; unsynced: Unsynced } => ({
    condition: { ...synced(reason, message).condition, status: 'False' },
    unsynced: causesOf(progress),
  });

  const notSelected =
    propagations.length === 0 ? synced('NotSelected', 'No Propagation selects this cluster.') : undefined;
  if (notSelected && leaving.length === 0) return notSelected;
  if (isSource) return synced('IsHub', 'This member is the hub itself, and is left alone.', '');
  if (failed > 0 || problems.length > 0) {
    const isConflict =
      problems.length === 0 && failures.length > 0 && failures.every((each) => each.reason === 'Conflict');
    return unsynced(isConflict ? 'Conflict' : 'Failed', failureOf(problems, delivery));
  }
  if (late) return unsynced('Pending', `Some changes are not confirmed yet${why(cluster)}.`);
  if (pending > 0 || (pruning.state === 'waiting' && !pruning.late)) return undefined;
  if (verdict?.action === 'delete') return unsynced('Pending', `Some objects are yet to be deleted${why(cluster)}.`);
  if (pruning.state === 'unknown' && pruning.why)
    return unsynced('Pending', `Nothing can be pruned yet, since ${pruning.why}${why(cluster)}.`);
  return notSelected ?? synced('Synced', 'The member has all that is meant for it.');
}

export function failureOf(
  problems: Sources['problems'],
  { failed, failures }: Pick<Delivery, 'failed' | 'failures'>,
): string {
  const named = failures.map(({ kind, message, ...metadata }) => `${nameOf({ kind, metadata })}: ${message}.`);
  const refused = failed > 0 ? [`${counted(failed, 'object')} failed.`, ...named] : [];
  return [...[...new Set(problems.map(({ message }) => message))].slice(0, 3), ...refused].join(' ');
}

/** Each Propagation that has a problem of its own. What is on its way and not late is none. */
function causesOf({ propagations, leaving, problems, delivery, pruning }: Progress): Unsynced {
  const isDeleting = pruning.state === 'waiting' ? pruning.late : delivery.pending === 0;
  const verdict = pruning.state === 'unknown' ? undefined : pruning.verdict;
  const deleting = isDeleting && verdict?.action === 'delete' ? sendersOf(verdict.objects) : [];
  return [...propagations, ...leaving.map(({ propagation }) => propagation)].flatMap((each): Unsynced => {
    const propagation = each.metadata.name;
    const own = problems.filter((problem) => problem.propagation === propagation);
    const group = delivery.groups?.get(propagation) ?? { pending: 0, failed: 0, failures: [] };
    if (own.length > 0 || group.failed > 0)
      return [{ propagation, reason: 'Failed', message: failureOf(own, group).slice(0, LONGEST_MESSAGE) }];
    const cannotPrune = pruning.state === 'unknown' && pruning.why !== undefined && prunes(each);
    const isPending = (delivery.late === true && group.pending > 0) || cannotPrune || deleting.includes(propagation);
    return isPending ? [{ propagation, reason: 'Pending' }] : [];
  });
}

function why(cluster: MemberCluster): string {
  const cause = whyUnavailable(cluster);
  return cause ? `: ${cause}` : '';
}
