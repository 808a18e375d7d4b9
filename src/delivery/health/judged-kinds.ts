import { groupOf, kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { DeliveryRules } from '../../sdk/delivery.js';
import { BUILT_IN_JUDGES } from './built-in.js';

export type HealthRule = NonNullable<DeliveryRules['health']>;

/** Kubernetes' own groups that have a dot. Others under k8s.io, such as the Gateway API's, come from CRDs. */
const BUILT_IN_GROUPS = new Set(
  [
    'admissionregistration',
    'certificates',
    'coordination',
    'discovery',
    'events',
    'flowcontrol.apiserver',
    'networking',
    'node',
    'rbac.authorization',
    'resource',
    'scheduling',
    'storage',
  ].map((group) => `${group}.k8s.io`),
);

/**
 * Whether the watch of a kind that needs verdicts carries whole objects. If not, each change costs a read. A page of
 * CRDs or ConfigMaps could be over a member's limit for one answer, and a Secret's data has no place in a watch.
 */
export const isWatchedWhole = (kind: KindName): boolean =>
  !['CustomResourceDefinition.apiextensions.k8s.io', 'ConfigMap', 'Secret'].includes(kindId(kind));

/**
 * Whether an object with this rule needs a verdict. Most of Kubernetes' own kinds are healthy by existing. The sender
 * and the executor both know that, so neither spends anything on them.
 */
export function needsVerdict(kind: KindName, rule: HealthRule | undefined): rule is HealthRule {
  if (!rule) return false;
  if (rule.healthy !== undefined || rule.failed !== undefined || BUILT_IN_JUDGES.has(kindId(kind))) return true;
  const group = groupOf(kind.apiVersion);
  return group.includes('.') && !BUILT_IN_GROUPS.has(group);
}
