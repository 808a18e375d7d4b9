// How an executor gets the hub's Secrets. A task names a Secret and never holds its data, so the executor asks a source:
// `MemberSecrets` in a courier, and `SealedSecrets` in an agent.
import { z } from 'zod';

/** Only a Secret that has this label, with the value `true`, ever leaves the hub. */
export const DELIVERABLE_LABEL = 'clusterbus.io/deliverable';

const place = z.object({
  namespace: z.string().regex(/^[a-z0-9][a-z0-9-]{0,62}$/),
  name: z.string().regex(/^[a-z0-9][a-z0-9.-]{0,252}$/),
});

/** Asks for the hub's Secret `from`, in order to write it as the member's Secret `to`. */
export const secretRequestSchema = z.object({ from: place, to: place });
export type SecretRequest = z.output<typeof secretRequestSchema>;

export const keyOf = ({ from, to }: SecretRequest): string =>
  `${from.namespace}/${from.name} ${to.namespace}/${to.name}`;

export const contentSchema = z.object({ type: z.string(), data: z.record(z.string(), z.string()) });
export type SecretContent = z.output<typeof contentSchema>;

export const refusalSchema = z.object({ code: z.int().min(400).max(599), reason: z.string(), message: z.string() });
export type Refusal = z.output<typeof refusalSchema>;

/**
 * `version` changes whenever the hub's Secret does. It is made of the UID and the resourceVersion, so it says nothing
 * about the data. A refusal has one too, if the member is meant to have the Secret and a change to that may help.
 */
export type SecretAnswer =
  | { version: string; content: SecretContent; refusal?: undefined }
  | { version?: string; content?: undefined; refusal: Refusal };

/** The answer when the hub or the courier cannot say, so that asking again may help. */
export const unavailable = (message: string): SecretAnswer => ({
  refusal: { code: 503, reason: 'SecretUnavailable', message },
});

export interface SecretSource {
  read(request: SecretRequest): Promise<SecretAnswer>;
  /** The `version` that `read` would give for each request. Rejects if that cannot be found out. */
  versions(requests: readonly SecretRequest[]): Promise<(string | undefined)[]>;
  /** Calls the listener whenever a version that `read` or `versions` has given may be out of date. */
  onChange(listener: () => void, signal: AbortSignal): void;
}

/** The listeners of a source's `onChange`. */
export class ChangeListeners {
  readonly #listeners = new Set<() => void>();

  add(listener: () => void, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#listeners.add(listener);
    signal.addEventListener('abort', () => this.#listeners.delete(listener));
  }

  notify(): void {
    for (const listener of this.#listeners) listener();
  }
}
