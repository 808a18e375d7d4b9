import { concurrencyLimit } from '../../platform/async/parallel.js';
import { childOf, ENDED } from '../../platform/async/signals.js';
import { sleep } from '../../platform/async/time.js';
import { ApiError } from '../../platform/kube/api-error.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Bus } from '../../platform/nats/bus.js';
import { withFix } from '../executor/missing-rights.js';
import { READS_AT_ONCE } from '../wire/agent-reads.js';
import { answerReadCalls, partSize, type ReadCall, type ReadReply, REPLY_WITHIN } from '../wire/read-calls.js';
import type { Member } from '../wire/tasks.js';
import { failureOf, type Query, unavailable } from './query.js';
import { ResultBuffer } from './result.js';

/** For one member: the reads that wait, are under way, or are being fetched. */
const MOST_READS = 256;
/** A read is given up once its function has not called for this many milliseconds. */
const ABANDONED_AFTER = 10_000;

/** How a courier reads one member: with a kubeconfig, or through its agent. */
export interface ReadSource {
  /** Why nothing can be read now, if that is so. */
  refusal(): ApiError | undefined;
  read(query: Query, result: ResultBuffer, signal: AbortSignal): Promise<void>;
}

interface ReadsContext {
  bus: Bus;
  member: Member;
  /** Whether the function's registration declares the kind with this `kindId`. */
  mayRead(fn: string, kind: string): Promise<boolean>;
  source: ReadSource;
}

interface Read {
  result: ResultBuffer;
  lifetime: AbortController;
  expiry: NodeJS.Timeout;
  outcome?: { error: unknown } | 'complete';
  /** Aborts when there is an outcome. */
  settled: AbortController;
}

/** The courier's side of `ctx.member`, for one member. It keeps each result until its function has fetched it. */
export class MemberReads {
  /** By function, kind and id, so that no function can fetch another's result. */
  readonly #reads = new Map<string, Read>();
  readonly #limit = concurrencyLimit(READS_AT_ONCE);

  constructor(
    private readonly context: ReadsContext,
    private readonly signal: AbortSignal,
  ) {}

  /** Answers functions until the signal aborts. */
  serve(): void {
    const { bus, member } = this.context;
    answerReadCalls(bus, member, this.signal, (fn, call) => this.answer(fn, call));
  }

  async answer(fn: string, call: ReadCall): Promise<ReadReply> {
    const { bus, member, source } = this.context;
    const key = `${fn} ${kindId(call.query)} ${call.id}`;
    try {
      const read = this.#reads.get(key) ?? this.#start(key, fn, call);
      read.expiry.refresh();
      await sleep(REPLY_WITHIN, read.settled.signal);
      if (this.signal.aborted) throw unavailable('its courier is handing it over');
      if (!read.outcome) {
        const refusal = source.refusal();
        if (refusal) throw refusal;
        return { state: 'reading' };
      }
      if (read.outcome !== 'complete') throw read.outcome.error;
      const [part, { size }] = [read.result.part(call.offset, partSize(bus)), read.result];
      if (call.offset + part.length >= size) read.lifetime.abort(ENDED);
      return { state: 'read', size, part: part.toString('base64') };
    } catch (error) {
      this.#reads.get(key)?.lifetime.abort(ENDED);
      const failure = failureOf(error);
      const { message } = withFix({ index: 0, ...failure }, member, false);
      return { state: 'failed', failure: failureOf(new ApiError(failure.code, failure.reason, message)) };
    }
  }

  #start(key: string, fn: string, { uid, query, offset }: ReadCall): Read {
    if (uid !== this.context.member.uid) throw unavailable('its MemberCluster has been deleted and made anew');
    if (offset > 0) throw unavailable('its courier has changed during the read');
    if (this.#reads.size >= MOST_READS)
      throw new ApiError(429, 'TooManyRequests', `${MOST_READS} reads of it are under way: list, or await each get`);
    const lifetime = childOf(this.signal);
    const expiry = setTimeout(() => lifetime.abort(ENDED), ABANDONED_AFTER).unref();
    const read: Read = { result: new ResultBuffer(this), lifetime, expiry, settled: childOf(lifetime.signal) };
    this.#reads.set(key, read);
    const settle = (outcome: Read['outcome']): void => {
      read.outcome = outcome;
      read.settled.abort(ENDED);
    };
    const reading = this.#read(fn, query, read).then(
      () => settle('complete'),
      (error: unknown) => settle({ error }),
    );
    lifetime.signal.addEventListener('abort', () => {
      clearTimeout(expiry);
      this.#reads.delete(key);
      // The source may add to the result until it has noticed the abort.
      void reading.then(() => read.result.clear());
    });
    return read;
  }

  async #read(fn: string, query: Query, { result, lifetime: { signal } }: Read): Promise<void> {
    const { source } = this.context;
    const kind = kindId(query);
    if (kind === 'Secret') throw new ApiError(403, 'KindNotAllowed', 'Secrets never travel on the bus');
    if (!(await this.context.mayRead(fn, kind)))
      throw new ApiError(403, 'KindNotAllowed', `the FunctionRegistration ${fn} does not have ${kind} in its reads`);
    await this.#limit(() => {
      const refusal = source.refusal();
      return refusal ? Promise.reject(refusal) : source.read(query, result, signal);
    }, signal);
  }
}
