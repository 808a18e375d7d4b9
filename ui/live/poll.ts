import { visible } from '../wording.js';

export const INTERVAL = 1000;
const TIMEOUT = 70_000;
export const NO_ANSWER = 'The command that serves this page does not answer.';

/** `status` is unset if the server did not answer. */
export interface Failure {
  message: string;
  status?: number;
}

export type Outcome = { data: unknown } | { failure: Failure };

async function ask(url: string, signal: AbortSignal): Promise<Outcome> {
  const request = new AbortController();
  const abort = (): void => request.abort();
  const timer = setTimeout(abort, TIMEOUT);
  signal.addEventListener('abort', abort);
  try {
    const response = await fetch(url, { signal: request.signal });
    const text = await response.text();
    if (!response.ok) return { failure: { message: visible(text.trim()), status: response.status } };
    return { data: JSON.parse(text, (_, value: unknown) => (typeof value === 'string' ? visible(value) : value)) };
  } catch {
    return { failure: { message: NO_ANSWER } };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
  }
}

/** Resolves when the next request is due: after the interval, or as soon as a hidden tab is shown again. */
function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      document.removeEventListener('visibilitychange', wake);
      resolve();
    };
    document.addEventListener('visibilitychange', wake);
    setTimeout(wake, INTERVAL);
  });
}

interface Listener {
  onRequest(): void;
  onOutcome(outcome: Outcome): void;
}

/** Asks for a URL each second, one request at a time, until the signal aborts. A hidden tab asks only once. */
export async function poll(url: string, signal: AbortSignal, listener: Listener): Promise<void> {
  while (!signal.aborted) {
    listener.onRequest();
    const outcome = await ask(url, signal);
    if (!signal.aborted) listener.onOutcome(outcome);
    do await nextTurn();
    while (document.hidden && !signal.aborted);
  }
}
