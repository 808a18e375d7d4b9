import type { Secret } from 'clusterbus';

/** The labels, annotations and field managers of tools that keep a Secret as their own source has it. */
const TOOLS: Record<string, RegExp> = {
  'Argo CD': /^argocd\b/,
  Flux: /^((kustomize|helm)\.toolkit\.fluxcd\.io\/|(kustomize|helm)-controller$)/,
  Helm: /^(meta\.helm\.sh\/|helm$)/,
  'External Secrets': /^([\w.]+\.)?external-secrets\b/,
  'Sealed Secrets': /^sealedsecrets\.bitnami\.com\//,
  Terraform: /^(HashiCorp|Terraform|terraform-provider)/,
  Pulumi: /^pulumi\b/,
  kapp: /^kapp\.k14s\.io\//,
  'Config Sync': /^(configsync|configmanagement)\.gke\.io\b/,
};

/** Why clusterbus must leave a Secret as it is although `join` printed it, or `undefined` if it may write it. */
export function otherManager(secret: Secret): string | undefined {
  const { labels = {}, annotations = {}, ownerReferences = [] } = secret.metadata;
  const { managedFields = [] } = secret.metadata as { managedFields?: { manager?: string }[] };
  if (secret.immutable) return 'it is immutable';
  const owner = ownerReferences.find(({ kind }) => kind !== 'MemberCluster');
  if (owner) return `${owner.kind} ${owner.name} owns it`;
  const marks = [...Object.keys({ ...labels, ...annotations }), ...managedFields.map(({ manager = '' }) => manager)];
  const known = Object.entries(TOOLS).find(([, pattern]) => marks.some((mark) => pattern.test(mark)))?.[0];
  const tool = known ?? labels['app.kubernetes.io/managed-by'];
  return tool && tool !== 'clusterbus' ? `${tool} manages it` : undefined;
}
