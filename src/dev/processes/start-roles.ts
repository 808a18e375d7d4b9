import { sleep } from '../../platform/async/time.js';
import type { StackClients } from '../convergence/pending.js';
import type { WorkerPlan } from './launch-plan.js';
import { superviseRole, watcherIsLeader } from './roles.js';
import { type WorkerOutput, Workers } from './workers.js';

const WATCHER_WAIT = 10_000;

interface RoleOptions extends WorkerOutput {
  workers: readonly WorkerPlan[];
  courier: boolean;
  /** Is given a promise for the watcher and one for the courier. Each resolves when the signal has stopped its role. */
  inBackground: (running: Promise<void>) => void;
}

/**
 * Starts the watcher, and then the other roles. Any order would work, but a role that starts before the watcher warns
 * that the streams are missing.
 */
export async function startRoles(clients: StackClients, options: RoleOptions): Promise<Workers> {
  const { bus, stack, since, signal } = clients;
  const start = (name: string): void =>
    options.inBackground(superviseRole({ name, args: [name] }, stack, signal, options.say));
  start('watcher');
  while (!(await watcherIsLeader(bus, since)) && Date.now() < since + WATCHER_WAIT && !signal.aborted) await sleep(50);
  if (options.courier) start('courier');
  const workers = new Workers(clients, options);
  await workers.run(options.workers);
  return workers;
}
