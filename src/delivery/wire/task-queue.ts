import { AckPolicy, createInbox, type Msg, nanos } from 'nats';
import { TASKS_STREAM } from '../../bus/streams.js';
import { fromNameTokens, TASKS, token, untoken } from '../../model/subjects.js';
import { abortable, childOf, ENDED } from '../../platform/async/signals.js';
import { sleep } from '../../platform/async/time.js';
import type { NamespacedName } from '../../platform/kube/object.js';
import { type Bus, hasBusCode, type Stored, stored } from '../../platform/nats/bus.js';
import { BusCode } from '../../platform/nats/error-codes.js';
import { explainRefusal } from '../../platform/nats/refusals.js';
import { leaderInfo, requireLeader } from '../../platform/nats/stream-info.js';
import { taskSubject } from './tasks.js';

/** A consumer is named after its member's UID, so that a later member of the same name gets a different one. */
const PREFIX = 'member-';
export const consumerName = (uid: string): string => PREFIX + token(uid);
export const pullSubject = (uid: string): string => `$JS.API.CONSUMER.MSG.NEXT.${TASKS_STREAM}.${consumerName(uid)}`;

/** How long after a pull has run out the bus may take to say so. */
const GRACE = 1500;
const DRAIN_TIMEOUT = 300;
/** How long JetStream may take to act on a pull that the server has read. */
const PULL_LATENCY = 150;

export interface TakenTask extends Stored {
  /** Keeps it from being handed out again, for another `ackWait`. */
  extend(): void;
  /** Removes it from the bus. */
  finish(): void;
  /** Puts it back at the head of the queue. */
  handBack(): void;
}

/** One member's tasks, in order. */
export interface TaskSource {
  /** `undefined` if the signal aborted, or no task came. It may give up after `wait` milliseconds. */
  next(wait: number, signal: AbortSignal): Promise<TakenTask | undefined>;
}

/** An agent's consumer. It hands out the next task only when the last one is finished or withdrawn. */
export class TaskQueue implements TaskSource {
  /** It needs only the permissions to pull and to acknowledge. The courier creates the consumer. */
  constructor(
    private readonly bus: Bus,
    private readonly uid: string,
  ) {}

  /**
   * Creates the consumer if it is missing. A task is redelivered if its executor is silent for `ackWait` milliseconds.
   */
  static async create(bus: Bus, member: NamespacedName & { uid: string }, ackWait: number): Promise<void> {
    const config = {
      durable_name: consumerName(member.uid),
      filter_subject: taskSubject(member),
      ack_policy: AckPolicy.Explicit,
      ack_wait: nanos(ackWait),
      max_ack_pending: 1,
    };
    await bus.jsm.consumers
      .add(TASKS_STREAM, config)
      .catch((error: unknown) => {
        if (hasBusCode(error, BusCode.consumerExists))
          return bus.jsm.consumers.update(TASKS_STREAM, config.durable_name, config);
        throw error;
      })
      .catch(explainRefusal('a consumer of', TASKS_STREAM));
  }

  /** `undefined` if none came within `wait`, or the signal aborted. Throws if the consumer is gone. */
  async next(wait: number, signal: AbortSignal): Promise<TakenTask | undefined> {
    const answer = await this.#pull(Math.max(1000, Math.round(wait)), signal);
    if (answer?.reply) {
      // Both forms of the subject: $JS.ACK.[domain.account.]stream.consumer.deliveries.seq.consumerSeq.time.pending
      const tokens = answer.reply.split('.');
      const [, seq, , time] = tokens.slice(tokens.length > 9 ? 6 : 4).map(Number);
      return {
        ...stored({ subject: answer.subject, data: answer.data, seq: seq ?? 0 }, answer.headers, (time ?? 0) / 1e6),
        extend: () => answer.respond('+WPI'),
        finish: () => answer.respond('+ACK'),
        handBack: () => answer.respond('-NAK'),
      };
    }
    if (signal.aborted || answer?.headers?.code === 408) return undefined;
    throw new Error(`the member's consumer is gone (${answer?.headers?.status ?? 'no answer'})`);
  }

  /** The library's pull would not tell a consumer that has nothing (408) from one that is gone (silence). */
  async #pull(wait: number, signal: AbortSignal): Promise<Msg | undefined> {
    const { nats } = this.bus;
    const [waiting, answered] = [childOf(signal), new AbortController()];
    const reply = createInbox(this.bus.inboxPrefix);
    let answer: Msg | undefined;
    const subscription = nats.subscribe(reply, {
      callback(error, message) {
        if (!error) answer ??= message;
        waiting.abort(ENDED);
        answered.abort(ENDED);
      },
    });
    // JetStream may process a pull after its subscription has ended. It cannot see that end in an agent's account, and
    // would deliver a task to nobody. So the subscription stays open a little longer.
    const drain = async (): Promise<void> => {
      await nats.flush();
      await sleep(PULL_LATENCY, answered.signal);
      if (!answer) await subscription.drain();
    };
    try {
      nats.publish(pullSubject(this.uid), JSON.stringify({ batch: 1, expires: nanos(wait) }), { reply });
      await sleep(wait + GRACE, waiting.signal);
      // A task that is already on its way would otherwise be stuck until its `ackWait` has passed.
      if (!answer) await abortable(drain(), AbortSignal.timeout(DRAIN_TIMEOUT)).catch(() => undefined);
      return answer;
    } finally {
      waiting.abort(ENDED);
      subscription.unsubscribe();
    }
  }
}

const memberIn = (subject: string): NamespacedName => fromNameTokens(subject.slice(TASKS.length + 1));

export async function membersWithTasks(bus: Bus): Promise<NamespacedName[]> {
  const { state } = requireLeader(await bus.jsm.streams.info(TASKS_STREAM, { subjects_filter: `${TASKS}.*.*` }));
  return Object.keys(state.subjects ?? {}).map(memberIn);
}

/** Each member that has waiting tasks (without a UID) or a consumer of ours (with one). */
export async function listQueues(bus: Bus): Promise<(NamespacedName & { uid?: string })[]> {
  const queues: (NamespacedName & { uid?: string })[] = await membersWithTasks(bus);
  for await (const { name, config } of bus.jsm.consumers.list(TASKS_STREAM)) {
    if (!name.startsWith(PREFIX) || !config.filter_subject) continue;
    queues.push({ ...memberIn(config.filter_subject), uid: untoken(name.slice(PREFIX.length)) });
  }
  return queues;
}

export async function deleteQueue(bus: Bus, uid: string): Promise<void> {
  await bus.jsm.consumers.delete(TASKS_STREAM, consumerName(uid)).catch((error: unknown) => {
    if (!hasBusCode(error, BusCode.consumerNotFound)) throw error;
  });
}

/** The sequence of the newest task, of any member. */
export async function lastTaskSeq(bus: Bus): Promise<number> {
  return (await leaderInfo(bus, TASKS_STREAM)).state.last_seq;
}
