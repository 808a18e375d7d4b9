import { readFileSync } from 'node:fs';
import {
  connect,
  type ConnectionOptions,
  DebugEvents,
  Events,
  headers,
  type JetStreamClient,
  type JetStreamManager,
  type MsgHdrs,
  type NatsConnection,
  NatsError,
} from 'nats';
import { FatalError, retryForever } from '../async/retry.js';
import { abortable } from '../async/signals.js';
import { messageOf, UsageError } from '../errors.js';
import type { Logger } from '../process/log.js';
import type { BusSettings, Settings } from '../process/settings.js';
import { BusCode } from './error-codes.js';
import { Fullness } from './fullness.js';
import { credsLogin } from './login.js';
import { store } from './patches.js';
import { Refusals } from './refusals.js';

/** An attempt to reconnect that comes this many milliseconds after the last one belongs to a new outage. */
const NEW_OUTAGE_AFTER = 10_000;

const OLDEST_NATS = '2.10.0';

/** A message as a stream keeps it. */
export interface Stored {
  subject: string;
  seq: number;
  data: Uint8Array;
  /** Returns '' if the message has no such header. */
  header(name: string): string;
  /** When the server stored it, in milliseconds since 1970. */
  time: number;
}

interface PublishOptions {
  headers?: Record<string, string>;
  /** The stream drops a second message with this id. */
  id?: string;
  /** Store it only if this is the sequence of the subject's last message; 0 if it must have none. */
  after?: number;
}

/** Whether JetStream refused with one of these codes. */
export function hasBusCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof NatsError && codes.includes(error.api_error?.err_code ?? 0);
}

/** Whether a publish with `after` was refused because another message was stored on the subject first. */
export const isConflict = (error: unknown): boolean =>
  hasBusCode(error, BusCode.wrongLastSequence, BusCode.wrongLastSequenceInCluster);

/**
 * One connection to NATS, which reconnects for ever. Only the folders that may import `nats` use its `nats`, `js` and
 * `jsm`.
 */
export class Bus {
  readonly refusals = new Refusals();

  private constructor(
    readonly nats: NatsConnection,
    readonly js: JetStreamClient,
    readonly jsm: JetStreamManager,
    readonly fullness: Fullness,
    readonly inboxPrefix?: string,
  ) {}

  /** Connects, retrying until the bus is reachable. Long-lived processes use this. */
  static await(settings: Settings, name: string, log: Logger, signal: AbortSignal, inboxPrefix?: string): Promise<Bus> {
    const options = { ...connectionOptions(settings, name), ...(inboxPrefix && { inboxPrefix }) };
    return retryForever(() => abortable(Bus.#open(options, settings, log), signal), {
      what: 'use the bus',
      log,
      signal,
    });
  }

  /**
   * Connects, or fails at once. Commands use this. `creds` is the text of a credentials file, to use in place of the
   * settings' login.
   */
  static connect(settings: Settings, name: string, creds?: string): Promise<Bus> {
    const login = creds && { authenticator: credsLogin(() => creds), user: undefined, token: undefined };
    return Bus.#open({ ...connectionOptions(settings, name), ...login }, settings);
  }

  static async #open(options: ConnectionOptions, settings: Settings, log?: Logger): Promise<Bus> {
    const where = [options.servers ?? []].flat().join(', ');
    const nats = await connect(options).catch((error: unknown) => {
      const fix = /authorization|authentication/i.test(messageOf(error))
        ? 'check NATS_CREDS, or NATS_USER and NATS_PASSWORD'
        : 'check NATS_URL';
      throw new Error(`cannot connect to NATS at ${where} (${messageOf(error)}): ${fix}`, { cause: error });
    });
    const { version = '0', jetstream } = nats.info ?? {};
    const old = version.localeCompare(OLDEST_NATS, 'en', { numeric: true }) < 0;
    if (old || !jetstream) {
      await nats.close();
      throw new FatalError(
        old
          ? `nats-server at ${where} is version ${version}: upgrade it to ${OLDEST_NATS} or later`
          : `nats-server at ${where} has JetStream switched off: start it with --jetstream`,
      );
    }
    if (log) void logStatusChanges(nats, log);
    // Short enough that a lease can be renewed again after one request was lost.
    const timeout = Math.min(2000, settings.lease / 3);
    return new Bus(
      nats,
      nats.jetstream({ timeout }),
      await nats.jetstreamManager({ checkAPI: false }),
      new Fullness(settings.lease, log),
      options.inboxPrefix,
    );
  }

  /** The bytes that a message's body may have, with room left for headers. */
  get payloadLimit(): number {
    return (this.nats.info?.max_payload ?? 2 ** 20) - 2048;
  }

  /** Resolves with the message's sequence once a stream has stored it. Throws a `BusFull` if it has no room. */
  async publish(subject: string, data: Uint8Array | string, options: PublishOptions = {}): Promise<number> {
    const messageHeaders = headers();
    for (const [name, value] of Object.entries(options.headers ?? {})) messageHeaders.set(name, value);
    if (options.after !== undefined) messageHeaders.set('Nats-Expected-Last-Subject-Sequence', String(options.after));
    if (options.id) messageHeaders.set('Nats-Msg-Id', options.id);
    try {
      return await store(this.js, subject, typeof data === 'string' ? Buffer.from(data) : data, messageHeaders);
    } catch (error) {
      if (!(error instanceof NatsError) || isConflict(error)) throw error;
      const full = this.fullness.explain(error, subject);
      if (full) throw full;
      // The client's message is only "503", both if no stream answers and if one fails.
      const unanswered = error.code === '503' ? 'no stream takes it; the watcher creates them' : error.message;
      const why = error.api_error?.description ?? unanswered;
      throw new Error(`the bus did not store a message: ${why}`, { cause: error });
    }
  }

  /** The last message of a subject, from the stream's leader. */
  async last(stream: string, subject: string): Promise<Stored | undefined> {
    try {
      const message = await this.jsm.streams.getMessage(stream, { last_by_subj: subject });
      return stored(message, message.header, message.time.getTime());
    } catch (error) {
      if (hasBusCode(error, BusCode.messageNotFound)) return undefined;
      throw error;
    }
  }

  /** Removes one message. That it is gone already is no error. */
  async remove(stream: string, seq: number): Promise<void> {
    await this.jsm.streams.deleteMessage(stream, seq, false).catch((error: unknown) => {
      if (!hasBusCode(error, BusCode.messageNotFound, BusCode.sequenceNotFound, BusCode.messageNotDeleted)) throw error;
    });
  }

  /** Removes the messages of the subjects that match, all of them or those before a sequence. */
  async purge(stream: string, filter: string, before?: number): Promise<void> {
    await this.jsm.streams.purge(stream, before === undefined ? { filter } : { filter, seq: before });
  }

  /** Sends what is buffered if it can, and closes. */
  async close(): Promise<void> {
    await abortable(this.nats.flush(), AbortSignal.timeout(500)).catch(() => undefined);
    await this.nats.close();
  }
}

export function stored(
  message: Pick<Stored, 'subject' | 'seq' | 'data'>,
  messageHeaders: MsgHdrs | undefined,
  time: number,
): Stored {
  const { subject, seq, data } = message;
  return { subject, seq, data, time, header: (name) => messageHeaders?.get(name) ?? '' };
}

function connectionOptions({ bus, silence }: Settings, name: string): ConnectionOptions {
  const urls = bus.url.split(',').map((text) => parseUrl(text.trim()));
  const { username = '', password = '' } = urls[0] ?? {};
  const [user, pass] = [decodeURIComponent(username), decodeURIComponent(password)];
  const secure = urls.some(({ protocol }) => protocol === 'tls:') || bus.ca !== undefined || bus.cert !== undefined;
  let credentials = read(bus, 'creds');
  // Read again for each connection, so that a replaced file needs no restart.
  const currentCredentials = (): string => {
    try {
      credentials = read(bus, 'creds');
    } catch {
      // The file is being replaced, so the last content is used.
    }
    return credentials ?? '';
  };
  return {
    name: `clusterbus ${name}`,
    servers: urls.map(({ host }) => host),
    // The client's own lookups skip /etc/hosts and search domains, and no timeout covers them.
    resolve: false,
    inboxPrefix: bus.inbox,
    ...(credentials !== undefined && { authenticator: credsLogin(currentCredentials) }),
    ...(user && (pass ? { user, pass } : { token: user })),
    ...(bus.user && { user: bus.user, pass: bus.password, token: undefined }),
    ...(secure && { tls: { ca: read(bus, 'ca'), cert: read(bus, 'cert'), key: read(bus, 'key') } }),
    timeout: Math.min(5000, silence / 2),
    maxReconnectAttempts: -1,
    ignoreAuthErrorAbort: true,
    reconnectDelayHandler: reconnectDelays(),
    // When the third ping is due, two are unanswered, and the client drops the connection.
    pingInterval: silence / 4,
    maxPingOut: 2,
    noAsyncTraces: true,
  };
}

/**
 * The delay before a reconnect grows with the length of the outage. Counting calls would not work, because the client
 * asks for the delay several times between two attempts. A gap between calls that is longer than any attempt means that
 * a new outage has begun.
 */
function reconnectDelays(): () => number {
  let outageBegan = 0;
  let asked = -Infinity;
  let jitter = 1;
  return () => {
    const now = performance.now();
    if (now - asked > NEW_OUTAGE_AFTER) {
      outageBegan = now;
      jitter = 1 - Math.random() / 2;
    }
    asked = now;
    return Math.min(3000, 300 + (now - outageBegan) / 4) * jitter;
  };
}

function parseUrl(text: string): URL {
  const url = URL.parse(text.includes('://') ? text : `nats://${text}`);
  if (url?.hostname && ['nats:', 'tls:'].includes(url.protocol)) return url;
  // The value is not quoted, since it may hold a password.
  throw new UsageError('NATS_URL must be nats://host:port or tls://host:port, or several of them with commas between');
}

function read(bus: BusSettings, setting: 'creds' | 'ca' | 'cert' | 'key'): string | undefined {
  const path = bus[setting];
  try {
    return path === undefined ? undefined : readFileSync(path, 'utf8');
  } catch (error) {
    const shown = path?.includes('\n') ? 'it holds the content of one' : messageOf(error);
    throw new UsageError(`NATS_${setting.toUpperCase()} must be the path of a readable file: ${shown}`);
  }
}

async function logStatusChanges(nats: NatsConnection, log: Logger): Promise<void> {
  for await (const { type, data, permissionContext } of nats.status()) {
    if (type === Events.Disconnect) log.warn('lost the bus; reconnecting');
    if (type === DebugEvents.StaleConnection) log.warn('the bus has gone silent');
    if (type === Events.Reconnect) log.info('the bus is back');
    if (type !== Events.Error) continue;
    const why = messageOf(data);
    const fix = /authorization|authentication/i.test(why)
      ? ': replace the credentials, which are wrong, expired or revoked'
      : '';
    log.warn(permissionContext ?? {}, `the bus refused: ${why}${fix}`);
  }
}
