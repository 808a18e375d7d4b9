import { FunctionRegistration } from '../../api/registration.js';
import { messageOf } from '../../platform/errors.js';
import type { Kube } from '../../platform/kube/kube.js';
import { runReflector } from '../../platform/kube/reflector.js';
import type { Logger } from '../../platform/process/log.js';

/** Watches all FunctionRegistrations, and calls `onChange` when one is added or deleted, or its spec changes. */
export class Registrations {
  /** Resolves once they have been listed. */
  readonly listed: Promise<void>;
  /** When the hub last answered. */
  heardAt = performance.now();
  /** Since when the watch has not worked. */
  failedAt?: number;
  #byName = new Map<string, FunctionRegistration>();

  constructor(
    { hub, log, signal }: { hub: Kube; log: Logger; signal: AbortSignal },
    onChange: (all: FunctionRegistration[]) => void,
  ) {
    let listing = new Map<string, FunctionRegistration>();
    let logged = '';
    this.listed = new Promise((listed) => {
      void runReflector<FunctionRegistration>(
        hub,
        FunctionRegistration,
        { signal, onResponse: () => (this.heardAt = performance.now()) },
        {
          listing() {
            listing = new Map();
          },
          page(items) {
            for (const item of items) listing.set(item.metadata.name, item);
          },
          listed: () => {
            this.#byName = listing;
            this.failedAt = undefined;
            logged = '';
            onChange(this.all);
            listed();
          },
          changed: (changes) => {
            let relevant = false;
            for (const { type, object } of changes.filter((change) => change.type !== 'BOOKMARK')) {
              const before = this.#byName.get(object.metadata.name);
              relevant ||= type !== 'MODIFIED' || before?.metadata.generation !== object.metadata.generation;
              if (type === 'DELETED') this.#byName.delete(object.metadata.name);
              else this.#byName.set(object.metadata.name, object);
            }
            if (relevant) onChange(this.all);
          },
          failed: (error) => {
            this.failedAt ??= performance.now();
            if (messageOf(error) === logged) return;
            logged = messageOf(error);
            log.warn(`cannot follow the functions for now: ${logged}`);
          },
        },
      );
    });
  }

  /** A function's name is used as a subject token, so a registration with an invalid name is left out. */
  get all(): FunctionRegistration[] {
    return [...this.#byName.values()].filter(({ metadata }) => /^[a-z0-9-]{1,63}$/.test(metadata.name));
  }
}
