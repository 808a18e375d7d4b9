import type { MemberCluster, Propagation } from 'clusterbus';
import { conditionOf } from './conditions.js';
import { selectionDigest, selectsMember } from './sending-rules.js';

/** A member's state as far as one Propagation's own objects go. */
export interface Standing {
  state: 'synced' | 'pending' | 'failed' | 'offline';
  message?: string;
}

/** Gives the member's standing for each Propagation that selects it, by that Propagation's name. */
export function standingsOn(cluster: MemberCluster, all: readonly Propagation[]): (name: string) => Standing {
  const ready = conditionOf(cluster, 'Ready');
  if (ready?.status === 'False') return () => ({ state: 'offline', message: ready.message });
  const synced = conditionOf(cluster, 'Synced');
  const { unsynced, selection } = cluster.status ?? {};
  const current = selection === selectionDigest(all.filter((each) => selectsMember(each, cluster)));
  return (name) => {
    // Without `unsynced` the run itself has failed, and that concerns every Propagation.
    const cause = unsynced ? unsynced.find(({ propagation }) => propagation === name) : synced;
    const problem = synced?.status === 'False' ? cause : undefined;
    if (problem && problem.reason !== 'Pending') return { state: 'failed', message: problem.message };
    return { state: current && synced && !problem ? 'synced' : 'pending' };
  };
}
