import { defineKind, type KubeObject, type LabelSelector } from 'clusterbus';

export const VERSION_LABEL = 'app.kubernetes.io/version';

export interface Deployment extends KubeObject {
  spec: {
    replicas: number;
    selector: LabelSelector;
    template: { metadata: { labels?: Record<string, string> }; spec: { containers: { image?: string }[] } };
  };
  status?: {
    observedGeneration?: number;
    replicas?: number;
    updatedReplicas?: number;
    availableReplicas?: number;
    conditions?: { type: string; status: string; reason?: string }[];
  };
}

export const Deployment = defineKind<Deployment>({ apiVersion: 'apps/v1', kind: 'Deployment' });

/**
 * The Deployment's Kubernetes version. It is `undefined` unless the label and the API server's image agree, because an
 * edit of only one is drift and not an upgrade.
 */
export function versionIn({ spec: { template } }: Deployment): string | undefined {
  const label = template.metadata.labels?.[VERSION_LABEL];
  const tags = template.spec.containers.map(({ image = '' }) => /kube-apiserver:(v1\.\d+\.\d+)(@|$)/.exec(image)?.[1]);
  return tags.includes(label) ? label : undefined;
}

/** Whether all the wanted pods are of this generation and available, and no older one is left. */
export function isRolledOut({ metadata, spec, status = {} }: Deployment): boolean {
  const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
  return status.observedGeneration === metadata.generation && counts.every((count) => count && count === spec.replicas);
}
