import { FleetBundle } from '../../api/fleet-bundle.js';
import { MemberCluster } from '../../api/member-cluster.js';
import { Propagation } from '../../api/propagation.js';
import { ownEndpoint } from '../../platform/auth/own-kubeconfig.js';
import { messageOf } from '../../platform/errors.js';
import { Kube } from '../../platform/kube/kube.js';
import type { NamespacedName } from '../../platform/kube/object.js';
import { Bus } from '../../platform/nats/bus.js';
import type { Settings } from '../../platform/process/settings.js';
import { didYouMean } from '../../platform/text/near-matches.js';
import { formatName } from '../../platform/text/phrases.js';
import { type BundlePlan, planBundles } from './bundles.js';
import { Differ } from './diff.js';
import { dryRun } from './dry-run.js';
import type { PlanInput } from './files.js';
import { type ClusterPlan, planPropagations } from './propagations.js';

export interface Plan {
  /** What the Propagations would do. */
  clusters: ClusterPlan[];
  /** Set if any FleetBundle is planned. */
  bundles?: BundlePlan[];
  /** The parts of the files that match nothing, or more than they seem to. */
  warnings: string[];
  notes: string[];
}

/** What the plans of all members share. */
export interface Planning {
  settings: Settings;
  hub: Kube;
  /** Unset if the bus cannot be reached. */
  bus?: Bus;
  members: MemberCluster[];
  /** Whether the user has asked about this member. */
  shown: (cluster: MemberCluster) => boolean;
  /** Set if the user has asked for diffs. */
  differ?: Differ;
}

/** Finds out what would happen on each member, or on `cluster`, if the files were applied. It only reads. */
export async function makePlan(
  input: PlanInput,
  settings: Settings,
  { diff, cluster }: { diff?: boolean; cluster?: NamespacedName },
): Promise<Plan> {
  const { propagations, bundles, others } = input;
  const hub = new Kube(ownEndpoint(settings), settings);
  const planned = bundles.length > 0 ? 'Propagations and FleetBundles' : 'Propagations';
  const notes = others > 0 ? [`Only ${planned} are planned, so ${others} of the objects given are left out.`] : [];
  const [members, storedPropagations, storedBundles] = await Promise.all([
    hub.list<MemberCluster>(MemberCluster),
    propagations.specs.size > 0 ? hub.list<Propagation>(Propagation) : undefined,
    bundles.length > 0 ? hub.list<FleetBundle>(FleetBundle) : undefined,
  ]);
  const only = cluster && formatName(cluster);
  const names = members.map(({ metadata }) => formatName(metadata));
  if (only && !names.includes(only)) throw new Error(`there is no MemberCluster ${only}${didYouMean(only, names)}`);
  notes.push(...(await dryRun(hub, propagations.documents, storedPropagations ?? [])));
  notes.push(
    ...(await dryRun(
      hub,
      bundles.map(({ document }) => document),
      storedBundles ?? [],
    )),
  );
  const bus = await Bus.connect(settings, 'plan').catch((error: unknown) => {
    notes.push(`Members' reports are on the bus: ${messageOf(error)}.`);
    return undefined;
  });
  try {
    const shown = ({ metadata }: MemberCluster): boolean => only === undefined || only === formatName(metadata);
    const planning = { settings, hub, bus, members, shown, differ: diff ? new Differ() : undefined };
    const ofPropagations = storedPropagations && (await planPropagations(propagations, storedPropagations, planning));
    const clusters = ofPropagations?.clusters ?? [];
    const ofBundles = storedBundles && (await planBundles(input, storedBundles, planning, clusters));
    const warnings = [ofPropagations, input, ofBundles].flatMap((each) => each?.warnings ?? []);
    return { clusters, bundles: ofBundles?.bundles, warnings, notes };
  } finally {
    hub.close();
    await bus?.close();
  }
}
