import type { BundleContent } from '../../api/bundle-content.js';
import type { BundleRollout } from '../../api/bundle-rollout.js';
import type { FleetBundle } from '../../api/fleet-bundle.js';
import type { MemberCluster } from '../../api/member-cluster.js';
import type { KindName } from '../../platform/kube/kind-name.js';
import type { Manifest } from '../../platform/kube/object.js';
import type { Context } from '../../sdk/context.js';
import type { Inventory, InventoryItem } from '../../sdk/delivery.js';
import type { Hold } from './preview.js';
import type { Forecast } from './bundle-forecast.js';

/** `undefined` for a custom kind whose CRD is not at hand. */
export type ScopeOf = (kind: KindName) => 'Cluster' | 'Namespaced' | undefined;

export interface BundleHold extends Hold {
  /** The FleetBundle's name. */
  bundle: string;
  objects: InventoryItem[];
}

export interface TemplateContents {
  /** Every object that some member may get, before any patch. */
  objects: Manifest[];
  /** What this member gets, or why the template cannot be rendered for it. Equal results are the very same array. */
  objectsFor(cluster: MemberCluster): readonly { object: Manifest }[] | string;
}

/**
 * What a function that delivers FleetBundles exports as `preview`. With it, `clusterbus pack`, `plan` and `release` get
 * their answers from the code that will carry them out.
 */
export interface BundlePreview {
  /** A manifest as a member would be sent it. Throws if a bundle cannot hold it. */
  cleanManifest(manifest: Manifest): Manifest;
  /** Knows the kinds of Kubernetes, and those of the CRDs among the objects. */
  scopesAmong(objects: readonly Manifest[]): ScopeOf;
  /** Rejects with an error named `TemplateError` if the template is wrong for every member. */
  loadTemplate(
    template: FleetBundle['spec']['template'],
    contentOf: (name: string) => Promise<BundleContent | undefined>,
  ): Promise<unknown>;
  /** `undefined` if the template is wrong for every member. */
  contentsOf(
    hub: Pick<Context, 'get' | 'list'>,
    template: FleetBundle['spec']['template'],
  ): Promise<TemplateContents | undefined>;
  /** The deletions that each bundle holds on a member. */
  heldOn(hub: Pick<Context, 'get' | 'list'>, cluster: MemberCluster, inventory: Inventory): Promise<BundleHold[]>;
  selectsMember(bundle: FleetBundle, cluster: MemberCluster): boolean;
  /** Each member that the bundle selects, with its wave and its state, as the bundle's status counts them. */
  standingsIn(
    bundle: FleetBundle,
    rollout: BundleRollout | undefined,
    clusters: readonly MemberCluster[],
  ): {
    cluster: MemberCluster;
    wave: string;
    state: 'healthy' | 'progressing' | 'waiting' | 'failed' | 'offline';
    message?: string;
  }[];
  /** What applying these would do. A bundle that replaces a stored one has that one's metadata. */
  forecast(
    hub: Pick<Context, 'get' | 'list'>,
    applied: { bundles: readonly FleetBundle[]; contents: readonly BundleContent[] },
    clusters: readonly MemberCluster[],
  ): Promise<Forecast>;
}
