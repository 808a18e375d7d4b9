// Reads why a workload's pods do not start out of what Kubernetes reports. pods.ts fetches those reports.
import type { KubeObject, Reference } from '../platform/kube/object.js';
import type { LabelSelector } from '../platform/kube/selector.js';

export interface PodProblem {
  reason: 'PodsRefused' | 'Unschedulable' | 'UnboundClaim' | 'ImagePullFailed' | 'CrashLoop' | 'StartFailed';
  /** It leaves out the counts and delays that change with each of Kubernetes' attempts. */
  message: string;
}

interface ReportedCondition {
  type: string;
  status: string;
  message?: string;
}

/** A Deployment or a StatefulSet. */
export interface Workload extends KubeObject {
  spec: { replicas: number; selector: LabelSelector };
  status?: { observedGeneration?: number; conditions?: ReportedCondition[] };
}

interface ContainerState {
  waiting?: { reason?: string; message?: string };
  running?: { startedAt?: string };
  terminated?: { exitCode: number; reason?: string };
}

interface ContainerStatus {
  name: string;
  image: string;
  ready: boolean;
  restartCount: number;
  state?: ContainerState;
  lastState?: ContainerState;
}

export interface Pod extends KubeObject {
  spec: { nodeName?: string; volumes?: { persistentVolumeClaim?: { claimName: string } }[] };
  status?: {
    phase?: string;
    conditions?: ReportedCondition[];
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
}

export interface Claim extends KubeObject {
  status?: { phase?: string };
}

export interface Event extends KubeObject {
  involvedObject: { uid?: string };
  reason?: string;
  message?: string;
  lastTimestamp?: string;
}

/** What is read only if the workload and its pods do not show the cause themselves. */
export interface Lookups {
  claim(name: string): Promise<Claim | undefined>;
  events(): Promise<readonly Event[]>;
}

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'ErrImageNeverPull', 'InvalidImageName'];
const START_FAILURES = ['FailedMount', 'FailedAttachVolume', 'FailedCreatePodSandBox', 'NetworkNotReady'];
/** A container that has been restarted repeatedly is out of its crash loop once it has run for this long. */
const STEADY_AFTER = 60_000;

/** The first cause that keeps one of the workload's pods from being created or from starting. */
export async function problemOf(
  workload: Workload,
  pods: readonly Pod[],
  lookups: Lookups,
  cluster: 'hub' | 'member' = 'hub',
): Promise<PodProblem | undefined> {
  const refusal = await refusalOf(workload, pods, lookups);
  if (refusal)
    return {
      reason: 'PodsRefused',
      message: `the ${cluster} refuses the pods of ${workload.metadata.name}: ${refusal}`,
    };
  for (const pod of pods.toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))) {
    if (pod.metadata.deletionTimestamp || pod.status?.phase === 'Failed') continue;
    const problem = containerProblem(pod) ?? (await pendingProblem(pod, lookups));
    if (problem) return problem;
  }
  return undefined;
}

/** A Deployment reports a refusal of its pods in a condition, and a StatefulSet only in an Event. */
async function refusalOf(workload: Workload, pods: readonly Pod[], lookups: Lookups): Promise<string | undefined> {
  if (workload.kind === 'Deployment')
    return workload.status?.conditions?.find(({ type, status }) => type === 'ReplicaFailure' && status === 'True')
      ?.message;
  if (pods.length >= workload.spec.replicas) return undefined;
  const event = latest(await lookups.events(), workload, ['FailedCreate']);
  const isOutdated = pods.some(({ metadata }) => (metadata.creationTimestamp ?? '') > (event?.lastTimestamp ?? ''));
  return isOutdated ? undefined : event?.message;
}

function containerProblem({ metadata, status = {} }: Pod): PodProblem | undefined {
  for (const container of [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]) {
    const { name, image, state, lastState } = container;
    const { reason = '', message = reason } = state?.waiting ?? {};
    const subject = `the container ${name} of the pod ${metadata.name}`;
    if (PULL_FAILURES.includes(reason)) {
      // Between two attempts, the kubelet repeats the last error after this prefix.
      const cause = message.replace(/^Back-off pulling image "[^"]*": \w+: /, '');
      return {
        reason: 'ImagePullFailed',
        message: `the pod ${metadata.name} cannot pull the image ${image}: ${cause}`,
      };
    }
    const exit = state?.terminated ?? lastState?.terminated;
    if (exit && isCrashing(container)) {
      const how = exit.reason === 'OOMKilled' ? 'runs out of memory: raise its limit' : undefined;
      const logs = `kubectl -n ${metadata.namespace ?? ''} logs ${metadata.name} -c ${name} --previous`;
      return {
        reason: 'CrashLoop',
        message: `${subject} ${how ?? `keeps exiting with code ${exit.exitCode}: see ${logs}`}`,
      };
    }
    if (reason.endsWith('Error')) return { reason: 'StartFailed', message: `${subject} cannot start: ${message}` };
  }
  return undefined;
}

/** The kubelet says CrashLoopBackOff only between two attempts, so this also holds during one. */
function isCrashing({ ready, restartCount, state = {} }: ContainerStatus): boolean {
  if (state.waiting?.reason === 'CrashLoopBackOff') return true;
  const isSteady = Date.now() - Date.parse(state.running?.startedAt ?? '') > STEADY_AFTER;
  return !ready && restartCount >= 2 && !isSteady;
}

async function pendingProblem(pod: Pod, lookups: Lookups): Promise<PodProblem | undefined> {
  const { metadata, spec, status } = pod;
  if (status?.phase !== 'Pending') return undefined;
  if (spec.nodeName) {
    const event = latest(await lookups.events(), pod, START_FAILURES);
    return event && { reason: 'StartFailed', message: `the pod ${metadata.name} cannot start: ${event.message ?? ''}` };
  }
  const unscheduled = status.conditions?.find(
    (each) => each.type === 'PodScheduled' && each.status === 'False',
  )?.message;
  for (const name of (spec.volumes ?? []).flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? [])) {
    const claim = await lookups.claim(name);
    if (claim?.status?.phase !== 'Pending') continue;
    // A claim may itself be waiting for its pod to be scheduled, so being unbound does not make it the cause.
    const cause =
      latest(await lookups.events(), claim, ['ProvisioningFailed', 'FailedBinding'])?.message ??
      (/persistent ?volume/i.test(unscheduled ?? '') ? unscheduled : undefined);
    if (cause) return { reason: 'UnboundClaim', message: `the PersistentVolumeClaim ${name} has no volume: ${cause}` };
  }
  if (unscheduled === undefined) return undefined;
  return { reason: 'Unschedulable', message: `no node can take the pod ${metadata.name}: ${unscheduled}` };
}

/** An object's last Event with one of these reasons. */
export function latest(events: readonly Event[], { metadata }: Reference, reasons: string[]): Event | undefined {
  return events
    .filter(({ involvedObject, reason = '' }) => involvedObject.uid === metadata.uid && reasons.includes(reason))
    .sort((a, b) => (a.lastTimestamp ?? '').localeCompare(b.lastTimestamp ?? ''))
    .at(-1);
}
