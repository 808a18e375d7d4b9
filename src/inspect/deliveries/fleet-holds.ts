// The holds that members report. They are counted here, because the function that sums them up may have stopped.
import { formatName } from '../../platform/text/phrases.js';
import type { ClusterSummary } from '../status/fleet.js';

export interface FleetHold {
  /** Unset if the members do not say whose deletions they are. */
  owner?: { kind: 'Propagation' | 'FleetBundle' | 'Function'; name: string };
  members: number;
  example: { member: string; message: string };
}

/** A hold's message begins with a sentence that has its count and its cause. The rest says how to release it. */
export const causeOfHold = (message: string): string => message.replace(/(?<=\.) .*/s, '');

/** One entry for each Propagation, bundle or function that has deletions held. */
export function fleetHolds(clusters: readonly ClusterSummary[]): FleetHold[] {
  const byOwner = new Map<string | undefined, FleetHold>();
  for (const cluster of clusters.filter(({ deletion }) => !deletion)) {
    for (const { kind, names, message } of cluster.held ?? []) {
      for (const owner of names.length > 0 ? names.map((name) => ({ kind, name })) : [undefined]) {
        const key = owner && `${kind} ${owner.name}`;
        const held = byOwner.get(key) ?? { owner, members: 0, example: { member: formatName(cluster), message } };
        byOwner.set(key, { ...held, members: held.members + 1 });
      }
    }
  }
  return [...byOwner.values()];
}
