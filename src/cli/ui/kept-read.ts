import { setTimeout as delay } from 'node:timers/promises';

/** The request that begins a read waits this many milliseconds for it, and then gets the last one. */
const SHORT_WAIT = 300;
/** Each waits longer if the last one is stale, as after a time in which nobody asked. */
const LONG_WAIT = 1200;
/** How many milliseconds late a read may be before the last value is stale. */
const GRACE = 5000;

export interface Kept<T> {
  value: T;
  /** The milliseconds since its read began. */
  age: number;
  /** The last read has failed, or the next is overdue. */
  stale: boolean;
  error?: Error;
}

/**
 * A read that all requests share. It is repeated only while someone asks, and less often the longer it takes. A read
 * that hangs holds up no request but the first.
 */
export class KeptRead<T> {
  #last?: { value: T; began: number; took: number };
  #error?: Error;
  #reading?: Promise<void>;
  #due = 0;

  /** `pause` is the least number of milliseconds between two reads. */
  constructor(
    private readonly read: () => Promise<T>,
    private readonly pause: number,
  ) {}

  /** The newest value, or `undefined` while the first read goes on. Rejects only if no read has ever succeeded. */
  async soon(): Promise<Kept<T> | undefined> {
    const begins = !this.#reading && Date.now() >= this.#due;
    if (begins) this.#reading = this.#readAgain().finally(() => (this.#reading = undefined));
    const wait = this.#last && this.#isOverdue() ? LONG_WAIT : SHORT_WAIT;
    if (begins || !this.#last || this.#isOverdue())
      await Promise.race([this.#reading, delay(wait, undefined, { ref: false })]);
    const error = this.#error;
    if (!this.#last && error) throw error;
    if (!this.#last) return undefined;
    const { value, began } = this.#last;
    return { value, age: Date.now() - began, stale: error !== undefined || this.#isOverdue(), error };
  }

  /** As `soon`, but it waits for the first read. */
  async get(): Promise<Kept<T>> {
    return (await this.soon()) ?? this.get();
  }

  #isOverdue(): boolean {
    const { began = 0, took = 0 } = this.#last ?? {};
    const nextExpected = began + took + this.#pauseAfter(took) + took;
    return Date.now() > nextExpected + GRACE;
  }

  #pauseAfter(took: number): number {
    return Math.max(this.pause, took);
  }

  async #readAgain(): Promise<void> {
    const began = Date.now();
    try {
      const value = await this.read();
      this.#last = { value, began, took: Date.now() - began };
      this.#error = undefined;
    } catch (error) {
      this.#error = error instanceof Error ? error : new Error(String(error));
    }
    this.#due = Date.now() + this.#pauseAfter(this.#error === undefined ? Date.now() - began : 0);
  }
}

const MOST_KEYS = 16;

/** A KeptRead for each of the keys that were asked for last. */
export class KeptReads<T> {
  readonly #reads = new Map<string, KeptRead<T>>();

  constructor(
    private readonly read: (key: string) => Promise<T>,
    private readonly pause: number,
  ) {}

  of(key: string): KeptRead<T> {
    const kept = this.#reads.get(key) ?? new KeptRead(() => this.read(key), this.pause);
    this.#reads.delete(key);
    this.#reads.set(key, kept);
    for (const old of [...this.#reads.keys()].slice(0, -MOST_KEYS)) this.#reads.delete(old);
    return kept;
  }
}
