// The courier's side of an agent's requests for Secrets. The subject says which member is asking, and the bus lets only
// that member's agent publish there.
import { concurrencyLimit } from '../../platform/async/parallel.js';
import { sleep } from '../../platform/async/time.js';
import type { Bus } from '../../platform/nats/bus.js';
import { canonical, decode } from '../../platform/text/json.js';
import { isReplyTo } from '../wire/agent-subjects.js';
import {
  CALLS_AT_ONCE,
  LARGEST_SECRET_CALL,
  type PartReply,
  type SecretCall,
  secretCallSchema,
  secretsSubject,
  type VersionsReply,
} from '../wire/secret-calls.js';
import type { Member } from '../wire/tasks.js';
import { seal } from './sealing.js';
import type { SecretSource } from './source.js';

/** In base64, a part of this size fits in a message of an agent's account. */
const LARGEST_PART = 2 ** 18;
/** Further calls are dropped unread. */
const MOST_WAITING = 4 * CALLS_AT_ONCE;
/** A call keeps its turn this many milliseconds longer for each Secret that it made the courier look up on the hub. */
const PAUSE = 20;

interface AnswerContext {
  bus: Bus;
  member: Member;
  source: SecretSource;
  /** Throws once this courier no longer serves the member. */
  checkLease: () => void;
}

/** Answers until the signal aborts. A call that is malformed, or for another UID, gets no reply. */
export function answerSecretCalls(context: AnswerContext, signal: AbortSignal): void {
  if (signal.aborted) return;
  const { bus, member, checkLease } = context;
  const inTurn = concurrencyLimit(CALLS_AT_ONCE);
  let waiting = 0;
  const subscription = bus.nats.subscribe(secretsSubject(member), {
    callback(error, message) {
      if (error || waiting >= MOST_WAITING || message.data.length > LARGEST_SECRET_CALL) return;
      const call = isReplyTo(member, message.reply) ? decode(secretCallSchema, message.data) : undefined;
      if (call?.uid !== member.uid) return;
      const respond = async (): Promise<void> => {
        let lookups = 1;
        try {
          const reply = call.type === 'part' ? await partOf(context, call) : await versionsOf(context, call);
          if ('versions' in reply) lookups = reply.versions.filter((version) => version === null).length;
          checkLease();
          message.respond(JSON.stringify(reply));
        } finally {
          await sleep(lookups * PAUSE, signal);
        }
      };
      waiting++;
      void inTurn(respond, signal)
        .catch(() => undefined)
        .finally(() => waiting--);
    },
  });
  signal.addEventListener('abort', () => subscription.unsubscribe());
}

/** Each part is read and checked anew, so the courier keeps no data between calls, and any courier can go on. */
async function partOf(
  { bus, member, source }: AnswerContext,
  { request, key, offset }: SecretCall & { type: 'part' },
): Promise<PartReply> {
  const answer = await source.read(request);
  if (answer.refusal) return { version: answer.version, refusal: answer.refusal };
  const { version, content } = answer;
  const whole = new TextEncoder().encode(canonical(content));
  const part = whole.subarray(offset, offset + Math.min(LARGEST_PART, Math.floor(bus.payloadLimit / 2)));
  const size = whole.length;
  return { version, size, sealed: await seal(key, part, { ...request, uid: member.uid, version, offset, size }) };
}

async function versionsOf(
  { source }: AnswerContext,
  { requests }: SecretCall & { type: 'versions' },
): Promise<VersionsReply> {
  return { versions: (await source.versions(requests)).map((version) => version ?? null) };
}
