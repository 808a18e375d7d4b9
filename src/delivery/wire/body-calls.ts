// An agent may not read the stream of bodies, which has other members' objects too. It asks its courier, which gives it
// only what a task in its own queue refers to.
import { z } from 'zod';
import { TASKS_STREAM } from '../../bus/streams.js';
import { concurrencyLimit } from '../../platform/async/parallel.js';
import type { NamespacedName } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import { getMessage } from '../../platform/nats/stored-messages.js';
import { decode } from '../../platform/text/json.js';
import { isReplyTo, memberPrefix } from './agent-subjects.js';
import { parseReference, type PartReader, partsOn } from './bodies.js';
import { decodeTask } from './task-encoding.js';
import { taskSubject } from './tasks.js';

const LARGEST_CALL = 256;
/** An agent makes this many calls at a time. Its courier drops those beyond twice as many. */
const CALLS_AT_ONCE = 4;
/** Long enough for a part to cross a slow link. */
const TIMEOUT = 20_000;

/** `task` is the task's sequence in its stream. The reply is the part, or empty. */
const callSchema = z.object({
  v: z.literal(1),
  task: z.int().min(1),
  digest: z.string().regex(/^[0-9a-f]{64}$/),
  part: z.int().min(0).max(999),
});

const subjectOf = (member: NamespacedName): string => `${memberPrefix(member)}.body`;
const limitCalls = concurrencyLimit(CALLS_AT_ONCE);

/** Reads the bodies of the task with this sequence. After one call has gone unanswered, it makes no more. */
export function partsFromCourier(bus: Bus, member: NamespacedName, task: number): PartReader {
  let failure: Error | undefined;
  return (digest, part) =>
    limitCalls(async () => {
      if (failure) throw failure;
      const call = JSON.stringify({ v: 1, task, digest, part });
      const { data } = await bus.nats.request(subjectOf(member), call, { timeout: TIMEOUT }).catch((cause: unknown) => {
        throw (failure = new Error('no courier answers', { cause }));
      });
      return data.length > 0 ? data : undefined;
    });
}

/** Answers a member's agents until the signal aborts. */
export function serveBodies(bus: Bus, member: NamespacedName, signal: AbortSignal): void {
  if (signal.aborted) return;
  /** The digests in the member's task that was read last. */
  let permitted = new Set<string | undefined>();
  const answer = async ({ task, digest, part }: z.output<typeof callSchema>): Promise<Uint8Array | undefined> => {
    if (!permitted.has(digest)) {
      const message = await getMessage(bus, TASKS_STREAM, { seq: task });
      if (message?.subject !== taskSubject(member)) return undefined;
      permitted = new Set(decodeTask(message.data)?.task?.references?.map((text) => parseReference(text)?.digest));
    }
    return permitted.has(digest) ? partsOn(bus)(digest, part) : undefined;
  };

  let inFlight = 0;
  const subscription = bus.nats.subscribe(subjectOf(member), {
    callback(error, message) {
      if (error || inFlight >= 2 * CALLS_AT_ONCE || message.data.length > LARGEST_CALL) return;
      const call = isReplyTo(member, message.reply) && decode(callSchema, message.data);
      if (!call) return;
      inFlight++;
      void answer(call)
        .then((data) => message.respond(data))
        .catch(() => undefined)
        .finally(() => inFlight--);
    },
  });
  signal.addEventListener('abort', () => subscription.unsubscribe());
}
