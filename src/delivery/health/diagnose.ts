// Finds out what an object that is not healthy does not say itself, from its pods, its StorageClass and its Events.
import { hasCode } from '../../platform/kube/api-error.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { Kube, Scope } from '../../platform/kube/kube.js';
import type { KubeObject, Reference } from '../../platform/kube/object.js';
import type { LabelSelector } from '../../platform/kube/selector.js';
import type { Call } from '../../platform/kube/transport.js';
import { type Claim, type Event, latest, type Pod, type PodProblem, problemOf } from '../../sdk/pod-problems.js';
import { hasFinished, isJob } from '../executor/special-kinds.js';
import type { Verdict } from '../wire/verdicts.js';
import { failed, HEALTHY, type Live } from './verdict.js';

export interface Diagnosis {
  cause?: PodProblem;
  /** The names of the pods that were looked at. */
  pods?: string[];
  /** See `Facts`. */
  bindsOnFirstUse?: boolean;
}

export interface Reader {
  kube: Kube;
  call: Call;
}

const POD = { apiVersion: 'v1', kind: 'Pod' };
const CLAIM = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
const EVENT = { apiVersion: 'v1', kind: 'Event' };
const STORAGE_CLASS = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' };

/** The kinds that have pods, by `kindId`. */
export const WORKLOADS = [
  'Deployment.apps',
  'StatefulSet.apps',
  'DaemonSet.apps',
  'ReplicaSet.apps',
  'Job.batch',
  'Pod',
];

export const isClaim = (kind: KindName): boolean => kindId(kind) === CLAIM.kind;

export function canDiagnose(object: Live): boolean {
  if (isJob(object)) return !hasFinished(object);
  if (isClaim(object) || kindId(object) === POD.kind) return true;
  // Until its controller has acted, the pods are those of the last generation.
  return WORKLOADS.includes(kindId(object)) && object.status?.observedGeneration === object.metadata.generation;
}

export const diagnose = (reader: Reader, object: Live): Promise<Diagnosis> =>
  isClaim(object) ? diagnoseClaim(reader, object) : diagnoseWorkload(reader, object);

type Workload = Live<{ replicas: number; selector: LabelSelector }, { desiredNumberScheduled: number }>;

async function diagnoseWorkload(reader: Reader, workload: Workload): Promise<Diagnosis> {
  const { namespace } = workload.metadata;
  const { selector = {}, replicas = workload.status?.desiredNumberScheduled ?? 1 } = workload.spec ?? {};
  const pods =
    workload.kind === POD.kind ? [workload as Pod] : await firstPage<Pod>(reader, POD, { namespace, selector });
  let events: Promise<Event[]> | undefined;
  const cause = await problemOf(
    // If the pods cannot be listed, nothing shows that any is missing.
    { ...workload, spec: { selector, replicas: pods ? replicas : 0 } } as Parameters<typeof problemOf>[0],
    pods ?? [],
    {
      claim: (name) => get<Claim>(reader, { ...CLAIM, metadata: { name, namespace } }),
      events: () => (events ??= eventsOf(reader, namespace, 'type=Warning')),
    },
    'member',
  );
  return { cause, pods: pods?.map(({ metadata }) => metadata.name) };
}

async function diagnoseClaim(reader: Reader, claim: Live<{ storageClassName: string }>): Promise<Diagnosis> {
  const { namespace, uid } = claim.metadata;
  const name = claim.spec?.storageClassName;
  type StorageClass = KubeObject & { volumeBindingMode?: string };
  const storageClass = name ? await get<StorageClass>(reader, { ...STORAGE_CLASS, metadata: { name } }) : undefined;
  const events = await eventsOf(reader, namespace, `involvedObject.uid=${uid}`);
  const why = latest(events, claim, ['ProvisioningFailed', 'FailedBinding'])?.message;
  return {
    bindsOnFirstUse: storageClass?.volumeBindingMode === 'WaitForFirstConsumer',
    cause: why ? { reason: 'UnboundClaim', message: `it has no volume: ${why}` } : undefined,
  };
}

const JOB_FAILURES = ['BackoffLimitExceeded', 'DeadlineExceeded', 'PodFailurePolicy', 'FailedIndexes'];

/** How a Job ended that was removed while nobody watched it. Its Events outlive it, by an hour as a rule. */
export async function endingOfJob(reader: Reader, job: Reference): Promise<Verdict | undefined> {
  const events = await eventsOf(reader, job.metadata.namespace, `involvedObject.uid=${job.metadata.uid ?? ''}`);
  const last = latest(events, job, ['Completed', 'MaxFailedIndexesExceeded', ...JOB_FAILURES]);
  return last && (last.reason === 'Completed' ? HEALTHY : failed(`it has failed: ${last.message ?? ''}`));
}

const eventsOf = async (reader: Reader, namespace: string | undefined, fieldSelector: string): Promise<Event[]> =>
  (await firstPage<Event>(reader, EVENT, { namespace, fieldSelector })) ?? [];

/** Without the right to read something, a diagnosis says less. */
function unlessRefused(error: unknown): undefined {
  if (!hasCode(error, 403, 404)) throw error;
  return undefined;
}

const get = <T extends KubeObject>({ kube, call }: Reader, target: Reference): Promise<T | undefined> =>
  kube.get<T>(target, call).catch(unlessRefused);

/** One cause is enough, and all the pods of a large DaemonSet would be over a member's limit for a list. */
async function firstPage<T extends KubeObject>(reader: Reader, kind: KindName, scope: Scope): Promise<T[] | undefined> {
  try {
    for await (const { items } of reader.kube.pages<T>(kind, { ...scope, ...reader.call })) return items;
    return [];
  } catch (error) {
    return unlessRefused(error);
  }
}
