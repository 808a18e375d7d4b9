// While there is a backlog of work, delaying a message by a few milliseconds costs nothing. Handling the messages of
// that time together saves system calls, context switches and cache misses, here and in the servers.

let batching = { millis: 0, until: 0 };
let batch: Promise<void> | undefined;

/** Lets this process gather its messages for `millis` at a time, during the next `lasting` milliseconds. */
export function allowBatching(millis: number, lasting: number): void {
  batching = { millis: Math.floor(millis), until: performance.now() + lasting };
}

/** The milliseconds that a message may wait for others now. */
export const batchingDelay = (): number => (performance.now() < batching.until ? batching.millis : 0);

/** Resolves within `batchingDelay`, for all who wait at the same moment. */
export function nextBatch(): Promise<void> {
  return (batch ??= new Promise((resolve) => {
    setTimeout(() => {
      batch = undefined;
      resolve();
    }, batchingDelay());
  }));
}
