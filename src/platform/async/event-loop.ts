// Measures for how long the event loop has been blocked. A timer that is late shows it.

const TICK = 1000;
/** A shorter delay is ordinary load. */
const NOTABLE = 1000;

let lastTick: number | undefined;
let total = 0;

function sinceLastTick(): number {
  const delay = lastTick === undefined ? 0 : performance.now() - lastTick - TICK;
  return delay >= NOTABLE ? delay : 0;
}

/** Measures until the signal aborts, and calls `onBlock` with the milliseconds of each block once it has ended. */
export function monitorEventLoop(signal: AbortSignal, onBlock: (millis: number) => void): void {
  lastTick = performance.now();
  const timer = setInterval(() => {
    const blocked = sinceLastTick();
    [total, lastTick] = [total + blocked, performance.now()];
    if (blocked > 0) onBlock(blocked);
  }, TICK).unref();
  signal.addEventListener('abort', () => {
    clearInterval(timer);
    lastTick = undefined;
  });
}

/** Returns a function that gives the least time for which the loop has been blocked since this call, in milliseconds. */
export function blockedStopwatch(): () => number {
  const before = total + sinceLastTick();
  return () => total + sinceLastTick() - before;
}

/** For a message about a run that was too slow. It is empty if the loop was not blocked. */
export function blockedNote(millis: number): string {
  if (millis < NOTABLE) return '';
  return `the worker was blocked for ${Math.floor(millis / 1000)} s or more, perhaps by another run or function`;
}
