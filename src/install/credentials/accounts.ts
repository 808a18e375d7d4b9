import { createHmac } from 'node:crypto';
import {
  type Account,
  createOperator,
  encodeAccount,
  encodeOperator,
  encodeUser,
  fmtCreds,
  fromSeed,
  type KeyPair,
} from '@nats-io/jwt';
import { z } from 'zod';
import { GATED } from '../../bus/consumer-gate.js';
import { rollCallSubject } from '../../bus/replicas.js';
import { READ_SUBJECTS } from '../../delivery/wire/read-calls.js';
import { deriveKey } from '../../platform/auth/derived-keys.js';
import { digest } from '../../platform/text/json.js';
import type { Signer } from './agent-credentials.js';
import { AGENT_SERVICES } from './agent-rights.js';
import {
  type AccountName,
  ADMIN_USER,
  type BusUser,
  functionSubjects,
  PUBLIC_SUBJECTS,
  SENDER_SUBJECTS,
  SUBSCRIBER_SUBJECTS,
} from './rights.js';

// The NATS operator and accounts of a bus that clusterbus sets up. Every key is derived from one signing key, so
// issuing credentials again replaces no key.
//
// The server sends its replies to any subject of the account that a request names, whatever the user may publish. So
// functions and subscribers are in separate "guest" accounts, which import only the subjects that they need.

interface Imports {
  /** `local` is the subject in the guest's account, where that differs. */
  services: { subject: string; local?: string }[];
  streams: string[];
}

const services = (...subjects: string[]): Imports['services'] => subjects.map((subject) => ({ subject }));

// Without `$JS.API.INFO`, the server answers every request itself, to say that the account has no JetStream.
const FUNCTION_SERVICES = services('$JS.API.INFO', ...functionSubjects('*', ['*']), READ_SUBJECTS);

const GUESTS: Record<Exclude<AccountName, 'product'>, Imports> = {
  functions: { services: FUNCTION_SERVICES, streams: [rollCallSubject('*')] },
  senders: { services: [...FUNCTION_SERVICES, ...services(...SENDER_SUBJECTS)], streams: [rollCallSubject('*')] },
  subscribers: { services: [...services(...SUBSCRIBER_SUBJECTS), ...GATED], streams: [PUBLIC_SUBJECTS] },
};

/** Changes whenever a release needs other accounts. */
export const ACCOUNTS_DIGEST = digest([1, GUESTS, AGENT_SERVICES]);

const UNLIMITED = { subs: -1, conn: -1, leaf: -1, imports: -1, exports: -1, data: -1, payload: -1, wildcards: true };
const JETSTREAM = { mem_storage: -1, disk_storage: -1, streams: -1, consumer: -1 };

const text = (bytes: Uint8Array): string => Buffer.from(bytes).toString();
const accountKey = (seed: string, name: AccountName | 'system'): KeyPair => deriveKey(seed, 'A', 'account', name);

export const newSigningKey = (): string => text(createOperator().getSeed());

/** Whether the signer is that of a bus which `busKeys` set up, and not of a user's own. */
export const isOurs = ({ seed, account }: Signer): boolean => accountKey(seed, 'product').getPublicKey() === account;

/** The text of a credentials file. `expires` is in milliseconds since 1970. */
export async function credsOf(
  seed: string,
  { name, account, rights }: Omit<BusUser, 'account'> & { account: AccountName | 'system' },
  expires?: number,
): Promise<string> {
  const key = deriveKey(seed, 'U', account, name);
  const claims = rights && { pub: rights.publish, sub: rights.subscribe };
  const dates = expires === undefined ? {} : { exp: Math.ceil(expires / 1000) };
  return text(fmtCreds(await encodeUser(name, key, accountKey(seed, account), claims, dates), key));
}

const identity = z.object({ id: z.string(), seed: z.string(), jwt: z.string() });
/** `creds` is the text of the credentials file of a user without limits. */
const identityWithAdmin = identity.extend({ creds: z.string() });

export const busKeysSchema = z.object({
  operator: identity,
  signingKey: z.string(),
  system: identityWithAdmin,
  account: identityWithAdmin,
  guests: z.array(identity).default([]),
});

/** The operator and the accounts of a bus. `account` has the streams. */
export type BusKeys = z.output<typeof busKeysSchema>;

export async function busKeys(seed: string): Promise<BusKeys> {
  const operator = deriveKey(seed, 'O', 'operator');
  const pair = (key: KeyPair): { id: string; seed: string } => ({ id: key.getPublicKey(), seed: text(key.getSeed()) });
  const account = async (
    name: AccountName | 'system',
    claims: Partial<Account>,
  ): Promise<z.output<typeof identity>> => {
    const key = accountKey(seed, name);
    return {
      ...pair(key),
      jwt: await encodeAccount(name, key, { limits: UNLIMITED, ...claims }, { signer: operator }),
    };
  };
  const system = await account('system', {});
  const product = await account('product', { limits: { ...UNLIMITED, ...JETSTREAM }, exports: productExports() });
  const claims = { system_account: system.id, signing_keys: [fromSeed(Buffer.from(seed)).getPublicKey()] };
  return {
    operator: { ...pair(operator), jwt: await encodeOperator('clusterbus', operator, claims) },
    signingKey: seed,
    system: { ...system, creds: await credsOf(seed, { name: 'admin', account: 'system' }) },
    account: { ...product, creds: await credsOf(seed, ADMIN_USER) },
    guests: await Promise.all(
      Object.entries(GUESTS).map(([name, imports]) =>
        account(name as AccountName, { imports: importsOf(imports, product.id) }),
      ),
    ),
  };
}

/** The password by which the nodes of one bus know each other. */
export const routePassword = (seed: string): string => createHmac('sha256', seed).update('routes').digest('hex');

function importsOf({ services, streams }: Imports, account: string): Account['imports'] {
  return [
    ...services.map(({ subject, local }) => ({ subject, local_subject: local, type: 'service' as const })),
    ...streams.map((subject) => ({ subject, type: 'stream' as const })),
  ].map((each) => ({ ...each, name: each.subject, account }));
}

function productExports(): Account['exports'] {
  const guests = Object.values(GUESTS);
  // Exports must not overlap, and the agents' has all acknowledgements.
  const wanted = guests
    .flatMap((guest) => guest.services.map(({ subject }) => subject))
    .filter((subject) => !subject.startsWith('$JS.ACK.'));
  return [
    ...[...new Set([...AGENT_SERVICES, ...wanted])].map((subject) => ({
      subject,
      type: 'service' as const,
      // A pull for several messages has as many replies.
      ...(wanted.includes(subject) && subject.includes('.MSG.NEXT.') && { response_type: 'Stream' as const }),
    })),
    ...[...new Set(guests.flatMap(({ streams }) => streams))].map((subject) => ({ subject, type: 'stream' as const })),
  ].map((each) => ({ ...each, name: each.subject }));
}
