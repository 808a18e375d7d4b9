import { MemberCluster } from '../api/member-cluster.js';
import { FunctionRegistration } from '../api/registration.js';
import { READ_RECORDS_TIMEOUT, type Unfinished } from '../bus/backlog.js';
import { listBundles } from '../inspect/bundles/read.js';
import { connected, type Connections } from '../inspect/connections.js';
import { blindSpotsOf } from '../inspect/status/blind-spots.js';
import { bundlesUnreadable } from '../inspect/status/bundles.js';
import { type FleetState, fleetStateOf } from '../inspect/status/fleet-state.js';
import { noteOf, readFunctions } from '../inspect/status/functions.js';
import { LiveFleet } from '../inspect/status/live-fleet.js';
import { readRoles } from '../inspect/status/roles.js';
import { waitForMembers } from '../inspect/status/wait.js';
import { sleep } from '../platform/async/time.js';
import type { Scope } from '../platform/kube/kube.js';
import { parseSelector, parseTimeout } from './arguments.js';
import { jsonText } from './print/output.js';
import { statusText, type View } from './print/status-text.js';
import { waitFailure, waitText } from './print/wait-text.js';
import { clock } from './print/wording.js';
import { untilStopped } from './roles/role.js';

const DEFAULT_TIMEOUT = '3m';

interface StatusFlags extends View {
  context?: string;
  allNamespaces?: boolean;
  watch?: boolean;
  wait?: boolean;
  timeout?: string;
  output?: string;
}

export async function status(flags: StatusFlags): Promise<void> {
  const namespace = flags.allNamespaces ? undefined : flags.namespace;
  const scope = { namespace, selector: parseSelector(flags.selector ?? '') };
  const timeout = timeoutOf(flags);
  await connected('status', flags, async ({ hub, bus, registrations }) => {
    const waited = timeout && (await waitForMembers({ hub, bus }, scope, timeout));
    // This comes first, because it fails at once for credentials that cannot read the bus.
    const roles = await readRoles(bus);
    if (flags.watch) return watch({ hub, bus }, scope, flags);
    const clusters = await hub.list<MemberCluster>(MemberCluster, scope);
    const current = waited ? await hub.list<FunctionRegistration>(FunctionRegistration) : registrations;
    const functions = await readFunctions(bus, current, AbortSignal.timeout(READ_RECORDS_TIMEOUT), roles);
    const problems: string[] = [];
    const bundles = await listBundles(hub).catch((error: unknown) => {
      problems.push(bundlesUnreadable(error));
      return [];
    });
    const blindSpots = blindSpotsOf(roles, current, functions);
    const whole = fleetStateOf({
      clusters,
      bundles,
      registrations: current,
      functions,
      blindSpots,
      problems,
      namespace,
    });
    const state = filterState(whole, scope, flags);
    if (flags.output) process.stdout.write(`${jsonText({ ...state, wait: waited }, 2)}\n`);
    else process.stdout.write(statusText(state, flags) + (waited ? waitText(waited, flags.all) : ''));
    const failure = waited && waitFailure(waited);
    if (failure) throw new Error(failure);
  });
}

/** With `--wait`, a signal that aborts when its time is up. */
function timeoutOf({ wait, timeout }: StatusFlags): AbortSignal | undefined {
  return wait ? parseTimeout(timeout ?? DEFAULT_TIMEOUT) : undefined;
}

/**
 * Implements `--watch`. On a terminal it redraws the screen. Elsewhere it prints the whole status after each change.
 */
async function watch(connections: Connections, scope: Scope, flags: StatusFlags): Promise<void> {
  const signal = untilStopped();
  const fleet = new LiveFleet(connections, { ...scope, signal });
  const { stdout } = process;
  for (let last = ''; !signal.aborted; await sleep(500, signal)) {
    const state = filterState(await fleet.read(), scope, flags);
    const json = jsonText(state);
    if (signal.aborted) return;
    if (stdout.isTTY && !flags.output) {
      const lines = statusText(state, flags)
        .split('\n')
        .slice(0, stdout.rows || undefined);
      // Long lines are cut at the edge, so that each takes one row.
      stdout.write(`\u001b[H\u001b[?7l${lines.map((line) => `\u001b[2K${line}`).join('\n')}\u001b[?7h\u001b[J`);
    } else if (json !== last) {
      stdout.write(flags.output ? `${json}\n` : `--- ${clock(new Date().toISOString())}\n${statusText(state, flags)}`);
    }
    last = json;
  }
}

function filterState(
  { clusters, bundles, functions, problems }: FleetState,
  { namespace }: Scope,
  flags: StatusFlags,
): FleetState {
  const inScope = (each: Unfinished): boolean =>
    namespace === undefined || each.batch !== undefined || each.namespace === namespace;
  return {
    clusters: clusters.filter(({ health }) => !flags.failing || health === 'failing'),
    bundles: bundles.filter(({ health }) => !flags.failing || health === 'failing'),
    functions: functions
      .map((each) => ({
        ...each,
        failing: each.failing.filter(inScope),
        waiting: each.waiting.filter(inScope),
        refused: each.refused.filter(
          (one) => namespace === undefined || [one.namespace, one.member.namespace].includes(namespace),
        ),
      }))
      .filter((each) => !flags.failing || each.failing.length > 0 || noteOf(each)?.fault),
    problems,
  };
}
