// A function's calls to the courier that serves a member, for `ctx.member`. No stream stores them or their replies.
import { z } from 'zod';
import { INTERNAL, kindToken, toNameTokens } from '../../model/subjects.js';
import type { KindName } from '../../platform/kube/kind-name.js';
import type { NamespacedName } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import { decode } from '../../platform/text/json.js';
import { failureSchema, querySchema } from '../reads/query.js';

const READ = `${INTERNAL}.read`;
const LARGEST_CALL = 2 ** 14;

/** The courier replies within this many milliseconds, if only to say that the read is still under way. */
export const REPLY_WITHIN = 1000;
const TIMEOUT = 5000;

/** All functions' calls, for all members. */
export const READ_SUBJECTS = `${READ}.*.*.*.*`;

/** The subject names the function and the kind, so that the bus's permissions can hold a function to its `reads`. */
export const readSubject = (fn: string, kind: KindName, member?: NamespacedName): string =>
  `${READ}.${fn}.${kindToken(kind)}.${member ? toNameTokens(member) : '*.*'}`;

/** The first call with an `id` starts the read. Each asks for the result from `offset` on. */
const callSchema = z.object({
  v: z.literal(1),
  id: z.uuid(),
  /** The MemberCluster's UID. */
  uid: z.string().max(64),
  query: querySchema,
  offset: z.int().min(0),
});
export type ReadCall = Omit<z.output<typeof callSchema>, 'v'>;

const replySchema = z.discriminatedUnion('state', [
  z.object({ state: z.literal('reading') }),
  z.object({ state: z.literal('failed'), failure: failureSchema }),
  /** `size` is that of the whole result, and `part` is in base64. */
  z.object({ state: z.literal('read'), size: z.int().min(0), part: z.string() }),
]);
export type ReadReply = z.output<typeof replySchema>;

/** The bytes of a result that fit in one message, in base64. An agent's messages may have 512 KiB. */
export const partSize = (bus: Bus): number => Math.min(2 ** 17, Math.floor(bus.payloadLimit * 0.7));

/** Resolves with `undefined` if no courier gives a readable reply. Rejects if the bus refuses the call. */
export async function callForRead(
  bus: Bus,
  fn: string,
  member: NamespacedName,
  call: ReadCall,
): Promise<ReadReply | undefined> {
  const body = JSON.stringify({ v: 1, ...call });
  if (Buffer.byteLength(body) > LARGEST_CALL) throw new TypeError('ctx.member: the selector is too long');
  try {
    const { data } = await bus.nats.request(readSubject(fn, call.query, member), body, { timeout: TIMEOUT });
    return decode(replySchema, data);
  } catch (error) {
    if ((error as { code?: unknown }).code !== 'PERMISSIONS_VIOLATION') return undefined;
    const message = `the bus does not let ${fn} read this kind: run "clusterbus credentials install" for the function`;
    return { state: 'failed', failure: { code: 403, reason: 'KindNotAllowed', message } };
  }
}

/** A function must not make the courier publish to clusterbus's subjects or the server's. Its inbox can be any other. */
const isInbox = (subject?: string): boolean => !!subject && !/^(\$|clusterbus\.|_CLUSTERBUS\.)/.test(subject);

/** Answers the calls for one member until the signal aborts. `answer` must not reject. */
export function answerReadCalls(
  bus: Bus,
  member: NamespacedName,
  signal: AbortSignal,
  answer: (fn: string, call: ReadCall) => Promise<ReadReply>,
): void {
  if (signal.aborted) return;
  const subscription = bus.nats.subscribe(`${READ}.*.*.${toNameTokens(member)}`, {
    callback(error, message) {
      if (error || message.data.length > LARGEST_CALL || !isInbox(message.reply)) return;
      const call = decode(callSchema, message.data);
      const [, , fn = ''] = message.subject.split('.');
      if (!call || message.subject !== readSubject(fn, call.query, member)) return;
      answer(fn, call)
        .then((reply) => message.respond(JSON.stringify(reply)))
        .catch(() => undefined);
    },
  });
  signal.addEventListener('abort', () => subscription.unsubscribe());
}
