// The child process of `launchPlanOf`. It sends its parent a LaunchPlan, or an error's message.
import { crdsOf } from '../../api/crds.js';
import { functionRules } from '../../install/manifests/rbac.js';
import { messageOf } from '../../platform/errors.js';
import type { LoadedFunction } from '../../runtime/hosting/host.js';
import { specOf } from '../../runtime/hosting/registration.js';
import { effectiveCapabilities } from '../../runtime/loading/built-ins.js';
import { groupSources, loadFunctions } from '../../runtime/loading/load.js';
import type { LaunchPlan, WorkerPlan } from './launch-plan.js';

const planOf = (name: string, sources: string[], loaded: LoadedFunction[]): WorkerPlan => ({
  name,
  sources,
  functions: loaded.map((each) => ({
    name: each.definition.name,
    spec: specOf(each),
    capabilities: effectiveCapabilities(each.definition),
  })),
});

async function planOfFile(name: string, sources: string[]): Promise<WorkerPlan> {
  const loaded = await loadFunctions(sources);
  const definitions = loaded.map(({ definition }) => definition);
  const rights = { rules: definitions.flatMap(functionRules), strict: definitions.every(({ strict }) => strict) };
  return { ...planOf(`worker-${name}`, sources, loaded), rights };
}

/** Each function's file gets a worker of its own. The built-in functions share one, with the drivers that they use. */
async function buildPlan(sources: string[]): Promise<LaunchPlan> {
  const all = await loadFunctions(sources);
  const workers: WorkerPlan[] = [];
  const shared: string[] = [];
  for (const [name, group] of await groupSources(sources)) {
    if (group.builtIn) shared.push(...group.sources);
    else workers.push(await planOfFile(name, group.sources));
  }
  if (shared.length > 0) workers.unshift(planOf('worker', shared, await loadFunctions(shared)));
  return { workers, crds: crdsOf(all.map(({ definition }) => definition)) };
}

const answer = await buildPlan([...new Set(process.argv.slice(2))]).catch(messageOf);
// A user's file may have left a timer or a socket open.
process.send?.(answer, () => process.exit());
