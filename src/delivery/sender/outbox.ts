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
import { type ObjectSet, setOf, withClaimsEnded, withRemovals } from './object-set.js';
import { Pruner, type Sent } from './pruner.js';
import { afterSendWithoutPrune, checkPruneOptions } from './pruning.js';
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
  readonly #pruner = new Pruner();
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
    return this.#inventory(this.#recipientOf(target, 'ctx.inventory'));
  }

  /** `previous` is the member's stored state, if the caller has parsed it already. */
  async #inventory(recipient: Recipient, previous?: DeliveryState): Promise<Inventory | undefined> {
    const { bus, definition, hubHistory } = this.scope;
    const key = toNameTokens(recipient.member);
    const { seq, time, inventory, header } = await inventoryOf(bus, recipient);
    if (header) this.#read.set(key, { seq, time, header });
    if (!this.#reports.has(key)) this.#reports.set(key, seq);
    const state = this.#after.get(key) ?? previous ?? this.#stateOf(key);
    if (inventory && state?.outdatedReport === seq) inventory.outdated = true;
    const lineage = header?.lineages?.[definition.name] ?? state?.lineage;
    const restored = inventory && lineage && needsRelease(lineage, await hubHistory.read());
    return restored ? { ...inventory, hubRestored: true } : inventory;
  }

  async send(target: Reference, objects: readonly Manifest[], options: SendOptions = {}): Promise<Delivery> {
    checkPruneOptions(options);
    const recipient = this.#recipientOf(target, 'ctx.send');
    // This refuses invalid objects, before their absence is taken for a reason to delete.
    const set = setOf(objects, options);
    const { member, sender, away = false } = recipient;
    const key = toNameTokens(member);
    const previous = this.#stateOf(key);
    if (!options.prune) return (await this.#send(recipient, set, options, previous)).delivery;
    const inventory = await this.#inventory(recipient, previous);
    const fn = this.scope.definition.name;
    return this.#pruner.send(key, { fn, sender, away, target, objects, options, inventory, previous }, (remove) =>
      this.#send(recipient, withRemovals(set, { ...options, remove }), { ...options, remove }, previous),
    );
  }

  /**
   * Call this when the run is complete, so that what it left out of its sends is really unwanted. Only then do those
   * objects begin to settle, or become held. Returns a message for each new hold.
   */
  complete(): string[] {
    const { newHolds, wait } = this.#pruner.complete();
    this.#runAgainAt = Math.min(this.#runAgainAt, Date.now() + wait);
    return newHolds;
  }

  async #send(to: Recipient, given: ObjectSet, options: SendOptions, previous?: DeliveryState): Promise<Sent> {
    const { definition, bus, fleetSize, call } = this.scope;
    call.checkLease();
    const { source, anyKind, groups } = options;
    const recipient = { ...to, source, anyKind, groups };
    const { member } = recipient;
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
    if (!options.prune) state.pruning = afterSendWithoutPrune(previous?.pruning);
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
    return { delivery, state };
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
