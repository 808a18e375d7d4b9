import { randomUUID } from 'node:crypto';
import { watchHealth } from '../../delivery/executor/member-health.js';
import { OVER_LIMIT } from '../../delivery/executor/probation.js';
import type { SecretNews } from '../../delivery/secrets/sealed-secrets.js';
import { type Beat, callCourier, type Reply } from '../../delivery/wire/agent-calls.js';
import { EXECUTOR_LEVEL } from '../../delivery/wire/object-rules.js';
import { LatestJob } from '../../platform/async/latest-job.js';
import { abortable, childOf } from '../../platform/async/signals.js';
import { backoff, sleep, stopwatch } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Bus } from '../../platform/nats/bus.js';
import type { RoleContext } from '../../platform/process/role.js';
import { clip } from '../../platform/text/text.js';
import { type LeaseState, requestOf, stateAfter, timeLeft } from './lease-state.js';

/** The MemberCluster that the agent serves. With a `uid`, the agent refuses to serve a later one of the same name. */
export interface Identity {
  namespace: string;
  name: string;
  uid?: string;
}

/** A period in which this agent is the only one that acts for the member. */
export interface AgentLease {
  /** The MemberCluster's UID. */
  uid: string;
  hubUid?: string;
  /** The milliseconds that each renewal lasts. */
  duration: number;
  /** Aborts when the lease ends. */
  signal: AbortSignal;
  /** Throws once the lease has ended. It reads the clock, since a timer fires too late in a process that was frozen. */
  checkLease: () => void;
}

interface HeartbeatContext extends RoleContext {
  bus: Bus;
  kube: Kube;
  identity: Identity;
  news: SecretNews;
  /** Applies the member's tasks until the lease ends. */
  serve: (lease: AgentLease) => Promise<void>;
}

/** The time between heartbeats while the agent waits for the lease, or for a courier. */
const STANDBY_INTERVAL = 500;
/** How often the member's Kubernetes version is read. */
const VERSION_INTERVAL = 60_000;

const LOG_MESSAGES: Record<Reply['answer'], string> = {
  yes: 'this agent is active',
  no: 'the courier refuses this agent',
  standby: 'standing by: another agent of this member holds the lease, or may still hold it',
  paused: 'the member is paused',
  replaced:
    'this agent was installed for an earlier MemberCluster of this name: apply "clusterbus join NAMESPACE/NAME" again',
};

/** Reports the member's health to the courier, renews the agent lease, and runs `serve` while it has that lease. */
export class Heartbeat {
  readonly #agentId = randomUUID();
  readonly #serving: LatestJob;
  #lease: LeaseState = { phase: 'none' };
  #expiryTimer?: NodeJS.Timeout;
  /** Unset until the first probe has ended. No heartbeat is sent before that. */
  #health?: Beat['health'];
  /** Whether the member is ready, or on trial. */
  #mayServe = false;
  #version: { text?: string; readAgainAt: number } = { readAgainAt: 0 };
  /** Aborting it sends the next heartbeat at once. */
  #pause?: AbortController;
  #lastLogged?: string;

  constructor(private readonly context: HeartbeatContext) {
    this.#serving = new LatestJob(context.signal, (error) => context.log.error(messageOf(error)));
  }

  /** Returns once the role has stopped, the task in progress is back in its queue, and the lease is released. */
  async run(): Promise<void> {
    const { signal } = this.context;
    const probing = this.#probe();
    for (let failures = 0; !signal.aborted;) {
      const pause = (this.#pause = childOf(signal));
      let wait = STANDBY_INTERVAL;
      try {
        if (this.#health) wait = await abortable(this.#beat(this.#health), signal);
        failures = 0;
      } catch (error) {
        if (!signal.aborted) this.#logOnce('warn', messageOf(error));
        // The first retries are quick, because one courier may just be handing the member over to another.
        wait = backoff(Math.ceil(++failures / 4), STANDBY_INTERVAL / 2, 2000);
      }
      await sleep(wait, pause.signal);
      pause.abort();
    }
    await Promise.all([probing, this.#stopServing()]);
    if (this.#health && this.#lease.phase !== 'none')
      await this.#send('none', this.#health, STANDBY_INTERVAL).catch(() => undefined);
  }

  async #probe(): Promise<void> {
    const { kube, signal } = this.context;
    for await (const { ready, onTrial = false, reason, message } of watchHealth(kube, signal)) {
      // The pooled connections may be as dead as the probe's was. The client opens new ones when it needs them.
      if (ready) await this.#readVersion();
      else if (!onTrial) kube.close();
      this.#mayServe = ready || onTrial;
      // A courier drops a heartbeat whose reason it does not know.
      const known = (reason === OVER_LIMIT ? 'Unhealthy' : reason) as Beat['health']['reason'];
      this.#health = { reason: known, message: clip(message, 300) };
      this.#pause?.abort();
    }
  }

  async #readVersion(): Promise<void> {
    const version = { ...this.#version, readAgainAt: performance.now() + VERSION_INTERVAL };
    this.#version = version;
    const signal = AbortSignal.timeout(1000);
    const { gitVersion } = await this.context.kube.transport
      .request<{ gitVersion?: unknown }>('GET', '/version', { signal })
      .catch(() => ({ gitVersion: undefined }));
    if (typeof gitVersion === 'string') version.text = clip(gitVersion, 100);
    else version.readAgainAt = 0;
  }

  /** Sends one heartbeat and acts on the reply. Returns the milliseconds until the next one. */
  async #beat(health: Beat['health']): Promise<number> {
    const timeout = this.context.settings.lease / 4;
    if (!this.#mayServe) {
      await this.#stopServing();
      this.#lease = { phase: 'none' };
      const { lease } = await this.#send('none', health, timeout);
      this.#logOnce('warn', `the member is not ready: ${health.message}`);
      return lease / 4;
    }
    if (performance.now() >= this.#version.readAgainAt) void this.#readVersion();
    const sinceSent = stopwatch();
    const reply = await this.#send(requestOf(this.#lease), health, timeout);
    this.context.news.hear(reply.secrets);
    this.#logOnce(reply.answer === 'replaced' ? 'warn' : 'info', LOG_MESSAGES[reply.answer]);
    // Work under a lease that has expired is not resumed but restarted, because another agent may have acted since.
    if (timeLeft(this.#lease) <= 0) this.#serving.stop();
    this.#lease = stateAfter(reply, sinceSent);
    if (this.#lease.phase === 'granted') {
      this.#serveUntilExpiry(reply);
      return reply.lease / 5;
    }
    await this.#stopServing();
    return reply.answer === 'standby' ? STANDBY_INTERVAL : reply.lease / 4;
  }

  /** Starts `serve` unless it is running already, and moves its end to the lease's new expiry. */
  #serveUntilExpiry({ uid, hub: hubUid, lease: duration }: Reply): void {
    clearTimeout(this.#expiryTimer);
    this.#expiryTimer = setTimeout(() => this.#serving.stop(), timeLeft(this.#lease));
    this.#serving.set(uid, (signal) => {
      const checkLease = (): void => {
        if (!signal.aborted && timeLeft(this.#lease) <= 0) this.#serving.stop();
        signal.throwIfAborted();
      };
      return this.context.serve({ uid, hubUid, duration, signal, checkLease });
    });
  }

  #stopServing(): Promise<void> {
    clearTimeout(this.#expiryTimer);
    this.#serving.stop();
    return this.#serving.ended;
  }

  #send(request: Beat['turn'], health: Beat['health'], timeout: number): Promise<Reply> {
    const { bus, identity } = this.context;
    const beat = { agent: this.#agentId, uid: identity.uid, turn: request, health, version: this.#version.text };
    return callCourier(bus, identity, { type: 'beat', ...beat, level: EXECUTOR_LEVEL }, timeout);
  }

  #logOnce(level: 'info' | 'warn', text: string): void {
    if (text !== this.#lastLogged) this.context.log[level](text);
    this.#lastLogged = text;
  }
}
