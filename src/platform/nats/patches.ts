// Everything that clusterbus uses or changes in the private parts of nats.js 2.29.3. package.json pins that version,
// and patches.test.js fails if an upgrade removes something that is patched here.
//
// The client makes a new transport for each connection attempt and has no option to supply one, so the patches are on
// its classes. Each patch says what goes wrong without it, and why none of the client's options can replace it.
//
//   NodeTransport.close, .dial    end a connection attempt that has timed out
//   NodeTransport.disconnect      drop a silent connection without flushing it
//   NodeTransport.startTLS        check the certificate against the right name
//   NodeTransport.send            gather writes into one system call
//   RequestOne.cancel             make no error for a request that was answered
//   JetStreamClientImpl           not changed: `store` uses its connection, its timeout and its parser
//   toJsMsg                       not changed, only imported
import { isIP } from 'node:net';
import { ErrorCode, type JetStreamClient, type MsgHdrs, NatsError, type PubAck } from 'nats';
import type { JetStreamClientImpl } from 'nats/lib/jetstream/jsclient.js';
import { RequestOne } from 'nats/lib/nats-base-client/request.js';
import { NodeTransport } from 'nats/lib/src/node_transport.js';
import { batchingDelay, nextBatch } from './batching.js';

/**
 * Turns the reply to a hand-made pull request into a JetStream message. The work queue pulls by hand because the
 * client's `fetch` costs several times as much. No option makes `fetch` cheaper, and the package does not export this.
 */
export { toJsMsg } from 'nats/lib/jetstream/jsmsg.js';

/**
 * For speed: does what `js.publish` does, and returns the sequence. That method is compiled to a generator which is made
 * anew for each call, and which costs as much as the request.
 */
export async function store(js: JetStreamClient, subject: string, data: Uint8Array, headers: MsgHdrs): Promise<number> {
  const client = js as JetStreamClient & Pick<JetStreamClientImpl, 'nc' | 'timeout' | 'parseJsResponse'>;
  const answer = await client.nc.request(subject, data, { timeout: client.timeout, headers });
  const { stream, seq } = client.parseJsResponse(answer) as PubAck;
  if (stream === '') throw NatsError.errorForCode(ErrorCode.JetStreamInvalidAck);
  return seq;
}

const transport = NodeTransport.prototype;
/* eslint-disable @typescript-eslint/unbound-method -- each is called on an instance */
const { close, dial, send, startTLS } = transport;
const { cancel } = RequestOne.prototype;
/* eslint-enable @typescript-eslint/unbound-method */

const abandoned = new WeakSet<NodeTransport>();
const dialledHosts = new WeakMap<NodeTransport, string>();

/** A transport has no socket before it has dialled or after it has closed, although its type says that it does. */
const socketOf = ({ socket }: NodeTransport): NodeTransport['socket'] | undefined => socket;

/**
 * Without this and the patch of `dial`, a connection attempt that has timed out stays open. If the server greets it
 * late and then drops it, the client takes that for the loss of its working connection. It then opens a second one,
 * which gets some of its messages.
 *
 * The `timeout` option only stops the wait: the client's `close` does nothing for a transport that has not connected.
 */
transport.close = function (this: NodeTransport, error?: Error): Promise<void> {
  if (!this.connected) {
    abandoned.add(this);
    socketOf(this)?.destroy();
  }
  return close.call(this, error);
};

/** Destroys a socket that connects after its attempt was closed, and records the host for `startTLS`. */
transport.dial = async function (this: NodeTransport, address) {
  dialledHosts.set(this, address.hostname);
  const socket = await dial.call(this, address);
  if (!abandoned.has(this)) return socket;
  socket.destroy();
  throw new Error('the dial timed out');
};

/**
 * The client flushes a silent connection before it drops it. Once the socket's buffers are full that never ends, and
 * the client never reconnects.
 *
 * `pingInterval` and `maxPingOut` only decide when `disconnect` is called. No option limits the flush.
 */
transport.disconnect = function (this: NodeTransport): void {
  socketOf(this)?.destroy();
};

/**
 * The client gives TLS no name for the server that it dials, so Node expects a certificate for "localhost". With this
 * patch, the certificate must match the name or address that was dialled. A server that the client has learnt of from
 * its cluster is known only by address, and must match the name that was configured for the cluster.
 *
 * `resolve: true` sets the name for hosts that are not addresses, but its lookups skip /etc/hosts and search domains.
 * A `servername` in the `tls` option would be one name for all servers, and NATS_URL may list several.
 */
transport.startTLS = function (this: NodeTransport) {
  const host = dialledHosts.get(this) ?? '';
  const configured = [this.options.servers ?? []].flat().map((server) => server.replace(/:\d+$|[[\]]/g, ''));
  if (!isIP(host)) this.tlsName = host;
  else if (configured.includes(host)) this.tlsName = '';
  else this.tlsName ||= configured.find((name) => !isIP(name)) ?? '';
  // If `tlsName` is empty, Node checks the certificate against `host`.
  const tls = { ...this.options.tls, host };
  this.options = { ...this.options, tls };
  return startTLS.call(this);
};

/**
 * For speed: all that is sent in one iteration of the event loop, or within `batchingDelay`, leaves in one system call.
 *
 * The client writes after each microtask and switches Nagle's algorithm off. It has no option for either.
 */
transport.send = function (this: NodeTransport, frame: Uint8Array): void {
  const socket = socketOf(this);
  if (socket?.writableCorked === 0) {
    socket.cork();
    const flush = (): void => socket.uncork();
    if (batchingDelay() > 0) void nextBatch().then(() => setImmediate(flush));
    else setImmediate(flush);
  }
  send.call(this, frame);
};

const CANCELLED = NatsError.errorForCode(ErrorCode.Cancelled);

/**
 * For speed: the client cancels each request after it was answered, with a new error whose stack trace nobody sees.
 * This reuses one error.
 *
 * `noAsyncTraces` is set, and saves the stack traces made when a request starts, but not this one.
 */
RequestOne.prototype.cancel = function (this: RequestOne, error: NatsError = CANCELLED): void {
  cancel.call(this, error);
};
