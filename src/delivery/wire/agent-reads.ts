// How reads reach an agent. Nothing can call an agent, so it keeps a call to its courier open, and the reply brings
// the queries. It then sends each result in parts. No stream stores any of it.
import { z } from 'zod';
import type { NamespacedName } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import { decode } from '../../platform/text/json.js';
import { failureSchema, querySchema } from '../reads/query.js';
import { memberPrefix } from './agent-subjects.js';
import { hearAgents } from './hear-agents.js';

/** An agent gets this many reads at a time. */
export const READS_AT_ONCE = 4;
const LARGEST_CALL = 2 ** 18;
/** Its courier drops an agent's further calls unread. */
const CALLS_A_SECOND = 1000;

const id = z.uuid();

const callSchema = z.discriminatedUnion('type', [
  /** Asks for new reads, and shows that those in `reading` are still under way. */
  z.object({ type: z.literal('poll'), uid: z.string().max(64), reading: z.array(id).max(2 * READS_AT_ONCE) }),
  /** `part` is in base64. */
  z.object({ type: z.literal('part'), id, offset: z.int().min(0), part: z.string(), last: z.boolean() }),
  z.object({ type: z.literal('failed'), id, failure: failureSchema }),
]);
export type AgentReadCall = z.output<typeof callSchema>;

const replySchema = z.object({
  start: z.array(z.object({ id, query: querySchema })).default([]),
  /** The reads that nobody waits for any more. */
  stop: z.array(id).default([]),
});
export type AgentReadReply = z.input<typeof replySchema>;

const anyCall = z.object({ v: z.literal(1) }).and(callSchema);
const subjectOf = (member: NamespacedName): string => `${memberPrefix(member)}.reads`;

export async function callAboutReads(
  bus: Bus,
  member: NamespacedName,
  call: AgentReadCall,
  timeout: number,
): Promise<z.output<typeof replySchema>> {
  const { data } = await bus.nats.request(subjectOf(member), JSON.stringify({ v: 1, ...call }), { timeout });
  const reply = decode(replySchema, data);
  if (!reply) throw new Error("the courier's answer is unreadable: run the same release on both sides");
  return reply;
}

/** Hands each call of a member's agents to `handle`, which may reply at once, later or never. */
export function hearAboutReads(
  bus: Bus,
  member: NamespacedName,
  signal: AbortSignal,
  handle: (call: AgentReadCall, reply: (reply: AgentReadReply) => void) => void,
): void {
  const calls = {
    subject: subjectOf(member),
    schema: anyCall,
    mostBytes: LARGEST_CALL,
    mostEachSecond: CALLS_A_SECOND,
  };
  hearAgents(bus, member, calls, signal, (call, message) => {
    handle(call, (reply) => {
      if (!bus.nats.isClosed()) message.respond(JSON.stringify(reply));
    });
  });
}
