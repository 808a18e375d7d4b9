import { concurrencyLimit } from './parallel.js';

/** An action gives up its slot once the process has had nothing to do for this many milliseconds. */
const IDLE = 20;
/** In a process that is never idle, it does so after this long. */
const LONGEST = 1000;

/**
 * Returns a function that keeps at most `limit` actions going while the process is busy. If a thousand went on side by
 * side, each iteration of the event loop would take seconds, and leases and probes would time out. An action that only
 * waits, as for a member that hangs, soon gives up its slot and goes on without one. So it delays no other for long.
 */
export function busyLimit(limit: number): <T>(action: () => Promise<T>, signal?: AbortSignal) => Promise<T> {
  const inSlot = concurrencyLimit(limit);
  const holders = new Map<() => void, { at: number; idleTime: number }>();
  let timer: NodeJS.Timeout | undefined;
  const now = (): { at: number; idleTime: number } => ({
    at: performance.now(),
    idleTime: performance.nodeTiming.idleTime,
  });
  const releaseWaiting = (): void => {
    const { at, idleTime } = now();
    for (const [release, began] of holders) if (idleTime > began.idleTime + IDLE || at > began.at + LONGEST) release();
    timer = holders.size > 0 ? setTimeout(releaseWaiting, IDLE / 2) : undefined;
  };
  return (action, signal) =>
    new Promise((resolve, reject) => {
      const hold = (free: () => void): void => {
        const release = (): void => {
          if (holders.delete(release)) free();
        };
        holders.set(release, now());
        timer ??= setTimeout(releaseWaiting, IDLE);
        void action().then(resolve, reject).finally(release);
      };
      inSlot(() => new Promise<void>(hold), signal).catch(reject);
    });
}
