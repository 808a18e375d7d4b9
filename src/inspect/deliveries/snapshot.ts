import { BundleRollout } from '../../api/bundle-rollout.js';
import type { FleetBundle } from '../../api/fleet-bundle.js';
import type { MemberCluster } from '../../api/member-cluster.js';
import { Propagation } from '../../api/propagation.js';
import { FunctionRegistration } from '../../api/registration.js';
import { abortable } from '../../platform/async/signals.js';
import { messageOf } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import { formatName } from '../../platform/text/phrases.js';
import { loadPreview } from '../../runtime/loading/load.js';
import type { Connections } from '../connections.js';
import { totalBlindness } from '../status/blind-spots.js';
import type { BundleSummary } from '../status/bundles.js';
import { type FleetState, LiveFleet, WatchedKind } from '../status/live-fleet.js';
import { type BundleMember, bundleMembers } from './bundle-members.js';
import { Evidence } from './evidence.js';
import { type FleetHold, fleetHolds } from './fleet-holds.js';
import { type PropagationSummary, summarizePropagations } from './propagations.js';

const HUB_TIMEOUT = 3000;

export interface Snapshot extends FleetState {
  propagations: PropagationSummary[];
  /** One for each of `bundles`. */
  rollouts: { summary: BundleSummary; bundle: FleetBundle; members: BundleMember[] }[];
  holds: FleetHold[];
  memberClusters: MemberCluster[];
  registrations: FunctionRegistration[];
  /** Both the hub and the bus have answered. If not, `problems` says why. */
  isCurrent: boolean;
  /** When that was last so, in milliseconds since 1970. */
  currentAt: number;
}

/** A hub of an earlier release may lack the kind, which is no problem. */
const whyUnread = (kinds: string, { error }: { error?: unknown }): string | undefined =>
  error && !hasCode(error, 404)
    ? `${kinds} cannot be read, so this may be out of date: ${messageOf(error)}`
    : undefined;

/** The fleet with all that is delivered to it, for a caller that reads it repeatedly. */
export class Snapshots {
  readonly #fleet: LiveFleet;
  readonly #propagations: WatchedKind<Propagation>;
  readonly #rollouts: WatchedKind<BundleRollout>;
  #currentAt = Date.now();

  constructor(
    private readonly connections: Connections,
    signal: AbortSignal,
  ) {
    this.#fleet = new LiveFleet(connections, { signal });
    this.#propagations = new WatchedKind(connections.hub, Propagation, { signal });
    this.#rollouts = new WatchedKind(connections.hub, BundleRollout, { signal });
  }

  async read(): Promise<Snapshot> {
    const began = Date.now();
    const [hubProblem, forPropagations, forBundles] = await Promise.all([
      this.#probeHub(),
      loadPreview('deliversPropagations'),
      loadPreview('deliversBundles'),
      this.#propagations.firstList,
      this.#rollouts.firstList,
    ]);
    const registrations = await this.#fleet.registrations();
    const state = await this.#fleet.read(hubProblem);
    const { watched } = this.#fleet;
    const isCurrent = watched.isCurrent && !hubProblem;
    if (isCurrent) this.#currentAt = began;

    const memberClusters = state.clusters.flatMap((summary) => watched.clusters.get(formatName(summary)) ?? []);
    const blindSpots = hubProblem ? totalBlindness(hubProblem) : this.#fleet.blindSpots;
    const noPropagations = whyUnread('Propagations', this.#propagations);
    const noRollouts = whyUnread('BundleRollouts', this.#rollouts);
    const bundleEvidence = new Evidence(blindSpots, blindSpots.bundles ?? this.#fleet.bundlesProblem ?? noRollouts);
    // A hub that is away is one problem, and not one for each kind.
    const unread = isCurrent ? [noPropagations, noRollouts].filter((each) => each !== undefined) : [];
    return {
      ...state,
      problems: [...state.problems, ...unread],
      propagations: summarizePropagations([...this.#propagations.objects.values()], memberClusters, {
        preview: forPropagations.preview,
        evidence: new Evidence(blindSpots, blindSpots.propagations ?? noPropagations),
      }),
      rollouts: state.bundles.flatMap((summary) => {
        const bundle = watched.bundles.get(summary.name);
        if (!bundle) return [];
        const standings = forBundles.preview.standingsIn(
          bundle,
          this.#rollouts.objects.get(summary.name),
          memberClusters,
        );
        const members = bundleMembers(bundle, memberClusters, standings, bundleEvidence);
        return { summary: bundleEvidence.doubtSummary(summary, members), bundle, members };
      }),
      holds: fleetHolds(state.clusters),
      memberClusters,
      registrations,
      isCurrent,
      currentAt: this.#currentAt,
    };
  }

  /** The watch of a hub that hangs is only silent, like that of a fleet at rest. This list needs an answer from etcd. */
  async #probeHub(): Promise<string | undefined> {
    const signal = AbortSignal.timeout(HUB_TIMEOUT);
    try {
      await abortable(this.connections.hub.list(FunctionRegistration, { metadataOnly: true, signal }), signal);
      return undefined;
    } catch (error) {
      const why = signal.aborted ? `it did not answer within ${HUB_TIMEOUT / 1000} s` : messageOf(error);
      return `The hub cannot be read, so this may be out of date: ${why}`;
    }
  }
}
