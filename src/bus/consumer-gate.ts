import { z } from 'zod';
import { INTERNAL } from '../model/subjects.js';
import { messageOf } from '../platform/errors.js';
import type { Bus } from '../platform/nats/bus.js';
import { BusCode } from '../platform/nats/error-codes.js';
import type { Logger } from '../platform/process/log.js';
import { stringifyJson } from '../platform/text/exact-json.js';
import { decode } from '../platform/text/json.js';
import { subscriberLimit } from './consumer-limits.js';
import { EVENTS_STREAM } from './streams.js';

// A push consumer makes the server publish to any subject in the streams' account, and NATS permissions cannot inspect
// a request's body. So a subscriber's request to create a consumer is redirected to this gate, which forwards only
// requests for pull consumers.

export const GATE = `${INTERNAL}.gate`;

const WARNING_INTERVAL = 60_000;
const CREATE = `$JS.API.CONSUMER.CREATE.${EVENTS_STREAM}`;

/** Each subject on which a client asks for a consumer, and the gate's subject that it is mapped to. */
export const GATED = [
  { local: CREATE, subject: `${GATE}.unnamed` },
  { local: `${CREATE}.>`, subject: `${GATE}.named.>` },
  { local: `$JS.API.CONSUMER.DURABLE.CREATE.${EVENTS_STREAM}.*`, subject: `${GATE}.durable.*` },
];

const requestSchema = z.object({
  action: z.string().optional(),
  // The server ignores the case of keys, so `Deliver_Subject` would get past the check below.
  config: z.record(z.string().regex(/^[a-z_]+$/), z.unknown()),
});

async function createConsumer(bus: Bus, data: Uint8Array, onFull: (why: string) => void): Promise<Uint8Array> {
  const request = decode(requestSchema, data);
  if (!request) throw new Error("the consumer's configuration is unreadable");
  const { config } = request;
  if (config.deliver_subject || config.direct || config.sourcing)
    throw new Error('read-only credentials allow no push consumer: use a pull consumer');
  const name = z.string().catch('').parse(config.name) || z.string().catch('').parse(config.durable_name);
  if (!/^[^\s.*>/\\]{0,255}$/.test(name)) throw new Error("a consumer's name has no spaces, and none of . * > / \\");
  const info = await bus.jsm.streams.info(EVENTS_STREAM);
  const limit = subscriberLimit(info);
  if (info.state.consumer_count >= limit) {
    const known = name && (await bus.jsm.consumers.info(EVENTS_STREAM, name).catch(() => undefined));
    if (!known) {
      const why = `${EVENTS_STREAM} has ${limit} consumers: delete those that are not used`;
      onFull(why);
      throw new Error(why);
    }
  }
  const body = stringifyJson({ ...request, stream_name: EVENTS_STREAM });
  return (await bus.nats.request(name ? `${CREATE}.${name}` : CREATE, body, { timeout: 5000 })).data;
}

/**
 * Answers subscribers' requests for a consumer until the connection closes. A queue group gives each request to one
 * replica.
 */
export function serveConsumerGate(bus: Bus, log: Logger): void {
  let warnAt = 0;
  const onFull = (why: string): void => {
    if (performance.now() < warnAt) return;
    warnAt = performance.now() + WARNING_INTERVAL;
    log.warn(`refused a subscriber a consumer: ${why}`);
  };
  bus.nats.subscribe(`${GATE}.>`, {
    queue: 'gate',
    callback(error, message) {
      // The server gives this reply prefix to requests from another account, and the caller cannot choose the subject.
      if (error || !message.reply?.startsWith('_R_.')) return;
      createConsumer(bus, message.data, onFull)
        .catch((cause: unknown) => {
          const {
            api_error: refusal = { code: 400, err_code: BusCode.consumerNotCreated, description: messageOf(cause) },
          } = cause as {
            api_error?: object;
          };
          return JSON.stringify({ type: 'io.nats.jetstream.api.v1.consumer_create_response', error: refusal });
        })
        .then((answer) => message.respond(answer))
        .catch(() => undefined);
    },
  });
}
