// The serve role hosts functions behind HTTP, for platforms such as Knative that scale to zero. A request only prompts
// the replica to take work from the bus. This file handles the requests, and served-function.ts takes the work.
import { setMaxListeners } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { CALL_TYPE, callSchema, NOTHING_DUE, RAN } from '../../model/dispatcher-call.js';
import { abortable, aborted } from '../../platform/async/signals.js';
import { sleep } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import { answer, listen } from '../../platform/process/http-server.js';
import type { RoleContext } from '../../platform/process/role.js';
import { hostFunctions, type HostingOptions } from '../../runtime/hosting/hosting.js';
import { windDown } from '../../runtime/hosting/intake.js';
import { type CloudEvent, readCloudEvent } from './cloud-event.js';
import { Refusal } from './refusal.js';
import { ServedFunction } from './served-function.js';
import { VersionClaim } from './version-claim.js';

/** How long a request waits for a replica that is starting. */
const START_TIMEOUT = 5000;

interface ServeOptions extends HostingOptions {
  port: number;
  /** Where the dispatcher is to call. */
  url?: string;
  /** Returns a signal that aborts when the process is next told to stop. */
  nextStop: () => AbortSignal;
}

/** The serve role: a function and its companions as a CloudEvents service. */
export async function runServe(role: RoleContext, options: ServeOptions): Promise<void> {
  const { settings, log, signal, health } = role;
  const served = new Map<string, ServedFunction>();
  const started = new AbortController();
  // Aborts after a second SIGTERM, when the remaining runs must stop and leave their work to another replica.
  const handBack = new AbortController();
  setMaxListeners(Infinity, handBack.signal);
  const ready = abortable(aborted(started.signal), signal).catch(() => undefined);

  const respond = async (request: IncomingMessage): Promise<number> => {
    if (request.method !== 'POST') throw new Refusal(405, 'POST a CloudEvent, or GET /healthz or /readyz');
    const event = await readCloudEvent(request);
    if (!started.signal.aborted) await Promise.race([ready, sleep(START_TIMEOUT, started.signal)]);
    if (!started.signal.aborted) throw new Refusal(503, 'this replica is starting: its log says what it waits for');
    const ran = await deliver(event, served);
    // The run may have been interrupted, so the answer must not say that it ran.
    if (handBack.signal.aborted) throw new Refusal(503, 'this replica is stopping');
    return ran ? RAN : NOTHING_DUE;
  };
  const open = new Set<Promise<void>>();
  const address = { host: settings.host, port: options.port, setting: 'PORT' };
  const { port } = await listen(address, (request, response) => {
    if (health.handle(request, response)) return;
    const answered = respond(request).then(
      // The answer has no body, since a Knative broker treats any body but a CloudEvent as a failure.
      (code) => answer(response, code),
      (error: unknown) => refuse(response, error),
    );
    open.add(answered);
    void answered.then(() => open.delete(answered));
  });
  log.info({ host: settings.host, port }, 'listening');
  if (options.url === undefined) log.warn('without --url no dispatcher learns of it, and runs wait for an event');

  await hostFunctions(role, 'serve', options, async (hosts) => {
    const signals = { stopping: signal, handBack: handBack.signal };
    await Promise.all(
      hosts.map((host) => {
        const claim = new VersionClaim(host, options.url);
        served.set(host.definition.name, new ServedFunction(host, claim, options.concurrency, signals));
        return claim.join(signal);
      }),
    );
    health.started();
    started.abort();
    log.info('taking calls');
    await aborted(signal);
    const slots = [...served.values()].map((each) => each.slots);
    // Knative sends SIGTERM while requests are still open, and leaves the pod its request timeout to answer them.
    if (!slots.every(({ idle }) => idle)) log.info('finishing the runs under way; a second signal hands them back');
    const hurry = options.nextStop();
    for (const each of slots) while (!each.idle && !hurry.aborted) await each.change(hurry);
    await windDown(slots, handBack);
    await Promise.race([Promise.all(open), sleep(100)]);
  });
}

/**
 * Handles one event, and returns whether it led to a run. Only the event's type is used, and the work queue that a
 * dispatcher's call names, so a forged event can do no more than cause a run.
 */
async function deliver({ type, data }: CloudEvent, served: ReadonlyMap<string, ServedFunction>): Promise<boolean> {
  if (type !== CALL_TYPE) {
    const rounds = [...served.values()].map((each) => each.runDue());
    // Wait for all, even if one fails: a run may get no CPU once its request has ended.
    await Promise.allSettled(rounds);
    return (await Promise.all(rounds)).includes(true);
  }
  const call = callSchema.safeParse(data).data;
  if (!call) throw new Refusal(400, `the data of ${CALL_TYPE} must name a function and a lane`);
  const target = served.get(call.function);
  if (!target) throw new Refusal(422, `this service has only ${[...served.keys()].join(' and ')}: check its --url`);
  return target.runOne(call.lane);
}

function refuse(response: ServerResponse, error: unknown): void {
  const code = error instanceof Refusal ? error.code : 503;
  if (code === 405) response.setHeader('allow', 'POST');
  if (code === 408) response.setHeader('connection', 'close');
  answer(response, code, messageOf(error));
}
