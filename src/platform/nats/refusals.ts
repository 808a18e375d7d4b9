import { NatsError } from 'nats';
import { BusCode } from './error-codes.js';

/**
 * The bus has refused a stream or a consumer, and will until someone reconfigures it. The message has the cause and the
 * fix.
 */
export class BusRefusal extends Error {
  override name = 'BusRefusal';

  constructor(
    readonly stream: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/**
 * JetStream's codes for errors that go away by themselves: an election, a node that is down, or a stream or consumer
 * that is being created again.
 */
const TRANSIENT: number[] = [
  BusCode.incompleteResults,
  BusCode.unavailable,
  BusCode.notLeader,
  BusCode.consumerNotFound,
  BusCode.streamNotFound,
  BusCode.streamOffline,
  BusCode.consumerOffline,
];

/** What the operator can do about a refusal, by JetStream's error code. */
export const FIXES = {
  [BusCode.tooManyConsumers]:
    "raise the stream's max_consumers or its account's limit on consumers, or delete consumers that are not used",
  [BusCode.tooManyStreams]: "raise the account's limit on streams",
  [BusCode.storageNotReserved]: "raise the server's max_file_store or the account's limit on storage",
  [BusCode.replicasNeedCluster]: 'set CLUSTERBUS_BUS_REPLICAS to 1, or use a NATS cluster',
  [BusCode.subjectHasConsumer]: 'delete the other consumer that takes its subject',
} as const;

/**
 * Makes a `catch` handler for a request. It throws a `BusRefusal` if the error is a refusal, and otherwise the error
 * itself.
 */
export function explainRefusal(what: 'a consumer of' | 'the stream' | 'an update of', stream: string) {
  return (error: unknown): never => {
    const reason = reasonFor(error);
    if (!reason) throw error;
    const message = `the bus refuses ${what} ${stream} (${reason.cause}): ${reason.fix}`;
    throw new BusRefusal(stream, message, { cause: error });
  };
}

function reasonFor(error: unknown): { cause: string; fix: string } | undefined {
  if (!(error instanceof NatsError)) return undefined;
  if (error.code === 'PERMISSIONS_VIOLATION')
    return { cause: 'no permission', fix: 'give its user what "clusterbus credentials permissions" lists' };
  const { err_code: code, description: cause = '' } = error.api_error ?? {};
  if (code === undefined || TRANSIENT.includes(code)) return undefined;
  const fixes: Partial<Record<number, string>> = FIXES;
  return {
    cause,
    fix: fixes[code] ?? "check the JetStream limits of the account and the server, and the server's log",
  };
}

/**
 * Settles as the attempt does. If that is with a `BusRefusal`, the refusal stays active until a later attempt succeeds.
 */
export type RefusalTracker = <T>(attempt: Promise<T>) => Promise<T>;

/** What the bus is currently refusing. The readiness probe fails while `Bus.refusals` has an active one. */
export class Refusals {
  readonly #active = new Map<symbol, BusRefusal>();

  get active(): BusRefusal[] {
    return [...this.#active.values()];
  }

  /**
   * Makes a tracker for repeated attempts to get one stream or consumer. Its refusal is forgotten when the signal
   * aborts.
   */
  tracker(signal: AbortSignal): RefusalTracker {
    const key = Symbol();
    signal.addEventListener('abort', () => this.#active.delete(key));
    return async (attempt) => {
      try {
        const result = await attempt;
        this.#active.delete(key);
        return result;
      } catch (error) {
        if (error instanceof BusRefusal && !signal.aborted) this.#active.set(key, error);
        throw error;
      }
    };
  }
}
