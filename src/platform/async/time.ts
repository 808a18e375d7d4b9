const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Node fires a timer at once if it is asked to wait longer than this. */
export const LONGEST_TIMER = 2 ** 31 - 1;

/** A timer may fire this many milliseconds early by another machine's clock. */
export const CLOCK_TOLERANCE = 100;

/** Milliseconds, or text such as `500ms`, `30s`, `1h30m` or `7d`. */
export type Duration = number | string;

export function toMillis(duration: Duration): number {
  if (typeof duration === 'number' && Number.isFinite(duration) && duration >= 0) return duration;
  if (typeof duration === 'string' && /^(\d{1,12}(\.\d+)?(ms|s|m|h|d))+$/.test(duration)) {
    const parts = [...duration.matchAll(/([\d.]+)([a-z]+)/g)];
    return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit] ?? 0), 0);
  }
  const shown = typeof duration === 'string' ? JSON.stringify(duration) : String(duration);
  throw new RangeError(`${shown} is not a duration: give a number with a unit, such as 500ms, 30s, 5m or 1h30m`);
}

/** The wait until a run. A negative number is a time that has passed, and so means now. */
export const toDelay = (duration: Duration): number =>
  typeof duration === 'number' && duration < 0 ? 0 : toMillis(duration);

/** A `Date`, milliseconds since 1970, or text with a zone, such as `2030-01-01T09:00:00Z`. */
export type Time = Date | number | string;

/** Text without a zone is refused, since it would mean another time on another machine. */
export function toTime(time: Time): number {
  const isText = typeof time === 'string';
  const isWellFormed = isText ? /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/i.test(time) : time !== null;
  const millis = isWellFormed ? new Date(time).getTime() : NaN;
  if (!Number.isNaN(millis)) return millis;
  const shown = isText ? JSON.stringify(time) : String(time);
  throw new RangeError(`${shown} is not a time: give a Date, or text with a zone, such as 2030-01-01T09:00:00Z`);
}

/** Resolves after `millis`, or as soon as the signal aborts. It never rejects, so loops check the signal. */
export function sleep(millis: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', done);
      resolve();
    };
    const timer = setTimeout(done, Math.min(millis, LONGEST_TIMER));
    if (signal?.aborted) done();
    else signal?.addEventListener('abort', done);
  });
}

/**
 * The milliseconds to wait after so many failures in a row. It doubles from `first` up to `most`, and jitter takes off
 * up to a quarter.
 */
export function backoff(failures: number, first: number, most: number): number {
  return Math.round(Math.min(most, first * 2 ** (failures - 1)) * (1 - Math.random() / 4));
}

/**
 * Returns a function that gives the milliseconds since this call. It reads the wall clock too, because the monotonic
 * clock stops while the machine is suspended.
 */
export function stopwatch(): () => number {
  const [monotonic, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - monotonic, Date.now() - wall);
}

/**
 * Rounds a time of `performance.now()` up to a quarter of a second, or to a second for work with a long `period`.
 * Periodic work for many members then runs together, which costs far less than waking the process for each.
 */
export function withTimerSlack(time: number, period: number): number {
  const slack = period > 10_000 ? 1000 : 250;
  return Math.ceil(time / slack) * slack;
}
