import type { MemberCluster } from '../../api/member-cluster.js';
import type { Propagation } from '../../api/propagation.js';
import { counted, formatName } from '../../platform/text/phrases.js';
import type { Preview } from '../../runtime/loading/preview.js';
import { heldDeletionsOf } from '../status/deletions.js';
import { type Evidence, isWell, type MemberState, type Summary } from './evidence.js';
import { causeOfHold } from './fleet-holds.js';

export interface PropagationSummary extends Summary {
  propagation: Propagation;
  /** Those that it selects, and those that still have objects of it to delete. */
  members: MemberState[];
}

type Standing = ReturnType<ReturnType<Preview['standingsOn']>>;

const WORKLOAD_STATES = { Failed: 'unhealthy', Progressing: 'progressing', Unknown: 'unknown' } as const;

/** The worst that is true of a Propagation on a member. `standing` is unset if it does not select the member. */
function stateOn(cluster: MemberCluster, name: string, standing?: Standing): Omit<MemberState, 'cluster'> | undefined {
  const own = <T extends { propagation: string }>(entries: T[] = []): T | undefined =>
    entries.find(({ propagation }) => propagation === name);
  const { unhealthy, blockedDeletions, removals } = cluster.status ?? {};
  const [workloads, blocked, removal] = [own(unhealthy), own(blockedDeletions), own(removals)];
  const hold = heldDeletionsOf(cluster).find(
    ({ kind, names }) => kind === 'Propagation' && (names.length > 0 ? names.includes(name) : standing),
  );

  if (standing?.state === 'failed' || standing?.state === 'offline')
    return { state: standing.state, message: standing.message ?? '' };
  if (standing && workloads?.reason === 'Failed') return { state: 'unhealthy', message: workloads.message };
  if (hold) return { state: 'held', message: causeOfHold(hold.message) };
  if (removal?.state === 'Removing')
    return { state: 'removing', message: removal.message ?? 'Its objects are being deleted.' };
  if (!standing) return undefined;
  if (standing.state === 'pending') return { state: 'pending', message: 'It has yet to confirm some of the objects.' };
  if (workloads) return { state: WORKLOAD_STATES[workloads.reason], message: workloads.message };
  if (blocked) return { state: 'removing', message: blocked.message };
  return { state: 'synced', message: 'It has all that is selected for it.' };
}

function summaryOf({ metadata, status }: Propagation, members: MemberState[]): Summary {
  const among = (health: Summary['health'], states: MemberState['state'][]): Summary | undefined => {
    const first = members.find(({ state }) => states.includes(state));
    if (!first) return undefined;
    const { length } = members.filter(({ state }) => state === first.state);
    const example = `${formatName(first.cluster.metadata)}: ${first.message}`;
    return {
      health,
      message: `${length.toLocaleString('en')} of ${counted(members.length, 'member')} ${first.state}. ${example}`,
    };
  };
  const trouble =
    among('failing', ['failed', 'unhealthy']) ??
    among('pending', ['held']) ??
    among('pending', ['offline', 'pending', 'progressing', 'removing']);
  if (trouble) return trouble;
  if (metadata.deletionTimestamp) return { health: 'pending', message: 'It is being deleted.' };
  const [synced, matched] = ['Synced', 'Matched'].map((type) => status?.conditions?.find((each) => each.type === type));
  const gaps = matched?.status === 'False' ? ` ${matched.message}` : '';
  if (members.length === 0 || synced?.reason === 'NothingSelected')
    return { health: 'pending', message: `Nothing is sent.${gaps || ' It selects no member.'}` };
  const well = members.filter(isWell).length.toLocaleString('en');
  const health = members.every(({ state }) => state === 'paused') ? 'paused' : 'ready';
  return { health, message: `${well} of ${counted(members.length, 'member')} synced.${gaps}` };
}

/** Each Propagation with its members, which keep the order of `clusters`. */
export function summarizePropagations(
  all: readonly Propagation[],
  clusters: readonly MemberCluster[],
  { preview, evidence }: { preview: Preview; evidence: Evidence },
): PropagationSummary[] {
  const live = clusters
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map((cluster) => ({ cluster, standingFor: preview.standingsOn(cluster, all) }));
  return all.map((propagation) => {
    const { name } = propagation.metadata;
    const members = live.flatMap(({ cluster, standingFor }) => {
      const state = stateOn(cluster, name, preview.selectsMember(propagation, cluster) ? standingFor(name) : undefined);
      return state ? evidence.doubt({ cluster, ...state }) : [];
    });
    return { propagation, members, ...evidence.doubtSummary(summaryOf(propagation, members), members) };
  });
}
