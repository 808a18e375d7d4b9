import type { Msg } from 'nats';
import type { z } from 'zod';
import type { NamespacedName } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import { decode } from '../../platform/text/json.js';
import { isReplyTo } from './agent-subjects.js';

/** The calls that one member's agents may make on one subject. A courier drops those over a limit unread. */
interface Calls<Call> {
  subject: string;
  schema: z.ZodType<Call>;
  mostBytes: number;
  mostEachSecond: number;
}

/** Until the signal aborts, hands `handle` each valid call that asks for its reply on one of the member's subjects. */
export function hearAgents<Call>(
  bus: Bus,
  member: NamespacedName,
  { subject, schema, mostBytes, mostEachSecond }: Calls<Call>,
  signal: AbortSignal,
  handle: (call: Call, message: Msg) => void,
): void {
  if (signal.aborted) return;
  let second = 0;
  let calls = 0;
  const subscription = bus.nats.subscribe(subject, {
    callback(error, message) {
      const now = Math.floor(performance.now() / 1000);
      calls = now === second ? calls + 1 : 1;
      second = now;
      if (error || calls > mostEachSecond || message.data.length > mostBytes) return;
      if (!isReplyTo(member, message.reply)) return;
      const call = decode(schema, message.data);
      if (call) handle(call, message);
    },
  });
  signal.addEventListener('abort', () => subscription.unsubscribe());
}
