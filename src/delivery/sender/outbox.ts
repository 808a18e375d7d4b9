import { z } from 'zod';
import { MemberCluster } from '../../api/member-cluster.js';
import { ANSWERS, type Dependency, INVENTORY } from '../../model/record.js';
import { fromNameTokens, toNameTokens } from '../../model/subjects.js';
import { versionOfFeed } from '../../model/version.js';
import { CLOCK_TOLERANCE } from '../../platform/async/time.js';
import { PermanentError } from '../../platform/errors.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { Manifest, Reference } from '../../platform/kube/object.js';
import { digest } from '../../platform/text/json.js';
import { formatName } from '../../platform/text/phrases.js';
import type { Delivery, Inventory, SendOptions } from '../../sdk/delivery.js';
import { addHealth } from '../health/summary.js';
import { needsRelease } from '../wire/history.js';
import { readReport, type Report } from '../wire/inventory-report.js';
import {
  deliveryOf,
  type DeliveryState,
  deliveryStateSchema,
  leftAloneOf,
  storedState,
  waitingSince,
} from './delivery-state.js';
import { inventoryOf } from './inventory.js';
import { claimsToEnd } from './letting-go.js';
import { setOf, withClaimsEnded } from './object-set.js';
import { type PruningState, RELEASE_SENT } from './pruning-state.js';
import { afterIncompleteRun, checkPruneOptions, judgePruning, type PruningVerdict } from './pruning.js';
import { lateAfter, sendRound } from './round.js';
import type { Recipient, SendScope } from './scope.js';

/** The stored delivery states, by `toNameTokens` of the member's namespace and name. */
const deliveriesSchema = z.record(z.string(), z.unknown());

/**
 * Stored delivery states, after a run that may have sent tasks that they do not show. Each is rebuilt from the member's
 * inventory, and keeps only what it knows of the hub's history.
 */
export function distrusted(deliveries: unknown): Record<string, unknown> {
  const states = Object.entries(deliveriesSchema.safeParse(deliveries).data ?? {});
  return Object.fromEntries(states.map(([key, state]) => [key, withoutSet(state)]));
}

const withoutSet = (state: unknown): object => ({ ...(state as object), set: '' });

/** Implements `ctx.send` and `ctx.inventory` for one run. */
export class Outbox {
  readonly #before: Map<string, unknown>;
  /** `undefined` while a send is under way, and after one that failed, since nobody knows what it has sent. */
  readonly #after = new Map<string, DeliveryState | undefined>();
  /** The sequence of the first report that the run relied on, of each member. */
  readonly #reports = new Map<string, number>();
  /** The reports that `inventory` has read, for `send` to use. */
  readonly #read = new Map<string, Report>();
  /** What pruning has found on each member. It counts only once the run is complete. */
  readonly #verdicts = new Map<string, PruningVerdict>();
  readonly #allowed = new Set<string>();
  /** When the first member will be late, a claim on an object is to be looked at, or a quarantine ends. */
  #runAgainAt = Infinity;

  /**
   * `previous` is what `close` gave as `deliveries` in the last run, if that can be trusted. `changes` are the
   * dependencies that the watcher has found changed since.
   */
  constructor(
    private readonly scope: SendScope,
    previous: unknown,
    private readonly changes: readonly Dependency[],
  ) {
    this.#before = new Map(previous ? Object.entries(deliveriesSchema.safeParse(previous).data ?? {}) : []);
  }

  /** Allows a kind that is known only at run time. The executor accepts it only if a Propagation names it. */
  allow(kind: KindName): void {
    if (this.scope.definition.sends?.length) this.#allowed.add(kindId(kind));
  }

  async inventory(target: Reference): Promise<Inventory | undefined> {
    const { bus, definition, hubHistory } = this.scope;
    const recipient = this.#recipientOf(target, 'ctx.inventory');
    const key = toNameTokens(recipient.member);
    const { seq, time, inventory, header } = await inventoryOf(bus, recipient);
    if (header) this.#read.set(key, { seq, time, header });
    if (!this.#reports.has(key)) this.#reports.set(key, seq);
    const state = this.#after.get(key) ?? this.#stateOf(key);
    if (inventory && state?.outdatedReport === seq) inventory.outdated = true;
    const lineage = header?.lineages?.[definition.name] ?? state?.lineage;
    const restored = inventory && lineage && needsRelease(lineage, await hubHistory.read());
    return restored ? { ...inventory, hubRestored: true } : inventory;
  }

  async send(target: Reference, objects: readonly Manifest[], options: SendOptions = {}): Promise<Delivery> {
    checkPruneOptions(options);
    if (!options.prune) return this.#send(target, objects, options);
    // This refuses invalid objects, before their absence is taken for a reason to delete.
    setOf(objects, options);
    const { member, sender, away = false } = this.#recipientOf(target, 'ctx.send');
    const key = toNameTokens(member);
    const last = this.#pruningBefore(key);
    const inventory = await this.inventory(target);
    const tokens = (target as Partial<MemberCluster>).metadata?.annotations?.[RELEASE_SENT]?.split(',') ?? [];
    const fn = this.scope.definition.name;
    const facts = { fn, sender, objects, options, inventory, away, tokens, last, now: Date.now() };
    let verdict = judgePruning(facts);
    const delivery = await this.#send(target, objects, { ...options, remove: verdict.remove });
    const state = this.#after.get(key);
    if (state) state.pruning = afterIncompleteRun(last, verdict);
    // The answers that were just read may confirm objects that the inventory does not show.
    if (inventory && !verdict.progress && state?.outdatedReport !== undefined)
      verdict = judgePruning({ ...facts, inventory: { ...inventory, outdated: true } });
    this.#verdicts.set(key, verdict);
    return verdict.progress ? { ...delivery, pruning: verdict.progress } : delivery;
  }

  /**
   * Call this when the run is complete, so that what it left out of its sends is really unwanted. Only then do those
   * objects begin to settle, or become held. Returns a message for each new hold.
   */
  complete(): string[] {
    return [...this.#verdicts].flatMap(([key, { next, wait = Infinity, progress }]) => {
      const state = this.#after.get(key);
      if (!state) return [];
      const isNewHold = next.held !== undefined && state.pruning?.held === undefined;
      state.pruning = next;
      this.#runAgainAt = Math.min(this.#runAgainAt, Date.now() + wait);
      return isNewHold ? `On ${formatName(fromNameTokens(key))}: ${progress?.message ?? ''}.` : [];
    });
  }

  #pruningBefore(key: string): PruningState {
    const state = this.#stateOf(key);
    return state ? (state.pruning ?? {}) : { unsure: true };
  }

  async #send(target: Reference, objects: readonly Manifest[], options: SendOptions): Promise<Delivery> {
    const { definition, bus, fleetSize } = this.scope;
    const { source } = options;
    const recipient = {
      ...this.#recipientOf(target, 'ctx.send'),
      source,
      anyKind: options.anyKind,
      groups: options.groups,
    };
    const { member } = recipient;
    const given = setOf(objects, options);
    for (const kind of given.anyKind && definition.sends?.length ? [] : given.kinds) {
      // A Secret in a set has the rule `secret`, so the courier decides whether the member may have it.
      if (kind === 'Secret' && definition.sends?.length) continue;
      if (!this.#allowed.has(kind) && !definition.sends?.some((declared) => kindId(declared) === kind)) {
        throw new PermanentError(`${definition.name} may not send ${kind}: add that kind to its sends`);
      }
    }
    const key = toNameTokens(member);
    if (this.#after.has(key))
      throw new PermanentError(`ctx.send was called twice for ${formatName(member)}: give all its objects in one call`);
    this.#after.set(key, undefined);
    const previous = this.#stateOf(key);
    const [wasContested, reportBefore] = [previous?.contested === true, previous?.report?.seq];
    const set = withClaimsEnded(given, await claimsToEnd(bus, recipient, options, wasContested));
    // If the report is newer than the watcher knew, the dependency on the old one causes another run.
    const reported = ({ kind, name }: Dependency): boolean => kind === INVENTORY && name === member.name;
    const reportIfNew = async (always: boolean): Promise<Report | undefined> =>
      this.#read.get(key) ??
      (always || this.#reports.has(key) || this.changes.some(reported) ? readReport(bus, member) : undefined);
    const began = Date.now();
    const state = await sendRound(this.scope, recipient, set, reportIfNew, previous);
    // A release ends the hold, which a member that keeps no lineage cannot say.
    if (options.remove?.release && state.lineage) state.lineage.held = undefined;
    // Without `prune` nothing is held, but turning it on again must not release what was.
    if (!options.prune && previous?.pruning)
      state.pruning = previous.pruning.held || previous.pruning.unsure ? { unsure: true } : undefined;
    this.#after.set(key, state);
    if (!this.#reports.has(key)) this.#reports.set(key, state.report?.seq ?? 0);

    // The round has read a report that `claimsToEnd` may not have seen, and that causes no further run by itself.
    if (state.contested && state.report?.seq !== reportBefore) this.#runAgainAt = Date.now();

    const { quarantineEnds = 0, unsent } = state;
    if (unsent.size > 0 && quarantineEnds > began) this.#runAgainAt = Math.min(this.#runAgainAt, quarantineEnds);

    const delivery = deliveryOf(state, set, options.groups);
    if (options.groups && set.anyKind) delivery.leftAlone = leftAloneOf(state, set, options.groups);
    const lateAt = recipient.away ? 0 : waitingSince(state) + lateAfter(fleetSize);
    if (delivery.pending > 0 && lateAt <= Date.now() + CLOCK_TOLERANCE) delivery.late = true;
    else if (delivery.pending > 0) this.#runAgainAt = Math.min(this.#runAgainAt, lateAt);
    const overdueAt = addHealth(delivery, state, set, options.groups, lateAfter(fleetSize));
    this.#runAgainAt = Math.min(this.#runAgainAt, overdueAt);
    if (source && state.report?.cluster === source) delivery.isSource = true;
    return delivery;
  }

  /**
   * Returns what the run record must keep, and when to run again. The state of a member that this run did not send to
   * is dropped, unless the run sent to no member at all.
   */
  close(): { deliveries: unknown; dependencies: Dependency[]; wait?: number } {
    const current = [...this.#after].filter((entry): entry is [string, DeliveryState] => entry[1] !== undefined);
    const kept = this.#after.size > 0 ? [...this.#after.keys()].flatMap((key) => this.#toKeep(key)) : [...this.#before];
    const due = current.reduce(
      (soonest, [, { retry, check }]) => Math.min(soonest, retry?.due ?? Infinity, check?.due ?? Infinity),
      this.#runAgainAt,
    );
    return {
      deliveries: kept.length > 0 ? Object.fromEntries(kept) : undefined,
      dependencies: [
        ...current
          .filter(([, { tasks }]) => tasks.length > 0)
          .map(([key, { read }]) => ({ kind: ANSWERS, ...fromNameTokens(key), seen: versionOfFeed('answers', read) })),
        ...[...this.#reports].map(([key, seq]) => ({
          kind: INVENTORY,
          ...fromNameTokens(key),
          seen: versionOfFeed('inventory', seq),
        })),
      ],
      ...(due < Infinity && { wait: Math.max(1, due - Date.now()) }),
    };
  }

  #toKeep(key: string): [string, unknown][] {
    const [before, after] = [this.#before.get(key), this.#after.get(key)];
    if (after) return [[key, storedState(after)]];
    return before ? [[key, withoutSet(before)]] : [];
  }

  #stateOf(key: string): DeliveryState | undefined {
    return this.#before.has(key) ? deliveryStateSchema.safeParse(this.#before.get(key)).data : undefined;
  }

  #recipientOf(target: Reference, caller: string): Recipient {
    const { definition, object, call } = this.scope;
    call.checkLease();
    const { name, namespace, uid } = target?.metadata ?? {};
    if (!name || !namespace || !uid || kindId(target) !== kindId(MemberCluster))
      throw new PermanentError(
        `${caller} takes a MemberCluster as it was read from the hub, with its namespace and uid`,
      );
    if (definition.batch && uid !== object.metadata.uid)
      throw new PermanentError(`with batch, ${caller} takes only the MemberCluster that reconcile was given`);
    const { spec, status } = target as Partial<MemberCluster>;
    const away = spec?.paused || status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'False');
    return { member: { namespace, name, uid }, sender: digest([definition.name, toNameTokens(object.metadata)]), away };
  }
}
