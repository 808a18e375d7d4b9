// What the function that delivers bundles tells `clusterbus plan`.
import type { MemberCluster } from '../../api/member-cluster.js';
import type { Manifest, Reference } from '../../platform/kube/object.js';
import type { DeliveryRules, Inventory, InventoryItem } from '../../sdk/delivery.js';

export interface WaveForecast {
  name: string;
  members: number;
  /** In members, with percentages worked out. */
  maxConcurrent: number;
  maxFailed: number;
  soak?: string;
  approval?: boolean;
}

export interface RolloutForecast {
  /** The bundle's name. */
  name: string;
  /** The newest revision, once the bundle is applied. */
  revision: number;
  isNew: boolean;
  /** That revision's rollout has failed already. */
  failed: boolean;
  /** That revision is an undo, so it has another template than the bundle. */
  undone: boolean;
  /** The bundles of a cycle in `dependsOn`, from this one back to it. */
  cycle?: string[];
  waves: WaveForecast[];
}

type Rules = Pick<DeliveryRules, 'keep' | 'secret'> & { recreate?: boolean };

/** What one bundle would do on one member, if its rollout went well. */
export interface BundleOnMember {
  bundle: string;
  /** Unset if the bundle would no longer select the member. */
  wave?: string;
  /** The revision that the member has. */
  from?: number;
  /**
   * What it would be sent. `implied`: a Namespace that is only there for the objects in it. `holder`: whose the object
   * is, by the member's inventory.
   */
  objects: { object: Manifest; adopt: boolean; rules: Rules; implied?: true; holder?: InventoryItem['origin'] }[];
  /** Its objects at the revision that it has, if the hub still has that. */
  before?: readonly { object: Manifest; rules: Rules }[];
  deletions: Reference[];
  /** Why the deletions would be held. */
  held?: string;
  /** What the bundle would drop, and not delete. */
  orphans: Reference[];
  /** A phrase for each object that another bundle would keep. */
  conflicts: string[];
  /** Why the template cannot be rendered for it. */
  failure?: string;
  /** A sentence on the bundles that it would wait for. */
  waits?: string;
}

export interface Forecast {
  rollouts: RolloutForecast[];
  /** Without an inventory, the member is taken to have the revisions that its status names. */
  forMember(cluster: MemberCluster, inventory: Inventory | undefined): Promise<BundleOnMember[]>;
}
