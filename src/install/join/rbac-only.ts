import { MemberCluster } from '../../api/member-cluster.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Manifest } from '../../platform/kube/object.js';
import { AGENT } from '../manifests/agent.js';
import { memberAccount } from '../manifests/member-account.js';
import { bundleRights } from './bundle-rights.js';
import { COURIER_ACCOUNT } from './member-token.js';
import { sendableKinds } from './sendable-kinds.js';

/**
 * The account of a member that has joined, with the rights that it needs now. It takes none of the first `join`'s
 * flags and has no credentials, so a status can name the whole command, and the output can be sent to the member's owner.
 */
export async function rbacOf(
  hub: Kube,
  metadata: { namespace: string; name: string },
  { bundles, say }: { bundles?: boolean; say: (message: string) => void },
): Promise<Manifest[]> {
  const cluster = await hub.get<MemberCluster>({ ...MemberCluster, metadata });
  const named = `MemberCluster ${metadata.namespace}/${metadata.name}`;
  if (!cluster) throw new Error(`the hub has no ${named}: --rbac-only is for a member that has joined`);
  if (!cluster.spec.agent && !cluster.spec.imported)
    throw new Error(`${named} needs no join: it has the rights of the kubeconfig that its driver made`);
  const account = cluster.spec.agent ? AGENT : COURIER_ACCOUNT;
  const kinds = await sendableKinds(hub, metadata.namespace, { say });
  return [...memberAccount(account, kinds), ...bundleRights(account, bundles)];
}
