// The token with which the hub acts in a pushed member.
//
// Each token is bound to a Secret in the member, and is valid only while that Secret exists. A rotation makes a new
// Secret, and leaves the earlier ones for the hub to delete once it uses the new token. The hub's side of this, and the
// renewal, are in the function that provisions members.
import { createHash, randomBytes } from 'node:crypto';
import { Secret } from '../../api/core.js';
import { SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import { sleep } from '../../platform/async/time.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import { labelsOf, metadataOf } from '../manifests/names.js';

export const COURIER_ACCOUNT = 'clusterbus-courier';
export const WRITE = { manager: 'clusterbus-join' };

const RBAC = 'rbac.authorization.k8s.io';
const ACCOUNT = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: metadataOf(COURIER_ACCOUNT) };
const BOUND_SECRET_NAME = new RegExp(`^${COURIER_ACCOUNT}(-[0-9a-f]{8})?$`);
/** The type of Secret in which Kubernetes keeps a token that never expires. */
const PERMANENT = 'kubernetes.io/service-account-token';
/** On a Secret in the member: the names of the earlier ones, with commas. */
const REPLACES = 'clusterbus.io/replaces';
const TOKEN_TIMEOUT = 30_000;

export interface TokenOptions {
  /** In seconds. Without it, the token never expires. */
  lifetime?: number;
  /** The earlier tokens end once the hub uses this one. */
  rotate?: boolean;
  /** The earlier tokens end now, with any that were made from them. */
  revoke?: boolean;
}

export interface IssuedToken {
  token: string;
  expires?: Date;
  /** For the hub's Secret. They let clusterbus replace this very token there, and name what it is to revoke. */
  annotations: Record<string, string>;
  /** Whether a token that never expires stays valid beside this one. */
  leavesPermanent: boolean;
}

const replacedBy = ({ metadata }: KubeObject): string[] =>
  metadata.annotations?.[REPLACES]?.split(',').filter(Boolean) ?? [];

/** `member` is an administrator's connection. The account must exist. */
export async function issueToken(member: Kube, { lifetime, rotate, revoke }: TokenOptions): Promise<IssuedToken> {
  if (revoke) await revokeAll(member);
  const existing = await boundSecrets(member);
  const current = existing.find(({ metadata }) => !existing.flatMap(replacedBy).includes(metadata.name));
  const kept = !rotate && (lifetime !== undefined || current?.type === PERMANENT) ? current : undefined;
  const name = kept?.metadata.name ?? `${COURIER_ACCOUNT}-${randomBytes(4).toString('hex')}`;
  const replaces = kept ? replacedBy(kept) : existing.map(({ metadata }) => metadata.name);
  const secret = secretOf(name, replaces, kept ? kept.type === PERMANENT : lifetime === undefined);

  for (const manifest of tokenRights(replaces, lifetime !== undefined)) await member.apply(manifest, WRITE);
  const issued =
    lifetime === undefined ? await permanentToken(member, secret) : await expiringToken(member, secret, lifetime);
  const record = { v: 1, sha256: createHash('sha256').update(issued.token).digest('hex'), replaces };
  return {
    ...issued,
    annotations: { 'clusterbus.io/token': JSON.stringify(record) },
    leavesPermanent: lifetime !== undefined && kept?.type === PERMANENT,
  };
}

async function boundSecrets(member: Kube): Promise<Secret[]> {
  const selector = { matchLabels: labelsOf(COURIER_ACCOUNT) };
  const labelled = await member.list<Secret>(Secret, { namespace: SYSTEM_NAMESPACE, selector });
  return labelled.filter(({ metadata }) => BOUND_SECRET_NAME.test(metadata.name) && !metadata.deletionTimestamp);
}

/** Whoever has a token can ask for one that is bound to nothing. Only a new account ends those. */
async function revokeAll(member: Kube): Promise<void> {
  for (const secret of await boundSecrets(member)) await member.delete(secret);
  await member.delete(ACCOUNT);
  await member.apply(ACCOUNT, WRITE);
}

function secretOf(name: string, replaces: string[], permanent: boolean): Manifest {
  const annotations = {
    ...(replaces.length > 0 && { [REPLACES]: replaces.join() }),
    ...(permanent && { 'kubernetes.io/service-account.name': COURIER_ACCOUNT }),
  };
  const metadata = { ...metadataOf(name, COURIER_ACCOUNT), annotations };
  return { apiVersion: 'v1', kind: 'Secret', metadata, type: permanent ? PERMANENT : 'Opaque' };
}

/** Lets the account ask for its own next token, and delete the Secrets of its earlier ones. */
function tokenRights(replaces: string[], renews: boolean): Manifest[] {
  const metadata = metadataOf(`${COURIER_ACCOUNT}-token`, COURIER_ACCOUNT);
  // A rule with no `resourceNames` would cover every name.
  const rule = (verb: string, resource: string, resourceNames: string[]): object[] =>
    resourceNames.length > 0 ? [{ apiGroups: [''], resources: [resource], resourceNames, verbs: [verb] }] : [];
  const rules = [
    ...rule('create', 'serviceaccounts/token', renews ? [COURIER_ACCOUNT] : []),
    ...rule('delete', 'secrets', replaces),
  ];
  return [
    { apiVersion: `${RBAC}/v1`, kind: 'Role', metadata, rules },
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'RoleBinding',
      metadata,
      roleRef: { apiGroup: RBAC, kind: 'Role', name: metadata.name },
      subjects: [{ kind: 'ServiceAccount', name: COURIER_ACCOUNT, namespace: SYSTEM_NAMESPACE }],
    },
  ];
}

async function expiringToken(
  member: Kube,
  secret: Manifest,
  expirationSeconds: number,
): Promise<{ token: string; expires: Date }> {
  const { name, uid } = (await member.apply(secret, WRITE)).metadata;
  const { status } = await member.transport.request<{ status: { token: string; expirationTimestamp: string } }>(
    'POST',
    `/api/v1/namespaces/${SYSTEM_NAMESPACE}/serviceaccounts/${COURIER_ACCOUNT}/token`,
    { body: { spec: { expirationSeconds, boundObjectRef: { apiVersion: 'v1', kind: 'Secret', name, uid } } } },
  );
  return { token: status.token, expires: new Date(status.expirationTimestamp) };
}

async function permanentToken(member: Kube, secret: Manifest): Promise<{ token: string }> {
  for (const deadline = Date.now() + TOKEN_TIMEOUT; Date.now() < deadline; await sleep(100)) {
    // The Secret is applied on each try, because the token controller deletes one whose account it has not seen yet.
    const token = (await member.apply<Secret>(secret, WRITE)).data?.token;
    if (token) return { token: Buffer.from(token, 'base64').toString() };
  }
  throw new Error(
    `the member put no token in the Secret ${SYSTEM_NAMESPACE}/${secret.metadata.name} within ${TOKEN_TIMEOUT / 1000} s: ` +
      'check that its kube-controller-manager runs, or join it with an agent',
  );
}
