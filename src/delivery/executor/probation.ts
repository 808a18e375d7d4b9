import type { MemberHealth } from './member-health.js';

export const OVER_LIMIT = 'OverLimit';

/** In silence timeouts. Each doubles from the first value up to the second. */
const BAR = [1 / 8, 2] as const;
/** The first is longer than it takes to break a limit of one answer or watch, and the second, of a list. */
const TRIAL = [3, 12] as const;

const doubled = ([first, most]: readonly [number, number], times: number): number => Math.min(most, first * 2 ** times);

/**
 * What follows when a member goes over a limit. Its probes may well succeed, so they cannot show that it has mended.
 * It is first barred: nothing is asked of it. It is then served on trial, and is ready only after a whole trial without
 * a breach. So a fault that lasts causes one write of `Ready`.
 */
export class Probation {
  /** The cause. Set from a breach until the member has passed its trial. */
  #message?: string;
  #barredUntil = 0;
  #trialEnds?: number;
  /** The breaches since the member was last ready. Each doubles the bar. */
  #breaches = 0;
  /** Each trial that the member has passed doubles the next one. */
  #trialsPassed = 0;

  /** With a `message`, the member begins on trial. */
  constructor(
    private readonly silence: number,
    message?: string,
  ) {
    this.#message = message;
  }

  /** Returns false if the member is barred already. */
  breached(message: string, now: number): boolean {
    if (this.isBarred(now)) return false;
    this.#message ??= message;
    this.#barredUntil = now + doubled(BAR, this.#breaches++) * this.silence;
    this.#trialEnds = undefined;
    return true;
  }

  isBarred(now: number): boolean {
    return now < this.#barredUntil;
  }

  /** The member's health, given a probe's result. A member that is barred needs no probe. */
  judge(probed: MemberHealth | undefined, now: number): MemberHealth {
    if (probed && this.#message === undefined) return probed;
    const overLimit = { ready: false, reason: OVER_LIMIT, message: this.#message ?? '' };
    if (!probed || this.isBarred(now)) return overLimit;
    if (!probed.ready) {
      this.#trialEnds = undefined;
      return probed;
    }
    this.#trialEnds ??= now + doubled(TRIAL, this.#trialsPassed) * this.silence;
    if (now < this.#trialEnds) return { ...overLimit, onTrial: true };
    [this.#message, this.#trialEnds, this.#breaches] = [undefined, undefined, 0];
    this.#trialsPassed++;
    return probed;
  }

  /** When the bar or the trial ends. */
  nextChange(now: number): number {
    return this.isBarred(now) ? this.#barredUntil : (this.#trialEnds ?? Infinity);
  }
}
