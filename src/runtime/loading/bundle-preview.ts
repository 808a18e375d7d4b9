import type { FleetBundle } from '../../api/fleet-bundle.js';
import type { MemberCluster } from '../../api/member-cluster.js';

/**
 * What a function that delivers FleetBundles exports as `preview`. With it, `clusterbus pack`, `plan` and `release` get
 * their answers from the code that will carry them out.
 */
export interface BundlePreview {
  selectsMember(bundle: FleetBundle, cluster: MemberCluster): boolean;
}
