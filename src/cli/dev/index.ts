// `clusterbus dev`: starts a local stack from src/dev, prints what happens on it, and stops it on Ctrl-C.
import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { applyAll } from '../../dev/apply.js';
import { converge, describePending } from '../../dev/convergence/converge.js';
import { pendingIn } from '../../dev/convergence/pending.js';
import { readExample } from '../../dev/example-fleet.js';
import { restartMembers } from '../../dev/local-driver.js';
import { onPagePort } from '../../dev/page-port.js';
import { functionsOf, launchPlanOf } from '../../dev/processes/launch-plan.js';
import { superviseServers } from '../../dev/processes/servers.js';
import { startRoles } from '../../dev/processes/start-roles.js';
import { findPrograms } from '../../dev/programs/programs.js';
import { type DevFunctions, reloadOnSave } from '../../dev/reload.js';
import { watchSaves } from '../../dev/saves.js';
import { isFree } from '../../dev/servers/ports.js';
import { openStack, type Stack } from '../../dev/stack.js';
import { packBundles } from '../../install/pack/pack.js';
import { aborted } from '../../platform/async/signals.js';
import { toMillis } from '../../platform/async/time.js';
import { ownEndpoint } from '../../platform/auth/own-kubeconfig.js';
import { messageOf, UsageError } from '../../platform/errors.js';
import { Kube } from '../../platform/kube/kube.js';
import { type Located, readManifests } from '../../platform/kube/manifest-files.js';
import { Bus } from '../../platform/nats/bus.js';
import { readSettings } from '../../platform/process/settings.js';
import { builtInNames } from '../../runtime/loading/load.js';
import { print, say } from '../print/output.js';
import { DEFAULT_PORT, servePage } from '../ui/server.js';
import { untilInterrupted } from './interrupt.js';
import { nextSteps } from './next-steps.js';
import { showEvents, showFleet } from './show.js';

/** `dev` stops waiting for convergence once only the same failures have been left for this long. */
const STUCK_AFTER = 20_000;
const DEMO = fileURLToPath(new URL('../../../../examples/demo', import.meta.url));

export interface DevFlags {
  dir: string;
  bare?: boolean;
  demo?: boolean;
  apply?: string[];
  function?: string[];
  once?: boolean;
  port?: number;
  timeout: string;
}

interface DevInput extends DevFunctions {
  timeout: number;
  objects: Located[];
}

/** Reads all that the user gave, so that a mistake is found before anything starts. */
async function readInput(flags: DevFlags): Promise<DevInput> {
  readSettings();
  if (flags.port && !(await isFree(flags.port).catch(() => false)))
    throw new Error(`port ${flags.port} is in use, or not allowed: give another --port, or none`);
  const demo = flags.demo ? readdirSync(DEMO).filter((name) => name.endsWith('.yaml')) : [];
  const written = [
    ...demo.flatMap((name) => readExample(join(DEMO, name))),
    ...(flags.apply ? readManifests(...flags.apply) : []),
  ];
  const objects = await packBundles(written, { warn: (text) => say(`warning: ${text}`) });
  const files = [...new Set(flags.function?.map((file) => resolve(file)))];
  const sources = flags.bare ? [] : [...files, ...builtInNames()];
  const launchPlan = await launchPlanOf(sources);
  try {
    return { timeout: toMillis(flags.timeout), objects, files, sources, launchPlan };
  } catch (error) {
    throw new UsageError(messageOf(error), { cause: error });
  }
}

/** Runs everything that follows the start of the servers. Long-running work is handed to `inBackground`. */
async function run(
  stack: Stack,
  flags: DevFlags,
  input: DevInput,
  signal: AbortSignal,
  inBackground: (work: Promise<unknown>) => void,
): Promise<void> {
  const hub = new Kube(ownEndpoint({ kubeconfig: stack.env.KUBECONFIG }));
  const bus = await Bus.connect(readSettings(stack.env), 'dev');
  try {
    inBackground(superviseServers(stack, signal, say));
    const serve = (ports: number[]): Promise<string> => servePage({ hub, bus }, signal, ports);
    const page = flags.once
      ? undefined
      : await onPagePort(stack.dir, { given: flags.port, usual: DEFAULT_PORT, say }, serve);
    if (page) say(`Watch the fleet at ${page}`);
    const restarted = restartMembers(stack.env.CLUSTERBUS_LOCAL_DIR, signal, say);
    inBackground(restarted);
    await applyAll(hub, input.objects, signal);
    await restarted;
    if (!flags.bare) {
      // This comes first, so that a file that is saved as soon as its function runs is reloaded like any other.
      const saves = await watchSaves(flags.once ? [] : input.files, signal);
      const clients = { hub, bus, stack, since: Date.now(), signal };
      await showEvents(bus, signal);
      const workers = await startRoles(clients, {
        workers: input.launchPlan.workers,
        courier: true,
        say,
        inBackground,
      });
      inBackground(reloadOnSave(input, saves, { hub, workers, signal, say }).then(() => workers.ended()));
      const check = () => pendingIn(clients, functionsOf(input.launchPlan));
      const pending = await converge(check, { timeout: input.timeout, stuck: STUCK_AFTER, signal });
      await showFleet(hub, signal);
      if (pending.length > 0 && flags.once) throw new Error(describePending(pending));
      say(pending.length > 0 ? describePending(pending) : 'Everything has converged.');
    }
    if (flags.once) return;
    // The demo's next steps need kubectl. The stack does not, so a missing kubectl is not an error.
    const tools = flags.demo ? await findPrograms(['kubectl'], { signal, say }).catch(() => undefined) : undefined;
    signal.throwIfAborted();
    print(nextSteps(stack.dir, { ...flags, ...tools, page }));
    await aborted(signal);
  } finally {
    hub.close();
    await bus.close();
  }
}

export async function dev(flags: DevFlags): Promise<void> {
  const input = await readInput(flags);
  const stop = untilInterrupted();
  const { signal } = stop;
  const background: Promise<unknown>[] = [];
  let failure: Error | undefined;
  // The first failure stops everything. Errors after that are caused by the stop, and are ignored.
  const fail = (error: unknown): void => {
    if (!signal.aborted) failure = error instanceof Error ? error : new Error(messageOf(error));
    stop.abort(failure);
  };
  let finished = false;
  const stack = await openStack({ dir: flags.dir, crds: input.launchPlan.crds, say, signal }).catch(fail);
  if (stack) {
    await run(stack, flags, input, signal, (work) => background.push(work.catch(fail))).then(
      () => (finished = true),
      fail,
    );
    say('Stopping…');
    stop.abort(new Error('dev is stopping'));
    await Promise.all(background);
    await stack.stop();
  }
  if (failure) throw failure;
  if (flags.once && !finished) throw new Error('stopped before everything had converged');
}
