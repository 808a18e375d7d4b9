import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { decode, encodeAccount } from '@nats-io/jwt';
import { credsLogin } from '../../dist/src/platform/nats/login.js';

export const MIB = 2 ** 20;

/** Gives the product's account these JetStream limits, and lifts any others. */
export async function limitAccount(stack, limits, servers = stack.env.NATS_URL) {
  const { operator, system, account } = JSON.parse(readFileSync(join(stack.dir, 'bus', 'keys.json'), 'utf8'));
  const { name, nats: claims } = decode(account.jwt);
  const limited = { ...claims, limits: { ...claims.limits, ...limits } };
  const admin = await stack.connect({ servers, authenticator: credsLogin(() => system.creds) });
  const jwt = await encodeAccount(name, account.id, limited, { signer: operator.seed });
  const { error } = (await admin.request('$SYS.REQ.CLAIMS.UPDATE', jwt, { timeout: 10_000 })).json();
  await admin.close();
  if (error) throw new Error(error.description);
}

/** Publishes ever smaller messages until the bus refuses even the smallest. Returns how many it stored, and why no more. */
export async function flood(nats, subject, sizes = [MIB / 2, 2 ** 14, 2 ** 8, 0]) {
  const js = nats.jetstream();
  let [stored, refusal] = [0, undefined];
  for (const size of sizes) {
    const body = Buffer.alloc(size);
    try {
      for (; ; stored++) await js.publish(subject, body);
    } catch (error) {
      if (!error.api_error) throw error;
      refusal = error.api_error.description;
    }
  }
  return { stored, refusal };
}
