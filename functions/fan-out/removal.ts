import type { Delivery, MemberCluster, Propagation } from 'clusterbus';
import { conditionOf, LONGEST_MESSAGE, whyUnavailable } from './conditions.js';
import { type Pruning, SETTLE_TIME } from './pruning.js';
import { deletesOnRemoval, type Leaving, leavingOf, type Removal, type Scope, selectedBy } from './scope.js';
import { sendersOf } from './sending-rules.js';
import { failureOf } from './synced.js';

const UNDER_WAY = 'they are under way';

const orNone = (removals: Removal[]): Removal[] | undefined => (removals.length > 0 ? removals : undefined);

/** The member's `status.removals`. Those of the leaving Propagations stay as they are, unless others are given. */
export const removalsOf = (
  { propagations, leaving }: Scope,
  ofLeaving = leaving.map(({ removal }) => removal),
): Removal[] | undefined => orNone([...propagations.filter(deletesOnRemoval).map(selectedBy), ...ofLeaving]);

/** What a run has found and done. */
interface Progress {
  pruning: Pruning;
  delivery: Delivery;
}

/** The member's `status.removals` after a run, and how soon the next run must come. */
export function removalsAfter(
  cluster: MemberCluster,
  scope: Scope,
  progress: Progress,
  now = Date.now(),
): { removals?: Removal[]; wait?: number } {
  const readySince = Date.parse(conditionOf(cluster, 'Ready')?.lastTransitionTime ?? '') || 0;
  const blocked = progress.pruning.state === 'unknown' ? undefined : progress.pruning.verdict.blocked;
  let wait: number | undefined;
  const next = ({ propagation, removal }: Leaving): Removal[] => {
    const { message, since = new Date(now).toISOString(), ...record } = removal;
    const name = removal.propagation;
    let obstacle = obstacleOf(removal, whyUnavailable(cluster), progress);
    if (!obstacle && removal.state !== 'Removed') {
      // An inventory that shows nothing may lack a task that was being applied, or be from before the member came back.
      const left = Math.max(Date.parse(since), readySince) + SETTLE_TIME - now;
      if (left > 0) [obstacle, wait] = [UNDER_WAY, Math.min(left, wait ?? SETTLE_TIME)];
    }
    if (obstacle) return [{ ...record, state: 'Removing', since, message: obstacle.slice(0, LONGEST_MESSAGE) }];
    // The finalizer needs the record as proof. A blocked deletion needs it so that it goes ahead once it can.
    const isBlocked = blocked?.some(({ propagations }) => propagations.includes(name)) ?? true;
    return propagation.metadata.deletionTimestamp || isBlocked ? [{ ...record, state: 'Removed', since }] : [];
  };
  const removals = removalsOf(scope, scope.leaving.flatMap(next));
  return { removals, wait };
}

/** Why the member may still have objects that the Propagation must delete, or `undefined` if it has none. */
function obstacleOf(
  { propagation: name, state }: Removal,
  unavailable: string | undefined,
  { pruning, delivery }: Progress,
): string | undefined {
  const verdict = pruning.state === 'unknown' ? undefined : pruning.verdict;
  const underWay = delivery.late ? 'the member is late to confirm its tasks' : UNDER_WAY;
  if (verdict && verdict.action !== 'none' && sendersOf(verdict.objects).includes(name)) {
    if (verdict.action === 'hold') return `they are held: run "clusterbus release ${name}"`;
    const group = delivery.groups?.get(name);
    return unavailable ?? (group?.failed ? failureOf([], group).replace(/\.$/, '') : underWay);
  }
  if (state === 'Removed') return undefined;
  if (unavailable) return unavailable;
  if (pruning.state === 'unknown') return pruning.why ?? 'the hub cannot be read';
  // A release of another Propagation's deletions leaves this one's out of the verdict.
  if (pruning.verdict.action === 'delete' && pruning.verdict.released) return UNDER_WAY;
  // What is handed over to another Propagation must first be recorded as that one's alone.
  if (delivery.pending > 0 || (pruning.state === 'judged' && pruning.outdated)) return underWay;
  const passing = pruning.verdict.blocked.find((each) => each.passing && each.propagations.includes(name));
  return passing?.cause;
}

/** The members from which the Propagation's objects are yet to be deleted, and why. Those that are stuck come first. */
export function awaitedRemovals(
  propagation: Propagation,
  clusters: readonly MemberCluster[],
): { cluster: MemberCluster; message: string }[] {
  return clusters
    .flatMap((cluster) => {
      const removal = leavingOf(propagation, cluster)?.removal;
      if (!removal || removal.state === 'Removed') return [];
      return [{ cluster, cause: removal.message ?? whyNotBegun(cluster) }];
    })
    .sort((a, b) => Number(a.cause === UNDER_WAY) - Number(b.cause === UNDER_WAY))
    .map(({ cluster, cause }) => ({ cluster, message: `Deletions are not done yet: ${cause}.` }));
}

function whyNotBegun(cluster: MemberCluster): string {
  const synced = conditionOf(cluster, 'Synced');
  // Without `unsynced` the run itself has failed.
  const failure = synced?.status === 'False' && !cluster.status?.unsynced ? synced.message : undefined;
  return failure?.slice(0, LONGEST_MESSAGE) ?? 'fan-out has not run for the member yet';
}
