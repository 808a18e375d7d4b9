import http from 'node:http';
import https from 'node:https';
import { createSecureContext } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { abortable } from '../async/signals.js';
import { backoff, sleep } from '../async/time.js';
import { messageOf } from '../errors.js';
import { parseJson } from '../text/exact-json.js';
import { type ApiError, toApiError } from './api-error.js';
import type { Endpoint } from './endpoint.js';
import { Guard } from './guard.js';
import { LimitError, type Limits, MIB } from './limits.js';
import { encodeBody } from './request-body.js';
import { expectName } from './server-name.js';
import { CHUNK_COST } from './watch-lines.js';
import type { Written } from './written.js';

/** What a caller can attach to any request. */
export interface Call {
  signal?: AbortSignal;
  /**
   * Called in the same tick in which each attempt is sent. It throws if the caller has lost its lease, and then nothing
   * is sent.
   */
  checkLease?: () => void;
  /** `Kube` calls this after each write that succeeded. */
  wrote?: (write: Written) => void;
  /** Given the milliseconds that a write took to succeed, unless that was at a member. Its answer waits for the result. */
  afterWrite?: (millis: number) => Promise<void> | undefined;
  /** Replaces the server's refusal before anything else sees it. */
  censor?: (refusal: ApiError) => ApiError;
}

export interface RequestOptions extends Call {
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** Send it even while the server is over its rate. */
  urgent?: boolean;
  /** Given the cost of a member's answer, before that is parsed. */
  onCost?: (cost: number) => void;
}

const THROTTLED_ATTEMPTS = 5;
/** The largest answer that is read from a server that has no other limits. */
const LARGEST_ANSWER = 256 * MIB;

/** JSON over pooled HTTP connections to one API server. It follows no redirect. */
export class Transport {
  /** With no trailing slash. */
  readonly server: string;
  /** Set for a member's server. */
  readonly guard?: Guard;
  /** Called when a connection closes, or an answer suggests that the server is unwell. */
  onDoubt?: () => void;
  /** Decides what becomes of a request that the server has refused: it throws, or gives another response. */
  onRefusal?: (refusal: ApiError, ...request: Required<Parameters<Transport['open']>>) => Promise<http.IncomingMessage>;
  readonly #basePath: string;
  readonly #address: http.RequestOptions;
  readonly #agent: http.Agent;

  /**
   * `silence`: a connection that sends nothing for this many milliseconds while a response is due counts as dead.
   * `limits`: give `MEMBER_LIMITS` for a server that a tenant chose.
   */
  constructor(
    private readonly endpoint: Endpoint,
    readonly silence: number,
    limits?: Limits,
  ) {
    const url = new URL(endpoint.server);
    this.#basePath = url.pathname.replace(/\/+$/, '');
    this.server = url.origin + this.#basePath;
    this.guard = limits && new Guard(limits, this.server, silence);
    const { protocol, hostname, port, auth } = urlToHttpOptions(url);
    this.#address = { protocol, hostname, port, auth };
    const { ca, cert, key, servername, insecure, plugin } = endpoint;
    // Idle connections are closed early, so that one which has died unnoticed does not stay in the pool. A member's
    // must last from one probe to the next, so that a change to many members needs no handshakes.
    const pool = { keepAlive: true, timeout: silence * (limits ? 1.25 : 0.5) };
    // One TLS context for all connections is cheaper, but a plugin may bring a new certificate at any time.
    const identity = plugin
      ? { ca, ...(cert && { cert, key }) }
      : { secureContext: createSecureContext({ ca, cert, key }) };
    this.#agent =
      protocol === 'http:'
        ? new http.Agent(pool)
        : new https.Agent({ ...pool, ...identity, ...expectName(servername), rejectUnauthorized: !insecure });
    // Node names a pool after some thirty options, three times for each request. Only a plugin can make them differ.
    if (!plugin) this.#agent.getName = () => this.server;
  }

  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    const began = performance.now();
    const response = await this.open(method, path, options);
    const body = await this.#read(response, options.signal);
    if (method !== 'GET' && !this.guard) await options.afterWrite?.(performance.now() - began);
    if (!response.headers['content-type']?.includes('json')) return body.toString() as T;
    return (body.length === 0 ? undefined : this.parse(body, options.onCost)) as T;
  }

  /** Parses an answer, or a line of a watch. */
  parse(json: Buffer, onCost?: RequestOptions['onCost']): unknown {
    const cost = this.guard?.admit(json);
    if (cost) onCost?.(cost);
    try {
      return parseJson(json.toString());
    } catch {
      // The parser's own message would quote the body.
      throw this.#breach('answered with broken JSON');
    }
  }

  /** Resolves with a successful response whose body is unread. Waits out throttling, and renews credentials once. */
  async open(method: string, path: string, options: RequestOptions = {}): Promise<http.IncomingMessage> {
    const { guard } = this;
    if (guard && method !== 'GET') guard.noteWrite();
    for (let attempt = 1; ; attempt++) {
      if (guard && !options.urgent) await guard.pace(options.signal);
      const response = await this.#send(method, path, options);
      const code = response.statusCode ?? 0;
      if (code >= 200 && code < 300) return response;
      if (code === 401 || code >= 500) this.onDoubt?.();
      const body = await this.#read(response, options.signal);
      guard?.admit(body);
      const error = toApiError(code, body.toString(), guard?.limits.errorLength);
      if (code === 401 && attempt === 1 && this.endpoint.refresh) {
        this.endpoint.refresh();
      } else if (code === 429 && attempt < THROTTLED_ATTEMPTS) {
        const asked = Number(response.headers['retry-after']) * 1000 || 0;
        const most = guard?.limits.retryAfter ?? { asked: Infinity, waited: Infinity };
        if (asked > most.asked) throw this.#breach(`asks us to wait for over ${most.asked / 1000} s (HTTP 429)`);
        await sleep(Math.min(asked + backoff(attempt, 100, 1000), most.waited, this.silence), options.signal);
      } else {
        const refusal = options.censor?.(error) ?? error;
        if (!this.onRefusal) throw refusal;
        return this.onRefusal(refusal, method, path, options);
      }
    }
  }

  close(): void {
    this.#agent.destroy();
    this.guard?.close();
  }

  async #send(method: string, path: string, options: RequestOptions): Promise<http.IncomingMessage> {
    const {
      signal,
      checkLease,
      query = {},
      body,
      contentType = 'application/json',
      accept = 'application/json',
    } = options;
    if (!path.startsWith('/')) throw new TypeError(`the path ${JSON.stringify(path)} must start with /`);
    const pending = this.endpoint.plugin?.();
    const plugin = pending && (await (signal ? abortable(pending, signal) : pending));
    const payload = body === undefined ? undefined : encodeBody(body, contentType);
    const headers: http.OutgoingHttpHeaders = { accept, 'user-agent': 'clusterbus' };
    if (payload) {
      headers['content-type'] = contentType;
      // Node sets no content-length for a DELETE by itself.
      headers['content-length'] = payload.length;
    }
    Object.assign(headers, await this.endpoint.headers?.(), plugin?.headers);
    const { protocol, hostname, port, auth } = this.#address;
    const target = this.#basePath + path + queryText(query);
    const { guard, silence: timeout } = this;

    signal?.throwIfAborted();
    checkLease?.();
    return new Promise((resolve, reject) => {
      let response: http.IncomingMessage | undefined;
      let failed = false;
      const request = (protocol === 'http:' ? http : https).request(
        { protocol, hostname, port, auth, agent: this.#agent, method, path: target, timeout, ...plugin, headers },
        (answer) => resolve((response = answer)),
      );
      const end = (error: Error): void => void (response ?? request).destroy(error);
      // Node's own `signal` option costs a tenth of a request's time.
      const stop = (): void => end(new Error('aborted'));
      signal?.addEventListener('abort', stop);
      // A watch may go on for as long as it likes, once it has begun.
      const late = (): boolean => !request.destroyed && !(query.watch && response);
      const deadline = guard && setTimeout(() => late() && end(guard.tooSlow('an answer')), guard.answerTime);
      request.on('close', () => {
        clearTimeout(deadline);
        signal?.removeEventListener('abort', stop);
        // After a 101, Node closes the request with neither a response nor an error.
        if (!response && !failed) reject(this.failure(new Error('it closed the connection'), signal));
      });
      if (guard) {
        request.on('socket', (socket) => request.reusedSocket || socket.on('close', this.#doubt));
        request.on('information', () => end(this.#breach('sends interim answers (HTTP 1xx)')));
      }
      request.on('timeout', () => {
        clearTimeout(deadline);
        end(new Error(`silent for ${timeout / 1000} s`));
        // A member's idle connections are kept for long, and may be as dead as this one.
        if (guard) this.#agent.destroy();
      });
      request.on('error', (error: NodeJS.ErrnoException) => {
        if (response) return;
        failed = true;
        // The server may close an idle connection just as it is reused. Each such failure takes one out of the pool.
        const stale = request.reusedSocket && error.code === 'ECONNRESET' && method !== 'POST';
        if (stale) resolve(this.#send(method, path, options));
        else reject(this.failure(error, signal));
      });
      request.end(payload);
    });
  }

  #read(response: http.IncomingMessage, signal?: AbortSignal): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let size = 0;
      const hold = this.guard?.hold('an answer', this.guard.limits.answer.bytes, (error) => response.destroy(error));
      response.on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        hold?.grow(Math.max(chunk.length, CHUNK_COST));
        if ((size += chunk.length) > LARGEST_ANSWER)
          response.destroy(new Error(`its answer is over ${LARGEST_ANSWER / MIB} MiB`));
      });
      response.on('end', () => resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)));
      response.on('error', (error) => reject(this.failure(error, signal)));
      if (hold) response.on('close', () => hold.release());
    });
  }

  readonly #doubt = (): void => this.onDoubt?.();

  #breach(deed: string): Error {
    return this.guard?.breach(deed) ?? new Error(`${this.server} ${deed}`);
  }

  /** The error to report for a broken connection. */
  failure(error: unknown, signal?: AbortSignal): Error {
    if (signal?.aborted) return signal.reason as Error;
    if (error instanceof LimitError) return error;
    return new Error(`cannot reach ${this.server}: ${messageOf(error)}`, { cause: error });
  }
}

function queryText(query: NonNullable<RequestOptions['query']>): string {
  let text = '';
  for (const [name, value] of Object.entries(query))
    if (value !== undefined) text += `${text ? '&' : '?'}${name}=${encodeURIComponent(value)}`;
  return text;
}
