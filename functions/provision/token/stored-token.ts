// Finds the token from `join --push` in a member's kubeconfig Secret, and puts a new one in its place.
import { createHash } from 'node:crypto';
import type { Secret } from 'clusterbus';
import { z } from 'zod';

export const ACCOUNT = { namespace: 'clusterbus-system', name: 'clusterbus-courier' };
/** `join` sets this on the Secret that it prints. */
const RECORD = 'clusterbus.io/token';
const JWT = /(?<![\w-])eyJ[\w-]{1,1000}\.[\w-]{1,4000}\.[\w-]{1,2000}/g;

const boundSecretName = z.string().regex(new RegExp(`^${ACCOUNT.name}(-[0-9a-f]{8})?$`));
/** Up to the year 5000, so that each is a valid date. */
const seconds = z.int().min(0).max(1e11);

const recordSchema = z.object({
  v: z.literal(1),
  /** Of the token. Any other token is one that somebody else has put there. */
  sha256: z.string(),
  /** The Secrets in the member to which earlier tokens are bound. */
  replaces: z.array(boundSecretName),
  /** When it was issued, by the hub's clock. The member's clock may differ. */
  renewed: z.iso.datetime().optional(),
});

const subject = z.literal(`system:serviceaccount:${ACCOUNT.namespace}:${ACCOUNT.name}`);
const expiringClaims = z
  .object({
    sub: subject,
    iat: seconds,
    exp: seconds,
    'kubernetes.io': z.object({ secret: z.object({ name: boundSecretName, uid: z.string() }) }),
  })
  .refine(({ iat, exp }) => exp - iat >= 60);
const permanentClaims = z.object({ sub: subject, 'kubernetes.io/serviceaccount/secret.name': boundSecretName });

export interface StoredToken {
  text: string;
  /** The Secret in the member that the token is bound to. A rotation changes it, and a renewal does not. */
  bound: { name: string; uid?: string };
  /** In milliseconds. A token that never expires has none. */
  term?: { issued: number; lifetime: number };
  /** Missing if the Secret's annotation is not for this token. */
  record?: z.output<typeof recordSchema>;
}

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const kubeconfigIn = ({ data = {} }: Secret, key: string): string =>
  Buffer.from((Object.hasOwn(data, key) && data[key]) || '', 'base64').toString();

/** Returns `undefined` unless the token is for the account that `join` makes, and bound as `join` binds it. */
export function readToken(text: string): StoredToken | undefined {
  if (text.match(JWT)?.[0] !== text) return undefined;
  const claims = jsonOf(Buffer.from(text.split('.')[1] ?? '', 'base64url').toString());
  const expiring = expiringClaims.safeParse(claims).data;
  if (expiring) {
    const { iat, exp, 'kubernetes.io': binding } = expiring;
    return { text, bound: binding.secret, term: { issued: iat * 1000, lifetime: (exp - iat) * 1000 } };
  }
  const name = permanentClaims.safeParse(claims).data?.['kubernetes.io/serviceaccount/secret.name'];
  return name ? { text, bound: { name } } : undefined;
}

/** The token that needs care: one that expires, or that replaces others. */
export function storedToken(secret: Secret, key: string): StoredToken | undefined {
  // A token in a comment is not in use.
  const texts =
    kubeconfigIn(secret, key)
      .replace(/^[ \t]*#.*/gm, '')
      .match(JWT) ?? [];
  const tokens = texts.flatMap((text) => readToken(text) ?? []);
  if (tokens.length === 0) return undefined;
  const record = recordSchema.safeParse(jsonOf(secret.metadata.annotations?.[RECORD] ?? '')).data;
  const recorded = tokens.find(({ text }) => sha256(text) === record?.sha256);
  if (!record || !recorded) return tokens.find(({ term }) => term);
  if (!recorded.term) return record.replaces.length > 0 ? { ...recorded, record } : undefined;
  const issued = record.renewed ? Date.parse(record.renewed) : recorded.term.issued;
  return { ...recorded, record, term: { ...recorded.term, issued } };
}

/** A merge patch that changes only the token, and fails if the Secret has changed since it was read. */
export function replacement(secret: Secret, key: string, old: StoredToken, text: string, now: number): object {
  const record = { ...old.record, sha256: sha256(text), renewed: new Date(now).toISOString() };
  const kubeconfig = kubeconfigIn(secret, key).replaceAll(old.text, text);
  return {
    metadata: { resourceVersion: secret.metadata.resourceVersion, annotations: { [RECORD]: JSON.stringify(record) } },
    data: { [key]: Buffer.from(kubeconfig).toString('base64') },
  };
}
