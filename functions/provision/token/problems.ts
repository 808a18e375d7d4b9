// What the condition TokenRenewable says when it is False: the cause, the time that is left, and the fix.
import { ApiError, type MemberCluster } from 'clusterbus';

export interface Problem {
  reason: string;
  message: string;
}

export const timestamp = (time: number): string => new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');

export class Problems {
  readonly #join: string;
  readonly #expired: boolean;
  readonly #expiry: string;

  /** `expires` is Infinity for a token that never does. */
  constructor({ metadata }: MemberCluster, expires: number) {
    this.#join = `clusterbus join ${metadata.namespace ?? ''}/${metadata.name} --push --member-context CONTEXT`;
    this.#expired = expires <= Date.now();
    this.#expiry =
      expires === Infinity
        ? 'The token'
        : `The token ${this.#expired ? 'expired' : 'expires'} at ${timestamp(expires)}, and`;
  }

  /** `why` says what keeps clusterbus from writing the Secret. */
  notOurs(secret: string, why: string): Problem {
    const fix = `Apply the output of "${this.#join}" with kubectl alone, or add --expires never and rotate it yourself.`;
    return {
      reason: this.#expired ? 'Expired' : 'SecretManagedElsewhere',
      message: `${this.#expiry} clusterbus does not write the Secret ${secret}: ${why}. ${fix}`,
    };
  }

  /** The hub has refused the write of the new token. */
  notStored(secret: string, { message }: Error): Problem {
    return {
      reason: 'SecretRefused',
      message: `${this.#expiry} a new one cannot be stored. Let provision patch the Secret ${secret}: ${message}`,
    };
  }

  notRenewed(error: Error): Problem {
    const { reason, message } = this.#refusal(error, 'create serviceaccounts/token');
    return { reason, message: `${this.#expiry} cannot be renewed: ${message}` };
  }

  notRevoked(error: Error): Problem {
    const { message } = this.#refusal(error, 'delete their Secrets');
    return { reason: 'RevocationFailed', message: `The tokens from before the rotation are still valid: ${message}` };
  }

  /** The response's body is left out: a tenant chose the URL and can read this message. */
  #refusal(error: Error, right: string): Problem {
    const rejoin = `Apply the output of "${this.#join}" to the hub.`;
    const code = error instanceof ApiError ? error.code : undefined;
    if (code === 401 && this.#expired) return { reason: 'Expired', message: `the member refuses it. ${rejoin}` };
    if (code === 401) {
      const message = `the member refuses it, as it does once the account or the token's Secret is deleted. ${rejoin}`;
      return { reason: 'Revoked', message };
    }
    if (code === 403) return { reason: 'Forbidden', message: `its account in the member may not ${right}. ${rejoin}` };
    const cause = code ? `the member answers with HTTP ${code}` : error.message;
    if (this.#expired) return { reason: 'Expired', message: `${cause}. Bring the member back. ${rejoin}` };
    return { reason: 'Unreachable', message: `${cause}. Bring the member back: clusterbus keeps trying.` };
  }
}
