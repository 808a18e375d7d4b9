import type { FleetBundle } from '../../api/fleet-bundle.js';
import type { MemberCluster } from '../../api/member-cluster.js';
import type { FunctionRegistration } from '../../api/registration.js';
import { bundleCondition, rolloutProgress } from '../../model/rollout-progress.js';
import { messageOf } from '../../platform/errors.js';
import { whyBundlesStand } from '../bundles/functions.js';
import type { FunctionStatus } from './functions.js';

export interface BundleSummary {
  name: string;
  health: 'failing' | 'unknown' | 'pending' | 'paused' | 'ready';
  /** The one sentence that says most about its health. */
  message: string;
  revision?: number;
  stableRevision?: number;
  phase?: string;
  members?: number;
  healthy?: number;
  held?: number;
}

type Verdict = [BundleSummary['health'], string];

function healthOf(bundle: FleetBundle, standstill: string | undefined, doubt: string | undefined): Verdict {
  const { state, reason, message, command, status: { failed = 0 } = {} } = rolloutProgress(bundle);
  const held = bundleCondition(bundle, 'DeletionsHeld');
  const isHeld = held?.status === 'True';
  if (state === 'failed' && reason !== 'Deleting') return ['failing', message];
  // Nothing keeps its status current, so even a complete one proves nothing.
  if (standstill) return [state === 'succeeded' ? 'unknown' : 'failing', standstill];
  if (isHeld) return ['pending', state === 'succeeded' ? held.message : `${message} ${held.message}`];
  if (state === 'succeeded' && failed > 0) return ['pending', message];
  if (state === 'succeeded') return doubt ? ['unknown', doubt] : ['ready', message];
  return [reason === 'Paused' ? 'paused' : 'pending', command ? `${message} Run "${command}".` : message];
}

interface Surroundings {
  registrations: FunctionRegistration[];
  functions: FunctionStatus[];
  /** Why what the members report of their bundles may be stale, apart from the functions. */
  doubt?: string;
  /** Only the bundles for the members of this namespace. */
  namespace?: string;
}

export const bundlesUnreadable = (error: unknown): string =>
  `FleetBundles cannot be read, so their rollouts may be missing here: ${messageOf(error)}`;

/** Summarizes each bundle, with the failing ones first. */
export function summarizeBundles(
  bundles: Iterable<FleetBundle>,
  { registrations, functions, doubt, namespace }: Surroundings,
): BundleSummary[] {
  const order = ['failing', 'unknown', 'pending', 'paused', 'ready'];
  const standstill = whyBundlesStand(registrations, functions);
  return [...bundles]
    .filter(({ spec }) => namespace === undefined || spec.clusterNamespaces.includes(namespace))
    .map((bundle): BundleSummary => {
      const [health, message] = healthOf(bundle, standstill, doubt);
      const { revision, stableRevision, phase, members, healthy, held } = bundle.status ?? {};
      return { name: bundle.metadata.name, health, message, revision, stableRevision, phase, members, healthy, held };
    })
    .sort((a, b) => order.indexOf(a.health) - order.indexOf(b.health) || (a.name < b.name ? -1 : 1));
}

/** What a member's bundles mean for its health, unless all is well with them. */
export function bundleTroubleOf({ status }: MemberCluster): ['failing' | 'pending', string] | undefined {
  const ready = status?.conditions?.find(({ type }) => type === 'BundlesReady');
  const entries = status?.bundles ?? [];
  if (ready && ready.status !== 'True') {
    // Any other reason is a failure: of a bundle, or of the function's run.
    const isOnItsWay = ['Unknown', 'Waiting', 'Progressing', 'Removing'].includes(ready.reason);
    return [isOnItsWay ? 'pending' : 'failing', ready.message];
  }
  const held = entries.find((entry) => entry.held);
  return held && ['pending', `Deletions of ${held.name} are held: "clusterbus release ${held.name}" shows them.`];
}
