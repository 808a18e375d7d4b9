import { allowBatching, batchingDelay, nextBatch } from '../../platform/nats/batching.js';

/** A burst is over when no run that began with a backlog has ended for this many milliseconds. */
const LASTING = 100;

/** A run waits for the bus three times, so this share of its duration costs a slot 6% of its time at most. */
const OF_A_RUN = { share: 1 / 50, most: 10 };

/** This share of the wait in the hub's queue leaves that queue filled, so the hub finishes no later for it. */
const OF_THE_QUEUE = { share: 1 / 3, most: 25 };

/** Decides for how long a function's runs may wait for each other, while it has a backlog of fresh work. */
export class Burst {
  #until = 0;
  /** What a write takes when the hub has no queue. */
  #quickestWrite = Infinity;
  /** The delay that the hub's queue allowed at the last write, and until when that counts. */
  #queue = { delay: 0, until: 0 };

  /** Call this when a run ends that began while more work was waiting. */
  runEnded(millis: number): void {
    const now = performance.now();
    this.#until = now + LASTING;
    const queueDelay = now < this.#queue.until ? this.#queue.delay : 0;
    allowBatching(Math.max(Math.min(millis * OF_A_RUN.share, OF_A_RUN.most), queueDelay), LASTING);
  }

  /** Holds the answer to a write back until the next batch, if the write has had to queue for longer than that. */
  readonly afterWrite = (millis: number): Promise<void> | undefined => {
    this.#quickestWrite = Math.min(this.#quickestWrite, millis);
    const queued = millis - this.#quickestWrite;
    const now = performance.now();
    if (now >= this.#until) return undefined;
    this.#queue = { delay: Math.min(queued * OF_THE_QUEUE.share, OF_THE_QUEUE.most), until: now + LASTING };
    const delay = batchingDelay();
    return delay > 0 && queued > delay ? nextBatch() : undefined;
  };
}
