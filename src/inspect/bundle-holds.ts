// Finds the deletions that FleetBundles hold across the fleet. Each bundle's hold on a member has a token of its own.
import { FleetBundle } from '../api/fleet-bundle.js';
import { MemberCluster } from '../api/member-cluster.js';
import { hasCode } from '../platform/kube/api-error.js';
import type { Kube } from '../platform/kube/kube.js';
import type { Connections } from './connections.js';
import { groupHolds, HAS_CHANGED, type Holds, NO_REPORT } from './holds.js';
import { openBundlePreviewer } from './previewer.js';

/** The annotation on a MemberCluster that takes these tokens, joined by commas. */
export const RELEASE_BUNDLES = 'clusterbus.io/release-bundle-deletions';

/** A hub of an earlier release does not have the kind. */
export async function bundleNames(hub: Kube): Promise<string[]> {
  try {
    return (await hub.list(FleetBundle, { metadataOnly: true })).map(({ metadata }) => metadata.name);
  } catch (error) {
    if (hasCode(error, 404)) return [];
    throw error;
  }
}

/** With `name`, only that FleetBundle's deletions. */
export async function findBundleHolds({ hub, bus }: Connections, name?: string): Promise<Holds> {
  const holdersOn = ({ status }: MemberCluster, releasing: boolean): string[] =>
    (status?.bundles ?? [])
      .filter((entry) => entry.held && (entry.heldReason === 'Releasing') === releasing)
      .map((entry) => entry.name)
      .filter((each) => (name ?? each) === each);
  const clusters = (await hub.list<MemberCluster>(MemberCluster)).filter(({ metadata }) => !metadata.deletionTimestamp);
  const holding = clusters.filter((cluster) => holdersOn(cluster, false).length > 0);
  const releasing = clusters.filter((cluster) => holdersOn(cluster, true).length > 0);
  if (holding.length === 0) return { groups: [], unknown: [], releasing };

  const previewer = await openBundlePreviewer(hub);
  const found = await groupHolds(holding, async (cluster) => {
    const { inventory } = await previewer.reportOf(bus, cluster);
    if (!inventory) return [NO_REPORT];
    const holds = await previewer.preview.heldOn(previewer.reader, cluster, inventory);
    return holdersOn(cluster, false).map((bundle) => holds.find((each) => each.bundle === bundle) ?? HAS_CHANGED);
  });
  return { ...found, releasing };
}
