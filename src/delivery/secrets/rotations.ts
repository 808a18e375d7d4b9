import { backoff, sleep } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import type { Logger } from '../../platform/process/log.js';
import type { Inventory } from '../inventory/inventory.js';
import type { InventoryEntry } from '../wire/inventory-report.js';
import type { SecretRequest, SecretSource } from './source.js';

/** An entry, and what it said of its Secret when the source was asked. */
interface Question {
  entry: InventoryEntry;
  secret: NonNullable<InventoryEntry['secret']>;
}

const requestOf = ({ entry, secret }: Question): SecretRequest => ({
  from: { namespace: secret.namespace, name: secret.name },
  to: { namespace: entry.namespace ?? '', name: entry.name },
});

/**
 * Flags the entries whose Secret has changed on the hub, as `Drift` does for a change on the member. The sender then
 * sends the reference again, so a rotation is answered, retried and reported like any other task.
 */
export class Rotations {
  /** True at first, since the hub may have changed while nobody served the member. */
  #mustAsk = true;
  #isAsking = false;
  #failures = 0;
  #outdated: Question[] = [];

  constructor(
    private readonly source: SecretSource,
    private readonly inventory: Inventory,
    private readonly context: { signal: AbortSignal; log: Logger; wake: () => void },
  ) {
    source.onChange(() => {
      this.#mustAsk = true;
      context.wake();
    }, context.signal);
  }

  /**
   * It must not run during a task, whose entries may not show yet what it has read. The source is asked in the
   * background, so that no task waits for that, and a later call acts on the answer.
   */
  check(): void {
    const { inventory } = this;
    for (const { entry, secret } of this.#outdated.splice(0)) {
      if (entry.secret !== secret) continue;
      // Without a stamp, it is sent again even after a restart. If nothing sends it any more, it is no longer followed.
      inventory.update(entry, { secret: undefined, stamp: undefined });
      inventory.flag(entry);
    }
    if (!this.#mustAsk || this.#isAsking) return;
    this.#mustAsk = false;
    const questions = inventory.entries.flatMap((entry) => (entry.secret ? [{ entry, secret: entry.secret }] : []));
    if (questions.length > 0) void this.#ask(questions);
  }

  async #ask(questions: Question[]): Promise<void> {
    const { signal, log, wake } = this.context;
    this.#isAsking = true;
    try {
      const versions = await this.source.versions(questions.map(requestOf));
      this.#outdated = questions.filter(({ secret }, index) => secret.version !== versions[index]);
      this.#failures = 0;
    } catch (error) {
      if (signal.aborted) return;
      log[++this.#failures === 3 ? 'warn' : 'debug'](`cannot check Secrets for rotations yet: ${messageOf(error)}`);
      this.#mustAsk = true;
      await sleep(backoff(this.#failures, 100, 3000), signal);
    }
    this.#isAsking = false;
    if (!signal.aborted && (this.#mustAsk || this.#outdated.length > 0)) wake();
  }
}
