import { Alarm } from '../../platform/async/alarm.js';
import { childOf, ENDED } from '../../platform/async/signals.js';
import { backoff, withTimerSlack } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import { ApiError, hasCode } from '../../platform/kube/api-error.js';
import type { Kube } from '../../platform/kube/kube.js';
import { Probation } from './probation.js';

/** However many doubts there are, a healthy member is not probed more often than this. */
const SHORTEST_INTERVAL = 2500;
/** Together with two probes that time out, this must stay under the minute in which silence is noticed. */
const LONGEST_INTERVAL = 40_000;
const LONGEST_RETRY = 15_000;
const LONGEST_PROBE = 5000;

export interface MemberHealth {
  ready: boolean;
  reason: string;
  message: string;
  /** It is not ready, but is served, since only that can show whether it keeps to the limits again. */
  onTrial?: boolean;
}

/**
 * Follows a member's health until the signal aborts. Yields it at the start, and whenever it changes. A failure is
 * yielded only after two probes in a row.
 *
 * A healthy member is probed seldom, and as soon as one of its connections closes or a request fails. A member that goes
 * over a limit is on probation. `breach` starts it that way, with this message.
 */
export async function* watchHealth(kube: Kube, signal: AbortSignal, breach?: string): AsyncGenerator<MemberHealth> {
  const { transport } = kube;
  const { guard, silence } = transport;
  const shortest = Math.min(SHORTEST_INTERVAL, silence / 4);
  const probation = new Probation(silence, breach);
  const alarm = new Alarm(signal);
  let reported: MemberHealth | undefined;
  let failingSince = 0;
  if (guard) {
    guard.onBreach = ({ message }) => {
      if (probation.breached(message, performance.now())) alarm.ringBy(0);
    };
  }
  for (let failures = 0; !signal.aborted;) {
    const began = performance.now();
    alarm.clear();
    transport.onDoubt = () => failures > 0 || alarm.ringBy(began + shortest);
    // A member that is barred must lose its connections at once, and a probe would only delay that.
    const probed = probation.isBarred(began) ? undefined : await probe(kube, signal);
    if (signal.aborted) return;
    const now = performance.now();
    failures = probed?.ready === false ? failures + 1 : 0;
    if (failures === 1) failingSince = now;
    else {
      const health = probation.judge(probed, now);
      // An error's text may differ each time, and must not cause a write each time.
      if (health.reason !== reported?.reason || health.onTrial !== reported.onTrial) yield (reported = health);
    }
    // The longer a member has been away, the less a quick return is to be expected.
    const retry = Math.max(backoff(failures, 200, shortest), Math.min((now - failingSince) / 4, LONGEST_RETRY));
    const wait = failures > 0 ? retry : Math.min(LONGEST_INTERVAL, silence) * (1 - Math.random() / 8);
    alarm.ringBy(withTimerSlack(failures > 0 ? now + wait : Math.min(now + wait, probation.nextChange(began)), wait));
    await alarm.rung();
  }
}

export async function probe({ transport }: Kube, parent: AbortSignal): Promise<MemberHealth> {
  const timeout = Math.min(LONGEST_PROBE, transport.silence / 2);
  const attempt = childOf(parent);
  const { signal } = attempt;
  // Aborting closes the connection, so the next probe does not reuse one that may be dead.
  const timer = setTimeout(
    () => attempt.abort(new Error(`${transport.server} is silent for ${timeout / 1000} s`)),
    timeout,
  );
  try {
    await transport.request('GET', '/readyz', { signal, urgent: true }).catch((error: unknown) => {
      // A proxy may forward only the API's paths, and not /readyz.
      if (!hasCode(error, 403, 404)) throw error;
      return transport.request('GET', '/api', { signal, urgent: true });
    });
    return { ready: true, reason: 'Answering', message: 'Its API server answers.' };
  } catch (error) {
    if (hasCode(error, 401, 403)) {
      const message = `${transport.server} refuses the credentials (HTTP ${error.code}): replace the kubeconfig`;
      return { ready: false, reason: 'Unauthorized', message };
    }
    // The response's body is left out: a tenant chose the URL and can read this message.
    return error instanceof ApiError
      ? { ready: false, reason: 'Unhealthy', message: `${transport.server} is not ready (HTTP ${error.code})` }
      : { ready: false, reason: 'Unreachable', message: messageOf(error) };
  } finally {
    clearTimeout(timer);
    attempt.abort(ENDED);
  }
}
