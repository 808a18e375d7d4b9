// The health of the workloads that Propagations send: first on one member, and then for one Propagation.
import type { Delivery, MemberCluster, Propagation } from 'clusterbus';
import {
  conditionOf,
  counted,
  fullNameOf,
  LONGEST_MESSAGE,
  nameOf,
  type Report,
  whyUnavailable,
} from './conditions.js';
import type { Sources } from './sources.js';
import { sendsWorkloads } from './workloads.js';

const HEALTHY = 'WorkloadsHealthy';
const NAMED = 5;

type Unhealthy = NonNullable<NonNullable<MemberCluster['status']>['unhealthy']>[number];
type Problem = Omit<Unhealthy, 'propagation'>;

/** The worst first. */
const REASONS = ['Failed', 'Progressing', 'Unknown'] as const;
const worstFirst = (a: Problem, b: Problem): number => REASONS.indexOf(a.reason) - REASONS.indexOf(b.reason);

const NOT_ARRIVED: Problem = { reason: 'Unknown', message: 'Not all has arrived: see Synced.' };
const NO_WORKLOADS: Report = { type: HEALTHY, status: 'True', reason: 'NoWorkloads', message: 'No workload is sent.' };

const conditionFor = (worst: Problem | undefined, message: string): Report => ({
  type: HEALTHY,
  status: !worst ? 'True' : worst.reason === 'Unknown' ? 'Unknown' : 'False',
  reason: worst?.reason ?? 'Healthy',
  message,
});

/** The message has no count, which each pod's start would move. */
function problemIn({ failed, progressing, unknown = 0, problems }: NonNullable<Delivery['health']>): Problem {
  const named = problems.map(({ kind, message, ...metadata }) => `${nameOf({ kind, metadata })}: ${message}`);
  const message = named.map((text) => text.replace(/\.?$/, '.')).join(' ') || 'A change is yet to be judged.';
  const reason = failed > 0 ? 'Failed' : progressing > unknown ? 'Progressing' : 'Unknown';
  return { reason, message };
}

/** A member's status fields on health. It gets none until a Propagation that selects it names a kind of workload. */
export function memberHealthOf(
  cluster: MemberCluster,
  propagations: readonly Propagation[],
  delivery: Delivery,
  unreadable: Sources['problems'],
): { unhealthy?: Unhealthy[]; conditions: Report[] } {
  const [before, senders] = [conditionOf(cluster, HEALTHY), propagations.filter(sendsWorkloads)];
  if (senders.length === 0) return { unhealthy: undefined, conditions: before ? [NO_WORKLOADS] : [] };
  const isOnItsWay = delivery.pending > 0 && !delivery.late;
  if (isOnItsWay && !before) return { conditions: [] };

  const away = whyUnavailable(cluster);
  const problemOf = (name: string): Problem | undefined => {
    const { pending = 0, failed = 0, health } = delivery.groups?.get(name) ?? {};
    if (away) return { reason: 'Unknown', message: `Nothing is judged, since ${away}.` };
    if (health?.problems.length) return problemIn(health);
    // As with Synced, a change that is on its way and not late causes no write.
    if (pending > 0 && isOnItsWay) return cluster.status?.unhealthy?.find((each) => each.propagation === name);
    if (pending + failed > 0 || unreadable.some((each) => each.propagation === name)) return NOT_ARRIVED;
    return health && problemIn(health);
  };
  const problems = senders.flatMap(({ metadata: { name } }) => {
    const problem = problemOf(name);
    return problem ? [{ ...problem, propagation: name }] : [];
  });
  const sorted = problems.toSorted(worstFirst);
  const message = [...new Set(sorted.map((each) => each.message))].slice(0, 3).join(' ');
  const unhealthy = problems.map((each) => ({ ...each, message: each.message.slice(0, LONGEST_MESSAGE) }));
  return {
    unhealthy: unhealthy.length > 0 ? unhealthy : undefined,
    conditions: [conditionFor(sorted[0], message || 'Every workload that Propagations manage here is healthy.')],
  };
}

interface FleetHealth {
  healthy?: number;
  unhealthy?: { cluster: string; message: string }[];
  conditions: Report[];
}

/** A Propagation's status fields on health. `isSynced` tells whether a member holds all of its present generation. */
export function fleetHealthOf(
  propagation: Propagation,
  members: readonly MemberCluster[],
  isSynced: (member: MemberCluster) => boolean,
): FleetHealth {
  if (!sendsWorkloads(propagation))
    return {
      healthy: undefined,
      unhealthy: undefined,
      conditions: conditionOf(propagation, HEALTHY) ? [NO_WORKLOADS] : [],
    };
  const problems = members
    .flatMap((member) => {
      const own = member.status?.unhealthy?.find((each) => each.propagation === propagation.metadata.name);
      const problem = own ?? (isSynced(member) && conditionOf(member, HEALTHY) ? undefined : NOT_ARRIVED);
      return problem ? [{ ...problem, cluster: fullNameOf(member) }] : [];
    })
    .sort(worstFirst);
  const healthy = members.length - problems.length;
  const counts = REASONS.map(
    (reason) => `${problems.filter((each) => each.reason === reason).length} ${reason.toLowerCase()}`,
  );
  const first = problems[0] ? ` ${problems[0].cluster}: ${problems[0].message}` : '';
  return {
    healthy,
    unhealthy: problems.slice(0, NAMED).map(({ cluster, message }) => ({ cluster, message })),
    conditions: [
      conditionFor(
        problems[0],
        `${healthy} of ${counted(members.length, 'member')} healthy, ${counts.join(', ')}.${first}`,
      ),
    ],
  };
}
