import { TaskQueue } from '../../../delivery/wire/task-queue.js';
import type { Member } from '../../../delivery/wire/tasks.js';
import { BusRefusal } from '../../../platform/nats/refusals.js';
import type { CourierContext } from '../context.js';
import type { ConsumerState } from './ready-condition.js';

/**
 * Creates the JetStream consumer from which an agent pulls its tasks, and remembers whether the bus allowed it.
 * A refusal shows on the member alone. The courier stays ready, since it serves other members.
 */
export class MemberConsumer {
  #state: ConsumerState = { phase: 'unknown' };

  /** The consumer is needed until `signal` aborts. `onChange` is called each time the bus allows or refuses it. */
  constructor(
    private readonly courier: CourierContext,
    private readonly member: Member,
    private readonly signal: AbortSignal,
    private readonly onChange: () => void,
  ) {}

  /** Once the consumer is not needed, the bus's last reply says nothing about the member. */
  get state(): ConsumerState {
    return this.signal.aborted ? { phase: 'unknown' } : this.#state;
  }

  async open(): Promise<void> {
    const { bus, settings } = this.courier;
    try {
      await TaskQueue.create(bus, this.member, settings.lease);
      this.#enter({ phase: 'created' });
    } catch (error) {
      if (error instanceof BusRefusal) this.#enter({ phase: 'refused', message: error.message });
      throw error;
    }
  }

  #enter(state: ConsumerState): void {
    this.#state = state;
    this.onChange();
  }
}
