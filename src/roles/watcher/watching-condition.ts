import { FunctionRegistration } from '../../api/registration.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { ConditionUpdate } from '../../platform/kube/object.js';
import { writeStatus } from '../../platform/kube/status.js';
import { clusterScopedFault } from '../../sdk/filter.js';
import type { LeaderContext } from './leader-context.js';
import type { HubView } from './watches/hub-view.js';

/**
 * Writes the `Watching` condition of each function's registration.
 * `refusalFor` returns a request that the bus refuses the watcher, if that blocks the function.
 */
export async function reportWatching(
  { hub, signal }: LeaderContext,
  all: FunctionRegistration[],
  view: HubView,
  refusalFor: (fn: string) => Error | undefined,
): Promise<void> {
  for (const registration of all) {
    const condition = watching(registration, view, refusalFor(registration.metadata.name));
    if (!condition) continue;
    await writeStatus(hub, registration, { conditions: [condition] }, { signal, manager: 'clusterbus-watcher' });
  }
}

/**
 * Returns `undefined` while the status is unknown. A broken connection is not reported, since the report would need
 * one.
 */
function watching({ spec }: FunctionRegistration, view: HubView, refusal?: Error): ConditionUpdate | undefined {
  if (refusal) return { type: 'Watching', status: 'False', reason: 'BusRefused', message: refusal.message };
  if (spec.filter?.namespaces && view.watchOf(spec.on)?.namespaced === false)
    return { type: 'Watching', status: 'False', reason: 'InvalidFilter', message: clusterScopedFault(spec.on.kind) };
  const kinds = [spec.on, ...spec.owns, ...spec.watches];
  for (const kind of kinds) {
    const { reason, message = '' } = view.watchOf(kind)?.problem ?? {};
    if (reason && reason !== 'WatchFailed')
      return { type: 'Watching', status: 'False', reason, message: `${kindId(kind)}: ${message}` };
  }
  if (!kinds.every((kind) => view.watchOf(kind)?.live)) return undefined;
  return { type: 'Watching', status: 'True', reason: 'Watching', message: 'The watcher follows all of its kinds.' };
}
