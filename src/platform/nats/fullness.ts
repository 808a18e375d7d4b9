import type { NatsError } from 'nats';
import type { Logger } from '../process/log.js';
import { BusCode } from './error-codes.js';

/** Longer than any role backs off before it tries again. */
const RETRY_GAP = 4000;
const WARNING_INTERVAL = 60_000;

export const FULL_STREAM_FIX =
  "delete or reconnect the members that have a backlog, or raise the server's max_file_store, the account's limit on " +
  "storage or the stream's max_bytes";

/** The bus has no room for a message. */
export class BusFull extends Error {
  override name = 'BusFull';

  constructor(
    problem: string,
    readonly fix: string,
    options?: ErrorOptions,
  ) {
    super(`${problem}: ${fix}`, options);
  }
}

/** What one connection has learnt of the bus's lack of room. It logs each kind of lack once a minute at most. */
export class Fullness {
  readonly #warnedAt = new Map<string, number>();
  #reported?: { error: BusFull; until: number };

  constructor(
    private readonly lease: number,
    private readonly log?: Logger,
  ) {}

  /** What was reported in the last few seconds. The readiness probe fails while this is set. */
  get refusal(): BusFull | undefined {
    return this.#reported && performance.now() < this.#reported.until ? this.#reported.error : undefined;
  }

  report(error: BusFull, lasting = RETRY_GAP): void {
    this.#reported = { error, until: performance.now() + lasting };
    this.#warn(error);
  }

  /**
   * Explains a failed publish, or returns `undefined` if it did not fail for lack of room. It reports only a full server
   * or account: while just one stream is full, a role can still do its other work.
   */
  explain(cause: NatsError, subject: string): BusFull | undefined {
    const reason = reasonFor(cause, subject);
    if (!reason) return undefined;
    const error = new BusFull(`the bus is full (${reason.what})`, reason.fix, { cause });
    // A role that is refused a lease waits for a lease's duration before its next attempt.
    if (reason.wholeBus) this.report(error, this.lease + RETRY_GAP);
    else this.#warn(error);
    return error;
  }

  /** Leases are retried without a word, so this may be all that a role's log says. */
  #warn({ message, fix }: BusFull): void {
    if (performance.now() - (this.#warnedAt.get(fix) ?? -Infinity) < WARNING_INTERVAL) return;
    this.#warnedAt.set(fix, performance.now());
    this.log?.warn(message);
  }
}

function reasonFor(
  { api_error }: NatsError,
  subject: string,
): { what: string; fix: string; wholeBus?: true } | undefined {
  const { err_code: code, description = '' } = api_error ?? {};
  if (code === BusCode.serverFull) {
    const fix = 'raise max_file_store or enlarge its disk, or delete what other streams hold';
    return { what: 'the server has used up its storage', fix, wholeBus: true };
  }
  if (code === BusCode.accountFull) {
    const fix = "raise the account's limit on storage, or delete what its other streams hold";
    return { what: 'the account has used up its storage', fix, wholeBus: true };
  }
  if (code !== BusCode.storeFailed) return undefined;
  if (description.includes('maximum messages per subject')) {
    const fix = 'check that the member is Ready and takes its tasks, or delete it';
    return { what: `${subject} has as many waiting messages as it may`, fix };
  }
  if (!/maximum (bytes|messages)/.test(description)) return undefined;
  return { what: `the stream of ${subject.split('.', 2).join('.')} is at its limit`, fix: FULL_STREAM_FIX };
}
