// Reaches the members' own API servers for the checks, past the proxies.
import { restClient } from '../support/rest.js';
import { find, keyOf, valueOf } from './hub.js';

const kubeconfigOf = (hub, { metadata }) => find(hub.secrets, { ...metadata, name: `${metadata.name}-kubeconfig` });

/** The hub may have restarted between the creation of an imported member and that of its Secret. */
export const lacksKubeconfig = (hub, cluster) => Boolean(cluster.spec.imported) && !kubeconfigOf(hub, cluster);

/** Calls `read` with a REST client of a MemberCluster's API server. */
export async function readMember(testbed, hub, cluster, read) {
  const known = testbed.lastingMembers.find(({ place }) => find([cluster], place));
  if (known) return read(known.api);
  const secret = kubeconfigOf(hub, cluster);
  if (!secret) throw new Error(`${keyOf(cluster)} has no kubeconfig Secret`);
  const api = restClient(valueOf(secret));
  return read(api).finally(api.close);
}
