import { abortable } from './signals.js';

const AT_ONCE = 32;

/** Works through the items in order, several at a time. */
export async function inParallel<T>(
  items: readonly T[],
  work: (item: T) => Promise<void>,
  atOnce = AT_ONCE,
): Promise<void> {
  const waiting = items.values();
  const worker = async (): Promise<void> => {
    for (const item of waiting) await work(item);
  };
  await Promise.all(Array.from({ length: Math.min(atOnce, items.length) }, worker));
}

/**
 * Returns a function that runs at most `limit` actions at a time, first come first served. Its `signal` cancels the
 * wait for a free slot, but not an action that has started.
 */
export function concurrencyLimit(limit: number): <T>(action: () => Promise<T>, signal?: AbortSignal) => Promise<T> {
  const waiting: (() => void)[] = [];
  let free = limit;
  const release = (): void => {
    const next = waiting.shift();
    if (next) next();
    else free++;
  };
  return async (action, signal) => {
    if (free > 0) free--;
    else {
      const admitted = new Promise<void>((resolve) => waiting.push(resolve));
      await (signal ? abortable(admitted, signal) : admitted).catch((reason: unknown) => {
        void admitted.then(release);
        throw reason;
      });
    }
    try {
      return await action();
    } finally {
      release();
    }
  };
}
