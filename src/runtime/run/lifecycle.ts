import { finalizerOf } from '../../model/owner-labels.js';
import { PermanentError } from '../../platform/errors.js';
import { ApiError } from '../../platform/kube/api-error.js';
import { addFinalizer, hasFinalizer, removeFinalizers } from '../../platform/kube/finalizers.js';
import type { KubeObject, Reference } from '../../platform/kube/object.js';
import { clusterScopedFault, passes } from '../../sdk/filter.js';
import type { FunctionDefinition } from '../../sdk/function.js';
import type { Outcome } from '../../sdk/outcome.js';
import { releaseHolds } from '../context/holds.js';
import { finalizeSteps, hasCleanup, reconcileSteps } from '../steps/pipeline.js';
import type { DependencyTracker } from './dependency-tracker.js';
import type { Run } from './run.js';
import type { RunScope } from './scope.js';

const ABANDON = 'clusterbus.io/abandon';

const hasFinalize = (definition: FunctionDefinition): boolean =>
  definition.finalize !== undefined || (definition.steps?.some(hasCleanup) ?? false);

const needsCleanup = (definition: FunctionDefinition, object: KubeObject): boolean =>
  hasFinalize(definition) && (definition.finalizeIf?.(structuredClone(object)) ?? true);

export const isOutside = ({ filter }: FunctionDefinition, object: KubeObject): boolean =>
  !passes(filter, object.metadata);

/** Whether the function is to clean up after the object, in place of reconciling it. */
export const isLeaving = ({ definition, object }: Pick<RunScope, 'definition' | 'object'>): boolean =>
  object.metadata.deletionTimestamp !== undefined || isOutside(definition, object);

/**
 * Reads the run's object. If the watcher saw it without the finalizer, this adds the finalizer instead, and saves a
 * request by using the reply. That is safe: the hub refuses the write if the UID differs or a deletion has begun.
 */
export async function readObject(
  { definition, hub, call }: Omit<RunScope, 'object'>,
  target: Reference,
  uidWithoutFinalizer: string | undefined,
): Promise<KubeObject | undefined> {
  if (uidWithoutFinalizer && hasFinalize(definition) && !definition.finalizeIf && !definition.filter) {
    try {
      const metadata = { ...target.metadata, uid: uidWithoutFinalizer, resourceVersion: '' };
      return await addFinalizer(hub, { ...target, metadata }, finalizerOf(definition.name), call);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
    }
  }
  return hub.get(target, call);
}

/** Adds the finalizer before the function's first effect, or removes it if the object needs no cleanup any more. */
export async function syncFinalizer(
  scope: Omit<RunScope, 'object'>,
  object: KubeObject,
): Promise<KubeObject | undefined> {
  const { definition, hub, call } = scope;
  const finalizer = finalizerOf(definition.name);
  if (isLeaving({ definition, object })) return object;
  if (needsCleanup(definition, object)) return addFinalizer(hub, object, finalizer, call);
  return removeFinalizers(hub, object, (each) => each === finalizer, call);
}

/**
 * Calls `reconcile`, and prunes after a complete run. For an object that is being deleted or has left the filter,
 * calls `finalize` and removes the finalizer. `lastFailure` is the previous run's message.
 */
export async function reconcileOrFinalize(
  run: Run,
  tracker: DependencyTracker,
  lastFailure: string | undefined,
): Promise<Outcome | undefined> {
  const { scope, reconciled, context } = run;
  const { definition, object, hub, call } = scope;
  const finalizer = finalizerOf(definition.name);

  // Such a filter is a mistake, and must not be taken for a wish to clean up after every object.
  if (definition.filter?.namespaces && !object.metadata.namespace && !object.metadata.deletionTimestamp)
    throw new PermanentError(clusterScopedFault(definition.on.kind));

  if (!isLeaving(scope)) {
    // The function gets a copy, which it may change.
    const outcome = definition.steps
      ? await reconcileSteps(run, definition.steps)
      : await run.invoke(() => definition.reconcile?.(structuredClone(object), context));
    // An outcome (`requeue` or `skip`) means that the run stopped early, so what it did not apply may still be wanted.
    if (!outcome) {
      await run.children.prune();
      await completeSends(run);
      await releaseHolds(scope, object.metadata, tracker, tracker.unclaimed('held'));
      const type = definition.condition;
      if (type && !reconciled.lastSet(type))
        reconciled.status({ conditions: [{ type, status: 'True', reason: 'Reconciled' }] });
    }
    await reconciled.flush();
    return outcome;
  }

  if (hasFinalizer(object, finalizer)) {
    const abandoned = (object.metadata.annotations?.[ABANDON] ?? 'false') !== 'false';
    if (abandoned) {
      const why = lastFailure ? ` Its last attempt said: ${lastFailure}` : '';
      const message = `${definition.name} did not clean up, as ${ABANDON} asks. What it made outside the hub, and its children without an owner reference, are left.${why}`;
      await reconciled.event('Warning', 'Abandoned', message);
    } else if (needsCleanup(definition, object)) {
      const outcome =
        (await finalizeSteps(run, definition.steps ?? [])) ??
        (await run.invoke(() => definition.finalize?.(structuredClone(object), context)));
      // `finalize` has to requeue while it waits for its deletions, so they count whatever it returns.
      await completeSends(run);
      await reconciled.flush();
      if (outcome) return outcome;
    }
  }
  if (!object.metadata.deletionTimestamp) await leaveFilter(run, tracker);
  await removeFinalizers(hub, reconciled.latest, (each) => each === finalizer, call);
  // Held objects (`ctx.hold`) are let go last: while the finalizer is there, `finalize` may run again and need them.
  await releaseHolds(scope, object.metadata, tracker, tracker.withRole('held'));
  return undefined;
}

async function completeSends({ outbox, reconciled }: Run): Promise<void> {
  for (const message of outbox.complete()) await reconciled.event('Warning', 'DeletionsHeld', message);
}

/**
 * The object stays on the hub, so the garbage collector takes none of its children, and its condition would go on to
 * report the last run's result.
 */
async function leaveFilter({ scope, children, reconciled }: Run, tracker: DependencyTracker): Promise<void> {
  await children.prune(tracker.withRole('child'), { onlyOwned: true });
  const { name, condition: type } = scope.definition;
  if (!type || !reconciled.draft().status.conditions?.some((each) => each.type === type)) return;
  const message = `It no longer passes the filter of ${name}.`;
  reconciled.status({ conditions: [{ type, status: 'Unknown', reason: 'FilteredOut', message }] });
  await reconciled.flush();
}
