import { builtInNames, groupSources, loadFunctions } from '../../runtime/loading/load.js';
import type { FunctionDefinition } from '../../sdk/function.js';
import {
  type BusUser,
  COURIER_USER,
  DISPATCHER_USER,
  functionUser,
  readerSubjects,
  WATCHER_USER,
} from '../credentials/rights.js';
import { workloadName } from './names.js';
import { COURIER_RULES, DISPATCHER_RULES, functionRules, type Rule, WATCHER_RULES } from './rbac.js';

/** What runs in pods of its own, with its own account on the hub and its own user on the bus. */
export interface Workload {
  name: string;
  user: BusUser;
  rules: readonly Rule[];
  /** Its memory limit. */
  memory: string;
}

/** A function with its companions. */
export interface FunctionWorkload extends Workload {
  /** The arguments of `clusterbus worker`. There are several only if some are drivers' files. */
  sources: string[];
  definitions: FunctionDefinition[];
}

const role = (user: BusUser, rules: Rule[], memory: string): Workload => ({
  name: workloadName(user.name),
  user,
  rules,
  memory,
});

export const WATCHER = role(WATCHER_USER, WATCHER_RULES, '1Gi');
// The name `clusterbus-courier` is taken: it is the courier's account in a pushed member, and the hub may be one.
export const COURIER = { ...role(COURIER_USER, COURIER_RULES, '1Gi'), name: workloadName('hub-courier') };
export const DISPATCHER = role(DISPATCHER_USER, DISPATCHER_RULES, '512Mi');

export const functionName = (fn: string): string => workloadName(`fn-${fn}`);

/** One workload for each function among the sources. With no sources, one for each built-in function. */
export async function functionWorkloads(given: readonly string[]): Promise<FunctionWorkload[]> {
  const all = given.length > 0 ? [...new Set(given)] : builtInNames();
  // This refuses two functions of one name.
  await loadFunctions(all);
  const byFunction = await groupSources(all);
  return Promise.all(
    [...byFunction].map(async ([fn, { sources }]) => {
      const definitions = (await loadFunctions(sources)).map(({ definition }) => definition);
      const names = definitions.map(({ name }) => name);
      const user = functionUser(
        `fn-${fn}`,
        names,
        definitions.some(({ sends }) => sends?.length),
        definitions.flatMap(readerSubjects),
      );
      return { ...role(user, definitions.flatMap(functionRules), '512Mi'), sources, definitions };
    }),
  );
}
