// The holds that members report. It reads their statuses, because the function that sums those up may have stopped.
import type { MemberCluster } from '../../api/member-cluster.js';
import { formatName } from '../../platform/text/phrases.js';
import { heldDeletionsOf } from '../status/deletions.js';

interface HoldOnMember {
  /** Unset if the member does not say whose deletions they are. */
  owner?: { kind: 'Propagation' | 'FleetBundle'; name: string };
  message: string;
}

export interface FleetHold extends Pick<HoldOnMember, 'owner'> {
  members: number;
  example: { member: string; message: string };
}

/** The holds on one member that wait for a person. One that is released already does not. */
export function holdsOn(cluster: MemberCluster): HoldOnMember[] {
  if (cluster.metadata.deletionTimestamp) return [];
  return heldDeletionsOf(cluster).flatMap(({ kind, names, message }): HoldOnMember[] =>
    names.length > 0 ? names.map((name) => ({ owner: { kind, name }, message })) : [{ message }],
  );
}

/** A hold's message begins with a sentence that has its count and its cause. The rest says how to release it. */
export const causeOfHold = (message: string): string => message.replace(/(?<=\.) .*/s, '');

/** One entry for each Propagation or bundle that has deletions held. */
export function fleetHolds(clusters: readonly MemberCluster[]): FleetHold[] {
  const byOwner = new Map<string | undefined, FleetHold>();
  for (const cluster of clusters) {
    for (const { owner, message } of holdsOn(cluster)) {
      const key = owner && `${owner.kind} ${owner.name}`;
      const held = byOwner.get(key) ?? {
        owner,
        members: 0,
        example: { member: formatName(cluster.metadata), message },
      };
      byOwner.set(key, { ...held, members: held.members + 1 });
    }
  }
  return [...byOwner.values()];
}
