import { BundleRevision } from '../../api/bundle-revision.js';
import { FleetBundle } from '../../api/fleet-bundle.js';
import { MemberCluster } from '../../api/member-cluster.js';
import { Propagation } from '../../api/propagation.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import { asWatch, type FunctionDefinition } from '../../sdk/function.js';

/** What a function does for a fleet. The rest of clusterbus asks for these, and never for a function by its name. */
export interface Capabilities {
  /** It gets the drivers of users' files, and the `local` driver. */
  usesDrivers: boolean;
  /** It makes members with those drivers, and reports `Provisioned` on them. */
  provisionsMembers: boolean;
  /** It sends members what Propagations select, and reports `Synced` on them. */
  deliversPropagations: boolean;
  /** It sends members the revisions of FleetBundles, and reports `BundlesReady` on them. */
  deliversBundles: boolean;
}

/** Derives a function's capabilities from its definition. */
export function capabilitiesOf(definition: FunctionDefinition): Capabilities {
  const { on, condition, usesDrivers = false, sends = [], watches = [] } = definition;
  const onMembers = kindId(on) === kindId(MemberCluster);
  const isWatched = (kind: KindName): boolean => watches.some((entry) => kindId(asWatch(entry).kind) === kindId(kind));
  return {
    usesDrivers,
    provisionsMembers: onMembers && condition === 'Provisioned' && usesDrivers,
    deliversPropagations: onMembers && condition === 'Synced' && isWatched(Propagation) && sends.length > 0,
    deliversBundles: onMembers && isWatched(FleetBundle) && isWatched(BundleRevision) && sends.length > 0,
  };
}
