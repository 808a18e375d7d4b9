import { sleep } from '../async/time.js';
import { sizeOfJson } from '../text/json-size.js';
import { LimitError, type Limits, MEMBER_LIMITS, MIB, VALUE_COST } from './limits.js';
import { SHAPES } from './shapes.js';
import { type Claim, SharedMemory } from './shared-memory.js';

const arriving = new SharedMemory(MEMBER_LIMITS.shared.arriving);
const inventories = new SharedMemory(MEMBER_LIMITS.shared.inventories);

const inMib = (bytes: number): string => `${Math.round(bytes / MIB)} MiB`;

/** Memory that is held for something that is still arriving. */
export interface Hold {
  grow(bytes: number): void;
  release(): void;
}

/** Holds one member's API server to the limits. A message never quotes the server, since a tenant can read it. */
export class Guard {
  /** Called whenever the server goes over a limit, even if the caller that gets the error only retries. */
  onBreach?: (error: LimitError) => void;
  /** The cost that may still be read without a wait, as of `#countedAt`. */
  #credit: number;
  #countedAt = performance.now();
  /** Since when the server has kept the credit used up. */
  #throttledSince?: number;
  /** By path, how many watches in a row have ended at once. */
  readonly #quickWatches = new Map<string, number>();
  readonly #inventory: Claim = {
    owner: this,
    bytes: 0,
    revoked: () => this.breach('has the largest inventory, and those of all members fill half of the heap'),
  };

  constructor(
    readonly limits: Limits,
    private readonly server: string,
    private readonly silence: number,
  ) {
    this.#credit = limits.rate.burst;
  }

  /** Reports a breach, and returns the error to throw. `deed` completes a sentence about the server. */
  breach(deed: string): LimitError {
    const error = new LimitError(`${this.server} ${deed}`);
    this.onBreach?.(error);
    return error;
  }

  /** The milliseconds within which an answer, or one event of a watch, must be complete. */
  get answerTime(): number {
    return this.limits.answer.silences * this.silence;
  }

  tooSlow(what: string, millis = this.answerTime): LimitError {
    return this.breach(`takes over ${millis / 1000} s to send ${what}`);
  }

  /** `drop` is called if `what` grows past `most` bytes, or loses its share of the memory. It must free the memory. */
  hold(what: string, most: number, drop: (error: Error) => void): Hold {
    const claim: Claim = {
      owner: this,
      bytes: 0,
      revoked: (owned) =>
        drop(
          // Many members with ordinary answers can fill the memory too. That is no member's fault.
          owned > this.limits.answer.bytes
            ? this.breach(`sends most of the ${inMib(arriving.capacity)} that may be arriving from all members at once`)
            : new Error('too much is arriving from all members at once'),
        ),
    };
    return {
      grow: (bytes) => {
        if (claim.bytes + bytes <= most) return arriving.grow(claim, bytes);
        arriving.release(claim);
        drop(this.breach(`sends ${what} of over ${inMib(most)}`));
      },
      release: () => arriving.release(claim),
    };
  }

  /** Call this before parsing. Returns the JSON's cost, and throws if it is over a limit. */
  admit(json: Uint8Array): number {
    const { answer } = this.limits;
    const { values, depth } = sizeOfJson(json);
    if (values > answer.values) throw this.breach(`sends JSON with over ${answer.values} values`);
    if (depth > answer.depth) throw this.breach(`sends JSON that is over ${answer.depth} levels deep`);
    const cost = json.length + values * VALUE_COST;
    this.charge(cost);
    return cost;
  }

  expect(shape: keyof typeof SHAPES, value: unknown): void {
    if (!SHAPES[shape](value, this.limits)) throw this.breach(`sends something else in place of ${shape}`);
  }

  /** Returns a function to call before each page. It throws once the list has gone on for too long. */
  beginList(): () => void {
    const { list, rate } = this.limits;
    const [began, longest] = [performance.now(), list.silences * this.silence];
    let pages = 0;
    return () => {
      if (++pages > list.pages) throw this.breach(`sends a list of over ${list.pages} pages`);
      if (performance.now() - began > longest) throw this.tooSlow('a list', longest);
      this.charge(rate.call);
    };
  }

  noteWatchEnd(path: string, quick: boolean): void {
    const count = quick ? (this.#quickWatches.get(path) ?? 0) + 1 : 0;
    this.#quickWatches.set(path, count);
    if (count >= this.limits.quickWatches) throw this.breach('keeps ending a watch at once');
  }

  /** Counts a cost against the rate. `pace` then waits for it. */
  charge(cost: number): void {
    const { burst, perSecond } = this.limits.rate;
    const now = performance.now();
    this.#credit = Math.min(burst, this.#credit + ((now - this.#countedAt) / 1000) * perSecond);
    if (this.#credit > perSecond) this.#throttledSince = undefined;
    this.#countedAt = now;
    this.#credit -= cost;
    if (this.#credit < 0) this.#throttledSince ??= now;
  }

  /** A write is our own doing, so its answer and its watch event are no flood, however many writes there are. */
  noteWrite(): void {
    this.#throttledSince = undefined;
  }

  /** Waits until the server is within its rate. Throws if it has been over that for the whole silence timeout. */
  async pace(signal?: AbortSignal): Promise<void> {
    const { perSecond } = this.limits.rate;
    this.charge(0);
    if (this.#credit >= 0) return;
    const wait = (-this.#credit / perSecond) * 1000;
    if (this.#countedAt + wait - (this.#throttledSince ?? this.#countedAt) > this.silence)
      throw this.breach(`floods us: it sends over ${inMib(perSecond)} a second, or lists and watches without end`);
    await sleep(wait, signal);
  }

  /** Notes the size of the inventory that is being loaded, in place of the last one's. Throws if it is over a limit. */
  keepInventory(cost: number, kinds: number): void {
    const { inventory, shared } = this.limits;
    inventories.release(this.#inventory);
    if (cost > inventory.cost) throw this.breach(`has an inventory of over ${inMib(inventory.cost)}`);
    if (kinds > inventory.kinds) throw this.breach(`has an inventory with over ${inventory.kinds} kinds`);
    if (cost > shared.largeInventory) inventories.grow(this.#inventory, cost);
  }

  close(): void {
    inventories.release(this.#inventory);
  }
}
