import { BundleRevision } from '../../api/bundle-revision.js';
import { BundleRollout } from '../../api/bundle-rollout.js';
import { Namespace, Secret } from '../../api/core.js';
import { pluralOf } from '../../api/crds.js';
import { FleetBundle } from '../../api/fleet-bundle.js';
import { MemberCluster, SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import { Propagation } from '../../api/propagation.js';
import { FunctionRegistration } from '../../api/registration.js';
import { groupOf } from '../../platform/kube/kind-name.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import { hasCleanup } from '../../runtime/steps/pipeline.js';
import { type FunctionDefinition, kindsOf, type Permission } from '../../sdk/function.js';
import type { Kind } from '../../sdk/kind.js';
import { labelsOf } from './names.js';

export type Rule = Permission & { resourceNames?: string[] };

const RBAC = 'rbac.authorization.k8s.io';
export const LIST_AND_WATCH = ['list', 'watch'];

function rule(kind: Kind<KubeObject>, verbs: string[], subresource = ''): Rule {
  const plural = kind.plural ?? pluralOf(kind.kind);
  return { apiGroups: [groupOf(kind.apiVersion)], resources: [plural + subresource], verbs };
}

/** The UID of this namespace tells one hub from another. */
const IDENTITY: Rule = { ...rule(Namespace, ['get']), resourceNames: ['kube-system'] };

export const WATCHER_RULES = [
  IDENTITY,
  rule(Namespace, LIST_AND_WATCH),
  rule(MemberCluster, LIST_AND_WATCH),
  rule(FunctionRegistration, ['get', ...LIST_AND_WATCH]),
  rule(FunctionRegistration, ['patch'], '/status'),
];

export const COURIER_RULES = [
  IDENTITY,
  rule(MemberCluster, ['get', ...LIST_AND_WATCH]),
  rule(MemberCluster, ['patch'], '/status'),
  rule(Secret, ['get', ...LIST_AND_WATCH]),
  rule(Propagation, LIST_AND_WATCH),
  rule(BundleRevision, ['get', ...LIST_AND_WATCH]),
  // With these, it checks that a member is meant to have a Secret.
  rule(FleetBundle, ['list']),
  rule(BundleRollout, ['list']),
  rule(Namespace, ['get']),
  rule(FunctionRegistration, LIST_AND_WATCH),
];

export const DISPATCHER_RULES = [
  IDENTITY,
  rule(FunctionRegistration, ['get', ...LIST_AND_WATCH]),
  rule(FunctionRegistration, ['patch'], '/status'),
];

/** The rules that a function's runs need on the hub. */
export function functionRules(definition: FunctionDefinition): Rule[] {
  const { name, on, owns = [], permissions = [], steps = [] } = definition;
  const hasFinalizer = definition.finalize !== undefined || steps.some(hasCleanup);
  return [
    IDENTITY,
    { ...rule(FunctionRegistration, ['get', 'create', 'patch']), resourceNames: [name] },
    { apiGroups: [''], resources: ['events'], verbs: ['create', 'get', 'patch'] },
    ...kindsOf(definition).map((kind) => rule(kind, ['get', 'list'])),
    rule(on, ['patch'], '/status'),
    ...(hasFinalizer ? [rule(on, ['patch'])] : []),
    // Some hubs ask for this of whoever sets `blockOwnerDeletion`.
    ...(owns.length > 0 ? [rule(on, ['update'], '/finalizers')] : []),
    ...owns.map((kind) => rule(kind, ['create', 'patch', 'delete'])),
    ...permissions,
  ];
}

/**
 * The rules that the watcher needs for a function. A permission to `watch` marks a kind that the function adds with
 * `ctx.watch`.
 */
export function watchingRules(definition: FunctionDefinition): Rule[] {
  const watchedAtRunTime = (definition.permissions ?? []).filter(
    ({ verbs }) => verbs.includes('watch') || verbs.includes('*'),
  );
  return [
    ...kindsOf(definition).map((kind) => rule(kind, LIST_AND_WATCH)),
    ...watchedAtRunTime.map((each) => ({ ...each, verbs: LIST_AND_WATCH })),
  ];
}

/** One rule for each resource, in a fixed order. */
function merged(rules: readonly Rule[]): Rule[] {
  const byTarget = new Map<string, Rule>();
  for (const { apiGroups, resources, resourceNames, verbs } of rules) {
    for (const [group, resource] of apiGroups.flatMap((each) => resources.map((name) => [each, name] as const))) {
      const key = `${group} ${resource} ${resourceNames?.join() ?? ''}`;
      const all = [...new Set([...(byTarget.get(key)?.verbs ?? []), ...verbs])].sort();
      byTarget.set(key, { apiGroups: [group], resources: [resource], resourceNames, verbs: all });
    }
  }
  return [...byTarget].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, each]) => each);
}

/** A ClusterRole that belongs to the workload `app`, bound to accounts of the install's namespace. */
export function grant(name: string, app: string, rules: readonly Rule[], accounts: string[]): Manifest[] {
  const apiVersion = `${RBAC}/v1`;
  const metadata = { name, labels: labelsOf(app) };
  return [
    { apiVersion, kind: 'ClusterRole', metadata, rules: merged(rules) },
    {
      apiVersion,
      kind: 'ClusterRoleBinding',
      metadata,
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
      subjects: accounts.map((account) => ({ kind: 'ServiceAccount', name: account, namespace: SYSTEM_NAMESPACE })),
    },
  ];
}
