// The default judgement of those of Kubernetes' own kinds that are not healthy by existing. No message has a count,
// because each restart of a pod would change it.
import type { Verdict } from '../wire/verdicts.js';
import {
  conditionOf,
  explained,
  failed,
  HEALTHY,
  type Live,
  NOT_OBSERVED,
  progressing,
  trueCondition,
} from './verdict.js';

/** What a judgement knows besides the object. */
export interface Facts {
  /** Whether the kind has the status subresource, which suggests that a controller reports on it. */
  hasStatus?: boolean;
  /** Set for a short time after the object's generation has changed. It has the status as it was then. */
  recentChange?: Pick<Live, 'status'>;
  /** For a claim: its StorageClass binds a volume only once a pod uses the claim. */
  bindsOnFirstUse?: boolean;
}

type Replicas = Record<'replicas' | 'updatedReplicas' | 'readyReplicas' | 'availableReplicas', number>;

const NOT_UPDATED = progressing('not all of its pods are updated');
const NOT_AVAILABLE = progressing('not all of its pods are available');
const SURPLUS = progressing('some of its old pods are still running');

function deployment(object: Live<{ replicas: number; paused: boolean }, Replicas>, facts: Facts): Verdict {
  const { replicas: wanted = 1, paused } = object.spec ?? {};
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = object.status ?? {};
  if (updatedReplicas >= wanted && replicas <= wanted && availableReplicas >= wanted) return HEALTHY;
  // A return to an earlier ReplicaSet keeps the last rollout's timeout for a moment, under the new generation.
  if (hasTimedOut(object) && !hasTimedOut(facts.recentChange ?? {}))
    return failed('it has made no progress within its deadline');
  if (paused && updatedReplicas < wanted) return progressing('its rollout is paused');
  // During a rolling update, the old pods stay because the new ones are not available.
  return updatedReplicas < wanted ? NOT_UPDATED : availableReplicas < replicas ? NOT_AVAILABLE : SURPLUS;
}

const hasTimedOut = (object: Pick<Live, 'status'>): boolean =>
  conditionOf(object, 'Progressing')?.reason === 'ProgressDeadlineExceeded';

interface Updatable {
  replicas: number;
  updateStrategy: { type?: string; rollingUpdate?: { partition?: number } };
}

/** With `OnDelete`, a person replaces the pods, so they need not be updated. They must still be available. */
const updatesByHand = ({ spec }: Live<Updatable>): boolean => spec?.updateStrategy?.type === 'OnDelete';

function statefulSet(object: Live<Updatable, Replicas>): Verdict {
  const { replicas: wanted = 1, updateStrategy } = object.spec ?? {};
  const {
    replicas = 0,
    updatedReplicas = 0,
    readyReplicas = 0,
    availableReplicas = readyReplicas,
  } = object.status ?? {};
  const toUpdate = updatesByHand(object) ? 0 : wanted - (updateStrategy?.rollingUpdate?.partition ?? 0);
  if (updatedReplicas < toUpdate) return NOT_UPDATED;
  if (availableReplicas < wanted) return NOT_AVAILABLE;
  return replicas > wanted ? SURPLUS : HEALTHY;
}

type Daemons = Record<'desiredNumberScheduled' | 'updatedNumberScheduled' | 'numberAvailable', number>;

function daemonSet(object: Live<Updatable, Daemons>): Verdict {
  const { desiredNumberScheduled: wanted = 0, updatedNumberScheduled = 0, numberAvailable = 0 } = object.status ?? {};
  if (!updatesByHand(object) && updatedNumberScheduled < wanted) return NOT_UPDATED;
  return numberAvailable < wanted ? NOT_AVAILABLE : HEALTHY;
}

function replicaSet({ spec, status }: Live<{ replicas: number }, Replicas>): Verdict {
  const wanted = spec?.replicas ?? 1;
  if ((status?.availableReplicas ?? 0) < wanted) return NOT_AVAILABLE;
  return (status?.replicas ?? 0) > wanted ? SURPLUS : HEALTHY;
}

function pod(object: Live<unknown, { phase: string; reason: string }>): Verdict {
  const { phase, reason } = object.status ?? {};
  if (phase === 'Failed') return failed(reason ? `it has failed: ${reason}` : 'it has failed');
  return phase === 'Succeeded' || trueCondition(object, 'Ready') ? HEALTHY : progressing('it is not ready');
}

function job(object: Live<{ suspend: boolean }, { completionTime: string }>): Verdict {
  const failure = trueCondition(object, 'Failed', 'FailureTarget');
  if (failure) return failed(explained('it has failed', failure));
  if (trueCondition(object, 'Complete', 'SuccessCriteriaMet') ?? object.status?.completionTime) return HEALTHY;
  return object.spec?.suspend ? HEALTHY : progressing('it has not completed');
}

function claim({ metadata, status }: Live<unknown, { phase: string }>, { bindsOnFirstUse }: Facts): Verdict {
  if (status?.phase === 'Lost') return failed('its volume is gone');
  const isUnused = bindsOnFirstUse && !metadata.annotations?.['volume.kubernetes.io/selected-node'];
  return status?.phase === 'Bound' || isUnused ? HEALTHY : progressing('it has no volume');
}

function customResourceDefinition(object: Live): Verdict {
  const names = conditionOf(object, 'NamesAccepted');
  if (names?.status === 'False') return failed(explained('its names are refused', names));
  return trueCondition(object, 'Established') ? HEALTHY : progressing('it is not established');
}

function apiService(object: Live): Verdict {
  const available = conditionOf(object, 'Available');
  return available?.status === 'True' ? HEALTHY : progressing(explained('it is not available', available));
}

type Judge = (object: Live, facts: Facts) => Verdict;

/** For a kind whose controller always sets `observedGeneration`. Without it, all counts are zero and mean nothing. */
const onceObserved =
  (judge: Judge): Judge =>
  (object, facts) =>
    object.status?.observedGeneration ? judge(object, facts) : NOT_OBSERVED;

/** By `kindId`. */
export const BUILT_IN_JUDGES: ReadonlyMap<string, Judge> = new Map<string, Judge>([
  ['Deployment.apps', onceObserved(deployment)],
  ['StatefulSet.apps', onceObserved(statefulSet)],
  ['DaemonSet.apps', onceObserved(daemonSet)],
  ['ReplicaSet.apps', onceObserved(replicaSet)],
  ['PodDisruptionBudget.policy', onceObserved(() => HEALTHY)],
  ['Pod', pod],
  ['Job.batch', job],
  ['PersistentVolumeClaim', claim],
  ['CustomResourceDefinition.apiextensions.k8s.io', customResourceDefinition],
  ['APIService.apiregistration.k8s.io', apiService],
]);
