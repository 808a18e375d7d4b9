import type { Condition, ConditionUpdate } from '../../platform/kube/object.js';
import type { Outcome } from '../../sdk/outcome.js';
import type { Step } from '../../sdk/step.js';
import type { Run } from '../run/run.js';

// A step's condition says whether it still needs cleanup. That is kept on the hub, because the bus may be lost.
const DISABLED = 'Disabled';
const TORN_DOWN = 'TornDown';

/** Runs the steps in order, until one waits or fails. Then prunes the children that complete steps stopped applying. */
export async function reconcileSteps(run: Run, steps: readonly Step[]): Promise<Outcome | undefined> {
  run.steps.retain(steps.map(({ name }) => name));
  // Pruning comes last, so that a child which passes from one step to a later one is not deleted on the way.
  const prune = async (): Promise<void> => {
    if (!run.children.partial) await run.steps.prune((unwanted) => run.children.prune(unwanted));
  };
  const outcome = await eachStep(run, steps, async (step) =>
    (await isWanted(run, step)) ? perform(run, step) : disable(run, step),
  ).catch(async (error: unknown) => {
    // The step's failure is the one to report, and its retry prunes again.
    await prune().catch(() => undefined);
    throw error;
  });
  await prune();
  return outcome;
}

/** Finalizes the steps in reverse order. Each one's condition is written to the hub before the next one begins. */
export function finalizeSteps(run: Run, steps: readonly Step[]): Promise<Outcome | undefined> {
  return eachStep(run, steps.filter(hasCleanup).reverse(), async (step) => {
    const reason = conditionOf(run, step)?.reason;
    if (reason === TORN_DOWN || reason === DISABLED) return undefined;
    // A step without a condition may still have run, if the object was restored without its status.
    if (reason === undefined && !(await isWanted(run, step))) return undefined;
    const outcome = await run.invoke(() => step.finalize?.(run.reconciled.draft(), run.context));
    if (outcome) return outcome;
    report(run, step.name, { status: 'False', reason: TORN_DOWN });
    await run.reconciled.flush();
    return undefined;
  });
}

/** Calls `act` for each step until one returns an outcome, and shows in the conditions what that step waits for. */
async function eachStep(
  run: Run,
  steps: readonly Step[],
  act: (step: Step) => Promise<Outcome | undefined>,
): Promise<Outcome | undefined> {
  const { reconciled, scope } = run;
  const overall = scope.definition.condition;
  for (const step of steps) {
    run.step = step.name;
    const outcome = await act(step);
    run.step = undefined;
    if (!outcome) continue;
    run.waitingStep = step.name;
    const own = reconciled.lastSet(step.name);
    const explained = own && own.status !== 'True';
    const { reason, message } = explained ? own : { reason: 'Waiting', message: outcome.reason };
    if (!explained) report(run, step.name, { status: 'False', reason, message });
    if (overall && !reconciled.lastSet(overall)) report(run, overall, { status: 'False', reason, message });
    return outcome;
  }
  return undefined;
}

async function perform(run: Run, step: Step): Promise<Outcome | undefined> {
  const { reconciled, context, steps } = run;
  const inputs = step.inputs && context.fingerprint([await run.call(() => step.inputs?.(reconciled.draft(), context))]);
  const before = conditionOf(run, step);
  if (inputs !== undefined && before?.status === 'True' && steps.skip(step.name, inputs)) {
    report(run, step.name, before);
    return undefined;
  }
  // The condition is written before the first effect, so that `finalize` runs if this run dies and `when` turns false.
  // Likewise for a step that was torn down, when its object is back in the filter.
  const mustAnnounce = before?.reason === TORN_DOWN || (step.when && !mayHaveRun(before));
  if (step.finalize && mustAnnounce) await reconciled.announce(step.name);
  steps.begin(step.name);
  const outcome = await run.invoke(() => step.reconcile(reconciled.draft(), context));
  if (outcome) return outcome;
  steps.complete(inputs, run.children.partial);
  if (!reconciled.lastSet(step.name)) report(run, step.name, { status: 'True', reason: 'Reconciled' });
  return undefined;
}

/** Cleans up after a step whose `when` is false. It completes without children, so those that it had are pruned. */
async function disable(run: Run, step: Step): Promise<Outcome | undefined> {
  run.steps.begin(step.name);
  if (mayHaveRun(conditionOf(run, step))) {
    const outcome = await run.invoke(() => step.finalize?.(run.reconciled.draft(), run.context));
    if (outcome) return outcome;
  }
  run.steps.complete(undefined, run.children.partial);
  report(run, step.name, { status: 'False', reason: DISABLED });
  return undefined;
}

export const hasCleanup = (step: Step): boolean => step.finalize !== undefined;

const mayHaveRun = (condition: Condition | undefined): boolean =>
  condition !== undefined && condition.reason !== DISABLED && condition.reason !== TORN_DOWN;

async function isWanted(run: Run, step: Step): Promise<boolean> {
  return !step.when || run.call(() => step.when?.(run.reconciled.draft(), run.context) ?? false);
}

function conditionOf(run: Run, { name }: Step): Condition | undefined {
  return run.reconciled.draft().status.conditions?.find(({ type }) => type === name);
}

function report(run: Run, type: string, { status, reason, message }: Omit<ConditionUpdate, 'type'>): void {
  run.reconciled.status({ conditions: [{ type, status, reason, message }] });
}
