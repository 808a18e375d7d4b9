// The requests to a member that keep its token alive. Each is made with the token itself.
import { ApiError, type Connection } from 'clusterbus';
import { z } from 'zod';
import { withTimeout } from '../imported.js';
import { ACCOUNT, readToken, type StoredToken } from './stored-token.js';

const NAMESPACE = `/api/v1/namespaces/${ACCOUNT.namespace}`;
const tokenAnswer = z.object({ status: z.object({ token: z.string() }) });

const request = (api: Connection, method: string, path: string, body?: object): Promise<unknown> =>
  withTimeout(api.request(method, path, { body }), api.server);

/** Rejects unless the member accepts the connection's token. */
export async function checkToken(api: Connection): Promise<void> {
  await request(api, 'GET', '/api');
}

/** Asks for a token with the same lifetime and binding. The old one stays valid until it expires. */
export async function requestToken(api: Connection, { bound, term }: StoredToken): Promise<StoredToken> {
  const spec = {
    expirationSeconds: term && Math.max(600, term.lifetime / 1000),
    boundObjectRef: { apiVersion: 'v1', kind: 'Secret', ...bound },
  };
  const answer = await request(api, 'POST', `${NAMESPACE}/serviceaccounts/${ACCOUNT.name}/token`, { spec });
  const token = readToken(tokenAnswer.safeParse(answer).data?.status.token ?? '');
  if (!token?.term) throw new Error(`${api.server} answered with no usable token`);
  return token;
}

/** Ends the tokens that are bound to these Secrets. */
export async function revokeTokens(api: Connection, secrets: readonly string[]): Promise<void> {
  for (const name of secrets) {
    await request(api, 'DELETE', `${NAMESPACE}/secrets/${name}`).catch((error: unknown) => {
      if (!(error instanceof ApiError) || error.code !== 404) throw error;
    });
  }
}
