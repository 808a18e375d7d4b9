import { MemberCluster, SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import { parseTenantKubeconfig } from '../../platform/auth/tenant-kubeconfig.js';
import { messageOf, UsageError } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import type { Endpoint } from '../../platform/kube/endpoint.js';
import { Kube } from '../../platform/kube/kube.js';
import type { Manifest } from '../../platform/kube/object.js';
import { deriveName } from '../../sdk/names.js';
import { memberAccount } from '../manifests/member-account.js';
import { yamlOf } from '../yaml.js';
import { bundleRights } from './bundle-rights.js';
import { COURIER_ACCOUNT, type IssuedToken, issueToken, type TokenOptions, WRITE } from './member-token.js';
import { sendableKinds } from './sendable-kinds.js';

const base64 = (text: string): string => Buffer.from(text).toString('base64');

interface PushOptions extends TokenOptions {
  /** Where the hub reaches the member, if not at the endpoint's address. */
  url?: string;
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
  { url, bundles, silence, say, ...asked }: PushOptions,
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
  const wanted = (await renewsTokens(hub)) ? asked : forOlderHub(asked);
  const explain = (error: unknown): never => {
    if (!hasCode(error, 401, 403)) throw error;
    throw new Error(`--member-context must be an administrator of the member: ${error.message}`, { cause: error });
  };
  for (const manifest of [...account, ...bundleRights(COURIER_ACCOUNT, bundles)])
    await member.apply(manifest, WRITE).catch(explain);
  const issued = await issueToken(member, wanted).catch(explain);
  const kubeconfig = kubeconfigOf(endpoint, url, issued.token);
  const ref = declared?.spec.imported?.kubeconfigSecretRef;
  const { name, key } = ref ?? { name: deriveName(clusterName.name, 'kubeconfig'), key: 'value' };
  const spec = { imported: ref ? { kubeconfigSecretRef: ref } : {} };
  say(`The member has the account ${SYSTEM_NAMESPACE}/${COURIER_ACCOUNT}. Apply the output to the hub.`);
  for (const line of describeToken(issued, wanted)) say(line);
  const metadata = { ...clusterName, name, annotations: issued.annotations };
  return [
    { apiVersion: 'v1', kind: 'Secret', metadata, data: { [key]: base64(kubeconfig) } },
    { apiVersion: MemberCluster.apiVersion, kind: MemberCluster.kind, metadata: clusterName, spec },
  ];
}

/** An older hub would let the token run out. One that cannot be asked is taken to be as new as this command. */
async function renewsTokens(hub: Kube): Promise<boolean> {
  const metadata = { name: 'memberclusters.clusterbus.io' };
  const crd = await hub
    .get({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata })
    .catch(() => undefined);
  return !crd || JSON.stringify(crd).includes('"renewalTime"');
}

/** An older hub neither renews a token nor revokes the earlier ones, so a rotation must end those here. */
export function forOlderHub(options: TokenOptions): TokenOptions {
  if (options.lifetime !== undefined)
    throw new Error("the hub's clusterbus is too old to renew a token: upgrade it, or add --expires never");
  return options.rotate ? { ...options, revoke: true } : options;
}

function describeToken(
  { expires, leavesPermanent }: IssuedToken,
  { lifetime, rotate, revoke }: TokenOptions,
): string[] {
  // The minutes allow for the clocks' difference.
  const isShortened = expires && lifetime && expires.getTime() < Date.now() + (lifetime - 300) * 1000;
  return [
    expires ? `The token lasts until ${expires.toISOString()}, and the hub renews it.` : 'The token never expires.',
    isShortened &&
      'The member allows no longer. If the hub cannot reach it for most of that time, it must be joined again.',
    revoke && 'The earlier tokens are revoked, so the member is not Ready until you apply the output.',
    rotate &&
      !revoke &&
      'The hub revokes the earlier tokens once you have applied the output. After a leak, use --revoke.',
    leavesPermanent && 'The earlier token, which never expires, stays valid: add --rotate to revoke it.',
  ].filter((line) => typeof line === 'string');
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
