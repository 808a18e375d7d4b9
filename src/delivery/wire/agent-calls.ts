import { z } from 'zod';
import type { NamespacedName } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import { decode } from '../../platform/text/json.js';
import { memberPrefix } from './agent-subjects.js';
import { hearAgents } from './hear-agents.js';

const LARGEST_CALL = 4096;
/** The limit for one member. Further calls are dropped unread. */
const CALLS_A_SECOND = 100;

/** An agent's heartbeat. */
const beatSchema = z.object({
  type: z.literal('beat'),
  /** Tells one member's agents apart. */
  agent: z.string().max(64),
  /** The MemberCluster that it was installed for, if it knows. */
  uid: z.string().max(64).optional(),
  /**
   * The request for the agent lease; `turn` is its name on the wire. `keep` renews the lease, `want` asks for it, and
   * `none` says that the agent has stopped acting.
   */
  turn: z.enum(['keep', 'want', 'none']),
  /** The health of the member's API server. */
  health: z.object({ reason: z.enum(['Answering', 'Unreachable', 'Unhealthy', 'Unauthorized']), message: z.string() }),
  version: z.string().optional(),
  /** The agent's `EXECUTOR_LEVEL`. One of level 0 sends none. */
  level: z.number().optional(),
});

const callSchema = z.discriminatedUnion('type', [
  beatSchema,
  /** Asks the courier to create the member's consumer. */
  z.object({ type: z.literal('queue') }),
  /** Asks whether tasks may touch a kind. */
  z.object({ type: z.literal('kind'), kind: z.string().max(400) }),
  /** Asks whether the hub has the MemberCluster that the member names as its owner. */
  z.object({ type: z.literal('owner'), namespace: z.string().max(63), name: z.string().max(253) }),
]);

const replySchema = z.object({
  /** `yes` to a heartbeat lets the agent act for `lease` milliseconds from when it sent the heartbeat. */
  answer: z.enum(['yes', 'no', 'standby', 'paused', 'replaced']),
  uid: z.string(),
  lease: z.number().min(1000),
  /** The UID of the hub's kube-system namespace. */
  hub: z.string().optional(),
  /** Changes when a Secret that the agent has asked for does. A courier from before Secrets sends none. */
  secrets: z.string().optional(),
  /** With `no` to `queue`: why the bus refuses the consumer, and the fix. */
  refusal: z.string().optional(),
});

export type Beat = z.output<typeof beatSchema>;
export type AgentCall = z.output<typeof callSchema>;
export type Reply = z.output<typeof replySchema>;

const subjectOf = (member: NamespacedName): string => `${memberPrefix(member)}.agent`;
const versioned = z.object({ v: z.literal(1) });
const [anyCall, anyReply] = [versioned.and(callSchema), versioned.and(replySchema)];

/** Asks the courier that serves the member. Nothing of it is stored. */
export async function callCourier(bus: Bus, member: NamespacedName, call: AgentCall, timeout: number): Promise<Reply> {
  const { data } = await bus.nats
    .request(subjectOf(member), JSON.stringify({ v: 1, ...call }), { timeout })
    .catch((error: unknown) => {
      const fix = 'check that one runs, and that the MemberCluster exists and has spec.agent';
      throw new Error(`no courier answers: ${fix}`, { cause: error });
    });
  const reply = decode(anyReply, data);
  if (!reply) throw new Error("the courier's answer is unreadable: run the same release on both sides");
  return reply;
}

/** Answers a member's agents until the signal aborts. A call for which `answer` fails or gives nothing is dropped. */
export function answerAgents(
  bus: Bus,
  member: NamespacedName,
  signal: AbortSignal,
  answer: (call: AgentCall) => Promise<Reply | undefined>,
): void {
  const calls = {
    subject: subjectOf(member),
    schema: anyCall,
    mostBytes: LARGEST_CALL,
    mostEachSecond: CALLS_A_SECOND,
  };
  hearAgents(bus, member, calls, signal, (call, message) => {
    answer(call)
      .then((reply) => reply && message.respond(JSON.stringify({ v: 1, ...reply })))
      .catch(() => undefined);
  });
}
