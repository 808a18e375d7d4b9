import type { MemberCluster, Propagation } from 'clusterbus';
import { hashOf, matchesMember, selectsMember } from './sending-rules.js';

/** The runtime manages this finalizer for `fan-out-status`, and takes it off when `ABANDON` asks. */
export const FINALIZER = 'clusterbus.io/fan-out-status';
export const ABANDON = 'clusterbus.io/abandon';

/** A member's record of one Propagation with `onRemoval: Delete`. It is on the hub, so it outlives the bus. */
export type Removal = NonNullable<NonNullable<MemberCluster['status']>['removals']>[number];

/** A Propagation whose objects are to be deleted from a member, because it is deleted or no longer selects it. */
export interface Leaving {
  propagation: Propagation;
  removal: Removal;
  /** Its `clusterSelector` or `clusterNamespaces` has changed since it last selected the member. */
  edited: boolean;
}

/** The Propagations that concern one member. */
export interface Scope {
  /** Those that select it. */
  propagations: readonly Propagation[];
  leaving: readonly Leaving[];
}

export const deletesOnRemoval = ({ spec }: Propagation): boolean => spec.onRemoval === 'Delete';

export const hasFinalizer = ({ metadata }: Propagation): boolean => metadata.finalizers?.includes(FINALIZER) === true;

const selectorOf = ({ spec }: Propagation): string => hashOf([spec.clusterSelector, spec.clusterNamespaces.toSorted()]);

/** The record of a Propagation that selects the member. */
export function selectedBy(propagation: Propagation): Removal {
  const { name, uid } = propagation.metadata;
  return { propagation: name, uid, selector: selectorOf(propagation), state: 'Selected' };
}

export const scopeOf = (cluster: MemberCluster, all: readonly Propagation[]): Scope => ({
  propagations: all.filter((each) => selectsMember(each, cluster)),
  leaving: all.flatMap((each) => leavingOf(each, cluster) ?? []),
});

/**
 * Only a Propagation that the hub still has can be leaving. One that is just missing proves nothing: it may have been
 * abandoned, or lost in a restore.
 */
export function leavingOf(propagation: Propagation, cluster: MemberCluster): Leaving | undefined {
  if (!deletesOnRemoval(propagation) || selectsMember(propagation, cluster)) return undefined;
  const { uid, deletionTimestamp, annotations } = propagation.metadata;
  const abandoned = (annotations?.[ABANDON] ?? 'false') !== 'false';
  if (deletionTimestamp && (abandoned || !hasFinalizer(propagation))) return undefined;

  const recorded = cluster.status?.removals?.find((each) => each.uid === uid);
  if (recorded) return { propagation, removal: recorded, edited: recorded.selector !== selectorOf(propagation) };
  // A run may have sent objects just before the deletion, and not have written its record.
  const mayHaveSent =
    deletionTimestamp !== undefined &&
    (cluster.metadata.creationTimestamp ?? '') <= deletionTimestamp &&
    matchesMember(propagation, cluster);
  return mayHaveSent ? { propagation, removal: selectedBy(propagation), edited: false } : undefined;
}
