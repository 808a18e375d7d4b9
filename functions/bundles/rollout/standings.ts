import type { BundleRollout, FleetBundle, MemberCluster } from 'clusterbus';
import { censusOf, type Member } from './census.js';
import { isOwnedBy } from './record.js';

/** The members that a bundle's status only counts, each with its wave. */
export function standingsIn(
  bundle: FleetBundle,
  rollout: BundleRollout | undefined,
  clusters: readonly MemberCluster[],
): (Pick<Member, 'cluster' | 'state' | 'message'> & { wave: string })[] {
  const record = rollout && isOwnedBy(bundle, rollout) ? rollout.spec : { format: 1 as const };
  return censusOf({ bundle, record, now: Date.now() }, clusters).waves.flatMap(({ wave, members }) =>
    members.map(({ cluster, state, message }) => ({ cluster, wave: wave.name, state, message })),
  );
}
