// Puts together what `status` and the page show, from what was read of the hub and the bus.
import type { FleetBundle } from '../../api/fleet-bundle.js';
import type { MemberCluster } from '../../api/member-cluster.js';
import type { FunctionRegistration } from '../../api/registration.js';
import { counted, some } from '../../platform/text/phrases.js';
import type { BlindSpots } from './blind-spots.js';
import { type BundleSummary, summarizeBundles } from './bundles.js';
import { type ClusterSummary, summarize } from './fleet.js';
import { type FunctionStatus, suspectsAmong } from './functions.js';

export interface FleetState {
  clusters: ClusterSummary[];
  bundles: BundleSummary[];
  functions: FunctionStatus[];
  /** Why what is shown may be out of date, or is not moving. */
  problems: string[];
}

interface Readings {
  clusters: MemberCluster[];
  bundles: Iterable<FleetBundle>;
  /** Why `bundles` may be out of date. */
  bundlesProblem?: string;
  registrations: FunctionRegistration[];
  functions: FunctionStatus[];
  blindSpots: BlindSpots;
  /** What could not be read. */
  problems: string[];
  /** Set if `clusters` are only those of this namespace. */
  namespace?: string;
}

export function heldProblemOf(clusters: ClusterSummary[]): string | undefined {
  const held = clusters.filter((cluster) => cluster.held);
  const commands = [...new Set(held.flatMap((cluster) => cluster.held ?? []).map(({ command }) => `"${command}"`))];
  return held[0] && `Deletions are held on ${counted(held.length, 'member')}: see ${some(commands)}.`;
}

export function fleetStateOf(readings: Readings): FleetState {
  const { functions, blindSpots } = readings;
  const clusters = summarize(readings.clusters, functions, blindSpots);
  const unserved = [...new Set(clusters.map((cluster) => blindSpots.courier(cluster)))].filter(Boolean);
  const doubt = blindSpots.watcher ?? unserved[0] ?? readings.bundlesProblem;
  const bundles = summarizeBundles(readings.bundles, { ...readings, doubt });

  const silent = functions.filter(({ unresponsive }) => unresponsive).map(({ name }) => name);
  const problems = [
    ...readings.problems,
    blindSpots.watcher,
    ...unserved,
    ...clusters.flatMap(({ stale = {} }) => Object.values(stale)),
    silent[0] && `The worker of ${some(silent, 10)} is blocked or frozen. ${suspectsAmong(functions)}`,
    heldProblemOf(clusters),
  ];
  return { clusters, bundles, functions, problems: [...new Set(problems)].filter((each) => each !== undefined) };
}
