import { createInbox } from 'nats';
import { INTERNAL } from '../model/subjects.js';
import { sleep } from '../platform/async/time.js';
import type { Bus } from '../platform/nats/bus.js';

/** How long a roll call collects answers. */
const COLLECT_TIME = 400;
/** How much longer a roll call waits if no replica has answered yet. */
const FIRST_ANSWER_TIMEOUT = 3000;

/** A roll call is a request to all replicas of a function, which each answers with its code version. */
export const rollCallSubject = (fn: string): string => `${INTERNAL}.replicas.${fn}`;

/** The prefix of a roll call's reply subject. A function's account could not publish to the caller's own inbox. */
export const presentSubject = (fn: string): string => `${INTERNAL}.present.${fn}`;

/** What a replica answers in place of its version while it is not in use. */
export const idleAnswer = (version: string): string => `${version} idle`;

/**
 * Answers roll calls for a function with this replica's code version, until the signal aborts.
 * A replica that is not `inUse` answers that it is idle: it is still counted, but no other replica leaves work to it.
 */
export function answerRollCalls(
  bus: Bus,
  fn: string,
  version: string,
  signal: AbortSignal,
  drivers: readonly { name: string }[] = [],
  inUse = (): boolean => true,
): void {
  // An empty request is for every replica. `<version> <driver>` is for those of that version that have that driver.
  const relevantBodies = new Set(['', ...drivers.map(({ name }) => `${version} ${name}`)]);
  const subscription = bus.nats.subscribe(rollCallSubject(fn), {
    callback(error, message) {
      if (error || !relevantBodies.has(message.string())) return;
      if (inUse()) message.respond(version);
      else if (message.string() === '') message.respond(idleAnswer(version));
    },
  });
  signal.addEventListener('abort', () => subscription.unsubscribe());
}

/** Returns the code version of each replica of the function that answers in time. */
export const rollCall = async (bus: Bus, fn: string): Promise<string[]> => (await callReplicas(bus, fn)).versions;

/**
 * A roll call. The bus says at once if nobody listens, so silence probably means a busy replica, and is worth a longer
 * wait. `silent`: some replica listens, and none has answered even then.
 */
export async function callReplicas(bus: Bus, fn: string): Promise<{ versions: string[]; silent: boolean }> {
  const versions: string[] = [];
  const reply = createInbox(presentSubject(fn));
  const noResponders = new AbortController();
  const answered = new AbortController();
  const subscription = bus.nats.subscribe(reply, {
    callback(error, answer) {
      if (error || answer.headers?.code === 503) noResponders.abort();
      else versions.push(answer.string());
      answered.abort();
    },
  });
  bus.nats.publish(rollCallSubject(fn), '', { reply });
  await sleep(COLLECT_TIME, noResponders.signal);
  await sleep(FIRST_ANSWER_TIMEOUT, answered.signal);
  subscription.unsubscribe();
  return { versions, silent: !answered.signal.aborted };
}

/** Whether a replica of this version of the function has the driver. */
export async function anyReplicaHas(bus: Bus, fn: string, version: string, driver: string): Promise<boolean> {
  // Ask twice: if this process is busy, say loading an SDK, the first timeout fires before the answer is read.
  for (const timeout of [500, 2000]) {
    try {
      await bus.nats.request(rollCallSubject(fn), `${version} ${driver}`, { timeout });
      return true;
    } catch (error) {
      if (!['503', 'TIMEOUT'].includes((error as { code?: string }).code ?? '')) throw error;
    }
  }
  return false;
}
