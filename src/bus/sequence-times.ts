import { abortable } from '../platform/async/signals.js';
import { sleep } from '../platform/async/time.js';
import type { Bus } from '../platform/nats/bus.js';
import { STATE_STREAM } from './streams.js';

const INTERVAL = 500;
/** A minute's worth. An older message counts as being as old as the first of these. */
const MAX_SAMPLES = 120;

/**
 * Notes, by this process's clock, when the state stream had reached which sequence.
 *
 * A lease is counted from when its last renewal was first seen. With these notes, a watcher that takes over counts the
 * runs' leases from while it stood by. Without them, a run whose worker died with the watcher would wait for the two
 * leases one after the other.
 */
export class SequenceTimes {
  #created?: string;
  #samples: { seq: number; at: number }[] = [];

  /** Takes notes until `waiting` has settled, and returns its result. */
  async during<T>(bus: Pick<Bus, 'jsm'>, waiting: Promise<T>): Promise<T> {
    const done = new AbortController();
    void this.#sample(bus, done.signal);
    return waiting.finally(() => done.abort());
  }

  /**
   * The earliest `performance.now()` at which the message with this sequence is known to have been stored. `created`
   * identifies the state stream that the message is from.
   */
  storedBy(created: string | undefined, seq: number): number | undefined {
    return created === this.#created ? this.#samples.find((sample) => sample.seq >= seq)?.at : undefined;
  }

  async #sample({ jsm }: Pick<Bus, 'jsm'>, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const info = await abortable(jsm.streams.info(STATE_STREAM), signal).catch(() => undefined);
      if (info) this.#note(info.created, info.state.last_seq);
      await sleep(INTERVAL, signal);
    }
  }

  #note(created: string, seq: number): void {
    // A stream that was recreated or restored gives the same sequences to other messages.
    const valid = created === this.#created ? this.#samples.filter((sample) => sample.seq <= seq) : [];
    this.#created = created;
    this.#samples = [...valid, { seq, at: performance.now() }].slice(-MAX_SAMPLES);
  }
}
