// The labels and annotations that bind an object to the hub. On a member, they would make a tool such as Helm treat the
// copy as its own.
import type { Propagation } from 'clusterbus';

/** Never copied, whatever a Propagation says. */
const RESERVED = [
  'kubernetes.io/metadata.name',
  'clusterbus.io/managed',
  'clusterbus.io/function',
  'clusterbus.io/owner',
  'clusterbus.io/created-for',
  'clusterbus.io/inventory',
  'sent.clusterbus.io/*',
];

const BUILT_IN = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'applyset.kubernetes.io/*',
  'helm.sh/*',
  'meta.helm.sh/*',
  'fluxcd.io/*',
  '*.fluxcd.io/*',
  'argocd.argoproj.io/*',
  'cattle.io/*',
  '*.cattle.io/*',
  'karmada.io/*',
  '*.karmada.io/*',
  'apps.open-cluster-management.io/*',
  'kapp.k14s.io/*',
  'config.k8s.io/owning-inventory',
  'configmanagement.gke.io/*',
  'configsync.gke.io/*',
  'cloud.google.com/neg-status',
  'olm.operatorgroup.uid/*',
  'openshift.io/sa.scc.*',
  'openshift.io/internal-registry-pull-secret-ref',
  'deployment.kubernetes.io/revision',
  'deprecated.daemonset.template.generation',
  'pv.kubernetes.io/bind-completed',
  'pv.kubernetes.io/bound-by-controller',
  'volume.*kubernetes.io/storage-provisioner',
  'volume.kubernetes.io/selected-node',
  'volume.kubernetes.io/storage-resizer',
];

/** Matches without backtracking, since a pattern comes from a user. */
function matches(pattern: string, key: string): boolean {
  const [first = '', ...parts] = pattern.split('*');
  const last = parts.pop();
  if (last === undefined) return key === first;
  let at = key.startsWith(first) ? first.length : Infinity;
  for (const part of parts) at = key.includes(part, at) ? key.indexOf(part, at) + part.length : Infinity;
  return at + last.length <= key.length && key.endsWith(last);
}

const anyOf = (patterns: readonly string[], key: string): boolean => patterns.some((each) => matches(each, key));

const expressionOf = (patterns: string[]): RegExp =>
  new RegExp(`^(${patterns.join('|').replaceAll('.', '\\.').replaceAll('*', '.*')})$`);
const [IS_RESERVED, IS_BUILT_IN] = [expressionOf(RESERVED), expressionOf(BUILT_IN)];

/** What the Propagations that select an object add to the list, and take from it. */
export interface KeyChanges {
  add: readonly string[];
  remove: readonly string[];
}

export const keyChangesOf = (propagations: readonly Propagation[]): KeyChanges => ({
  add: propagations.flatMap(({ spec }) => spec.hubOnlyKeys?.add ?? []),
  remove: propagations.flatMap(({ spec }) => spec.hubOnlyKeys?.remove ?? []),
});

/** `undefined` for a key on which the list has nothing to say. */
export function isHubOnly(key: string, value: string, changes?: KeyChanges): boolean | undefined {
  if (IS_RESERVED.test(key) || anyOf(changes?.add ?? [], key)) return true;
  if (anyOf(changes?.remove ?? [], key)) return false;
  return IS_BUILT_IN.test(key) || (key === 'app.kubernetes.io/managed-by' && value === 'Helm') || undefined;
}
