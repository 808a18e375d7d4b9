import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { queryOf } from '../address.js';
import type { Dated } from '../answers.js';
import { type Failure, INTERVAL, NO_ANSWER, poll } from './poll.js';
import { useSteadyFocus } from './use-steady-focus.js';

/** A request that takes more milliseconds than this counts as failed until it is answered. */
const PATIENCE = 3000;

export interface Answer<T> {
  /** The last answer, which a failure does not take away. */
  data?: T;
  /** Why there is no newer one. */
  failure?: Failure;
  /** In milliseconds. */
  age: number;
  stale: boolean;
  /** `data` is for earlier parameters, such as the search before its last letter. */
  loading: boolean;
}

interface Received<T> {
  data?: T;
  url?: string;
  at: number;
  failure?: Failure;
}

/** Keeps one of the server's answers up to date. To drop the last answer, give the component another `key`. */
export function useAnswer<T extends Dated>(
  path: string,
  parameters: Record<string, string | undefined> = {},
  patience = PATIENCE,
): Answer<T> {
  const url = `api/${path}${queryOf(parameters)}`;
  const [received, setReceived] = useState<Received<T>>({ at: Date.now() });
  const waitingSince = useRef<number | undefined>(undefined);
  useLayoutEffect(() => {
    const polling = new AbortController();
    void poll(url, polling.signal, {
      onRequest: () => (waitingSince.current ??= Date.now()),
      onOutcome(outcome) {
        waitingSince.current = undefined;
        if ('data' in outcome) setReceived({ data: outcome.data as T, url, at: Date.now() });
        else setReceived((last) => ({ ...last, failure: outcome.failure }));
      },
    });
    return () => polling.abort();
  }, [url]);

  // The age grows without any answer, so a clock draws it too.
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  useSteadyFocus();

  const { data, at } = received;
  const silence = Date.now() - at;
  const isHung = Date.now() - (waitingSince.current ?? Infinity) > patience;
  const failure = received.failure ?? (isHung ? { message: NO_ANSWER } : undefined);
  return {
    data,
    failure,
    age: silence + (data?.age ?? 0),
    // A hidden tab asks nothing, so its answer grows old without any failure.
    stale: failure !== undefined || (data !== undefined && silence > patience + INTERVAL) || data?.stale === true,
    loading: received.url !== url,
  };
}
