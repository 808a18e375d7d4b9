// A status on the hub stays as it is when its writer stops. So a status counts as evidence only while every role that
// keeps it current is at work. This file says which statuses are not evidence now, and why.
import type { FunctionRegistration } from '../../api/registration.js';
import { shardOf } from '../../model/shards.js';
import { toNameTokens } from '../../model/subjects.js';
import type { NamespacedName } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import { builtInsThat } from '../../runtime/loading/built-ins.js';
import { whyBundlesStand } from '../bundles/functions.js';
import { type Availability, availabilityOf, hasValidName, whyNotRunning } from './functions.js';
import { courierProblem, readRoles, type Roles, watcherProblem } from './roles.js';

/** Each cause is a sentence with the fix, and is `undefined` where all works. */
export interface BlindSpots {
  /** Why no function runs at all. */
  watcher?: string;
  /** Why members' `Synced` and `WorkloadsHealthy` may be stale. It includes `watcher`. */
  propagations?: string;
  /** The same for members' `bundles`, and for FleetBundles' statuses. */
  bundles?: string;
  /** Why some of the members, whichever they are, may have no courier that works. */
  couriers?: string;
  /** Why this member's `Ready`, and all else that is known of it, may be stale. */
  courier(member: NamespacedName): string | undefined;
  /** Why this function does not keep its objects' statuses current. */
  ofFunction(name: string): string | undefined;
}

export const NO_BLIND_SPOTS: BlindSpots = { courier: () => undefined, ofFunction: () => undefined };

/** For when the hub or the bus cannot be read. */
export function totalBlindness(cause: string): BlindSpots {
  const causes = { watcher: cause, propagations: cause, bundles: cause, couriers: cause };
  return { ...causes, courier: () => cause, ofFunction: () => cause };
}

export function blindSpotsOf(roles: Roles, registrations: FunctionRegistration[], all: Availability[]): BlindSpots {
  const watcher = watcherProblem(roles);
  const ofFunction = (name: string): string | undefined => {
    const availability = all.find((each) => each.name === name);
    if (watcher) return watcher;
    if (availability) return whyNotRunning(availability);
    return `The function ${name} is not registered: start "clusterbus worker ${name}".`;
  };
  const { count } = roles.couriers;
  const byShard = Array.from({ length: count }, (_, shard) => courierProblem(roles, shard));
  const isUniform = new Set(byShard).size === 1;
  return {
    watcher,
    propagations: builtInsThat('deliversPropagations').map(ofFunction).find(Boolean),
    bundles: watcher ?? whyBundlesStand(registrations, all),
    couriers: byShard.find(Boolean),
    courier: (member) => byShard[isUniform ? 0 : shardOf(toNameTokens(member), count)],
    ofFunction,
  };
}

/** For a caller that has not read the roles and the functions for other purposes. */
export async function readBlindSpots(
  bus: Bus,
  registrations: FunctionRegistration[],
): Promise<{ blindSpots: BlindSpots; availabilities: Availability[]; roles: Roles }> {
  const roles = await readRoles(bus);
  const valid = registrations.filter(hasValidName);
  const availabilities = await Promise.all(valid.map((each) => availabilityOf(bus, each, roles)));
  return { blindSpots: blindSpotsOf(roles, registrations, availabilities), availabilities, roles };
}

/** Why a member's condition of this type may be stale. */
export function whyStale(blindSpots: BlindSpots, member: NamespacedName, type: string): string | undefined {
  const courier = blindSpots.courier(member);
  if (type === 'Ready') return courier;
  if (type === 'BundlesReady') return courier ?? blindSpots.bundles;
  return type === 'Synced' || type === 'WorkloadsHealthy' ? (courier ?? blindSpots.propagations) : undefined;
}
