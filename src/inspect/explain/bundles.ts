import { FleetBundle } from '../../api/fleet-bundle.js';
import { MemberCluster } from '../../api/member-cluster.js';
import { rolloutProgress, type RolloutProgress } from '../../model/rollout-progress.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { KubeObject } from '../../platform/kube/object.js';
import { formatName } from '../../platform/text/phrases.js';
import type { BlindSpots } from '../status/blind-spots.js';

const MAX_MEMBERS = 10;
const WORST_FIRST = ['Failed', 'Conflict', 'Unknown', 'Waiting', 'Progressing', 'Removing', 'Healthy'];

/** One bundle on one member. */
type Install = NonNullable<NonNullable<MemberCluster['status']>['bundles']>[number] & { cluster: string };

/** What an explanation has about bundles. */
export interface BundleFacts {
  /** For a FleetBundle. `warning` says why no rollout can move. */
  rollout?: RolloutProgress & { warning?: string };
  /** For a MemberCluster, its bundles. For a FleetBundle, the first members on which it needs attention. */
  bundles?: Install[];
  moreBundles?: number;
}

const installsOf = ({ metadata, status }: MemberCluster): Install[] =>
  (status?.bundles ?? []).map((entry) => ({ cluster: formatName(metadata), ...entry }));

export async function bundleFactsOf(
  { hub, blindSpots }: { hub: Kube; blindSpots: BlindSpots },
  object: KubeObject | undefined,
): Promise<BundleFacts> {
  if (object && kindId(object) === kindId(MemberCluster)) {
    const bundles = installsOf(object as MemberCluster);
    return bundles.length > 0 ? { bundles } : {};
  }
  if (!object || kindId(object) !== kindId(FleetBundle)) return {};
  const unwell = (await hub.list<MemberCluster>(MemberCluster))
    .flatMap(installsOf)
    .filter(({ uid, phase, held, message }) => {
      const isWell = phase === 'Removed' || (phase === 'Healthy' && !held && !message);
      return uid === object.metadata.uid && !isWell;
    })
    .sort((a, b) => WORST_FIRST.indexOf(a.phase) - WORST_FIRST.indexOf(b.phase));
  return {
    rollout: { ...rolloutProgress(object as FleetBundle), warning: blindSpots.bundles ?? blindSpots.couriers },
    bundles: unwell.slice(0, MAX_MEMBERS),
    moreBundles: Math.max(0, unwell.length - MAX_MEMBERS),
  };
}
