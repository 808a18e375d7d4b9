import { Secret } from '../../api/core.js';
import { MemberCluster, SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import { sleep } from '../../platform/async/time.js';
import { parseTenantKubeconfig } from '../../platform/auth/tenant-kubeconfig.js';
import { messageOf, UsageError } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import type { Endpoint } from '../../platform/kube/endpoint.js';
import { Kube } from '../../platform/kube/kube.js';
import type { Manifest } from '../../platform/kube/object.js';
import type { ObjectOf } from '../../sdk/kind.js';
import { deriveName } from '../../sdk/names.js';
import { memberAccount } from '../manifests/member-account.js';
import { labelsOf } from '../manifests/names.js';
import { yamlOf } from '../yaml.js';
import { bundleRights } from './bundle-rights.js';
import { sendableKinds } from './sendable-kinds.js';

export const COURIER_ACCOUNT = 'clusterbus-courier';
const TOKEN_TIMEOUT = 30_000;
const WRITE = { manager: 'clusterbus-join' };

const base64 = (text: string): string => Buffer.from(text).toString('base64');

interface PushOptions {
  /** Where the hub reaches the member, if not at the endpoint's address. */
  url?: string;
  rotate?: boolean;
  /** See `bundleRights`. */
  bundles?: boolean;
  /** How long to wait for a silent member, in milliseconds. */
  silence: number;
  say: (message: string) => void;
}

/**
 * Makes a ServiceAccount in the member, with the caller's own credentials. Returns the Secret and the MemberCluster
 * with which the hub can use that account.
 */
export async function joinByPush(
  hub: Kube,
  endpoint: Endpoint,
  clusterName: { namespace: string; name: string },
  { url, rotate, bundles, silence, say }: PushOptions,
): Promise<Manifest[]> {
  try {
    parseTenantKubeconfig(kubeconfigOf(endpoint, url, 'a-token'));
  } catch (error) {
    throw new UsageError(`the hub could not use this member's address (see --member-url): ${messageOf(error)}`);
  }
  const member = new Kube(endpoint, { silence });
  const kinds = await sendableKinds(hub, clusterName.namespace, { member, say }).catch((error: unknown) => {
    if (!hasCode(error, 404)) throw error;
    say(
      `${hub.transport.server} is not a hub, so the account may manage only namespaces: name the hub with --context.`,
    );
    return undefined;
  });
  const declared = kinds && (await hub.get<MemberCluster>({ ...MemberCluster, metadata: clusterName }));
  if (declared && !declared.spec.imported) {
    throw new Error(
      `MemberCluster ${clusterName.namespace}/${clusterName.name} exists, and is not imported: choose another name`,
    );
  }
  const account = memberAccount(COURIER_ACCOUNT, kinds ?? [{ group: '', plural: 'namespaces' }]);
  for (const manifest of [...account, ...bundleRights(COURIER_ACCOUNT, bundles)]) {
    await member.apply(manifest, WRITE).catch((error: unknown) => {
      if (!hasCode(error, 401, 403)) throw error;
      throw new Error(`--member-context must be an administrator of the member: ${error.message}`, { cause: error });
    });
  }
  const kubeconfig = kubeconfigOf(endpoint, url, await accountToken(member, rotate));
  const ref = declared?.spec.imported?.kubeconfigSecretRef;
  const { name, key } = ref ?? { name: deriveName(clusterName.name, 'kubeconfig'), key: 'value' };
  const spec = { imported: ref ? { kubeconfigSecretRef: ref } : {} };
  say(`The member has the account ${SYSTEM_NAMESPACE}/${COURIER_ACCOUNT}. Apply the output to the hub.`);
  return [
    { apiVersion: 'v1', kind: 'Secret', metadata: { ...clusterName, name }, data: { [key]: base64(kubeconfig) } },
    { apiVersion: MemberCluster.apiVersion, kind: MemberCluster.kind, metadata: clusterName, spec },
  ];
}

/**
 * Gets a token that lasts until its Secret is deleted. A token from a TokenRequest would expire, and nothing could
 * renew it.
 */
async function accountToken(member: Kube, rotate = false): Promise<string> {
  const annotations = { 'kubernetes.io/service-account.name': COURIER_ACCOUNT };
  const metadata = {
    name: COURIER_ACCOUNT,
    namespace: SYSTEM_NAMESPACE,
    labels: labelsOf(COURIER_ACCOUNT),
    annotations,
  };
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata, type: 'kubernetes.io/service-account-token' };
  if (rotate) {
    // A new Secret of the same name would get the very same token, unless the account is new too.
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { ...metadata, annotations: undefined } };
    await member.delete(secret);
    await member.delete(account);
    await member.apply(account, WRITE);
  }
  for (const deadline = Date.now() + TOKEN_TIMEOUT; Date.now() < deadline; await sleep(100)) {
    // The Secret is applied on each try, because the token controller deletes one whose account it has not seen yet.
    const token = (await member.apply<ObjectOf<typeof Secret>>(secret, WRITE)).data?.token;
    if (token) return Buffer.from(token, 'base64').toString();
  }
  throw new Error(
    `the member put no token in the Secret ${SYSTEM_NAMESPACE}/${COURIER_ACCOUNT} within ${TOKEN_TIMEOUT / 1000} s: ` +
      'check that its kube-controller-manager runs, or join it with an agent',
  );
}

function kubeconfigOf({ server, ca, servername, insecure }: Endpoint, url: string | undefined, token: string): string {
  const cluster = {
    server: url ?? server,
    ...(ca && { 'certificate-authority-data': base64(ca) }),
    ...(servername && { 'tls-server-name': servername }),
    ...(insecure && { 'insecure-skip-tls-verify': true }),
  };
  return yamlOf({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'member', cluster }],
    users: [{ name: COURIER_ACCOUNT, user: { token } }],
    contexts: [{ name: 'member', context: { cluster: 'member', user: COURIER_ACCOUNT } }],
    'current-context': 'member',
  });
}
