import { SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import type { Manifest } from '../../platform/kube/object.js';
import { labelsOf } from './names.js';

/** A kind as RBAC names it. */
export interface Sendable {
  group: string;
  plural: string;
  /** Set for a kind that functions only read, with `ctx.member`. */
  readOnly?: true;
}

const RBAC = 'rbac.authorization.k8s.io';
const VERBS = ['get', 'list', 'watch', 'create', 'patch', 'delete'];

/** Kubernetes lets nobody hand out rights that they lack, unless they may `escalate` or `bind`. */
export function grantingRules(kinds: readonly Sendable[]): object[] {
  const sends = (plural: string): boolean =>
    kinds.some((kind) => !kind.readOnly && kind.group === RBAC && kind.plural === plural);
  const rule = (verb: string, resources: string[]): object[] =>
    resources.length > 0 ? [{ apiGroups: [RBAC], resources, verbs: [verb] }] : [];
  let bound: string[] = [];
  if (sends('rolebindings')) bound = ['clusterroles', 'roles'];
  else if (sends('clusterrolebindings')) bound = ['clusterroles'];
  return [...rule('escalate', ['clusterroles', 'roles'].filter(sends)), ...rule('bind', bound)];
}

const WORKLOADS = [
  'apps/deployments',
  'apps/statefulsets',
  'apps/daemonsets',
  'apps/replicasets',
  'batch/jobs',
  '/pods',
];

/** What it takes to say why a workload or a claim is not healthy. */
function diagnosingRules(kinds: readonly Sendable[]): object[] {
  const sent = kinds.map(({ group, plural }) => `${group}/${plural}`);
  if (!sent.some((each) => WORKLOADS.includes(each) || each === '/persistentvolumeclaims')) return [];
  return [
    { apiGroups: [''], resources: ['events', 'pods'], verbs: ['list'] },
    { apiGroups: [''], resources: ['persistentvolumeclaims'], verbs: ['get'] },
    { apiGroups: ['storage.k8s.io'], resources: ['storageclasses'], verbs: ['get'] },
  ];
}

/** One rule for each API group. */
function rulesFor(kinds: readonly Sendable[], verbs: string[]): object[] {
  return [...new Set(kinds.map(({ group }) => group))].sort().map((group) => ({
    apiGroups: [group],
    resources: [...new Set(kinds.filter((kind) => kind.group === group).map(({ plural }) => plural))].sort(),
    verbs,
  }));
}

/**
 * The ServiceAccount that applies tasks in a member, with rights for these kinds and for its inventory's ConfigMaps.
 */
export function memberAccount(name: string, kinds: readonly Sendable[]): Manifest[] {
  const metadata = { name, labels: labelsOf(name) };
  const inside = { ...metadata, namespace: SYSTEM_NAMESPACE };
  const sent = kinds.filter(({ readOnly }) => !readOnly);
  const read = kinds.filter(({ readOnly }) => readOnly);
  const rules = [...rulesFor(sent, VERBS), ...rulesFor(read, ['get', 'list'])];
  const role = (kind: string, metadata: Manifest['metadata'], granted: object[]): Manifest[] => [
    { apiVersion: `${RBAC}/v1`, kind, metadata, rules: granted },
    {
      apiVersion: `${RBAC}/v1`,
      kind: `${kind}Binding`,
      metadata,
      roleRef: { apiGroup: RBAC, kind, name },
      subjects: [{ kind: 'ServiceAccount', name, namespace: SYSTEM_NAMESPACE }],
    },
  ];
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: SYSTEM_NAMESPACE } },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: inside },
    ...role('ClusterRole', metadata, [...rules, ...grantingRules(kinds), ...diagnosingRules(sent)]),
    ...role('Role', inside, [{ apiGroups: [''], resources: ['configmaps'], verbs: VERBS }]),
  ];
}
