import { defineFunction, MemberCluster, Propagation, requeue } from 'clusterbus';
import { selectionDigest, selectsMember } from './sending-rules.js';
import { conditionOf, counted, HELD, type Report } from './conditions.js';

const NAMED = 5;
const LONGEST_MESSAGE = 400;

/** A Propagation is counted at most once a second, and less often in a fleet that takes longer to list. */
const pauseFor = (members: number): number => Math.max(1000, members * 5);

const fullNameOf = ({ metadata }: MemberCluster): string => `${metadata.namespace ?? ''}/${metadata.name}`;

/** A member's state as far as this Propagation's own objects go. */
function stateOf(
  cluster: MemberCluster,
  name: string,
  all: readonly Propagation[],
): { state: 'synced' | 'pending' | 'failed' | 'offline'; message?: string } {
  if (conditionOf(cluster, 'Ready')?.status === 'False') return { state: 'offline' };
  const synced = conditionOf(cluster, 'Synced');
  const { unsynced, selection } = cluster.status ?? {};
  // Without `unsynced` the run itself has failed, and that concerns every Propagation.
  const problem =
    synced?.status === 'False'
      ? unsynced
        ? unsynced.find(({ propagation }) => propagation === name)
        : synced
      : undefined;
  if (problem && problem.reason !== 'Pending') return { state: 'failed', message: problem.message };
  const current = selection === selectionDigest(all.filter((each) => selectsMember(each, cluster)));
  return { state: current && synced && !problem ? 'synced' : 'pending' };
}

/** Counts each Propagation's members from their conditions. */
export const propagationStatus = defineFunction({
  name: 'fan-out-status',
  on: Propagation,
  watches: [MemberCluster, Propagation],
  async reconcile(propagation, ctx) {
    // A run that reads nothing has no dependencies, so further changes cause no runs until the requeue is due.
    const { at = 0, pause = 0 } = (ctx.memory ?? {}) as { at?: number; pause?: number };
    const wait = Math.min(pause, at + pause - Date.now());
    if (wait > 0) return requeue(wait, 'more changes are gathered before the next count');

    const { name } = propagation.metadata;
    const everywhere = { namespace: '*', shared: true };
    const [clusters, all] = [await ctx.list(MemberCluster, everywhere), await ctx.list(Propagation, everywhere)];
    ctx.remember({ at: Date.now(), pause: pauseFor(clusters.length) });
    // The shared list may be older than the Propagation that is being counted.
    const propagations = [...all.filter(({ metadata }) => metadata.name !== name), propagation];
    const members = clusters.filter((each) => !each.metadata.deletionTimestamp && selectsMember(propagation, each));
    const counts = { synced: 0, pending: 0, failed: 0, offline: 0 };
    const failures: { cluster: string; message: string }[] = [];
    for (const member of members) {
      const { state, message = '' } = stateOf(member, name, propagations);
      counts[state]++;
      if (state !== 'failed' || failures.length === NAMED) continue;
      failures.push({ cluster: fullNameOf(member), message: message.slice(0, LONGEST_MESSAGE) });
    }
    const held = members.filter(
      (each) => conditionOf(each, HELD)?.status === 'True' && (each.status?.heldPropagations?.includes(name) ?? true),
    );
    const conditions = [summaryOf(counts, members.length), heldOn(held)];
    ctx.status({ members: members.length, ...counts, held: held.length, failures, conditions });
    return undefined;
  },
});

function summaryOf(
  { synced, pending, failed, offline }: Record<ReturnType<typeof stateOf>['state'], number>,
  members: number,
): Report {
  const reason = failed > 0 ? 'Failed' : pending > 0 ? 'Pending' : offline > 0 ? 'Offline' : 'Synced';
  const message = `${synced} of ${counted(members, 'member')} synced, ${pending} pending, ${failed} failed, ${offline} offline.`;
  return { type: 'Synced', status: synced === members ? 'True' : 'False', reason, message };
}

function heldOn([first, ...rest]: MemberCluster[]): Report {
  if (!first) return { type: HELD, status: 'False', reason: 'NothingHeld', message: 'No member waits for a release.' };
  const others = rest.length > 0 ? ` and ${counted(rest.length, 'other member')}, each with a release of its own` : '';
  const { reason = 'Held', message = '' } = conditionOf(first, HELD) ?? {};
  return { type: HELD, status: 'True', reason, message: `On ${fullNameOf(first)}${others}. ${message}` };
}
