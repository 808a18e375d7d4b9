import { basename } from 'node:path';
import { messageOf } from '../platform/errors.js';
import type { Kube } from '../platform/kube/kube.js';
import { installOwnCrds } from './install-crds.js';
import { functionsOf, type LaunchPlan, launchPlanOf } from './processes/launch-plan.js';
import type { Workers } from './processes/workers.js';
import type { Saves } from './saves.js';

/** The functions that `dev` runs. Each reload replaces `launchPlan`. */
export interface DevFunctions {
  /** The users' files among `sources`. */
  files: string[];
  sources: string[];
  launchPlan: LaunchPlan;
}

/**
 * Updates the workers and the CRDs for each of the `saves`. While a file is broken, the last good code keeps running.
 */
export async function reloadOnSave(
  functions: DevFunctions,
  saves: Saves,
  { hub, workers, signal, say }: { hub: Kube; workers: Workers; signal: AbortSignal; say: (message: string) => void },
): Promise<void> {
  const reload = async (saved?: string): Promise<void> => {
    try {
      const launchPlan = await launchPlanOf(functions.sources, signal);
      await installOwnCrds(hub, launchPlan.crds, { say: saved ? say : undefined, signal });
      const names = functionsOf(launchPlan).map(({ name }) => name);
      const dropped = functionsOf(functions.launchPlan).filter(({ name }) => !names.includes(name));
      await workers.run(launchPlan.workers, saved);
      functions.launchPlan = launchPlan;
      if (saved) say(`Reloaded ${basename(saved)}.`);
      for (const { name } of dropped)
        say(`No file defines ${name} any more. To release its finalizers, run "clusterbus remove ${name}".`);
    } catch (error) {
      if (!signal.aborted) say(`${messageOf(error)}\nThe last good code goes on until the next save.`);
    }
  };
  for await (const [saved] of saves) if (!signal.aborted) await reload(saved);
}
