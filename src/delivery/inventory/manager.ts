import { BusyLimit } from '../../platform/async/busy-limit.js';
import { aborted, childOf } from '../../platform/async/signals.js';
import { backoff, sleep, withTimerSlack } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Bus } from '../../platform/nats/bus.js';
import type { Logger } from '../../platform/process/log.js';
import type { Settings } from '../../platform/process/settings.js';
import { hasRun } from '../executor/special-kinds.js';
import { HealthMonitor } from '../health/monitor.js';
import { Rotations } from '../secrets/rotations.js';
import type { SecretSource } from '../secrets/source.js';
import { DELETION_WINDOW, type InventoryEntry } from '../wire/inventory-report.js';
import type { Member } from '../wire/tasks.js';
import { Drift } from './drift.js';
import type { Inventory } from './inventory.js';
import type { Hub } from './owner.js';
import { probeIntervalFor } from './probe-interval.js';
import { InventoryReporter } from './reporter.js';
import { InventoryStore, Outdated } from './store.js';

/** Changes within this many milliseconds are checked together. */
const DEBOUNCE = 50;
/** Writing behind waits until the process has had no task for `QUIET`, and `MOST_BEHIND` at most. */
const [QUIET, MOST_BEHIND] = [200, 5000];
/** How often a save is retried on a member that refuses the inventory's ConfigMaps, while no task comes. */
const SAVE_AGAIN = 60_000;
/** Entries of objects that are gone stay in memory. Past this many, the inventory is read anew without them. */
const MOST_GONE = 2000;

/** What all the members of this process have in common: their number, and when one last had a task. */
const all: { members: number; lastTaskAt: number; lull?: Promise<void> } = { members: 0, lastTaskAt: 0 };
const checks = new BusyLimit(32);

/**
 * Other members' tasks go ahead of writing behind: they are what a person is waiting for. So `write` waits for a lull,
 * and for the next one if tasks have come again by its turn. All members share one wait.
 */
async function whenQuiet(write: () => Promise<void>): Promise<void> {
  const latest = performance.now() + MOST_BEHIND;
  const left = (): number => Math.min(all.lastTaskAt + QUIET, latest) - performance.now();
  const tryWrite = (): Promise<boolean> => (left() > 0 ? Promise.resolve(false) : write().then(() => true));
  do {
    while (left() > 0) await (all.lull ??= sleep(left()).finally(() => (all.lull = undefined)));
  } while (!(await checks.run(tryWrite)));
}

export interface ManagerContext {
  member: Member;
  kube: Kube;
  hub: Hub;
  secrets: SecretSource;
  bus: Bus;
  settings: Settings;
  log: Logger;
  /** Throws once this process may no longer act for the member. */
  checkLease: () => void;
}

/** Exclusive access to an inventory, during one call of `use`. */
export interface OpenInventory {
  inventory: Inventory;
  health: HealthMonitor;
  /** Why the member takes no task at all. */
  refusal?: string;
  /** Stores it now. Gives the reason if the member refuses that. */
  save(): Promise<string | undefined>;
  /** Set this if the changes can be found again after a crash. They are then stored and reported after the answer. */
  writeBehind?: boolean;
}

/** One load of the inventory. A new session begins whenever the stored inventory turns out to have changed. */
interface Session {
  lifetime: AbortController;
  began: number;
  inventory: Inventory;
  store: InventoryStore;
  report: InventoryReporter;
  drift: Drift;
  health: HealthMonitor;
  rotations: Rotations;
  savedAt: number;
  probeAt: number;
}

/** Keeps one member's inventory stored, reported and checked for drift. Only one task or check uses it at a time. */
export class InventoryManager {
  #session?: Session;
  #lastOperation: Promise<unknown> = Promise.resolve();
  #next?: { at: number; timer: NodeJS.Timeout };
  /** Whether a task has begun since the last flush. */
  #behind = false;
  #failures = 0;

  constructor(
    private readonly context: ManagerContext,
    private readonly signal: AbortSignal,
  ) {}

  /**
   * What `work` changes is stored and reported before this resolves, unless `work` sets `writeBehind`. Then this gives
   * the sequence of the last report, which lacks those changes. Before a task that `deletes`, or that would be refused,
   * the stored inventory is verified.
   */
  use(deletes: boolean, work: (opened: OpenInventory) => Promise<void>): Promise<number | undefined> {
    all.lastTaskAt = performance.now();
    return this.#exclusively(async (session) => {
      this.#behind = true;
      const { inventory, store, report, health } = session;
      if (deletes || store.refusal) await store.verify();
      const save = (): Promise<string | undefined> => store.save(inventory).then(() => store.problem);
      const opened: OpenInventory = { inventory, health, refusal: store.refusal, save };
      await work(opened);
      all.lastTaskAt = performance.now();
      const outdatedReport = opened.writeBehind ? report.outdate() : undefined;
      if (outdatedReport === undefined) await this.#flush(session);
      this.#wake();
      return outdatedReport;
    });
  }

  /** False too until the inventory has been loaded. */
  get hasStoredEntries(): boolean {
    return (this.#session?.inventory.stored.size ?? 0) > 0;
  }

  /** Checks for drift, saves and reports after each change. Returns when the signal has aborted. */
  async maintain(): Promise<void> {
    all.members++;
    this.#wake(0);
    await aborted(this.signal);
    all.members--;
    clearTimeout(this.#next?.timer);
    await this.#lastOperation;
  }

  /** Has `#check` run after `delay` at the latest. */
  readonly #wake = (delay = DEBOUNCE): void => {
    const at = performance.now() + delay;
    if (this.signal.aborted || at >= (this.#next?.at ?? Infinity)) return;
    clearTimeout(this.#next?.timer);
    const check = (): Promise<void> =>
      this.#behind ? whenQuiet(() => this.#check()) : checks.run(() => this.#check());
    this.#next = { at, timer: setTimeout(() => void check(), delay) };
  };

  get #probeInterval(): number {
    return probeIntervalFor(this.context.settings, all.members);
  }

  async #check(): Promise<void> {
    this.#next = undefined;
    if (this.signal.aborted) return;
    try {
      await this.#exclusively(async (session) => {
        const probe = performance.now() >= session.probeAt;
        session.rotations.check();
        // What looks like drift may be the work of a new owner, which must not be undone.
        if ((await session.drift.check()) || probe) await verify(session);
        await this.#flush(session, { idle: true, probe });
        if (probe) session.probeAt = withTimerSlack(performance.now() + this.#probeInterval, this.#probeInterval);
        this.#wake(session.drift.waiting ? 1000 : Math.max(1, session.probeAt - performance.now()));
      });
      this.#failures = 0;
    } catch (error) {
      if (!this.signal.aborted) this.context.log.debug(`checking the inventory again: ${messageOf(error)}`);
      this.#wake(backoff(++this.#failures, DEBOUNCE, 3000));
    }
  }

  /** A failed report is only logged and retried later, so that a task is still answered. */
  async #flush(session: Session, { idle = false, probe = false } = {}): Promise<void> {
    const { inventory, store, report, drift } = session;
    await session.health.judge();
    const now = performance.now();
    if (!idle || !store.problem || now > session.savedAt + SAVE_AGAIN) {
      session.savedAt = now;
      await store.save(inventory);
    }
    this.#behind = false;
    drift.follow();
    this.context.checkLease();
    await report.publish(store.refusal ?? store.problem, probe).catch((error: unknown) => {
      this.context.log.debug(`cannot report the inventory for now: ${messageOf(error)}`);
      this.#wake(1000);
    });
  }

  #exclusively<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const result = this.#lastOperation.then(async () => {
      try {
        return await work((this.#session ??= await this.#open()));
      } catch (error) {
        if (error instanceof Outdated) {
          this.#session?.lifetime.abort();
          this.#session = undefined;
        }
        this.#wake(backoff(this.#failures + 1, DEBOUNCE, 3000));
        throw error;
      }
    });
    this.#lastOperation = result.catch(() => undefined);
    return result;
  }

  async #open(): Promise<Session> {
    const { kube, hub, bus, member, checkLease, log, settings } = this.context;
    const call = { signal: this.signal, checkLease };
    const store = new InventoryStore(kube, member, hub, call);
    const inventory = await store.load();
    if (store.refusal) log.warn(`this member takes no task, since ${store.refusal}`);
    if (store.problem) log.warn(`nothing is pruned on this member, since ${store.problem}`);
    const lifetime = childOf(this.signal);
    const looking = { kube, call: { signal: lifetime.signal }, log, wake: this.#wake };
    const health = new HealthMonitor(inventory, { ...looking, settle: (settings.lease * 2) / 3 });
    const drift = new Drift(kube, inventory, health, { call, signal: lifetime.signal, log, wake: this.#wake });
    drift.follow();
    const rotations = new Rotations(this.context.secrets, inventory, {
      signal: lifetime.signal,
      log,
      wake: this.#wake,
    });
    const report = new InventoryReporter(bus, member, inventory, health);
    const began = performance.now();
    // Members that are opened together are probed at different times.
    const probeAt = withTimerSlack(began + Math.random() * this.#probeInterval, this.#probeInterval);
    return { lifetime, began, inventory, store, report, drift, health, rotations, savedAt: -Infinity, probeAt };
  }
}

const isUnstored = (entry: InventoryEntry): boolean => entry.gone === true && !hasRun(entry);

/** Throws `Outdated`, which ends the session, if the inventory must be loaded again. */
async function verify({ inventory, store, began }: Session): Promise<void> {
  await store.verify();
  if (performance.now() > began + DELETION_WINDOW && inventory.entries.filter(isUnstored).length > MOST_GONE)
    throw new Outdated('many of its objects are gone');
}
