import { aborted, childOf } from '../../platform/async/signals.js';
import { canonical } from '../../platform/text/json.js';
import type { StackClients } from '../convergence/pending.js';
import { FunctionAccounts } from './function-accounts.js';
import type { WorkerPlan } from './launch-plan.js';
import { type Role, superviseRole } from './roles.js';

/** At a quiet LOG_LEVEL a worker never logs that it takes work. One that has run this long is taken to have started. */
const ASSUME_STARTED_AFTER = 15_000;

export interface WorkerOutput extends Pick<Role, 'onMissingRule'> {
  say: (line: string) => void;
}

interface Running {
  plan: WorkerPlan;
  lifetime: AbortController;
  /** Resolves to true once the worker takes work, and to false if it ends before that. */
  started: Promise<boolean>;
  ended: Promise<void>;
}

/** The worker processes of a local stack. They stop when the signal aborts. */
export class Workers {
  #running: Running[] = [];
  readonly #accounts: FunctionAccounts;

  constructor(
    private readonly clients: StackClients,
    private readonly output: WorkerOutput,
  ) {
    this.#accounts = new FunctionAccounts(clients.stack, clients.hub, clients.signal);
  }

  /**
   * Makes the running workers match the plans. A worker is replaced if its plan has changed, or if it runs the file
   * `saved`. It stops only once its replacement takes work, because the file may be broken again before the replacement
   * loads it.
   */
  async run(plans: readonly WorkerPlan[], saved?: string): Promise<void> {
    const wanted = new Map(plans.map((plan) => [canonical(plan), plan]));
    const outdated = this.#running.filter(
      ({ plan }) => plan.sources.some((source) => source === saved) || !wanted.delete(canonical(plan)),
    );
    const starting = [...wanted.values()];
    const variables = await Promise.all(starting.map((plan) => this.#accounts.open(plan)));
    const replacements = starting.map((plan, index) => this.#start(plan, variables[index]));
    this.#running.push(...replacements);
    if (outdated.length > 0) await this.#replace(outdated, replacements);
    await this.#accounts.keepOnly(plans);
  }

  async #replace(outdated: Running[], replacements: Running[]): Promise<void> {
    const working = (await Promise.all(replacements.map(({ started }) => started))).every(Boolean);
    const leaving = working ? outdated : replacements;
    for (const { lifetime } of leaving) lifetime.abort();
    await Promise.all(leaving.map(({ ended }) => ended));
    this.#running = this.#running.filter((each) => !leaving.includes(each));
    if (!working) throw new Error('The new code did not start.');
  }

  #start(plan: WorkerPlan, env: Role['env']): Running {
    const { name, sources } = plan;
    const { say, onMissingRule } = this.output;
    const lifetime = childOf(this.clients.signal);
    const role: Role = { name, args: ['worker', ...sources], env, verbose: name !== 'worker', onMissingRule };
    const started = new Promise<boolean>((resolve) => {
      role.onReady = () => resolve(true);
      role.onExit = () => resolve(false);
      void aborted(lifetime.signal).then(() => resolve(false));
      setTimeout(resolve, ASSUME_STARTED_AFTER, true).unref();
    });
    return { plan, lifetime, started, ended: superviseRole(role, this.clients.stack, lifetime.signal, say) };
  }

  async ended(): Promise<void> {
    await Promise.all(this.#running.map(({ ended }) => ended));
  }
}
