import { answerRollCalls } from '../../bus/replicas.js';
import { retryForever } from '../../platform/async/retry.js';
import { sleep } from '../../platform/async/time.js';
import type { Host } from '../../runtime/hosting/host.js';
import { driversOf } from '../../runtime/loading/drivers.js';

/** How often a new revision asks whether the old one is still in use. */
const PENDING_INTERVAL = 1000;

// For how long a replica counts as in use, in leases.
const AFTER_START = 2;
const AFTER_CALL = 0.5;
/** From registering until the route arrives. By default Knative stops a replica that gets no call for 90 s. */
const AWAITING_ROUTE = 12;
/** From then until every replica of the ingress has the new route. */
const ROUTE_SETTLING = 2;

/**
 * Decides whether this replica may register its code version as the function's current one.
 *
 * The replica that started last need not be the newest: an old revision also starts for each call that is still routed
 * to it, and stays up long after its last call. So the registered version is left alone while a replica of it is in
 * use. A replica counts as in use for a while after it started or was called, and for longer after it registered: if
 * the old revision took the registration back before the route had moved, nothing would call the new one.
 */
export class VersionClaim {
  readonly #startedAt = performance.now();
  #calls?: { first: number; last: number };
  /** True until this replica is registered or called. Until then it may be a new revision that nothing will call. */
  #pending = true;

  constructor(
    private readonly host: Host,
    private readonly url: string | undefined,
  ) {}

  called(): void {
    const now = performance.now();
    this.#calls = { first: this.#calls?.first ?? now, last: now };
    this.#pending = false;
  }

  /** Resolves once the function is registered with a URL, in this version or in one that is in use. */
  async join(signal: AbortSignal): Promise<void> {
    const { bus, definition, version, registration, log } = this.host;
    answerRollCalls(bus, definition.name, version, signal, driversOf(this.host), () => this.inUse);
    const register = async (): Promise<void> => {
      await this.#claim();
      if (this.url !== undefined && registration.url !== this.url) await registration.setUrl(this.url);
    };
    await retryForever(register, { what: 'register', log, signal });
    if (this.#pending) log.info('another version is in use; this one registers once that has ended');
    void this.#keepRegistered(signal);
  }

  get inUse(): boolean {
    const { registration, settings } = this.host;
    const within = (leases: number, since: number): boolean => performance.now() < since + leases * settings.lease;
    // A replica that registers long after its start may be a leftover of the old revision, to which no route will come.
    const isNewRevision = registration.writtenAt < this.#startedAt + AFTER_START * settings.lease;
    const awaitsRoute = isNewRevision && within(AWAITING_ROUTE, registration.writtenAt);
    if (!this.#calls) return awaitsRoute || within(AFTER_START, this.#startedAt);
    const routedAt = Math.max(registration.writtenAt, this.#calls.first);
    return within(AFTER_CALL, this.#calls.last) || (awaitsRoute && within(ROUTE_SETTLING, routedAt));
  }

  async #claim(): Promise<void> {
    if (await this.host.registration.isCurrent()) this.#pending = false;
  }

  /**
   * Keeps checking that the function is registered. If its registration is deleted, or lost with the hub's data, no
   * call would arrive to reveal that.
   */
  async #keepRegistered(signal: AbortSignal): Promise<void> {
    const { registration, settings } = this.host;
    const check = async (): Promise<void> => {
      if (this.#pending || !(await registration.exists())) await this.#claim();
      if (this.url !== undefined && registration.url === undefined) await registration.setUrl(this.url);
    };
    const pause = (): Promise<void> => sleep(this.#pending ? PENDING_INTERVAL : settings.silence / 2, signal);
    for (await pause(); !signal.aborted; await pause()) await check().catch(() => undefined);
  }
}
