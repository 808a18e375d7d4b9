// What `status --wait` asks of bundles. A member's answers do not tell, because a rollout may not have reached it yet.
import type { FleetBundle } from '../../api/fleet-bundle.js';
import type { MemberCluster } from '../../api/member-cluster.js';
import type { FunctionRegistration } from '../../api/registration.js';
import { bundleCondition, rolloutProgress } from '../../model/rollout-progress.js';
import { toNameTokens } from '../../model/subjects.js';
import { hasCode } from '../../platform/kube/api-error.js';
import type { Kube } from '../../platform/kube/kube.js';
import { loadPreview } from '../../runtime/loading/load.js';
import { whyBundlesStand } from '../bundles/functions.js';
import { listBundles } from '../bundles/read.js';
import type { Obstacle } from './awaited-job.js';
import { bundleTroubleOf } from './bundles.js';

/** `undefined` for a user who may not list them. The members' own statuses are then all that can be judged. */
export const awaitedBundles = (hub: Kube, signal: AbortSignal): Promise<FleetBundle[] | undefined> =>
  listBundles(hub, signal).catch((error: unknown) => {
    if (!hasCode(error, 403)) throw error;
    return undefined;
  });

/** Why a member that the bundle selects is not healthy at its newest revision. */
function obstacleOf(bundle: FleetBundle, cluster: MemberCluster): Obstacle | undefined {
  const { name, uid } = bundle.metadata;
  const { state, reason, message, command, status } = rolloutProgress(bundle);
  const entry = cluster.status?.bundles?.find((each) => each.uid === uid);
  const because = (why: string, final: boolean): Obstacle => ({ message: `FleetBundle ${name}: ${why}`, final });
  if (!status) return because(message, false);
  const isAtRevision = entry !== undefined && entry.revision === status.revision;
  // The failure of other members of a complete rollout is not this member's.
  const isOthers =
    status.phase === 'Complete' && ['Unhealthy', 'Conflict'].includes(bundleCondition(bundle, 'Ready')?.reason ?? '');
  if (state === 'failed' && !isOthers) return because(message, true);
  if (!isAtRevision) return because(command ? `${message} Run "${command}".` : message, reason === 'Paused');
  return entry.phase === 'Healthy' ? undefined : because(entry.message ?? entry.phase, entry.phase === 'Failed');
}

function deletionsOn({ status }: MemberCluster): Obstacle[] {
  return (status?.bundles ?? []).flatMap(({ name, phase, held, message }) => {
    if (held) return { message: `FleetBundle ${name}: deletions wait for "clusterbus release ${name}"`, final: true };
    return phase === 'Removing' ? { message: `FleetBundle ${name}: ${message ?? phase}`, final: false } : [];
  });
}

/** What most keeps each member from being done with its bundles, by its name tokens. Those that are done are left out. */
export async function bundleObstacles(
  bundles: FleetBundle[] | undefined,
  clusters: MemberCluster[],
  registrations: FunctionRegistration[],
): Promise<Map<string, Obstacle>> {
  const obstacles = new Map<string, Obstacle>();
  for (const cluster of bundles ? [] : clusters) {
    const [health, message = ''] = bundleTroubleOf(cluster) ?? [];
    const [deletion] = deletionsOn(cluster);
    if (health) obstacles.set(toNameTokens(cluster.metadata), deletion ?? { message, final: health === 'failing' });
  }
  if (!bundles?.length) return obstacles;
  const { preview } = await loadPreview('deliversBundles');
  const standstill = whyBundlesStand(registrations);
  for (const cluster of clusters) {
    const all = bundles
      .filter((bundle) => preview.selectsMember(bundle, cluster))
      .flatMap((bundle) => (standstill ? { message: standstill, final: true } : (obstacleOf(bundle, cluster) ?? [])))
      .concat(deletionsOn(cluster));
    const worst = all.find(({ final }) => final) ?? all[0];
    if (worst) obstacles.set(toNameTokens(cluster.metadata), worst);
  }
  return obstacles;
}
