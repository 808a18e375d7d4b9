import { randomUUID } from 'node:crypto';
import { ApiError } from '../../platform/kube/api-error.js';
import { printable } from '../../platform/text/text.js';
import type { AgentReadCall, AgentReadReply } from '../wire/agent-reads.js';
import { type Query, unavailable } from './query.js';
import type { ResultBuffer } from './result.js';

/** A read fails once the agent has not mentioned it for this many milliseconds. */
const PATIENCE = 8000;
/** While a read is under way, a poll is answered this soon, so that the agent's next one shows that it is alive. */
const BUSY_POLL = 1000;

interface Relayed {
  query: Query;
  result: ResultBuffer;
  /** Whether the agent has been given the query. */
  started: boolean;
  silence: NodeJS.Timeout;
  end(error?: Error): void;
}

/** The courier's side of reads through an agent. It trusts nothing that the agent says. */
export class AgentRelay {
  readonly #reads = new Map<string, Relayed>();
  /** The agent's open poll. */
  #poll?: { reply: (reply: AgentReadReply) => void; timer: NodeJS.Timeout };

  /** `idlePoll` is for how many milliseconds a poll stays open while there is nothing to read. */
  constructor(
    private readonly uid: string,
    private readonly idlePoll: number,
  ) {}

  read(query: Query, result: ResultBuffer, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const id = randomUUID();
      const onAbort = (): void => end(signal.reason as Error);
      const silence = setTimeout(() => end(unavailable('its agent does not answer')), PATIENCE);
      const end = (error?: Error): void => {
        clearTimeout(silence);
        signal.removeEventListener('abort', onAbort);
        this.#reads.delete(id);
        if (error === undefined) resolve();
        else reject(error);
      };
      signal.addEventListener('abort', onAbort);
      this.#reads.set(id, { query, result, started: false, silence, end });
      this.answerPoll();
    });
  }

  handle(call: AgentReadCall, reply: (reply: AgentReadReply) => void): void {
    if (call.type === 'poll') {
      if (call.uid === this.uid) this.#onPoll(call.reading, reply);
      return;
    }
    const read = this.#reads.get(call.id);
    try {
      if (call.type === 'failed') {
        const { code, reason, message } = call.failure;
        throw new ApiError(code, /^[A-Za-z]+$/.test(reason) ? reason : 'Unknown', printable(message));
      }
      if (read && call.offset !== read.result.size) throw unavailable("a part of its agent's answer was lost");
      read?.result.addBytes(Buffer.from(call.part, 'base64'));
      read?.silence.refresh();
      if (call.last) read?.end();
    } catch (error) {
      read?.end(error as Error);
    }
    reply({ stop: this.#reads.has(call.id) ? [] : [call.id] });
  }

  /** Replies to the open poll, if there is one, with the reads that the agent has not been given. */
  answerPoll(stop: string[] = []): void {
    const poll = this.#poll;
    if (!poll) return;
    this.#poll = undefined;
    clearTimeout(poll.timer);
    const fresh = [...this.#reads].filter(([, { started }]) => !started);
    for (const [, read] of fresh) read.started = true;
    poll.reply({ start: fresh.map(([id, { query }]) => ({ id, query })), stop });
  }

  #onPoll(reading: string[], reply: (reply: AgentReadReply) => void): void {
    // An earlier poll is from an agent that has gone, or has stopped waiting for it.
    clearTimeout(this.#poll?.timer);
    const timer = setTimeout(() => this.answerPoll(), this.#reads.size > 0 ? BUSY_POLL : this.idlePoll).unref();
    this.#poll = { reply, timer };
    for (const [id, read] of this.#reads) {
      if (reading.includes(id)) read.silence.refresh();
      // The reply with this query never arrived, or its agent has been replaced.
      else if (read.result.size === 0) read.started = false;
    }
    const stop = reading.filter((id) => !this.#reads.has(id));
    if (stop.length > 0 || [...this.#reads.values()].some(({ started }) => !started)) this.answerPoll(stop);
  }
}
