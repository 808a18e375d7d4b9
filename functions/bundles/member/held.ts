// What `clusterbus release` shows: the deletions that a run would hold on a member, worked out as a run does.
import type { Inventory, InventoryItem, MemberCluster } from 'clusterbus';
import { type HubReader, readCatalog } from './catalog.js';
import type { Course } from './course.js';
import { entryOf } from './entries.js';
import { holdingsOf } from './holdings.js';
import { isHealthyIn, judgeDeletions, planOf } from './plan.js';
import { itemsOf } from './verdict.js';

interface Hold {
  bundle: string;
  objects: InventoryItem[];
  cause: string;
  token: string;
}

export async function heldOn(hub: HubReader, cluster: MemberCluster, inventory: Inventory): Promise<Hold[]> {
  const catalog = await readCatalog(hub, cluster);
  const plan = await planOf({ cluster, catalog, holdings: holdingsOf(inventory), memory: {} });
  // A member that is away was healthy when its deletions were held, and can be given a release for its return.
  const isHealthy = (course: Course): boolean =>
    isHealthyIn(cluster.status?.bundles, course) || entryOf(cluster, course.bundle)?.phase === 'Unknown';
  const withoutTokens = { ...cluster, metadata: { ...cluster.metadata, annotations: undefined } };
  return judgeDeletions({ ...plan, cluster: withoutTokens }, isHealthy).flatMap((verdict) => {
    if (verdict.action !== 'hold') return [];
    const { bundle, cause, token } = verdict;
    return { bundle: bundle.metadata.name, objects: itemsOf(verdict), cause, token };
  });
}
