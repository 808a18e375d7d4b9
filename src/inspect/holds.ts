// Finds the deletions that are held across the fleet. A condition names only the first few, so each member's are
// worked out again, from the hub and the member's inventory report.
import { MemberCluster } from '../api/member-cluster.js';
import { Propagation } from '../api/propagation.js';
import type { JobName } from '../model/record.js';
import { inParallel } from '../platform/async/parallel.js';
import type { Condition } from '../platform/kube/object.js';
import { digest } from '../platform/text/json.js';
import { named } from '../platform/text/phrases.js';
import type { BundleHold } from '../runtime/loading/bundle-preview.js';
import type { Hold } from '../runtime/loading/preview.js';
import type { InventoryItem } from '../sdk/delivery.js';
import type { Connections } from './connections.js';
import type { Previewer } from './previewer.js';
import { conditionOf } from './status/fleet.js';

/** The annotation on a MemberCluster that takes a release token. */
export const RELEASE = 'clusterbus.io/release-deletions';

export const NO_REPORT = 'it has not reported its inventory to this bus';
export const HAS_CHANGED = 'its hold has just changed, so run this again';

export interface HeldMember {
  cluster: MemberCluster;
  /** Releases exactly its group's objects on this member. */
  token: string;
  /** For a FleetBundle's hold: the bundle's name, and the inventory's `id` of each object. */
  bundle?: { name: string; ids: string[] };
  /** For a hold of `ctx.send`: the job that has it, and the inventory's `id` of each object. */
  sent?: { job: JobName; ids: string[] };
}

/** Members on which the same deletions are held, for the same cause. */
export interface HoldGroup {
  /** The FleetBundle whose deletions they are. */
  bundle?: string;
  /** The function whose `ctx.send` holds them. Those of Propagations have neither. */
  fn?: string;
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

/** With `name`, only that Propagation's deletions. */
export async function findHolds({ hub, bus }: Connections, previewer: Previewer, name?: string): Promise<Holds> {
  const [all, clusters] = await Promise.all([
    hub.list<Propagation>(Propagation),
    hub.list<MemberCluster>(MemberCluster),
  ]);
  const holding = clusters
    .filter((each) => isHolding(each) && !each.metadata.deletionTimestamp)
    .filter(({ status }) => name === undefined || (status?.heldPropagations?.includes(name) ?? true));
  const isReleasing = (cluster: MemberCluster): boolean => holdOf(cluster)?.reason === 'Releasing';

  const found = await groupHolds(
    holding.filter((each) => !isReleasing(each)),
    async (cluster) => {
      const { inventory } = await previewer.reportOf(bus, cluster);
      if (!inventory) return [NO_REPORT];
      const { hold, problems } = await previewer.preview.heldOn(previewer.reader, cluster, { all, name }, inventory);
      return [hold ?? problems[0]?.replace(/\.$/, '') ?? HAS_CHANGED];
    },
  );
  return { ...found, releasing: holding.filter(isReleasing) };
}

/** A hold of `ctx.send`. */
type FunctionHold = Omit<Hold, 'objects'> & { objects: InventoryItem[]; job: JobName };

/** `inspect` gives each of a member's holds, or why it cannot be shown. */
export async function groupHolds(
  holding: readonly MemberCluster[],
  inspect: (cluster: MemberCluster) => Promise<(Hold | BundleHold | FunctionHold | string)[]>,
): Promise<Pick<Holds, 'groups' | 'unknown'>> {
  const groups = new Map<string, HoldGroup>();
  const unknown: Holds['unknown'] = [];
  await inParallel(holding, async (cluster) => {
    for (const hold of new Set(await inspect(cluster))) {
      if (typeof hold === 'string') unknown.push({ cluster, message: hold });
      if (typeof hold === 'string' || hold.objects.length === 0) continue;
      const bundle = 'bundle' in hold ? { name: hold.bundle, ids: hold.objects.map(({ id }) => id) } : undefined;
      const sent = 'job' in hold ? { job: hold.job, ids: hold.objects.map(({ id }) => id) } : undefined;
      const objects = hold.objects.map(({ kind, metadata }) => named(kind, metadata)).sort();
      const key = digest([bundle?.name, sent?.job.fn, hold.cause, objects]);
      const group = groups.get(key) ?? {
        bundle: bundle?.name,
        fn: sent?.job.fn,
        cause: hold.cause,
        objects,
        members: [],
      };
      group.members.push({ cluster, token: hold.token, bundle, sent });
      groups.set(key, group);
    }
  });
  const place = new Map(holding.map((cluster, index) => [cluster, index]));
  const placeOf = (each?: { cluster: MemberCluster }): number => (each && place.get(each.cluster)) ?? 0;
  for (const list of [unknown, ...[...groups.values()].map(({ members }) => members)])
    list.sort((a, b) => placeOf(a) - placeOf(b));
  return {
    groups: [...groups.values()].sort(
      (a, b) => b.members.length - a.members.length || placeOf(a.members[0]) - placeOf(b.members[0]),
    ),
    unknown,
  };
}
