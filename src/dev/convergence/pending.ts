import { FleetBundle } from '../../api/fleet-bundle.js';
import { MemberCluster } from '../../api/member-cluster.js';
import { laneName, readLanes } from '../../bus/work-queue.js';
import { rolloutProgress } from '../../model/rollout-progress.js';
import { childOf } from '../../platform/async/signals.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Bus } from '../../platform/nats/bus.js';
import { named } from '../../platform/text/phrases.js';
import { localDriver } from '../local-driver.js';
import type { DeclaredFunction } from '../processes/launch-plan.js';
import { watcherIsLeader } from '../processes/roles.js';
import type { Stack } from '../stack.js';
import type { Pending } from './converge.js';
import { pendingRuns } from './pending-runs.js';
import { Snapshot } from './snapshot.js';

const CHECK_TIMEOUT = 15_000;

/** The conditions that members are to have while these functions run. */
function expectedConditions(functions: DeclaredFunction[]): string[] {
  const provisioned = functions.some(({ capabilities }) => capabilities.provisionsMembers);
  const synced = functions.some(({ capabilities }) => capabilities.deliversPropagations);
  return [...(provisioned ? ['Provisioned', 'Ready'] : []), ...(synced ? ['Synced'] : [])];
}

/** A running stack, with connections to its hub and its bus. */
export interface StackClients {
  hub: Kube;
  bus: Bus;
  stack: Stack;
  /** When the roles were started. */
  since: number;
  signal: AbortSignal;
}

/** The first of these conditions that does not hold for the member's current generation. */
async function pendingMember(cluster: MemberCluster, types: string[], { env }: Stack): Promise<Pending[]> {
  const { metadata, spec, status } = cluster;
  const what = named('MemberCluster', metadata);
  if (spec.paused || types.length === 0) return [];
  if (metadata.deletionTimestamp) return [{ what, why: 'it is being deleted', state: 'blocked' }];
  for (const type of types) {
    const condition = status?.conditions?.find((each) => each.type === type);
    if (condition?.observedGeneration !== metadata.generation || !condition)
      return [{ what, why: `${type} is not reported yet`, state: 'blocked' }];
    const { status: value, reason, message } = condition;
    if (value !== 'True') return [{ what, why: `${type} is ${value} (${reason}): ${message}`, state: 'failing' }];
  }
  // Conditions outlive a restart of the stack, so they may be True for a local member that did not start again.
  const { name, namespace = '', uid } = metadata;
  const member = { name, namespace, uid, config: spec.local };
  if (!spec.local || (await localDriver(env.CLUSTERBUS_LOCAL_DIR).alive?.(member))) return [];
  return [{ what, why: 'its servers do not run', state: 'busy' }];
}

/** A rollout that needs a person counts as failing, since waiting does not help it. */
function pendingBundle(bundle: FleetBundle): Pending[] {
  const { state, reason, message, command } = rolloutProgress(bundle);
  if (state === 'succeeded') return [];
  const isStuck = command !== undefined || (state === 'failed' && reason !== 'Deleting');
  const why = command ? `${message} Run "${command}".` : message;
  return [{ what: named('FleetBundle', bundle.metadata), why, state: isStuck ? 'failing' : 'busy' }];
}

async function findPending(
  { hub, bus, stack, since, signal }: StackClients,
  functions: DeclaredFunction[],
): Promise<Pending[]> {
  if (!(await watcherIsLeader(bus, since))) return [{ what: 'the watcher', why: 'it has not started', state: 'busy' }];
  const snapshot = await Snapshot.take(hub, bus, signal);
  const types = expectedConditions(functions);
  const pending: Pending[] = [];
  for (const cluster of await snapshot.list<MemberCluster>(MemberCluster))
    pending.push(...(await pendingMember(cluster, types, stack)));
  if (functions.some(({ capabilities }) => capabilities.deliversBundles))
    pending.push(...(await snapshot.list<FleetBundle>(FleetBundle)).flatMap(pendingBundle));
  const lanes = await readLanes(bus);
  for (const fn of functions) {
    const { waiting } = lanes.get(laneName(fn.name, 'fresh')) ?? {};
    if (waiting !== 0)
      pending.push({ what: fn.name, why: waiting ? 'it has work queued' : 'it has not started', state: 'busy' });
    pending.push(...(await pendingRuns(fn, snapshot, stack.hub.controllerManager !== undefined)));
  }
  return pending;
}

/** All that has not converged. */
export async function pendingIn(clients: StackClients, functions: DeclaredFunction[]): Promise<Pending[]> {
  const limit = childOf(clients.signal);
  const timer = setTimeout(() => limit.abort(new Error('the hub or the bus does not answer')), CHECK_TIMEOUT);
  try {
    return await findPending({ ...clients, signal: limit.signal }, functions);
  } finally {
    clearTimeout(timer);
    limit.abort();
  }
}
