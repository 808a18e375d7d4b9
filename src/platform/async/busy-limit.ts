import { concurrencyLimit } from './parallel.js';

/** An action gives up its slot once the process has had nothing to do for this many milliseconds. */
const IDLE = 20;
/** In a process that is never idle, it does so after this long. */
const LONGEST = 1000;
/** But only so many in one iteration of the event loop, or each slow iteration would admit enough to slow the next. */
const OVERDUE_AT_ONCE = 16;

const now = (): { at: number; idleTime: number } => ({
  at: performance.now(),
  idleTime: performance.nodeTiming.idleTime,
});

/**
 * Keeps at most so many actions going while the process is busy. If a thousand went on side by side, each iteration of
 * the event loop would take seconds, and leases and probes would time out. An action that only waits, as for a member
 * that hangs, soon gives up its slot and goes on without one. So it delays no other for long.
 */
export class BusyLimit {
  readonly #inSlot: ReturnType<typeof concurrencyLimit>;
  /** For each action that has a slot: the function that frees it, and when it was taken. */
  readonly #holders = new Map<() => void, ReturnType<typeof now>>();
  #timer?: NodeJS.Timeout;
  #drain?: { since: number; done: Promise<void>; end: () => void };

  constructor(private readonly limit: number) {
    this.#inSlot = concurrencyLimit(limit);
  }

  /** `signal` cancels the wait for a slot. */
  run<T>(action: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return new Promise((resolve, reject) => {
      const hold = (free: () => void): void => {
        const release = (): void => {
          if (this.#holders.delete(release)) free();
        };
        this.#holders.set(release, now());
        if (!this.#timer) this.#timer = setTimeout(this.#tick, IDLE / 2);
        void action().finally(release).then(resolve, reject);
      };
      this.#inSlot(() => new Promise<void>(hold), signal).catch(reject);
    });
  }

  /** For what is less urgent than the actions: waits while they fill half of the slots, for a second at most. */
  drained(): Promise<void> | undefined {
    if (!this.#drain && this.#holders.size > this.limit / 2) {
      let end = (): void => undefined;
      const done = new Promise<void>((resolve) => (end = resolve));
      this.#drain = { since: performance.now(), done, end };
    }
    return this.#drain?.done;
  }

  readonly #tick = (): void => {
    const { at, idleTime } = now();
    if (this.#drain && (this.#holders.size <= this.limit / 2 || at > this.#drain.since + LONGEST)) {
      this.#drain.end();
      this.#drain = undefined;
    }
    let overdue = 0;
    for (const [release, began] of this.#holders)
      if (idleTime > began.idleTime + IDLE || (at > began.at + LONGEST && ++overdue <= OVERDUE_AT_ONCE)) release();
    this.#timer = this.#holders.size > 0 || this.#drain ? setTimeout(this.#tick, IDLE / 2) : undefined;
  };
}
