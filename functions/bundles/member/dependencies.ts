// `dependsOn`, as it is judged on one member.
import type { FleetBundle, MemberCluster } from 'clusterbus';
import { selectsMember } from '../rollout/target.js';

/** By name. */
export type Bundles = ReadonlyMap<string, FleetBundle>;

/** A chain of `dependsOn` from one bundle to another, with both ends. `undefined` if there is none. */
export function chainOf(bundles: Bundles, from: string, to: string): string[] | undefined {
  const chains = new Map([[from, [from]]]);
  for (const [name, chain] of chains) {
    for (const next of bundles.get(name)?.spec.dependsOn ?? []) {
      if (next === to) return [...chain, to];
      if (!chains.has(next)) chains.set(next, [...chain, next]);
    }
  }
  return undefined;
}

/** Why the bundle may not be installed or upgraded on the member yet, or `undefined` if it may. */
export function whyWaiting(
  { metadata, spec }: FleetBundle,
  { bundles, cluster }: { bundles: Bundles; cluster: MemberCluster },
  isHealthy: (dependency: FleetBundle) => boolean,
): string | undefined {
  const cycle = chainOf(bundles, metadata.name, metadata.name);
  if (cycle) return `dependsOn has a cycle: ${cycle.join(' → ')}. Remove one of these dependencies.`;
  const awaited = [...new Set(spec.dependsOn)].flatMap((name) => {
    const dependency = bundles.get(name);
    if (!dependency) return `${name}, which does not exist`;
    if (dependency.metadata.deletionTimestamp) return `${name}, which is being deleted`;
    if (!selectsMember(dependency, cluster)) return `${name}, which does not select this member`;
    return isHealthy(dependency) ? [] : `${name} to be healthy on this member`;
  });
  return awaited.length > 0 ? `It waits for ${awaited.join(', and for ')}.` : undefined;
}

/** Those of `others` that must leave a member before the bundle does. In a cycle, none waits for another. */
export function dependentsOf(
  { metadata: { name } }: FleetBundle,
  others: readonly string[],
  bundles: Bundles,
): string[] {
  return others.filter((other) => chainOf(bundles, other, name) && !chainOf(bundles, name, other));
}
