import type { Condition, KubeObject } from '../platform/kube/object.js';
import type { Context } from './context.js';
import { defineKind } from './kind.js';
import { type Claim, type Event, type Pod, type PodProblem, problemOf, type Workload } from './pod-problems.js';

const Pod = defineKind<Pod>({ apiVersion: 'v1', kind: 'Pod' });
const Claim = defineKind<Claim>({ apiVersion: 'v1', kind: 'PersistentVolumeClaim' });
const Event = defineKind<Event>({ apiVersion: 'v1', kind: 'Event' });

const MIN_INTERVAL = 2000;
const MAX_INTERVAL = 30_000;

/**
 * Says why the pods of a Deployment or a StatefulSet cannot start, or returns `undefined` if nothing shows a fault.
 * Call it only while the run's `object` waits for that `workload`, which must be its child.
 *
 * It schedules another run, because watching would put every pod and Event of the hub on the bus. The function needs
 * `permissions` to list pods and events, and to get persistentvolumeclaims if the pods have any.
 */
export async function diagnosePods(
  object: KubeObject & { status?: { conditions?: Condition[] } },
  ctx: Pick<Context, 'get' | 'list' | 'runAgainIn'>,
  workload: Workload,
): Promise<PodProblem | undefined> {
  const { metadata, spec, status } = workload;
  // The workload's controller has not acted yet. Its first status causes another run.
  if (status?.observedGeneration === undefined) return undefined;
  const { namespace } = metadata;
  const pods = await ctx.list(Pod, { namespace, selector: spec.selector, unwatched: true });

  // Most faults show soon after a change, so the interval grows with the time since the last one.
  const changes = [
    ...[workload, ...pods].map((each) => each.metadata.creationTimestamp),
    ...(object.status?.conditions ?? []).map(({ lastTransitionTime }) => lastTransitionTime),
  ];
  const unchangedFor = Date.now() - Math.max(...changes.map((time) => Date.parse(time ?? '') || 0));
  ctx.runAgainIn(Math.min(Math.max(Math.round(unchangedFor / 4), MIN_INTERVAL), MAX_INTERVAL));

  let events: Promise<readonly Event[]> | undefined;
  return problemOf(workload, pods, {
    claim: (name) => ctx.get(Claim, name, { namespace, unwatched: true }),
    events: () => (events ??= ctx.list(Event, { namespace, unwatched: true })),
  });
}
