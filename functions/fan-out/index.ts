// The `fan-out` function copies to each member the hub's objects that Propagations select for it, and prunes copies.
//
// Read this file first: it is what a run does for one member. selection.ts decides what is sent, verdict.ts judges deletions,
// and pruning.ts confirms a verdict against the hub before anything is deleted. A deletion that looks risky is a held
// deletion: it waits until a person releases it, by putting its token in an annotation on the MemberCluster.
// scope.ts finds the Propagations that are leaving the member, and removal.ts follows the deletion of their objects.
import {
  ApiError,
  type Context,
  defineFunction,
  type Delivery,
  type InventoryItem,
  MemberCluster,
  Namespace,
  Propagation,
  type Reference,
  requeue,
} from 'clusterbus';
import { prunes, selectionDigest, sendersOf } from './sending-rules.js';
import { blockedStatusOf } from './blocked.js';
import { deletionsHeldOf, RELEASE } from './conditions.js';
import { ensureFinalizers } from './finalizer.js';
import { memberHealthOf } from './health.js';
import { decidePruning } from './pruning.js';
import { removalsAfter, removalsOf } from './removal.js';
import { scopeOf } from './scope.js';
import { keyOf, selectionOf } from './selection.js';
import { isUnread, readSources } from './sources.js';
import { propagationStatus } from './status.js';
import { syncedOf } from './synced.js';

export { preview } from './preview.js';
export const companions = [propagationStatus];

interface Deletions {
  objects: readonly InventoryItem[];
  limit: number;
  release?: string;
}

/** Gives each member what Propagations select for it, and prunes what they allow. */
export default defineFunction({
  name: 'fan-out',
  on: MemberCluster,
  statusChanges: ['Ready'],
  watches: [Propagation, Namespace],
  sends: [Namespace],
  permissions: [
    { apiGroups: ['apiextensions.k8s.io'], resources: ['customresourcedefinitions'], verbs: ['get'] },
    { apiGroups: ['clusterbus.io'], resources: ['memberclusters', 'propagations'], verbs: ['patch'] },
  ],
  condition: 'Synced',
  batch: true,
  async reconcile(cluster, ctx) {
    // A run that fails concerns every Propagation, so it must leave no list of those that are affected.
    ctx.status({ unsynced: undefined });
    const all = await ctx.list(Propagation, { namespace: '*', shared: true, ignoreStatus: true });
    const scope = scopeOf(cluster, all);
    const { propagations } = scope;
    // This is set first, so that it is written even if the run fails after it has sent something.
    ctx.status({ removals: removalsOf(scope) });
    if (!(await ensureFinalizers(ctx, propagations))) return requeue('200ms', 'a Propagation has just changed');
    // If the member's Propagations have changed, read the hub itself, because a shared list may lag. An object that was
    // just deleted would otherwise be sent with the edited Propagation's sending rule, as if it had outlived the edit.
    // The same goes for a member with no selection yet: this run may have been queued for an earlier member of its
    // name.
    const digest = selectionDigest(propagations);
    const edited = cluster.status?.selection !== digest && propagations.some(prunes);
    const sources = await readSources(ctx, propagations, edited);
    const selection = selectionOf(propagations, sources, cluster.metadata.labels);
    // An object that is not sent only because its kind cannot be read must not go to a bundle that waits for it.
    const letGo = (item: InventoryItem): boolean => !isUnread(item, propagations, sources);
    // An empty list is sent too: that withdraws the waiting tasks of a member that no Propagation selects any more.
    const send = (remove?: Deletions): Promise<Delivery> => {
      const { objects, adopt, note, rules, source, selecting } = selection;
      const removing = new Map(remove?.objects.map((item) => [keyOf(item), item]));
      const groups = (object: Reference): readonly string[] =>
        selecting(object) ?? sendersOf([removing.get(keyOf(object)) ?? {}]);
      return ctx.send(cluster, objects, { adopt, note, rules, source, remove, groups, letGo });
    };

    // Deletions first wait to settle. So unless an earlier run has seen some, nothing need wait for the inventory.
    const sentFirst = ctx.memory || cluster.metadata.annotations?.[RELEASE] !== undefined ? undefined : await send();
    const pruning = await decidePruning(cluster, scope, sources, ctx);
    const verdict = pruning.state === 'unknown' ? undefined : pruning.verdict;
    const release = verdict?.action === 'delete' && verdict.released ? verdict.token : undefined;
    const remove = pruning.state === 'judged' && verdict?.action === 'delete' ? { ...verdict, release } : undefined;
    const delivery = sentFirst ?? (await send(remove));

    const { problems } = sources;
    const synced = syncedOf(cluster, { ...scope, selection, problems, delivery, pruning });
    if (synced) ctx.status({ unsynced: synced.unsynced, conditions: [synced.condition] });
    else ctx.status({ unsynced: cluster.status?.unsynced });
    if (synced && (delivery.pending === 0 || delivery.late)) ctx.status({ selection: digest });
    ctx.status(memberHealthOf(cluster, propagations, delivery, problems));
    const held = verdict && deletionsHeldOf(cluster, verdict);
    if (held) {
      const holding = verdict.action === 'hold' || (verdict.action === 'delete' && verdict.released);
      const names = [...new Set([...(holding ? sendersOf(verdict.objects) : []), ...verdict.suspended])];
      ctx.status({ heldPropagations: names.length > 0 ? names : undefined, conditions: [held] });
    }
    if (verdict) ctx.status(blockedStatusOf(cluster, verdict.blocked));
    if (scope.leaving.length > 0) {
      const { removals, wait } = removalsAfter(cluster, scope, { pruning, delivery });
      ctx.status({ removals });
      if (wait) ctx.runAgainIn(wait);
    }

    // A release token that is used up or wrong is removed, so that it cannot release later held deletions.
    if (verdict && !release && cluster.metadata.annotations?.[RELEASE] !== undefined) {
      if (!(await dropToken(cluster, ctx))) return requeue('200ms', 'the release token is yet to be taken off');
      if (verdict.action === 'hold' && !verdict.tokenUsed)
        await ctx.event(
          'Warning',
          'ReleaseRefused',
          'The token does not name what is held now, so nothing was released.',
        );
    }
    if (pruning.state !== 'judged' && pruning.wait)
      return requeue(pruning.wait, 'deletions wait for the hub to settle');
    if (problems[0]) return requeue('30s', problems[0].message);
    return synced ? undefined : requeue('30s', 'the member is about to confirm a change');
  },
});

/**
 * Removes the release annotation. Returns false if the MemberCluster has changed meanwhile, because the token may then
 * be a new one.
 */
async function dropToken(cluster: MemberCluster, ctx: Context<MemberCluster>): Promise<boolean> {
  const { resourceVersion } = cluster.metadata;
  try {
    await ctx.patch(cluster, { metadata: { resourceVersion, annotations: { [RELEASE]: null } } });
    return true;
  } catch (error) {
    if (error instanceof ApiError && error.code === 409) return false;
    throw error;
  }
}
