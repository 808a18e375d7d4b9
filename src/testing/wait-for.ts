import { inspect } from 'node:util';
import { abortable } from '../platform/async/signals.js';
import { type Duration, LONGEST_TIMER, sleep, toMillis } from '../platform/async/time.js';
import { messageOf } from '../platform/errors.js';
import type { Condition, KubeObject, Reference } from '../platform/kube/object.js';
import { named } from '../platform/text/phrases.js';
import { clip } from '../platform/text/text.js';
import type { TestHub } from './hub.js';

const INTERVAL = 50;

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>;

/** The calls with which a test waits. On a timeout (default: 30s) they say what they last saw, and what is pending. */
export interface Waiting {
  /** Calls `check` until it returns a truthy value, and returns that. If it throws, it is called again. */
  waitFor<T>(check: () => T | Promise<T>, options?: { timeout?: Duration }): Promise<Truthy<T>>;
  /** Waits until a condition has a status (default: `True`), and is not from an earlier generation of the object. */
  waitForCondition(
    target: Reference,
    type: string,
    options?: { status?: Condition['status']; reason?: string; timeout?: Duration },
  ): Promise<Condition>;
}

/** `diagnose` gives further lines for the message of a timeout. */
export function waiting(hub: TestHub, signal: AbortSignal, diagnose: () => Promise<string[]>): Waiting {
  /** `look` throws what it saw instead, until it has a result. */
  async function poll<T>(what: string, look: () => Promise<T>, timeout: Duration = '30s'): Promise<T> {
    const millis = toMillis(timeout);
    const expiry = AbortSignal.timeout(Math.min(Math.ceil(millis), LONGEST_TIMER));
    let last = 'the check has not returned';
    while (!expiry.aborted) {
      signal.throwIfAborted();
      try {
        return await abortable(look(), expiry);
      } catch (error) {
        if (error !== expiry.reason) last = messageOf(error);
      }
      await sleep(INTERVAL, signal);
    }
    throw new Error([`Waited ${millis / 1000} s for ${what}`, `Last seen: ${last}`, ...(await diagnose())].join('\n'));
  }

  return {
    async waitFor<T>(check: () => T | Promise<T>, { timeout }: { timeout?: Duration } = {}) {
      if (typeof check !== 'function') throw new TypeError('waitFor takes a function, as in waitFor(() => …)');
      const look = async (): Promise<Truthy<T>> => {
        const value = await check();
        if (value) return value as Truthy<T>;
        const hint = value === undefined ? ' (a check that only asserts must end with "return true")' : '';
        throw new Error(`it returned ${inspect(value)}${hint}`);
      };
      return poll(clip(String(check).replace(/\s+/g, ' '), 300), look, timeout);
    },
    waitForCondition(target, type, { status = 'True', reason, timeout } = {}) {
      const { name, namespace } = target.metadata;
      const look = async (): Promise<Condition> => {
        const object = await hub.get<KubeObject & { status?: { conditions?: Condition[] } }>(target, name, {
          namespace,
        });
        if (!object) throw new Error('there is no such object');
        const all = object.status?.conditions ?? [];
        const found = all.find((each) => each.type === type);
        if (!found) throw new Error(`its conditions are: ${all.map((each) => each.type).join(', ') || 'none'}`);
        const { generation = 0 } = object.metadata;
        const seen = `${type} is ${found.status} (${found.reason})`;
        if ((found.observedGeneration ?? generation) < generation)
          throw new Error(`${seen}, but from before generation ${generation}`);
        if (found.status === status && found.reason === (reason ?? found.reason)) return found;
        throw new Error(found.message ? `${seen}: ${found.message}` : seen);
      };
      const wanted = `${type}=${status}${reason ? ` (${reason})` : ''}`;
      return poll(`${wanted} on ${named(target.kind, target.metadata)}`, look, timeout);
    },
  };
}
