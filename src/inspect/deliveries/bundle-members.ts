import type { FleetBundle } from '../../api/fleet-bundle.js';
import type { MemberCluster } from '../../api/member-cluster.js';
import type { BundlePreview } from '../../runtime/loading/bundle-preview.js';
import type { Evidence, MemberState } from './evidence.js';
import { causeOfHold } from './fleet-holds.js';

export interface BundleMember extends MemberState {
  /** Unset for a member that the bundle no longer selects. */
  wave?: string;
  /** The revision that it has, or is getting. */
  revision?: number;
}

const USUAL_MESSAGES = {
  healthy: 'All its objects are healthy.',
  progressing: 'It is admitted, and not healthy yet.',
  waiting: 'It waits for its turn.',
  failed: 'It gave no reason.',
  offline: 'It is paused or not Ready, and gets the revision when it returns.',
};

/** The members that a bundle selects, and those that still have objects of it to delete, in the order of `clusters`. */
export function bundleMembers(
  bundle: FleetBundle,
  clusters: readonly MemberCluster[],
  standings: ReturnType<BundlePreview['standingsIn']>,
  evidence: Evidence,
): BundleMember[] {
  const selected = new Map(standings.map((each) => [each.cluster, each]));
  return clusters.flatMap((cluster): BundleMember | [] => {
    const entry = cluster.status?.bundles?.find(({ uid }) => uid === bundle.metadata.uid);
    const standing = selected.get(cluster);
    const member = { cluster, wave: standing?.wave, revision: (entry?.staysAt ?? entry)?.revision };
    if (entry?.held && standing?.state !== 'failed')
      return { ...member, state: 'held', message: causeOfHold(entry.heldMessage ?? '') };
    if (standing) {
      const { state, message = (state === 'healthy' && entry?.message) || USUAL_MESSAGES[state] } = standing;
      return evidence.doubt<BundleMember>({ ...member, state, message });
    }
    if (entry?.phase !== 'Removing') return [];
    return { ...member, state: 'removing', message: entry.message ?? 'Its objects are being deleted.' };
  });
}
