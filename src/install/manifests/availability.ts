import type { Manifest } from '../../platform/kube/object.js';
import { labelsOf, metadataOf } from './names.js';

/**
 * Lets drains take one of a workload's pods at a time. Unlike `minAvailable`, this also lets a single replica go. A pod
 * that is not ready may always go, or a workload that cannot start would keep its nodes from being drained.
 */
export function disruptionBudget(name: string): Manifest {
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: metadataOf(name),
    spec: { selector: { matchLabels: labelsOf(name) }, maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow' },
  };
}

/**
 * The pod fields that spread a workload over nodes and zones. Both are preferences, so one node can take every replica.
 *
 * Zones are not a second spread constraint: the scheduler ignores all of a pod's constraints on a node that lacks the
 * label of one of them, so a cluster without zones would get no spreading at all.
 */
export function spreading(name: string): object {
  const labelSelector = { matchLabels: labelsOf(name) };
  const sameZone = { topologyKey: 'topology.kubernetes.io/zone', labelSelector };
  return {
    topologySpreadConstraints: [
      {
        topologyKey: 'kubernetes.io/hostname',
        maxSkew: 1,
        whenUnsatisfiable: 'ScheduleAnyway',
        labelSelector,
        // During a Deployment's rollout, the pods that are about to go do not count.
        matchLabelKeys: ['pod-template-hash'],
      },
    ],
    affinity: {
      podAntiAffinity: {
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: sameZone }],
      },
    },
  };
}
