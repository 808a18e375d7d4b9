import { setMaxListeners } from 'node:events';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { converge, describePending } from '../dev/convergence/converge.js';
import { pendingIn } from '../dev/convergence/pending.js';
import { functionsOf, launchPlanOf } from '../dev/processes/launch-plan.js';
import { startRoles } from '../dev/processes/start-roles.js';
import { openStack, type StackEnv } from '../dev/stack.js';
import { type Duration, toMillis } from '../platform/async/time.js';
import { ownEndpoint } from '../platform/auth/own-kubeconfig.js';
import { Kube } from '../platform/kube/kube.js';
import { Bus } from '../platform/nats/bus.js';
import { readSettings } from '../platform/process/settings.js';
import { builtInNames } from '../runtime/loading/load.js';
import { TestClock } from './clock.js';
import { type TestHub, testHub } from './hub.js';
import { writesOfRerun } from './rerun.js';
import { scratchFolder } from './scratch.js';
import { type Waiting, waiting } from './wait-for.js';

/** `settle` gives up once only the same failures have been left for this long, which is time for three retries. */
const STUCK_AFTER = 4000;
/** How many lines of the logs the message of a timeout shows. */
const LOG_LINES = 10;

interface StackOptions {
  /** Built-in functions by name, and the files of functions or drivers. With none, no role runs. */
  functions?: readonly (string | URL)[];
  /** Further variables for the roles. */
  env?: Record<string, string>;
}

export interface TestStack extends TestHub, Waiting {
  /** A temporary folder, laid out as that of `clusterbus dev`. */
  dir: string;
  /** The variables that point a role or a client at it. */
  env: StackEnv;
  /**
   * Waits until the functions have done all that the hub asks for. Rejects with what keeps failing, or with what is
   * still pending at `timeout` (default: 1m).
   */
  settle(options?: { timeout?: Duration }): Promise<void>;
  /** Settles, runs each function once more on each object, and rejects with whatever those runs wrote. */
  assertIdempotent(options?: { timeout?: Duration }): Promise<void>;
  /** The time that `ctx.now()` gives. */
  now(): Date;
  /** Moves that time ahead in one jump, by a duration or to a `Date`. The runs that become due start: `settle` next. */
  advanceClock(step: Duration | Date): Promise<void>;
  /** What the users' functions have logged, and the other roles' warnings. */
  logs(): string;
  /** Ends its processes, local members too, and deletes the folder. */
  stop(): Promise<void>;
}

function sourceOf(given: string | URL): string {
  if (typeof given !== 'string' || given.startsWith('file:')) return fileURLToPath(given);
  return builtInNames().includes(given) || !given.includes('.') ? given : resolve(given);
}

/** Starts a real hub with the CRDs and the default Propagation, a real bus, and the roles that the functions need. */
export async function startStack(options: StackOptions = {}): Promise<TestStack> {
  const launchPlan = await launchPlanOf((options.functions ?? []).map(sourceOf));
  const functions = functionsOf(launchPlan);
  const scratch = await scratchFolder();
  const lifetime = new AbortController();
  const { signal } = lifetime;
  const lines: string[] = [];
  setMaxListeners(Infinity, signal);
  const cleanups: (() => unknown)[] = [() => scratch.remove()];
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> =>
    (stopped ??= (async () => {
      lifetime.abort(new Error('the stack has been stopped'));
      for (const cleanup of cleanups.toReversed()) await cleanup();
    })());
  try {
    const opened = await openStack({ dir: scratch.dir, crds: launchPlan.crds, disposable: true });
    const { dir, env } = opened;
    const hub = new Kube(ownEndpoint({ kubeconfig: env.KUBECONFIG }));
    cleanups.push(() => hub.close());
    const bus = await Bus.connect(readSettings(env), 'test');
    cleanups.push(() => bus.close());
    const clock = await TestClock.open(dir);
    const clients = {
      hub,
      bus,
      stack: { ...opened, env: { ...options.env, ...env, ...clock.env } },
      since: Date.now(),
      signal,
    };
    if (functions.length > 0) {
      const roles: Promise<void>[] = [];
      const workers = await startRoles(clients, {
        workers: launchPlan.workers,
        courier: functions.some(
          ({ capabilities, spec }) =>
            capabilities.provisionsMembers || spec.sends.length > 0 || spec.reads !== undefined,
        ),
        say: (line) => lines.push(line),
        // A test that passes would never show its logs.
        onMissingRule: (message) => process.stderr.write(`warning: ${message}\n`),
        inBackground: (role) => roles.push(role),
      });
      cleanups.push(() => Promise.all([...roles, workers.ended()]));
    }

    const settle: TestStack['settle'] = async ({ timeout = '1m' } = {}) => {
      if (functions.length === 0) throw new Error('no function runs: start the stack with { functions: [...] }');
      const check = () => pendingIn(clients, functions);
      const pending = await converge(check, { timeout: toMillis(timeout), stuck: STUCK_AFTER, signal });
      if (pending.length > 0) throw new Error(describePending(pending));
    };
    const assertIdempotent: TestStack['assertIdempotent'] = async ({ timeout = '1m' } = {}) => {
      await settle({ timeout });
      const writes = await writesOfRerun(clients, functions, toMillis(timeout));
      if (writes.length > 0) throw new Error(['A second run wrote again:', ...writes].join('\n  '));
      await settle({ timeout });
    };
    const diagnose = async (): Promise<string[]> => {
      const pending = functions.length > 0 ? await pendingIn(clients, functions).catch(() => []) : [];
      const logged = lines.slice(-LOG_LINES).map((line) => `  ${line}`);
      return [
        pending.length > 0 ? describePending(pending) : 'No run is pending.',
        ...(logged.length > 0 ? ['The logs end with:', ...logged] : []),
      ];
    };
    const onHub = testHub(hub, signal);
    return {
      dir,
      env,
      ...onHub,
      ...waiting(onHub, signal, diagnose),
      now: () => clock.now(),
      advanceClock: (step) => clock.advance(step, functions.length > 0 ? clients : undefined),
      settle,
      assertIdempotent,
      logs: () => lines.join('\n'),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
