import { type Context, defineFunction, MemberCluster, Namespace, type Outcome, Propagation, requeue } from 'clusterbus';
import { conditionOf, counted, fullNameOf, LONGEST_MESSAGE, type Report } from './conditions.js';
import { REMOVING, reportDeletions } from './deletion-conditions.js';
import { type Gap, memberGaps, sendsNothing } from './gaps.js';
import { objectGaps } from './gaps-on-hub.js';
import { fleetHealthOf } from './health.js';
import { deletesOnRemoval } from './scope.js';
import { selectsMember } from './sending-rules.js';
import { type Standing, standingsOn } from './standings.js';

const NAMED = 5;
const EVERYWHERE = { namespace: '*', shared: true };

/** When the members were last counted, the `pause` until the next count, and the namespaces for `objectGaps`. */
interface Memory {
  at?: number;
  pause?: number;
  examples?: string[];
}

/** A Propagation is counted at most once a second, and less often in a fleet that takes longer to list. */
const pauseFor = (members: number): number => Math.max(1000, members * 5);

/** A run that reads nothing has no dependencies, so further changes cause no runs until this requeue is due. */
function gatherChanges(ctx: Context<Propagation>, reason: string): Outcome | undefined {
  const { at = 0, pause = 0 } = (ctx.memory ?? {}) as Memory;
  const wait = Math.min(pause, at + pause - Date.now());
  return wait > 0 ? requeue(wait, reason) : undefined;
}

/** Counts each Propagation's members from their status, and keeps a deleted one until its objects have left them. */
export const propagationStatus = defineFunction({
  name: 'fan-out-status',
  on: Propagation,
  watches: [MemberCluster, Propagation, Namespace],
  async reconcile(propagation, ctx) {
    const gathering = gatherChanges(ctx, 'more changes are gathered before the next count');
    if (gathering) return gathering;

    const { name } = propagation.metadata;
    const [listed, all] = [await ctx.list(MemberCluster, EVERYWHERE), await ctx.list(Propagation, EVERYWHERE)];
    const { gaps: own, examples } = await objectGaps(ctx, propagation, (ctx.memory as Memory | undefined)?.examples);
    ctx.remember({ at: Date.now(), pause: pauseFor(listed.length), examples } satisfies Memory);
    // The shared list may be older than the Propagation that is being counted.
    const propagations = [...all.filter(({ metadata }) => metadata.name !== name), propagation];
    const clusters = listed.filter(isLive);
    const members = clusters.filter((each) => selectsMember(propagation, each));
    const counts = { synced: 0, pending: 0, failed: 0, offline: 0 };
    const failures: { cluster: string; message: string }[] = [];
    const synced = new Set<MemberCluster>();
    for (const member of members) {
      const { state, message = '' } = standingsOn(member, propagations)(name);
      counts[state]++;
      if (state === 'synced') synced.add(member);
      if (state !== 'failed' || failures.length === NAMED) continue;
      failures.push({ cluster: fullNameOf(member), message: message.slice(0, LONGEST_MESSAGE) });
    }
    const gaps = [...memberGaps(propagation, clusters), ...own];
    ctx.status({ members: members.length, ...counts, failures, conditions: [summaryOf(counts, members.length, gaps)] });
    reportDeletions(propagation, clusters, ctx);
    ctx.status({ conditions: [matchedOf(gaps)] });
    ctx.status({ ...fleetHealthOf(propagation, members, (member) => synced.has(member)) });
    return undefined;
  },
  finalizeIf: deletesOnRemoval,
  async finalize(propagation, ctx) {
    // If the deletion is abandoned, its Event quotes the reason of the last requeue.
    const gathering = gatherChanges(ctx, conditionOf(propagation, REMOVING)?.message ?? 'its deletion has begun');
    if (gathering) return gathering;

    const clusters = (await ctx.list(MemberCluster, { ...EVERYWHERE, fresh: true })).filter(isLive);
    ctx.remember({ at: Date.now(), pause: pauseFor(clusters.length) } satisfies Memory);
    const { removing, blocked } = reportDeletions(propagation, clusters, ctx);
    if (removing) {
      const { message } = removing;
      const counts = { members: 0, synced: 0, pending: 0, failed: 0, offline: 0, failures: [] };
      ctx.status({ ...counts, conditions: [{ type: 'Synced', status: 'False', reason: 'Deleting', message }] });
      return requeue('5m', message);
    }
    if (blocked) await ctx.event('Warning', 'ObjectsLeft', blocked.message);
    return undefined;
  },
});

const isLive = ({ metadata }: MemberCluster): boolean => !metadata.deletionTimestamp;
const textOf = (gaps: readonly Gap[]): string => gaps.map(({ message }) => message).join(' ');

function summaryOf(
  { synced, pending, failed, offline }: Record<Standing['state'], number>,
  members: number,
  gaps: readonly Gap[],
): Report {
  if (synced === members && gaps.some(sendsNothing))
    return { type: 'Synced', status: 'True', reason: 'NothingSelected', message: `Nothing is sent. ${textOf(gaps)}` };
  const reason = failed > 0 ? 'Failed' : pending > 0 ? 'Pending' : offline > 0 ? 'Offline' : 'Synced';
  const counts = `${synced} of ${counted(members, 'member')} synced, ${pending} pending, ${failed} failed, ${offline} offline.`;
  const message = gaps.length > 0 ? `${counts} ${textOf(gaps)}` : counts;
  return { type: 'Synced', status: synced === members ? 'True' : 'False', reason, message };
}

function matchedOf(gaps: readonly Gap[]): Report {
  return gaps[0]
    ? { type: 'Matched', status: 'False', reason: gaps[0].reason, message: textOf(gaps) }
    : { type: 'Matched', status: 'True', reason: 'Matched', message: 'Each selector and rule matches something.' };
}
