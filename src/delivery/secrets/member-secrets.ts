import { randomBytes } from 'node:crypto';
import type { MemberCluster } from '../../api/member-cluster.js';
import { childOf, ENDED } from '../../platform/async/signals.js';
import { messageOf } from '../../platform/errors.js';
import type { NamespacedName } from '../../platform/kube/object.js';
import type { Finding, HubSecrets } from './hub-secrets.js';
import {
  ChangeListeners,
  keyOf,
  type SecretAnswer,
  type SecretRequest,
  type SecretSource,
  unavailable,
} from './source.js';

interface MemberSecretsContext {
  hubSecrets: Pick<HubSecrets, 'find'>;
  /** The watch of the hub's Secrets. A listener gets a resourceVersion, or none if the Secret may be gone. */
  secrets: { listen(secret: NamespacedName, listener: (resourceVersion?: string) => void, signal: AbortSignal): void };
}

/** A courier's source of one member's Secrets. It follows those that it has answered for, and keeps no data. */
export class MemberSecrets implements SecretSource {
  /** By `keyOf` the request. An entry ends when its Secret changes. */
  readonly #followed = new Map<string, { version: string; following: AbortController }>();
  readonly #listeners = new ChangeListeners();
  #token = newToken();

  constructor(
    private readonly context: MemberSecretsContext,
    private readonly cluster: () => MemberCluster,
    private readonly signal: AbortSignal,
  ) {}

  /** Changes when the listeners are called. Heartbeats carry it to an agent. Another courier has another one. */
  get token(): string {
    return this.#token;
  }

  read(request: SecretRequest): Promise<SecretAnswer> {
    return this.#findAndFollow(request).catch((error: unknown) =>
      unavailable(`the courier cannot read the hub: ${messageOf(error)}`),
    );
  }

  versions(requests: readonly SecretRequest[]): Promise<(string | undefined)[]> {
    return Promise.all(
      requests.map(async (each) => (this.#followed.get(keyOf(each)) ?? (await this.#findAndFollow(each))).version),
    );
  }

  onChange(listener: () => void, signal: AbortSignal): void {
    this.#listeners.add(listener, signal);
  }

  async #findAndFollow(request: SecretRequest): Promise<Finding> {
    const key = keyOf(request);
    const following = childOf(this.signal);
    // It listens before it reads, so that no change falls between the two.
    const heardEarly: (string | undefined)[] = [];
    let hear = (resourceVersion?: string): void => void heardEarly.push(resourceVersion);
    this.context.secrets.listen(request.from, (resourceVersion) => hear(resourceVersion), following.signal);
    const found = await this.context.hubSecrets.find(this.cluster(), request).catch((error: unknown) => {
      following.abort(ENDED);
      throw error;
    });
    if (found.version === undefined) {
      following.abort(ENDED);
      return found;
    }
    const before = this.#followed.get(key);
    if (before && before.version !== found.version) this.#outdate(key);
    before?.following.abort(ENDED);
    this.#followed.set(key, { version: found.version, following });
    hear = (resourceVersion) => {
      if (resourceVersion !== found.resourceVersion) this.#outdate(key);
    };
    if (heardEarly.length > 0) hear(heardEarly.at(-1));
    return found;
  }

  #outdate(key: string): void {
    this.#followed.get(key)?.following.abort(ENDED);
    this.#followed.delete(key);
    this.#token = newToken();
    this.#listeners.notify();
  }
}

const newToken = (): string => randomBytes(9).toString('base64url');
