import { isDeepStrictEqual } from 'node:util';
import { type Context, defineKind, deletionHolds, type Inventory, MemberCluster, Propagation } from 'clusterbus';
import { prunes, selectionDigest, sendersOf } from './sending-rules.js';
import { conditionOf, HELD, RELEASE, whyUnavailable } from './conditions.js';
import { kindOf } from './copies.js';
import { recreates } from './object-rules.js';
import { type Scope, scopeOf } from './scope.js';
import { selectionOf } from './selection.js';
import { type HubReader, readSources, type Sources } from './sources.js';
import { type PruningFacts, pruningVerdict, type Verdict } from './verdict.js';

const CustomResourceDefinition = defineKind({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
});

export const { SETTLE_TIME } = deletionHolds;

type Memory = Parameters<typeof deletionHolds.settle>[0];

/** The result of pruning in one run. */
export type Pruning =
  /** Nothing can be decided, so held deletions stay held. */
  | { state: 'unknown'; why?: string; wait?: number }
  /** `outdated`: the member has objects that the verdict could not take into account. */
  | { state: 'judged'; verdict: Verdict; outdated?: boolean }
  /**
   * Deletions that are not sent yet. `wait` is the delay until the next run. It is unset if a change will cause that
   * run. They are `late` unless they are just settling for the first time.
   */
  | { state: 'waiting'; verdict: Verdict & { action: 'delete' }; wait?: number; late: boolean };

/** Held deletions are recorded in a condition on the hub, so they survive the loss of the bus and any restart. */
function hasHeldDeletions(cluster: MemberCluster): boolean {
  const held = conditionOf(cluster, HELD);
  return held?.status === 'True' || held?.reason === 'Suspended';
}

export function factsOf(
  cluster: MemberCluster,
  { propagations, leaving }: Scope,
  sources: Sources,
  inventory: Inventory,
): PruningFacts {
  const named = propagations.flatMap(({ spec }) => spec.resources.map(kindOf));
  return {
    propagations,
    leaving,
    wanted: selectionOf(propagations, sources).keys,
    unserved: new Set(named.filter((kind) => kind !== 'Namespace' && !sources.lists.has(kind))),
    unreadable: sources.unreadable,
    inventory,
    heldBefore: hasHeldDeletions(cluster) && (cluster.status?.heldPropagations ?? true),
    release: cluster.metadata.annotations?.[RELEASE],
  };
}

/**
 * Gets a verdict from the lists that the run has read. Those may lag, so before anything is deleted, it reads the hub
 * itself and must get the same verdict.
 */
export async function decidePruning(
  cluster: MemberCluster,
  scope: Scope,
  sources: Sources,
  ctx: Context<MemberCluster>,
): Promise<Pruning> {
  const { propagations, leaving } = scope;
  const anyPrunes = propagations.some(prunes) || leaving.length > 0;
  const last = ctx.memory as Memory;
  ctx.remember(undefined);
  if (!anyPrunes && !propagations.some(recreates) && !hasHeldDeletions(cluster))
    return { state: 'judged', verdict: { action: 'none', suspended: [], blocked: [] } };
  const inventory = await ctx.inventory(cluster);
  if (!inventory) return { state: 'unknown', why: anyPrunes ? 'the member has not reported its inventory' : undefined };
  if (inventory.problem) return { state: 'unknown', why: anyPrunes ? inventory.problem : undefined };

  const verdict = pruningVerdict(factsOf(cluster, scope, sources, inventory));
  if (verdict.action === 'none' && verdict.suspended.length === 0 && hasHeldDeletions(cluster)) {
    if (sources.unreadable.size > 0) return { state: 'unknown' };
    // A list that lags must not clear the record of held deletions either.
    const confirmed = pruningVerdict(factsOf(cluster, scope, await readSources(ctx, propagations, true), inventory));
    if (confirmed.action !== 'none') return { state: 'unknown', why: 'the hub is changing', wait: SETTLE_TIME };
  }
  if (verdict.action !== 'delete') return { state: 'judged', verdict, outdated: inventory.outdated };

  const { seen, wait } = deletionHolds.settle(last, verdict.token);
  ctx.remember(seen);
  // Deletions are not queued for a member that is paused or not ready.
  if (whyUnavailable(cluster)) return { state: 'waiting', verdict, late: true };
  if (wait > 0 && !verdict.released)
    return { state: 'waiting', verdict, wait, late: seen.since > seen.first + SETTLE_TIME };

  const changing: Pruning = { state: 'waiting', verdict, wait: SETTLE_TIME, late: true };
  // A removal may rest on the member's labels, and the run's copy of those may lag too.
  if (leaving.length > 0 && !(await isCurrent(ctx, cluster))) return changing;
  const all = await ctx.list(Propagation, { namespace: '*', shared: true, fresh: true, ignoreStatus: true });
  const current = scopeOf(cluster, all);
  const reread = await readSources(ctx, current.propagations, true);
  const facts = factsOf(cluster, current, reread, inventory);
  const confirmed = pruningVerdict({
    ...facts,
    unserved: new Set([...facts.unserved, ...(await kindsBeingRemoved(ctx, verdict, scope))]),
  });
  if (confirmed.action === 'none' && confirmed.suspended.length > 0) return { state: 'judged', verdict: confirmed };
  const same = selectionDigest(current.propagations) === selectionDigest(propagations);
  return same && confirmed.action === 'delete' && confirmed.token === verdict.token
    ? { state: 'judged', verdict: confirmed }
    : changing;
}

/** Whether the hub still has this MemberCluster, with these labels, and is not deleting it. */
async function isCurrent(hub: Pick<Context, 'get'>, { metadata }: MemberCluster): Promise<boolean> {
  const stored = (await hub.get(MemberCluster, metadata.name))?.metadata;
  return stored?.uid === metadata.uid && !stored.deletionTimestamp && isDeepStrictEqual(stored.labels, metadata.labels);
}

/**
 * The kinds whose CRD is gone or being deleted. The hub then deletes all their objects, which must not be taken as a
 * reason to prune. A removal has a reason of its own.
 */
async function kindsBeingRemoved(
  hub: HubReader & Pick<Context, 'get'>,
  { objects }: Verdict & { action: 'delete' },
  { propagations }: Scope,
): Promise<string[]> {
  const selecting = new Set(propagations.map(({ metadata }) => metadata.name));
  const pruned = objects.filter((item) => sendersOf([item]).some((name) => selecting.has(name)));
  const found: string[] = [];
  for (const [id, { apiVersion, kind }] of new Map(pruned.map((item) => [kindOf(item), item]))) {
    const group = apiVersion.replace(/\/.*/, '');
    if (!group.includes('.')) continue;
    const served = await hub.discover(defineKind({ apiVersion: `${group}/*`, kind }));
    const crd =
      served && (await hub.get(CustomResourceDefinition, `${served.plural ?? ''}.${group}`, { unwatched: true }));
    if (!served || crd?.metadata.deletionTimestamp) found.push(id);
  }
  return found;
}
