import { hash } from 'node:crypto';
import {
  type Context,
  defineKind,
  diagnosePods,
  type KubeObject,
  type NatsBroker,
  type Outcome,
  requeue,
  Secret,
  skip,
} from 'clusterbus';
import { serverConfig } from './config.js';
import { baseNameOf, labelsOf, serverSecretOf } from './names.js';
import { CLAIM_TEMPLATE, PEER_GROUP, StatefulSet, statefulSetOf } from './stateful-set.js';

const Pod = defineKind<
  KubeObject & { status?: { phase?: string; containerStatuses?: { state?: { waiting?: { reason?: string } } }[] } }
>({ apiVersion: 'v1', kind: 'Pod' });
const PersistentVolumeClaim = defineKind({ apiVersion: 'v1', kind: 'PersistentVolumeClaim' });

const SINGLE = 'single';

/**
 * This does not use `ctx.fingerprint`, because a change of its key would restart every broker. A plain hash is safe
 * here, since each hashed text contains a random password.
 */
const checksum = (text: string): string => hash('sha256', text).slice(0, 16);

const isOwned = (set: KubeObject, { metadata }: NatsBroker): boolean =>
  set.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid) ?? false;

/** Applies the StatefulSet, and waits until all its servers are up to date and ready. */
export async function serve(broker: NatsBroker, ctx: Context<NatsBroker>): Promise<Outcome | undefined> {
  const name = baseNameOf(broker);
  const { size } = broker.spec;
  const { 'auth.conf': auth, 'route-password': route } = (await ctx.get(Secret, serverSecretOf(broker)))?.data ?? {};
  if (!auth || !route) return requeue('1s', `the Secret ${serverSecretOf(broker)} has just changed`);
  const peerGroup = size === 1 ? SINGLE : checksum(route);

  const old = await ctx.get(StatefulSet, name);
  const oldPeerGroup = old?.metadata.annotations?.[PEER_GROUP] ?? peerGroup;
  // The new servers could not join the old ones, so all are replaced at once.
  if (old && oldPeerGroup !== peerGroup && isOwned(old, broker)) {
    const why = [oldPeerGroup, peerGroup].includes(SINGLE)
      ? 'One server and a cluster share no streams: those of before stay on the volumes, and come back with that size.'
      : 'The password of their routes has changed.';
    await ctx.event('Warning', 'Restarting', `All servers restart at once. ${why}`);
    await ctx.delete(old);
  }
  await ctx.apply(statefulSetOf(broker, { config: checksum(serverConfig(broker) + auth), peerGroup }, old));

  const set = await ctx.get(StatefulSet, name);
  if (!set?.status || set.status.observedGeneration !== set.metadata.generation)
    return skip(`the StatefulSet ${name} is starting`);
  const { replicas = 0, readyReplicas = 0, updatedReplicas = 0 } = set.status;
  if ([replicas, readyReplicas, updatedReplicas].every((count) => count === size)) return undefined;

  if (updatedReplicas < replicas) await replaceStuckPods(set, ctx);
  const problem = await diagnosePods(broker, ctx, set);
  if (problem) ctx.status({ conditions: [{ type: 'Serving', status: 'False', ...problem }] });
  const counts = `${name} has ${replicas} pods, ${readyReplicas} ready and ${updatedReplicas} up to date`;
  return skip(problem?.message ?? `${size} wanted: ${counts}`);
}

/**
 * Deletes the outdated pods in which no server runs. A StatefulSet replaces one pod and waits until that is ready,
 * which takes a majority. So a corrected spec would never reach a cluster of which no server can start.
 */
async function replaceStuckPods(set: StatefulSet, ctx: Context<NatsBroker>): Promise<void> {
  for (const pod of await ctx.list(Pod, { selector: set.spec.selector, unwatched: true })) {
    const { metadata, status } = pod;
    const isOutdated = metadata.labels?.['controller-revision-hash'] !== set.status?.updateRevision;
    const isStuck =
      status?.phase === 'Pending' ||
      status?.containerStatuses?.every(({ state }) => state?.waiting?.reason === 'CrashLoopBackOff');
    const isOurs = metadata.ownerReferences?.some(({ uid }) => uid === set.metadata.uid);
    if (isOurs && isOutdated && isStuck && !metadata.deletionTimestamp) await ctx.delete(pod);
  }
}

/** Under `deletionPolicy: Delete`, deletes the broker's volume claims, including those left by a scale-down. */
export async function deleteVolumes(broker: NatsBroker, ctx: Context<NatsBroker>): Promise<Outcome | undefined> {
  if (broker.spec.storage.deletionPolicy !== 'Delete') return undefined;
  const name = baseNameOf(broker);
  const set = await ctx.get(StatefulSet, name);
  // A delete with --cascade=orphan leaves the servers running.
  if (broker.metadata.finalizers?.includes('orphan') || (set && !isOwned(set, broker))) return undefined;
  if (set) {
    // The StatefulSet goes first, or its controller would create the claims again.
    await ctx.delete(set);
    return requeue('1s', `the StatefulSet ${name} is being deleted`);
  }
  const claimName = new RegExp(`^${CLAIM_TEMPLATE}-${name}-\\d+$`);
  for (const claim of await ctx.list(PersistentVolumeClaim, { selector: { matchLabels: labelsOf(broker) } }))
    if (claimName.test(claim.metadata.name)) await ctx.delete(claim);
  return undefined;
}
