// A bundle needs an administrator's rights in the member. They are a binding of their own, which only `--bundles` and
// `--no-bundles` change. So a `join` for another purpose, such as a rotation, neither grants them nor breaks an add-on.
import { SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import type { Manifest } from '../../platform/kube/object.js';
import { labelsOf } from '../manifests/names.js';

const RBAC = 'rbac.authorization.k8s.io';

/** `granted` is what the flags say: `undefined` without either. A binding without subjects takes the rights away. */
export function bundleRights(account: string, granted: boolean | undefined): Manifest[] {
  if (granted === undefined) return [];
  return [
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name: `${account}-bundles`, labels: labelsOf(account) },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: granted ? [{ kind: 'ServiceAccount', name: account, namespace: SYSTEM_NAMESPACE }] : [],
    },
  ];
}

/** Tells the member's owner what `bundleRights` does. */
export function describeBundleRights(granted: boolean | undefined): string {
  if (granted === undefined)
    return 'Rights for bundles stay as they are in the member: --bundles grants them, and --no-bundles takes them away.';
  return granted
    ? 'With --bundles, the account is bound to cluster-admin: the hub can do anything in the member.'
    : 'With --no-bundles, the account loses cluster-admin. What bundles installed stays, and is no longer repaired.';
}
