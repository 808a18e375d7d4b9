import type { z } from 'zod';
import { concurrencyLimit } from '../../platform/async/parallel.js';
import { abortable } from '../../platform/async/signals.js';
import { sleep } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import type { Bus } from '../../platform/nats/bus.js';
import { decode } from '../../platform/text/json.js';
import {
  CALLS_AT_ONCE,
  partReplySchema,
  type SecretCall,
  secretsSubject,
  VERSIONS_IN_A_CALL,
  versionsReplySchema,
} from '../wire/secret-calls.js';
import type { Member } from '../wire/tasks.js';
import { newRecipient, type Recipient } from './sealing.js';
import {
  ChangeListeners,
  contentSchema,
  type SecretAnswer,
  type SecretRequest,
  type SecretSource,
  unavailable,
} from './source.js';

const CALL_TIMEOUT = 5000;
/** One courier may just be handing the member over to another, or the Secret may change between two parts. */
const ATTEMPTS = 3;
const NO_ANSWER = 'no courier answers for Secrets: check that its user on the bus may subscribe to';

/** What an agent's heartbeats tell it about its Secrets: the courier's `MemberSecrets.token`. */
export class SecretNews {
  readonly listeners = new ChangeListeners();
  /** Unset if the courier is from before Secrets. */
  token?: string;

  hear(token: string | undefined): void {
    if (token === this.token) return;
    this.token = token;
    this.listeners.notify();
  }
}

/** An agent's source of Secrets. It asks the courier, which seals each to a key that only this object has. */
export class SealedSecrets implements SecretSource {
  readonly #inTurn = concurrencyLimit(CALLS_AT_ONCE);
  #recipient?: Promise<Recipient>;

  constructor(
    private readonly context: { bus: Bus; member: Member; news: SecretNews },
    private readonly signal: AbortSignal,
  ) {}

  async read(request: SecretRequest): Promise<SecretAnswer> {
    if (this.context.news.token === undefined) {
      const message = 'the courier is too old to send Secrets: upgrade it';
      return { refusal: { code: 501, reason: 'NotImplemented', message } };
    }
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#readParts(request);
      } catch (error) {
        if (attempt === ATTEMPTS || this.signal.aborted) return unavailable(messageOf(error));
        await sleep(250 * attempt, this.signal);
      }
    }
  }

  async versions(requests: readonly SecretRequest[]): Promise<(string | undefined)[]> {
    // Such a courier sends no rotation, so no Secret can count as current.
    if (this.context.news.token === undefined) return requests.map(() => undefined);
    const { uid } = this.context.member;
    const all: (string | undefined)[] = [];
    for (let start = 0; start < requests.length; start += VERSIONS_IN_A_CALL) {
      const some = requests.slice(start, start + VERSIONS_IN_A_CALL);
      const { versions } = await this.#call({ v: 1, uid, type: 'versions', requests: some }, versionsReplySchema);
      all.push(...some.map((_, index) => versions[index] ?? undefined));
    }
    return all;
  }

  onChange(listener: () => void, signal: AbortSignal): void {
    this.context.news.listeners.add(listener, signal);
  }

  async #readParts(request: SecretRequest): Promise<SecretAnswer> {
    const recipient = await (this.#recipient ??= newRecipient());
    const { uid } = this.context.member;
    const parts: Uint8Array[] = [];
    let firstVersion: string | undefined;
    for (let offset = 0; ;) {
      const key = recipient.publicKey;
      const reply = await this.#call({ v: 1, uid, type: 'part', request, key, offset }, partReplySchema);
      if ('refusal' in reply) return reply;
      const { version, size, sealed } = reply;
      if (version !== (firstVersion ??= version)) throw new Error("the hub's Secret changed while it was being sent");
      const part = await recipient.open(sealed, { ...request, uid, version, offset, size }).catch(() => undefined);
      if (!part?.length) throw new Error("the courier's answer is not sealed for this agent and this Secret");
      parts.push(part);
      offset += part.length;
      if (offset < size) continue;
      const content = decode(contentSchema, Buffer.concat(parts));
      if (!content) throw new Error("the courier's answer is unreadable: run the same release on both sides");
      return { version, content };
    }
  }

  async #call<T>(call: SecretCall, schema: z.ZodType<T>): Promise<T> {
    const { bus, member } = this.context;
    const subject = secretsSubject(member);
    const request = async (): Promise<T> => {
      const { data } = await bus.nats
        .request(subject, JSON.stringify(call), { timeout: CALL_TIMEOUT })
        .catch((error: unknown) => {
          throw new Error(`${NO_ANSWER} ${subject}, and that it reaches the hub`, { cause: error });
        });
      const reply = decode(schema, data);
      if (!reply) throw new Error("the courier's answer is unreadable: run the same release on both sides");
      return reply;
    };
    return abortable(this.#inTurn(request, this.signal), this.signal);
  }
}
