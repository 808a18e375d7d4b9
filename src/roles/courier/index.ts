// The courier role. It runs on the hub, and keeps a link to each member: it applies the member's tasks, or supervises
// the member's agent, and it writes the member's `Ready` condition.
//
// Read this file first. shards/ divides the members between the couriers, fleet.ts hands each member to its shard, and
// links/ serves one member.
import { MemberCluster } from '../../api/member-cluster.js';
import { TASKS_STREAM } from '../../bus/streams.js';
import { requireHub } from '../../bus/topology.js';
import type { Hub } from '../../delivery/inventory/owner.js';
import { HubSecrets } from '../../delivery/secrets/hub-secrets.js';
import { TaskReader } from '../../delivery/wire/task-reader.js';
import { retryForever } from '../../platform/async/retry.js';
import { abortable } from '../../platform/async/signals.js';
import { ownEndpoint } from '../../platform/auth/own-kubeconfig.js';
import { readClusterUid } from '../../platform/kube/identity.js';
import { Kube } from '../../platform/kube/kube.js';
import type { NamespacedName } from '../../platform/kube/object.js';
import { pingKube } from '../../platform/kube/ping.js';
import { Bus, hasBusCode } from '../../platform/nats/bus.js';
import { BusCode } from '../../platform/nats/error-codes.js';
import { pingBus } from '../../platform/nats/ping.js';
import type { RoleContext } from '../../platform/process/role.js';
import { AllowedKinds } from './allowed-kinds.js';
import { Fleet } from './fleet.js';
import { PeriodicTask } from './periodic-task.js';
import { SecretChanges } from './secret-changes.js';
import { takeShards } from './shards/assignment.js';

/** Serves this courier's shards of the fleet until the role stops. */
export async function runCourier(role: RoleContext): Promise<void> {
  const { settings, log, signal, health } = role;
  const hub = new Kube(ownEndpoint(settings), settings);
  health.needs('hub', (timeout) => pingKube(hub, timeout));
  const bus = await Bus.await(settings, 'courier', log, signal);
  health.needs('bus', () => pingBus(bus));
  const courier = { ...role, hub, bus };
  const kinds = new AllowedKinds(courier);
  const secrets = new SecretChanges(courier);
  const hubSecrets = new HubSecrets(hub, signal);
  const owner: Hub = { has: (member) => hasMember(hub, member, signal) };
  const tasks = new TaskReader(bus);
  const fleet = new Fleet({ ...courier, kinds, secrets, hubSecrets, owner, tasks });
  let checking: Promise<void> | undefined;
  const checkBus = (): Promise<void> => (checking ??= checkHub(hub, bus, signal).finally(() => (checking = undefined)));
  const serveShards = async (): Promise<void> => {
    // The other couriers give up shards as soon as they hear of this one, so it must know the members by then.
    await fleet.listed();
    health.started();
    await takeShards(courier, {
      checkBus,
      seesHub: () => fleet.isCurrent,
      serve: (shard, context) => fleet.serve(shard, context),
    });
  };
  try {
    await retryForever(() => abortable(checkBus(), signal), { what: 'take tasks', log, signal });
    owner.uid = await retryForever(() => readClusterUid(hub, signal), { what: 'identify the hub', log, signal });
    log.info('this courier is active');
    const sweeping = new PeriodicTask('look for waiting tasks', settings.lease / 2).run(role, () => tasks.sweep());
    await Promise.all([kinds.follow(), secrets.follow(), fleet.follow(), serveShards(), sweeping]);
  } finally {
    hub.close();
    await bus.close();
  }
}

function hasMember(hub: Kube, { namespace, name }: NamespacedName, signal: AbortSignal): Promise<boolean> {
  return hub.get({ ...MemberCluster, metadata: { namespace, name } }, { signal }).then(Boolean, () => true);
}

/**
 * Throws unless the bus belongs to this hub. A courier of another hub would not find this bus's members there, and
 * would remove their tasks.
 */
async function checkHub(hub: Kube, bus: Bus, signal: AbortSignal): Promise<void> {
  await requireHub(bus, TASKS_STREAM, () => readClusterUid(hub, signal)).catch((error: unknown) => {
    throw hasBusCode(error, BusCode.streamNotFound)
      ? new Error('the bus has no streams; the watcher creates them')
      : error;
  });
}
