import { BundleRollout } from '../../api/bundle-rollout.js';
import { FleetBundle } from '../../api/fleet-bundle.js';
import { FunctionRegistration } from '../../api/registration.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import { Bus } from '../../platform/nats/bus.js';
import type { Settings } from '../../platform/process/settings.js';
import { builtInsThat } from '../../runtime/loading/built-ins.js';
import { type Availability, availabilityOf, hasValidName, whyNotRunning } from '../status/functions.js';
import { courierProblem, readRoles, watcherProblem } from '../status/roles.js';

/** Another function on FleetBundles, such as one that approves, has nothing to do with their BundleRollouts. */
const decidesRollouts = ({ spec: { on, owns, watches } }: FunctionRegistration): boolean =>
  kindId(on) === kindId(FleetBundle) && [...owns, ...watches].some((kind) => kindId(kind) === kindId(BundleRollout));

/** The function that delivers bundles, and the one that decides their rollouts, as far as they are registered. */
export function bundleFunctions(registrations: FunctionRegistration[]): FunctionRegistration[] {
  const deliverers = builtInsThat('deliversBundles');
  return registrations.filter(
    (each) => hasValidName(each) && (deliverers.includes(each.metadata.name) || decidesRollouts(each)),
  );
}

/**
 * Why no bundle can move, if so: a sentence with the fix. Without `availabilities`, which come from the bus, it can tell
 * only what the hub shows.
 */
export function whyBundlesStand(
  registrations: FunctionRegistration[],
  availabilities: Availability[] = [],
): string | undefined {
  const deliverers = builtInsThat('deliversBundles');
  const start = `start "clusterbus worker ${deliverers.join(' ')}"`;
  const needed = bundleFunctions(registrations);
  if (!needed.some(({ metadata }) => deliverers.includes(metadata.name)))
    return `No function that delivers bundles is registered: ${start}.`;
  if (!needed.some(decidesRollouts)) return `No function that decides rollouts is registered: ${start}.`;
  for (const { metadata, spec } of needed) {
    const { name } = metadata;
    const availability = { ...availabilities.find((each) => each.name === name), name, paused: spec.paused };
    const why = whyNotRunning(availability, deliverers.join(' '));
    if (why) return why;
  }
  return undefined;
}

export interface Probe {
  /** Why no bundle can move. */
  why?: string;
  /** Why some of the members get nothing, and report nothing. */
  unserved?: string;
  /** False if it could not look at everything. */
  seen: boolean;
}

/** `whyBundlesStand` for a command that needs no bus, and may have no credentials for it. It never rejects. */
export async function probeBundleFunctions(hub: Kube, settings: Settings): Promise<Probe> {
  let bus: Bus | undefined;
  try {
    const registrations = await hub.list<FunctionRegistration>(FunctionRegistration);
    const why = whyBundlesStand(registrations);
    if (why) return { why, seen: true };
    const connected = (bus = await Bus.connect(settings, 'rollout'));
    const roles = await readRoles(bus);
    if (watcherProblem(roles)) return { why: watcherProblem(roles), seen: true };
    const all = await Promise.all(bundleFunctions(registrations).map((each) => availabilityOf(connected, each, roles)));
    const unserved = Array.from({ length: roles.couriers.count }, (_, shard) => courierProblem(roles, shard));
    return { why: whyBundlesStand(registrations, all), unserved: unserved.find(Boolean), seen: true };
  } catch {
    return { seen: false };
  } finally {
    await bus?.close();
  }
}
