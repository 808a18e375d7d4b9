import { randomUUID } from 'node:crypto';
import { sleep, stopwatch } from '../platform/async/time.js';
import { messageOf } from '../platform/errors.js';
import { type Bus, isConflict, type Stored } from '../platform/nats/bus.js';
import { STATE_STREAM } from './streams.js';

const HOLDER = 'Clusterbus-Holder';
/** A group's name follows this in the place of a holder's id. */
const GROUP = 'group ';
const TTL = 'Clusterbus-Lease';

/** The holder gives up this fraction of the lease's duration before anyone may take over. */
const MARGIN = 0.15;

/** A message that states a longer lease counts as this long, so that a bad header cannot block a subject for ever. */
const MAX_DURATION = 600_000;

/** A lease is renewed this many times within its duration, so that it survives a few slow or failed renewals. */
const RENEWALS_PER_DURATION = 5;
/** A long lease is renewed more often than that, so that most of it is left when an outage of the bus begins. */
const MAX_RENEWAL_INTERVAL = 2000;

/** One error serves all leases, since making one costs a stack trace. */
const RELEASED = new Error('the lease was released');

/** What a lease needs from the bus. */
export type LeaseStore = Pick<Bus, 'publish' | 'last'>;

/**
 * For how many milliseconds others must leave a subject alone after they see this message on it; 0 if the lease was
 * released. A message that no holder wrote may have replaced a live lease, so it counts as a lease of `defaultTtl`.
 */
export function leaseDurationOf(message: Stored, defaultTtl: number): number {
  if (message.header(HOLDER) === '') return defaultTtl;
  return Math.min(Math.max(Number(message.header(TTL)) || 0, 0), MAX_DURATION);
}

/** The name of the group that wrote this message, if a group did. */
export function groupOf(message: Stored): string | undefined {
  const holder = message.header(HOLDER);
  return holder.startsWith(GROUP) ? holder.slice(GROUP.length) : undefined;
}

/**
 * The sole right to one subject of the state stream, taken and renewed by compare-and-swap.
 *
 * No clocks are compared. The holder counts from before it sent its last renewal, and a successor from when it
 * saw that renewal, so the holder always gives up first.
 *
 * Several processes can hold a lease together by claiming it for the same `group`. A renewal by one counts for all.
 */
export class Lease {
  readonly #holder: string;
  readonly #ended = new AbortController();
  #revision: number;
  #sinceConfirmed = (): number => Infinity;
  /** Counts from before the request that showed `#revision`. */
  #sinceSeen = (): number => Infinity;
  #timers: NodeJS.Timeout[] = [];
  #renewing?: Promise<void>;
  #releasing = false;
  /** The revision at which the lease was claimed. */
  began = 0;

  private constructor(
    private readonly bus: LeaseStore,
    private readonly subject: string,
    private ttl: number,
    /** Gives the body of each renewal. */
    public body: () => string,
    /** The subject's revision before the claim, or 0 if it had no message. */
    readonly after: number,
    private readonly group?: string,
  ) {
    this.#holder = group === undefined ? randomUUID() : GROUP + group;
    this.#revision = after;
  }

  /**
   * Takes the lease, or returns `undefined` if the subject is no longer at revision `after`. The caller must have made
   * sure that no live lease is stored at that revision, unless it is that of the same group.
   */
  static async claim(
    bus: LeaseStore,
    subject: string,
    options: { after: number; ttl: number; body: string; group?: string },
  ): Promise<Lease | undefined> {
    const lease = new Lease(bus, subject, options.ttl, () => options.body, options.after, options.group);
    try {
      await lease.#write(options.body, options.ttl);
    } catch (error) {
      if (isConflict(error)) return undefined;
      throw error;
    }
    lease.began = lease.#revision;
    lease.#scheduleRenewal();
    return lease;
  }

  /** Aborts when the lease is lost or released. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  /**
   * Throws unless this process has the lease at this instant. It reads the clock, since in a process that was frozen
   * the expiry timer fires too late.
   */
  readonly check = (): void => {
    if (this.#remaining() <= 0) this.#end(new Error('the lease ran out'));
    this.signal.throwIfAborted();
  };

  /**
   * Frees the lease and leaves `body` on the subject. Returns false if the lease was lost first. A group's lease is
   * only abandoned, since others may still hold it.
   */
  async release(body: string): Promise<boolean> {
    if (this.group !== undefined) this.abandon();
    this.#releasing = true;
    await this.#renewing;
    const released = await this.#writeUntilStored(body, 0);
    this.#end(RELEASED);
    return released;
  }

  /** Stops renewing the lease, so that it runs out as if its holder had died. Does nothing once it has ended. */
  abandon(): void {
    if (!this.signal.aborted) this.#end(new Error('the lease was abandoned'));
  }

  #remaining(): number {
    return this.ttl * (1 - MARGIN) - this.#sinceConfirmed();
  }

  #scheduleRenewal(): void {
    for (const timer of this.#timers) clearTimeout(timer);
    const renew = (): void => {
      if (this.#releasing) return;
      this.#renewing = this.#writeUntilStored(this.body(), this.ttl).then((renewed) => {
        if (renewed && !this.signal.aborted) this.#scheduleRenewal();
      });
    };
    this.#timers = [
      setTimeout(renew, Math.min(this.ttl / RENEWALS_PER_DURATION, MAX_RENEWAL_INTERVAL)),
      setTimeout(() => this.#end(new Error('the lease ran out')), this.#remaining()),
    ];
  }

  /** Retries the write until it is stored (true) or the lease has ended (false). */
  async #writeUntilStored(body: string, ttl: number): Promise<boolean> {
    while (!this.signal.aborted) {
      try {
        await this.#write(body, ttl);
        return true;
      } catch (error) {
        if (isConflict(error) && (await this.#resolveConflict(messageOf(error)))) return true;
        await sleep(isConflict(error) ? 10 : 100, this.signal);
      }
    }
    return false;
  }

  /**
   * The conflict may be with this holder's own write, whose acknowledgement was lost, or with its group's. If not, the
   * lease is lost. Returns true if the group has renewed the lease, so that hundreds of holders need not all write.
   */
  async #resolveConflict(conflict: string): Promise<boolean> {
    const sinceAsked = stopwatch();
    try {
      const last = await this.bus.last(STATE_STREAM, this.subject);
      if (last?.header(HOLDER) !== this.#holder) {
        this.#end(new Error(`the lease was lost (${conflict})`));
        return false;
      }
      const renewed = this.group !== undefined && last.seq > this.#revision;
      if (renewed) {
        // That write came after the previous revision was seen. No holder may shorten the lease that another counts on.
        this.#sinceConfirmed = this.#sinceSeen;
        this.ttl = Math.max(this.ttl, leaseDurationOf(last, 0));
      }
      [this.#revision, this.#sinceSeen] = [last.seq, sinceAsked];
      return renewed;
    } catch {
      // The next attempt meets the same conflict, and asks again.
      return false;
    }
  }

  async #write(body: string, ttl: number): Promise<void> {
    const sinceSent = stopwatch();
    const headers = { [HOLDER]: this.#holder, [TTL]: String(ttl) };
    this.#revision = await this.bus.publish(this.subject, body, { after: this.#revision, headers });
    this.#sinceConfirmed = this.#sinceSeen = sinceSent;
  }

  #end(reason: Error): void {
    for (const timer of this.#timers) clearTimeout(timer);
    this.#ended.abort(reason);
  }
}
