// Judges what the bundles would delete from a member: it goes ahead, or is held until a person releases it.
import { deletionHolds, type Inventory, type InventoryItem, type MemberCluster } from 'clusterbus';
import type { Doubt, Due } from './candidates.js';
import { entryOf } from './entries.js';

/** On a MemberCluster: release tokens, joined by commas. Those for Propagations have an annotation of their own. */
export const RELEASE = 'clusterbus.io/release-bundle-deletions';

export type Verdict = Due &
  (
    | { action: 'none' }
    | { action: 'delete'; token: string; released: boolean }
    /** `cause` follows "because". */
    | { action: 'hold'; token: string; reason: string; cause: string }
  );

export const tokensOf = ({ metadata }: MemberCluster): string[] =>
  metadata.annotations?.[RELEASE]?.split(/[,\s]+/).filter(Boolean) ?? [];

export const itemsOf = ({ objects }: Due): InventoryItem[] => objects.map(({ item }) => item);

const doubts = (name: string): Record<Doubt, string> => ({
  EmptyTemplate: `the FleetBundle ${name} now gives this member no object at all from its manifests`,
  SelectorEdited: `the selector of the FleetBundle ${name} was edited`,
  BundleRecreated: `the objects were sent by an earlier FleetBundle named ${name}`,
  PossibleRename: `a FleetBundle that is new to this member cannot be read, and may be meant to take over from ${name}`,
});

/** Each bundle is judged by itself. But the hourly limit is the member's, so it counts what earlier bundles delete. */
export function verdictsOf(all: readonly Due[], cluster: MemberCluster, inventory: Inventory): Verdict[] {
  let { deletions } = inventory;
  return all.map((due): Verdict => {
    const objects = itemsOf(due);
    if (objects.length === 0) return { ...due, action: 'none' };
    const { metadata, spec } = due.bundle;
    const scope = `FleetBundle ${metadata.name}`;
    const release = tokensOf(cluster).find((token) => deletionHolds.releases(token, objects, inventory, scope));
    if (release) return { ...due, action: 'delete', token: release, released: true };

    const token = deletionHolds.tokenOf(objects, scope);
    const reason = deletionHolds.reasonFor(objects, {
      inventory: { hubRestored: inventory.hubRestored, deletions },
      limit: spec.pruneLimit,
      own: due.doubt,
      heldBefore: entryOf(cluster, due.bundle)?.heldReason !== undefined,
    });
    if (!reason) {
      deletions += objects.length;
      return { ...due, action: 'delete', token, released: false };
    }
    const causes = { ...deletionHolds.causes(spec.pruneLimit), ...doubts(metadata.name) };
    // A restore must not hide an edit that may be a mistake.
    const also = due.doubt && due.doubt !== reason ? `, and ${causes[due.doubt]}` : '';
    return { ...due, action: 'hold', token, reason, cause: causes[reason] + also };
  });
}
