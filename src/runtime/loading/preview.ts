import type { MemberCluster } from '../../api/member-cluster.js';
import type { Propagation } from '../../api/propagation.js';
import type { KubeObject, Manifest, Reference } from '../../platform/kube/object.js';
import type { Context } from '../../sdk/context.js';
import type { DeliveryRules, Inventory } from '../../sdk/delivery.js';

/** The part of a run's context that a preview may use. None of it writes. */
export type HubReader = Pick<Context, 'list' | 'discover' | 'watch'>;

/** What a run would ask of one member. */
export interface MemberPreview {
  /** The objects that the planned Propagations select. */
  objects: { object: Manifest; adopt: boolean; rules?: DeliveryRules }[];
  /** The UID of the hub's kube-system namespace. */
  source?: string;
  deletions: Reference[];
  /** Why the deletions would be held. */
  held?: string;
  /** The deletions that would be due, but that something forbids. */
  blocked: { object: Reference; cause: string }[];
  problems: string[];
}

/** Deletions on one member that wait for a release, and the token that releases exactly these. */
export interface Hold {
  objects: Reference[];
  cause: string;
  token: string;
}

/**
 * What a function that delivers Propagations exports as `preview`. With it, `clusterbus plan` and `release` get their
 * answers from the code that will carry them out.
 */
export interface Preview {
  selectsMember(propagation: Propagation, cluster: MemberCluster): boolean;
  /** Whether the Propagation's objects are to be deleted from a member that it does not select any more. */
  isLeaving(propagation: Propagation, cluster: MemberCluster): boolean;
  /** `all` are the Propagations that the hub would have, and `names` are those among them that are being planned. */
  forMember(
    hub: HubReader,
    cluster: MemberCluster,
    propagations: { all: readonly Propagation[]; names: ReadonlySet<string> },
    inventory: Inventory | undefined,
  ): Promise<MemberPreview>;
  /** The deletions that are held on a member. With `name`, only that Propagation's. */
  heldOn(
    hub: HubReader,
    cluster: MemberCluster,
    propagations: { all: readonly Propagation[]; name?: string },
    inventory: Inventory,
  ): Promise<{ hold?: Hold; problems: string[] }>;
  /** The copy of a hub's object that a member with these Propagations gets. Without one, why each does not send it. */
  sendingOf(
    hub: HubReader,
    propagations: readonly Propagation[],
    object: KubeObject,
  ): Promise<{ copy?: Manifest; causes: string[] }>;
  /** Gives the member's state for each Propagation that selects it, as that Propagation's status counts it. */
  standingsOn(
    cluster: MemberCluster,
    all: readonly Propagation[],
  ): (propagation: string) => { state: 'synced' | 'pending' | 'failed' | 'offline'; message?: string };
  /** A sentence for each part of the Propagation that matches nothing. */
  gaps(hub: HubReader, propagation: Propagation, clusters: readonly MemberCluster[]): Promise<string[]>;
}
