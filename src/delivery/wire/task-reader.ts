import { TASK_NOTICES, TASKS_STREAM } from '../../bus/streams.js';
import { toNameTokens } from '../../model/subjects.js';
import { concurrencyLimit } from '../../platform/async/parallel.js';
import { abortable } from '../../platform/async/signals.js';
import type { NamespacedName } from '../../platform/kube/object.js';
import type { Bus, Stored } from '../../platform/nats/bus.js';
import { getMessage } from '../../platform/nats/stored-messages.js';
import { leaderInfo } from '../../platform/nats/stream-info.js';
import { membersWithTasks, type TakenTask, type TaskSource } from './task-queue.js';
import { SMALL_TASK, TaskHeader, taskSubject } from './tasks.js';

/** Tasks that are finished within this many milliseconds share one check that the stream is still the same. */
const CHECK_INTERVAL = 100;

/**
 * Reads the tasks of a courier's members straight from the stream, without a consumer.
 *
 * The stream sends a notice for each task that it stores. The member's queue then gets the oldest task on the member's
 * subject, and deletes it once it is finished. So a backlog stays on the bus, a withdrawn task is never seen, and a
 * member at rest causes no request. Only the shard's lease keeps a second courier from reading the same tasks.
 */
export class TaskReader {
  /** A thousand large replies at once would make the bus drop the connection as a slow consumer. */
  readonly #limits = { any: concurrencyLimit(32), small: concurrencyLimit(256) };
  /** By `toNameTokens` of the member's namespace and name. */
  readonly #queues = new Map<string, MemberQueue>();
  #checked?: { at: number; created: Promise<string> };
  /** The stream's creation time and last sequence at the last sweep. */
  #swept?: string;
  /** The stream's creation time when it was last checked. It tells the stream from a later one of the same name. */
  created?: string;

  constructor(readonly bus: Bus) {}

  /** The tasks of a member that was created at `since`, until the signal aborts. */
  queueOf(member: NamespacedName, since: number, signal: AbortSignal): TaskSource {
    signal.throwIfAborted();
    const key = toNameTokens(member);
    const queue = new MemberQueue(this, member, since);
    const notices = this.bus.nats.subscribe(`${TASK_NOTICES}.${key}`, {
      callback: (_, { headers }) => queue.expect(1, Number(headers?.get('Nats-Msg-Size') || NaN) <= SMALL_TASK),
    });
    this.#queues.set(key, queue);
    signal.addEventListener('abort', () => {
      notices.unsubscribe();
      this.#queues.delete(key);
      queue.expect(0);
    });
    return queue;
  }

  /** Finds the tasks whose notices were lost, as in a reconnect or an election. Call it every few seconds. */
  async sweep(): Promise<void> {
    if (this.#queues.size === 0) return;
    const { created, state } = await leaderInfo(this.bus, TASKS_STREAM);
    const position = `${created} ${state.last_seq}`;
    this.created = created;
    if (state.messages === 0 || position === this.#swept) return;
    const queues = (await membersWithTasks(this.bus)).flatMap((member) => this.#queues.get(toNameTokens(member)) ?? []);
    // A busy queue may well know of its tasks, and another read for each would slow a burst. The next sweep has it.
    this.#swept = queues.every(({ isIdle }) => isIdle) ? position : undefined;
    for (const queue of queues) if (queue.isIdle) queue.expect(Infinity);
  }

  oldest(member: NamespacedName, small: boolean, signal: AbortSignal): Promise<Stored | undefined> {
    return this.#limits[small ? 'small' : 'any'](
      () => getMessage(this.bus, TASKS_STREAM, { seq: 1, next_by_subj: taskSubject(member) }),
      signal,
    );
  }

  /**
   * Deletes a task that was read from the stream created at `readFrom`. In a later stream its sequence may be another
   * member's task, so there it is compared first.
   */
  async remove({ seq, time, subject }: Stored, readFrom: string | undefined): Promise<void> {
    if (!this.#checked || performance.now() - this.#checked.at > CHECK_INTERVAL) {
      const created = leaderInfo(this.bus, TASKS_STREAM).then((info) => (this.created = info.created));
      this.#checked = { at: performance.now(), created };
    }
    if ((await this.#checked.created) !== readFrom) {
      const current = await getMessage(this.bus, TASKS_STREAM, { seq });
      if (current?.time !== time || current.subject !== subject) return;
    }
    await this.bus.remove(TASKS_STREAM, seq);
  }
}

class MemberQueue implements TaskSource {
  /** How many tasks may be waiting. `Infinity` means that it reads until it finds none. */
  #expected = Infinity;
  /** Whether the notices of all those tasks have said that they are small. */
  #small = false;
  #wake?: () => void;
  #removing?: Promise<void>;

  constructor(
    private readonly reader: TaskReader,
    private readonly member: NamespacedName,
    private readonly since: number,
  ) {}

  expect(count: number, small = false): void {
    this.#small = small && (this.#small || this.#expected === 0);
    this.#expected += count;
    this.#wake?.();
    this.#wake = undefined;
  }

  get isIdle(): boolean {
    return this.#wake !== undefined;
  }

  /** Waits without a timer. `signal` must be the one that `queueOf` was given. */
  async next(_wait: number, signal: AbortSignal): Promise<TakenTask | undefined> {
    try {
      if (this.#removing) await abortable(this.#removing, signal);
      if (this.#expected === 0 && !signal.aborted) await new Promise<void>((resolve) => (this.#wake = resolve));
      if (signal.aborted) return undefined;
      // Notices that arrive during the read are counted on top, since the read may have missed their tasks.
      const [expected, readFrom] = [this.#expected, this.reader.created];
      this.#expected = 0;
      const task = await abortable(this.reader.oldest(this.member, this.#small && expected < Infinity, signal), signal);
      if (task) this.#expected += expected - 1;
      return task && this.#take(task, readFrom);
    } catch (error) {
      this.#expected = Infinity;
      throw error;
    } finally {
      this.#removing = undefined;
    }
  }

  #take(task: Stored, readFrom: string | undefined): TakenTask {
    // A task that names no member, and is older than this one, was meant for an earlier member of the same name.
    const addressee = task.header(TaskHeader.member) || (task.time < this.since ? 'an earlier member' : '');
    return {
      ...task,
      header: (name) => (name === TaskHeader.member ? addressee : task.header(name)),
      extend: () => undefined,
      handBack: () => this.expect(1),
      finish: () => {
        this.#removing = this.reader.remove(task, readFrom);
        // The next call of `next` reports a failure, and then reads the task again.
        this.#removing.catch(() => undefined);
      },
    };
  }
}
