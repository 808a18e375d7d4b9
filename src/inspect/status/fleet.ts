import { MemberCluster } from '../../api/member-cluster.js';
import type { Unfinished } from '../../bus/backlog.js';
import { BATCH, isBatchOf } from '../../model/batch.js';
import { tokenProblem } from '../../model/member-token.js';
import { toNameTokens } from '../../model/subjects.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Condition } from '../../platform/kube/object.js';
import { formatName } from '../../platform/text/phrases.js';
import { builtInDeliverers } from '../../runtime/loading/built-ins.js';
import { type BlindSpots, NO_BLIND_SPOTS, whyStale } from './blind-spots.js';
import { bundleTroubleOf } from './bundles.js';
import { type Deletion, deletionOf, type HeldDeletions, heldDeletionsOf } from './deletions.js';
import { type HeldByFunction, holdsByMember } from './function-holds.js';
import type { FunctionStatus } from './functions.js';

/** In the order in which they are shown. `unknown`: nothing is known to be wrong, but nothing would tell either. */
export const HEALTHS = ['failing', 'unknown', 'pending', 'paused', 'ready'] as const;
export type Health = (typeof HEALTHS)[number];

export interface ClusterSummary {
  namespace?: string;
  name: string;
  health: Health;
  /** The one sentence that says most about its health. */
  message: string;
  driver?: string;
  phase?: string;
  version?: string;
  endpoint?: string;
  labels?: Record<string, string>;
  /** As the hub has them. */
  conditions: Condition[];
  /** The conditions that nothing keeps current, by type, each with the cause. */
  stale?: Record<string, string>;
  held?: (HeldDeletions | HeldByFunction)[];
  /** Set while it is being deleted. */
  deletion?: Deletion;
}

export const conditionOf = ({ conditions }: Pick<ClusterSummary, 'conditions'>, type: string): Condition | undefined =>
  conditions.find((condition) => condition.type === type);

/** What a member's status says, taken at its word. */
function reportedHealthOf(cluster: MemberCluster, failure: string | undefined): [Health, string] {
  const { metadata, spec, status = {} } = cluster;
  const { phase, conditions = [] } = status;
  const all = ['Provisioned', 'Ready', 'Synced'].map((type) => conditionOf({ conditions }, type));
  const [provisioned, ready, synced] = all;
  if (spec.paused) return ['paused', 'spec.paused is true.'];
  // An expired token is the cause of what else fails. For a member that is away, Ready has the cause.
  const token = tokenProblem(cluster, Date.now());
  if (token && (token.reason !== 'Unreachable' || ready?.status === 'True')) return ['failing', token.message];
  if (phase === 'Failed') return ['failing', provisioned?.message ?? ''];
  if (failure) return ['failing', failure];
  // An agent that has yet to join has not failed.
  if (provisioned?.status === 'True' && ready?.status === 'False' && ready.reason !== 'NoAgent')
    return ['failing', ready.message];
  if (synced?.status === 'False' && ['Failed', 'Conflict'].includes(synced.reason)) return ['failing', synced.message];
  const bundles = bundleTroubleOf(cluster);
  if (bundles?.[0] === 'failing') return bundles;
  const workloads = conditionOf({ conditions }, 'WorkloadsHealthy');
  if (workloads?.reason === 'Failed') return ['failing', workloads.message];
  const held = conditionOf({ conditions }, 'DeletionsHeld');
  const unmet =
    [...all, workloads].find((condition) => condition && condition.status !== 'True') ??
    (held?.status === 'True' ? held : undefined);
  if (unmet) return ['pending', unmet.message];
  if (bundles) return bundles;
  const removal = status.removals?.find(({ state }) => state === 'Removing');
  if (removal)
    return [
      'pending',
      `The objects of the Propagation ${removal.propagation} are leaving. ${removal.message ?? ''}`.trim(),
    ];
  if (!provisioned) return ['pending', 'No driver has taken it on yet.'];
  if (!ready) return ['pending', 'No courier has reported on it yet.'];
  if ((provisioned.observedGeneration ?? Infinity) < (metadata.generation ?? 0))
    return ['pending', 'Its last change is not carried out yet.'];
  return ['ready', (synced ?? ready).message];
}

const byName = new Intl.Collator('en', { numeric: true }).compare;

/** Returns a function that says which function fails on a member, or has its sends refused there, and why. */
function failuresOf(functions: FunctionStatus[]): (cluster: MemberCluster) => string | undefined {
  const isCluster = (on: string, { mapped }: Unfinished): boolean => on === kindId(MemberCluster) && !mapped;
  const failures = new Map(
    functions.flatMap(({ name, on, failing }) =>
      failing
        .filter((each) => isCluster(on, each))
        .map((each) => [formatName(each), `${name}: ${each.message}`] as const),
    ),
  );
  const batches = functions.flatMap(({ name: fn, failing }) =>
    failing.flatMap(({ batch, message }) => (batch ? { fn, routeKey: BATCH, nameTokens: batch, message } : [])),
  );
  // These report refusals in the member's status, and know which of them are worth waiting out.
  const reporting = builtInDeliverers();
  const refusals = new Map(
    functions
      .filter(({ name }) => !reporting.includes(name))
      .flatMap(({ name, refused }) =>
        refused.map((each) => [formatName(each.member), `${name}: ${each.message}`] as const),
      ),
  );
  return ({ metadata }) => {
    const batch = batches.find((each) => isBatchOf(each, toNameTokens(metadata)));
    const name = formatName(metadata);
    return failures.get(name) ?? (batch && `${batch.fn}: ${batch.message}`) ?? refusals.get(name);
  };
}

function summaryOf(
  cluster: MemberCluster,
  failure: string | undefined,
  blindSpots: BlindSpots,
  byFunctions: HeldByFunction[] = [],
): ClusterSummary {
  const { namespace, name, labels } = cluster.metadata;
  const { phase, version, endpoint, conditions = [] } = cluster.status ?? {};
  const driver = Object.entries(cluster.spec).find(([, value]) => typeof value === 'object')?.[0];
  const [held, deletion] = [[...heldDeletionsOf(cluster), ...byFunctions], deletionOf(cluster, blindSpots, failure)];
  const stale = conditions.flatMap(({ type, reason }): [string, string][] => {
    // A member that has no bundle loses nothing by a function for bundles that does not run.
    const cause = reason === 'NoBundles' ? undefined : whyStale(blindSpots, cluster.metadata, type);
    return cause ? [[type, cause]] : [];
  });
  const doubt = blindSpots.courier(cluster.metadata) ?? blindSpots.watcher ?? stale[0]?.[1];

  let [health, message] = reportedHealthOf(cluster, failure);
  if (deletion) [health, message] = [deletion.stuck ? 'failing' : 'pending', deletion.message];
  else if (health === 'ready' && byFunctions[0]) [health, message] = ['pending', byFunctions[0].message];
  else if (health === 'ready' && doubt) [health, message] = ['unknown', doubt];
  return {
    ...{ namespace, name, health, message, driver, phase, version, endpoint, labels, conditions, deletion },
    ...(stale[0] && { stale: Object.fromEntries(stale) }),
    ...(held[0] && { held }),
  };
}

/**
 * Summarizes each cluster, with the failing ones first. A cluster also counts as failing if a function fails on it.
 * One that would be ready is unknown if it is in a blind spot.
 */
export function summarize(
  clusters: Iterable<MemberCluster>,
  functions: FunctionStatus[] = [],
  blindSpots = NO_BLIND_SPOTS,
): ClusterSummary[] {
  const failureOf = failuresOf(functions);
  const holds = holdsByMember(functions);
  return [...clusters]
    .map((cluster) => summaryOf(cluster, failureOf(cluster), blindSpots, holds.get(formatName(cluster.metadata))))
    .sort((a, b) => HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health) || byName(formatName(a), formatName(b)));
}

/** Groups items whose messages differ only in the item's own name and in numbers. The largest group is first. */
export function byCause<T extends { namespace?: string; name: string; message: string }>(items: T[]): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const isOwn = (word: string): boolean => word === item.namespace || `${word}-`.startsWith(`${item.name}-`);
    const words = item.message.split(/[\s"'/:,]+|\.$/).filter((word) => !isOwn(word));
    const cause = words.join(' ').replace(/\d+/g, '0');
    if (!groups.get(cause)?.push(item)) groups.set(cause, [item]);
  }
  return [...groups.values()].sort((a, b) => b.length - a.length);
}
