// What `clusterbus plan` asks: the rollouts that some bundles would start, and what each member would have at their end.
import type { FleetBundle, Inventory, MemberCluster } from 'clusterbus';
import type { HubReader } from '../member/catalog.js';
import { chainOf } from '../member/dependencies.js';
import { limitsOf, waveOf, wavesOf } from '../rollout/policy.js';
import { selectsMember } from '../rollout/target.js';
import { type Applied, type FutureHub, futureHub } from './future-hub.js';
import { type BundleOnMember, forMember } from './member.js';

function rolloutOf(bundle: FleetBundle, { records, bundles }: FutureHub, clusters: readonly MemberCluster[]) {
  const { name } = bundle.metadata;
  const { now, atEnd } = records.get(name) ?? {};
  const selected = clusters.filter((cluster) => selectsMember(bundle, cluster));
  const waves = wavesOf(bundle).map((wave) => {
    const members = selected.filter((cluster) => waveOf(bundle, cluster) === wave).length;
    return { name: wave.name, members, ...limitsOf(wave, members), soak: wave.soak, approval: wave.approval };
  });
  return {
    name,
    revision: atEnd?.current?.revision ?? 1,
    isNew: atEnd?.current?.revision !== now?.current?.revision,
    failed: atEnd?.failure !== undefined,
    undone: atEnd?.specDigest !== atEnd?.current?.digest,
    cycle: chainOf(bundles, name, name),
    waves,
  };
}

interface Forecast {
  rollouts: ReturnType<typeof rolloutOf>[];
  forMember(cluster: MemberCluster, inventory: Inventory | undefined): Promise<BundleOnMember[]>;
}

export async function forecast(
  hub: HubReader,
  applied: Applied,
  clusters: readonly MemberCluster[],
): Promise<Forecast> {
  const future = await futureHub(hub, applied, clusters);
  return {
    rollouts: applied.bundles.map((bundle) => rolloutOf(bundle, future, clusters)),
    forMember: (cluster: MemberCluster, inventory: Inventory | undefined) => forMember(future, cluster, inventory),
  };
}
