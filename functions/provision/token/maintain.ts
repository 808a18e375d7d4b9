import { ApiError, type Connection, type MemberCluster, type Secret } from 'clusterbus';
import { kubeconfigRef } from '../imported.js';
import { conditionOf, type RunContext } from '../report.js';
import { checkToken, requestToken, revokeTokens } from './member-calls.js';
import { otherManager } from './other-manager.js';
import { type Problem, Problems, timestamp } from './problems.js';
import { kubeconfigIn, replacement, type StoredToken, storedToken } from './stored-token.js';

const CONDITION = 'TokenRenewable';
/** A token is renewed after this share of its lifetime. The rest is how long the hub or the member may be away. */
const RENEW_AFTER = 1 / 4;
/** The time that a courier gets to take up a rotated token, before the earlier ones are revoked. */
const HANDOVER = 5000;
const RETRY = 60_000;
/** If something puts an old token back after each renewal, it is renewed no more often than this. */
const REVERT_PAUSE = 3_600_000;
/** A token that seems issued this far in the future is from a member whose clock is wrong. */
const CLOCK_TOLERANCE = 300_000;

const timeOf = (text: string | undefined): number | undefined => (text ? Date.parse(text) : undefined);
const textOf = (time: number | undefined): string | undefined => (time === undefined ? undefined : timestamp(time));
const asError = (error: unknown): Error => (error instanceof Error ? error : new Error(String(error)));

/**
 * Renews an imported member's token if `join --push` issued it, and reports on it. Any other kubeconfig is left alone.
 * A failure does not fail the run, because the member still works: it turns the condition False, and is tried again.
 */
export async function maintainToken(
  cluster: MemberCluster,
  secret: Secret | undefined,
  ctx: RunContext,
): Promise<void> {
  const { key } = kubeconfigRef(cluster.metadata.name, cluster.spec.imported);
  const token = secret && storedToken(secret, key);
  if (token) return new Maintenance(cluster, { secret, key }, token, ctx).run();
  if (!conditionOf(cluster, CONDITION)) return;
  const message = 'The Secret holds no token that clusterbus must renew.';
  ctx.status({ token: undefined, conditions: [{ type: CONDITION, status: 'True', reason: 'NotNeeded', message }] });
}

/** One run's work on one token. */
class Maintenance {
  #renewed: number | undefined;
  #revocation: number | undefined;

  constructor(
    private readonly cluster: MemberCluster,
    private readonly place: { secret: Secret; key: string },
    private token: StoredToken,
    private readonly ctx: RunContext,
  ) {
    const known = cluster.status?.token;
    if (known?.boundSecret === token.bound.name) {
      this.#renewed = timeOf(known.lastRenewalTime);
      this.#revocation = timeOf(known.revocationTime);
    } else if (token.record?.replaces.length) {
      this.#revocation = Date.now() + HANDOVER;
    }
  }

  async run(): Promise<void> {
    const { ctx } = this;
    const notRenewed = await this.#renewIfDue();
    const notRevoked = await this.#revokeIfDue();
    const problem = notRenewed ?? notRevoked;
    ctx.signal.throwIfAborted();

    const { renewal, expiration } = this.#schedule;
    const token = {
      // The tokens that this one replaces are known only from its record, which may yet arrive.
      boundSecret: this.token.record && this.token.bound.name,
      expirationTime: textOf(expiration),
      renewalTime: textOf(renewal),
      lastRenewalTime: textOf(this.#renewed),
      revocationTime: textOf(this.#revocation),
    };
    const well = expiration
      ? { reason: 'Scheduled', message: 'clusterbus renews the token before it expires.' }
      : { reason: 'NotNeeded', message: 'The token never expires.' };
    ctx.status({ token, conditions: [{ type: CONDITION, status: problem ? 'False' : 'True', ...(problem ?? well) }] });
    for (const time of [renewal, this.#revocation])
      if (time !== undefined) ctx.runAgainIn(time > Date.now() ? time - Date.now() : problem ? RETRY : 1000);
  }

  get #schedule(): { renewal?: number; expiration?: number } {
    const { term } = this.token;
    return term ? { renewal: term.issued + term.lifetime * RENEW_AFTER, expiration: term.issued + term.lifetime } : {};
  }

  get #problems(): Problems {
    return new Problems(this.cluster, this.#schedule.expiration ?? Infinity);
  }

  #connect(token = this.token): Connection {
    return this.ctx.connect(kubeconfigIn(this.place.secret, this.place.key).replaceAll(this.token.text, token.text));
  }

  async #renewIfDue(): Promise<Problem | undefined> {
    const { term, record } = this.token;
    if (!term) return undefined;
    const { secret } = this.place;
    const { name } = secret.metadata;
    const hindrance = otherManager(secret) ?? (!record && 'it lacks the annotation that join printed for this token');
    if (hindrance) return this.#problems.notOurs(name, hindrance);

    const now = Date.now();
    const isDue = now >= (this.#schedule.renewal ?? now) || term.issued > now + CLOCK_TOLERANCE;
    const wasReverted = this.#renewed !== undefined && this.#renewed > term.issued + 1000;
    if (isDue && wasReverted && now - (this.#renewed ?? 0) < Math.min(REVERT_PAUSE, term.lifetime * RENEW_AFTER))
      return this.#problems.notOurs(name, 'something has put the earlier token back since the last renewal');
    try {
      if (isDue) return await this.#renew();
      // A token can be revoked at any time, and the courier is the first to notice.
      if (conditionOf(this.cluster, 'Ready')?.reason === 'Unauthorized') await checkToken(this.#connect());
      return undefined;
    } catch (error) {
      return this.#problems.notRenewed(asError(error));
    }
  }

  /** Stores a new token, once the member has accepted it. It throws what the member answers. */
  async #renew(): Promise<Problem | undefined> {
    const { secret, key } = this.place;
    const now = Date.now();
    const next = await requestToken(this.#connect(), this.token);
    await checkToken(this.#connect(next));
    try {
      const patched = await this.ctx.patch(secret, replacement(secret, key, this.token, next.text, now));
      this.place.secret = patched;
      this.token = storedToken(patched, key) ?? next;
    } catch (error) {
      // After a conflict, the run that the other change causes decides anew.
      const isConflict = error instanceof ApiError && error.code === 409;
      return isConflict ? undefined : this.#problems.notStored(secret.metadata.name, asError(error));
    }
    this.#renewed = now;
    this.ctx.log.info("renewed the member's token");
    return undefined;
  }

  async #revokeIfDue(): Promise<Problem | undefined> {
    if (this.#revocation === undefined || Date.now() < this.#revocation) return undefined;
    try {
      await revokeTokens(this.#connect(), this.token.record?.replaces ?? []);
    } catch (error) {
      return this.#problems.notRevoked(asError(error));
    }
    this.#revocation = undefined;
    return undefined;
  }
}
