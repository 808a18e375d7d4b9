// `onRemoval: Delete`: which bundles are leaving a member, and which members a deleted bundle waits for.
import { hash } from 'node:crypto';
import type { FleetBundle, MemberCluster } from 'clusterbus';
import { matchesMember } from '../rollout/target.js';
import { entryOf, runFailureOf } from './entries.js';

/** The runtime manages this finalizer for `bundles-rollout`, and takes it off when `ABANDON` asks. */
export const FINALIZER = 'clusterbus.io/bundles-rollout';
const ABANDON = 'clusterbus.io/abandon';

export const UNDER_WAY = 'Its objects are being deleted.';

/** A bundle whose objects are to be deleted from a member, because it is deleted or no longer selects it. */
export interface Leaving {
  bundle: FleetBundle;
  /** The member has left because `clusterSelector` or `clusterNamespaces` has changed. */
  edited: boolean;
}

export const deletesOnRemoval = ({ spec }: FleetBundle): boolean => spec.onRemoval === 'Delete';

/** Nothing new of such a bundle is sent, because its deletion would leave that behind. */
export const lacksFinalizer = (bundle: FleetBundle): boolean =>
  deletesOnRemoval(bundle) && !bundle.metadata.finalizers?.includes(FINALIZER);

/** What an entry records as `selector`. */
export function selectorOf(bundle: FleetBundle): string | undefined {
  if (!deletesOnRemoval(bundle)) return undefined;
  const { clusterSelector, clusterNamespaces } = bundle.spec;
  return hash('sha256', JSON.stringify([clusterSelector, clusterNamespaces.toSorted()])).slice(0, 16);
}

/**
 * Only a bundle that the hub still has can be leaving. One that is just missing proves nothing: it may have been
 * abandoned, or lost in a restore.
 */
export function leavingOf(bundle: FleetBundle, cluster: MemberCluster): Leaving | undefined {
  if (!deletesOnRemoval(bundle)) return undefined;
  const { deletionTimestamp, annotations } = bundle.metadata;
  const { creationTimestamp = '' } = cluster.metadata;
  const matches = matchesMember(bundle, cluster);
  const abandoned = (annotations?.[ABANDON] ?? 'false') !== 'false';
  if (deletionTimestamp ? abandoned || lacksFinalizer(bundle) : matches) return undefined;

  const entry = entryOf(cluster, bundle);
  if (entry) return { bundle, edited: !matches && entry.selector !== selectorOf(bundle) };
  // A run may have sent objects just before the deletion, and not have written its entry.
  const mayHaveSent = deletionTimestamp !== undefined && matches && creationTimestamp <= deletionTimestamp;
  return mayHaveSent ? { bundle, edited: false } : undefined;
}

/** The members from which the bundle's objects are yet to be deleted, and why. Those that are stuck come first. */
export function awaitedRemovals(
  bundle: FleetBundle,
  clusters: readonly MemberCluster[],
): { cluster: MemberCluster; message: string }[] {
  return clusters
    .filter((cluster) => !cluster.metadata.deletionTimestamp && leavingOf(bundle, cluster))
    .flatMap((cluster) => {
      const entry = entryOf(cluster, bundle);
      if (entry?.phase === 'Removed') return [];
      return {
        cluster,
        message: runFailureOf(cluster) ?? (entry?.phase === 'Removing' ? entry.message : undefined) ?? UNDER_WAY,
      };
    })
    .sort((a, b) => Number(a.message === UNDER_WAY) - Number(b.message === UNDER_WAY));
}
