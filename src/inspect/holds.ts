// Finds the deletions that are held across the fleet. A condition names only the first few, so each member's are
// worked out again, from the hub and the member's inventory report.
import { MemberCluster } from '../api/member-cluster.js';
import { Propagation } from '../api/propagation.js';
import { inParallel } from '../platform/async/parallel.js';
import type { Condition } from '../platform/kube/object.js';
import { digest } from '../platform/text/json.js';
import { named, quoted, some } from '../platform/text/phrases.js';
import type { Hold } from '../runtime/loading/preview.js';
import type { Connections } from './connections.js';
import type { Previewer } from './previewer.js';
import { conditionOf } from './status/fleet.js';

/** The annotation on a MemberCluster that takes a release token. */
export const RELEASE = 'clusterbus.io/release-deletions';

export interface HeldMember {
  cluster: MemberCluster;
  /** Releases exactly its group's objects on this member. */
  token: string;
}

/** Members on which the same deletions are held, for the same cause. */
export interface HoldGroup {
  cause: string;
  /** Such as `ConfigMap shop/prices`, sorted. */
  objects: string[];
  members: HeldMember[];
}

export interface Holds {
  /** The largest first. */
  groups: HoldGroup[];
  /** The members on which an earlier release is still being carried out. */
  releasing: MemberCluster[];
  /** The members that report a hold that cannot be shown, and so cannot be released. */
  unknown: { cluster: MemberCluster; message: string }[];
}

const holdOf = ({ status }: MemberCluster): Condition | undefined =>
  conditionOf({ conditions: status?.conditions ?? [] }, 'DeletionsHeld');

export const isHolding = (cluster: MemberCluster): boolean => holdOf(cluster)?.status === 'True';

/** With `name`, only that Propagation's deletions. Throws if there is no such Propagation. */
export async function findHolds({ hub, bus }: Connections, previewer: Previewer, name?: string): Promise<Holds> {
  const [all, clusters] = await Promise.all([
    hub.list<Propagation>(Propagation),
    hub.list<MemberCluster>(MemberCluster),
  ]);
  const known = all.map(({ metadata }) => metadata.name);
  if (name !== undefined && !known.includes(name))
    throw new Error(`there is no Propagation named ${quoted(name)} (the hub has ${some(known, 10) || 'none'})`);
  const holding = clusters
    .filter((each) => isHolding(each) && !each.metadata.deletionTimestamp)
    .filter(({ status }) => name === undefined || (status?.heldPropagations?.includes(name) ?? true));
  const isReleasing = (cluster: MemberCluster): boolean => holdOf(cluster)?.reason === 'Releasing';

  /** Returns a member's hold, or why that cannot be shown. */
  const inspect = async (cluster: MemberCluster): Promise<Hold | string> => {
    const { inventory } = await previewer.reportOf(bus, cluster);
    if (!inventory) return 'it has not reported its inventory to this bus';
    const { hold, problems } = await previewer.preview.heldOn(previewer.reader, cluster, { all, name }, inventory);
    return hold ?? problems[0]?.replace(/\.$/, '') ?? 'its hold has just changed, so run this again';
  };
  const groups = new Map<string, HoldGroup>();
  const unknown: Holds['unknown'] = [];
  await inParallel(
    holding.filter((each) => !isReleasing(each)),
    async (cluster) => {
      const hold = await inspect(cluster);
      if (typeof hold === 'string') return void unknown.push({ cluster, message: hold });
      if (hold.objects.length === 0) return;
      const objects = hold.objects.map(({ kind, metadata }) => named(kind, metadata)).sort();
      const key = digest([hold.cause, objects]);
      const group = groups.get(key) ?? { cause: hold.cause, objects, members: [] };
      group.members.push({ cluster, token: hold.token });
      groups.set(key, group);
    },
  );
  const place = new Map(holding.map((cluster, index) => [cluster, index]));
  const placeOf = (each?: { cluster: MemberCluster }): number => (each && place.get(each.cluster)) ?? 0;
  for (const list of [unknown, ...[...groups.values()].map(({ members }) => members)])
    list.sort((a, b) => placeOf(a) - placeOf(b));
  return {
    groups: [...groups.values()].sort(
      (a, b) => b.members.length - a.members.length || placeOf(a.members[0]) - placeOf(b.members[0]),
    ),
    releasing: holding.filter(isReleasing),
    unknown,
  };
}
