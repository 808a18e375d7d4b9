import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { FunctionRegistration } from '../../api/registration.js';
import type { Rule } from '../../install/manifests/rbac.js';
import { UsageError } from '../../platform/errors.js';
import type { Manifest } from '../../platform/kube/object.js';
import type { Capabilities } from '../../runtime/loading/capabilities.js';

const LOAD_TIMEOUT = 60_000;

/** A function's declarations, as it will register them. */
export interface DeclaredFunction {
  name: string;
  spec: Omit<FunctionRegistration['spec'], 'paused'>;
  capabilities: Capabilities;
}

export interface WorkerPlan {
  /** The name of its log file. */
  name: string;
  /** The arguments of `clusterbus worker`. */
  sources: string[];
  functions: DeclaredFunction[];
  /** For a user's file: the role that an install would give it, and whether all its functions are `strict`. */
  rights?: { rules: Rule[]; strict: boolean };
}

/** The workers and CRDs that some functions need, as plain data. */
export interface LaunchPlan {
  workers: WorkerPlan[];
  /** The CRDs of the users' kinds that have a schema. */
  crds: Manifest[];
}

export const functionsOf = ({ workers }: LaunchPlan): DeclaredFunction[] =>
  workers.flatMap(({ functions }) => functions);

/**
 * Loads built-in functions and users' files in a child process. This process could import each file only once, and
 * under a test runner with its own module loader it could not import them at all.
 */
export async function launchPlanOf(sources: readonly string[], signal?: AbortSignal): Promise<LaunchPlan> {
  if (sources.length === 0) return { workers: [], crds: [] };
  const child = fork(new URL('launch-plan-main.js', import.meta.url), sources, {
    execArgv: [],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    timeout: LOAD_TIMEOUT,
    killSignal: 'SIGKILL',
    signal,
  });
  let answer = undefined as LaunchPlan | string | undefined;
  let errorOutput = '';
  child.on('message', (message) => (answer = message as LaunchPlan | string));
  child.stderr?.on('data', (chunk: Buffer) => (errorOutput = (errorOutput + String(chunk)).slice(-2000)));
  await Promise.all([once(child, 'exit'), once(child, 'disconnect')]);
  child.stderr?.destroy();
  if (typeof answer === 'object') return answer;
  throw new UsageError(
    answer ??
      `a function's file ended its process, or took over ${LOAD_TIMEOUT / 1000} s to load: ` +
        `do the work in reconcile, not at the top of the file\n${errorOutput}`.trim(),
  );
}
