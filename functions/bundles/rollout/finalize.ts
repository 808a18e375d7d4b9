// Keeps a deleted bundle with `onRemoval: Delete` until its objects have left the members.
import { type Context, type FleetBundle, type Outcome, requeue } from 'clusterbus';
import { awaitedRemovals } from '../member/removal.js';
import { isLive } from './census.js';
import { conditionsOf, counted, heldOf } from './conditions.js';
import { gatherChanges, rememberCount } from './pacing.js';
import { listMembers } from './store.js';

export async function awaitRemoval(bundle: FleetBundle, ctx: Context<FleetBundle>): Promise<Outcome | undefined> {
  // If the deletion is abandoned, its Event quotes the reason of the last requeue.
  const last = bundle.status?.conditions?.find(({ reason }) => reason === 'Deleting')?.message;
  const gathering = gatherChanges(bundle, ctx, last ?? 'its deletion has begun');
  if (gathering) return gathering;

  const clusters = (await listMembers(ctx)).filter(isLive);
  const awaited = awaitedRemovals(bundle, clusters);
  if (!awaited[0]) return undefined;
  rememberCount(bundle, ctx, { listed: clusters.length, underWay: false });

  const { namespace, name } = awaited[0].cluster.metadata;
  const abandon = `kubectl annotate fleetbundle ${bundle.metadata.name} clusterbus.io/abandon=true`;
  const message = `It waits for ${counted(awaited.length, 'member')}, such as ${namespace}/${name}. ${awaited[0].message} To stop waiting and leave the objects, run "${abandon}".`;
  const { held, condition } = heldOf(bundle, clusters);
  ctx.status({
    observedGeneration: bundle.metadata.generation,
    ...{ phase: undefined, waves: [], failures: [], held },
    ...{ members: 0, healthy: 0, progressing: 0, waiting: 0, failed: 0, offline: 0 },
    conditions: [...conditionsOf({ type: 'Reconciling', reason: 'Deleting', message }), condition],
  });
  return requeue('5m', message);
}
