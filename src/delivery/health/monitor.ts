import { concurrencyLimit } from '../../platform/async/parallel.js';
import { backoff } from '../../platform/async/time.js';
import { ExpressionError } from '../../platform/cel/expression-error.js';
import { messageOf } from '../../platform/errors.js';
import { ApiError, hasCode } from '../../platform/kube/api-error.js';
import type { KubeObject } from '../../platform/kube/object.js';
import type { Logger } from '../../platform/process/log.js';
import { clip, printable } from '../../platform/text/text.js';
import { sentOf } from '../executor/sent-annotation.js';
import { hasFinished, hasRun, isJob } from '../executor/special-kinds.js';
import type { Inventory } from '../inventory/inventory.js';
import { type InventoryEntry, referenceOf } from '../wire/inventory-report.js';
import { type Applied, LONGEST_VERDICT, type Verdict } from '../wire/verdicts.js';
import { compileRule } from './compiled-rules.js';
import { diagnose, endingOfJob, type Reader } from './diagnose.js';
import { type HealthRule, needsVerdict } from './judged-kinds.js';
import { ObjectHealth, type Source } from './object-health.js';
import { failed, progressing } from './verdict.js';

const UNKNOWN: Verdict = { state: 'unknown' };
const MISSING = progressing('it is not on the member');
const ALTERED = progressing('it is not what was last sent');
const UNSEEN_ENDING = progressing('it was removed before its result was seen: change the Job to have it run again');

/** The reads and diagnoses that one member has under way. */
const AT_ONCE = 4;

/** What a watch has shown of an object. `whole` is false for its metadata alone. */
export interface Sighting {
  object: KubeObject;
  whole: boolean;
  present: boolean;
}

interface Tracked {
  health: ObjectHealth;
  verdict: Verdict;
  /** The generation that `verdict` is about. */
  generation?: number;
  /** What has been found in place of the object. */
  instead?: Verdict;
  /** When to read it, because a watch has left its state in doubt. */
  readAt: number;
  /** Set while reads fail. */
  failing?: { since: number; count: number };
  /** A read or a diagnosis is under way. */
  busy?: boolean;
}

interface MonitorContext extends Reader {
  /** See `ObjectHealth`. */
  settle: number;
  log: Logger;
  /** Asks for a call of `judge`, after this delay at the latest. */
  wake: (delay?: number) => void;
}

/**
 * Keeps a verdict on each entry of an inventory that has a health rule. It learns of objects from the answers to
 * applies and from the watches for drift, and holds no watch of its own. Its reads never delay a task.
 */
export class HealthMonitor {
  readonly #tracked = new WeakMap<InventoryEntry, Tracked>();
  /** The entries that have changed, or that have a time set. */
  readonly #active = new Set<InventoryEntry>();
  /** `undefined` if a watch cannot tell. They wait for `judge`, since one may come before the answer to its apply. */
  readonly #sightings = new Map<InventoryEntry, Sighting | undefined>();
  readonly #limit = concurrencyLimit(AT_ONCE);
  #applied = 0;

  constructor(
    private readonly inventory: Inventory,
    private readonly context: MonitorContext,
  ) {}

  get applied(): Applied | undefined {
    return this.#applied > 0 ? { session: this.inventory.session, count: this.#applied } : undefined;
  }

  /** Returns `undefined` for an entry that is healthy, or needs no verdict. */
  problemOf(entry: InventoryEntry): Verdict | undefined {
    const verdict = entry.health && !entry.left ? (this.#tracked.get(entry)?.verdict ?? UNKNOWN) : undefined;
    return verdict?.state === 'healthy' ? undefined : verdict;
  }

  /**
   * Call this for each item that a task has carried out, before its entry is updated. `object` is the member's answer,
   * and is missing for a Job that has run and is gone.
   */
  noteApply(entry: InventoryEntry, rule: HealthRule | undefined, object?: KubeObject): void {
    if (needsVerdict(entry, rule)) this.#applied++;
    // Nobody was asked to watch how such a Job ended.
    const endedBeforeRule = !object && !entry.health && entry.content !== undefined;
    const health = needsVerdict(entry, rule) && !endedBeforeRule ? rule : undefined;
    if (health ?? entry.health) this.inventory.update(entry, { health });
    if (!health) return;
    const tracked = this.#track(entry);
    if (object) this.#see(tracked, object, object.metadata.uid === entry.uid ? 'applied' : 'created');
    else tracked.readAt = 0;
  }

  noteSighting(entry: InventoryEntry, sighting?: Sighting): void {
    // An entry has no stamp while a task is at work on it, and that task may bring the rule.
    if (entry.health ?? !entry.stamp) this.#sightings.set(entry, sighting);
  }

  /** These entries' watch keeps failing, so their objects must be read. */
  noteBlindness(entries: readonly InventoryEntry[]): void {
    const judged = entries.filter(({ health }) => health);
    for (const entry of judged) this.noteSighting(entry);
    if (judged.length > 0) this.context.wake();
  }

  /** Brings the verdicts up to date with all that is known. Call it before each report, and never during a task. */
  async judge(): Promise<void> {
    for (const [entry, sighting] of this.#sightings) if (entry.health) this.#takeIn(entry, sighting);
    this.#sightings.clear();
    const [entries, began] = [[...this.#active], performance.now()];
    this.#active.clear();
    let next = Infinity;
    for (const entry of entries) {
      const tracked = this.#tracked.get(entry);
      if (!tracked || !entry.health || entry.left || !this.inventory.has(entry)) continue;
      this.#report(entry, tracked, await this.#verdictOn(entry, entry.health, tracked));
      const { health, instead } = tracked;
      const lookAt = Math.min(tracked.readAt, instead ? Infinity : health.diagnoseAt);
      if (!tracked.busy && lookAt <= performance.now()) void this.#look(entry, tracked);
      const due = Math.min(health.nextChange(began), tracked.busy ? Infinity : lookAt);
      if (due < Infinity) this.#active.add(entry);
      next = Math.min(next, due);
    }
    if (next < Infinity) this.context.wake(Math.max(1, Math.ceil(next - performance.now())));
  }

  #track(entry: InventoryEntry): Tracked {
    const tracked = this.#tracked.get(entry) ?? {
      health: new ObjectHealth(this.context.settle),
      verdict: UNKNOWN,
      readAt: Infinity,
    };
    this.#tracked.set(entry, tracked);
    this.#active.add(entry);
    return tracked;
  }

  #see(tracked: Tracked, object: KubeObject, source: Source): void {
    tracked.health.see(object, performance.now(), source);
    Object.assign(tracked, { instead: undefined, failing: undefined, readAt: Infinity });
  }

  /** A watch may lag behind an apply. So a sighting counts only if it is provably newer, and otherwise causes a read. */
  #takeIn(entry: InventoryEntry, sighting: Sighting | undefined): void {
    const tracked = this.#track(entry);
    const known = tracked.health.version?.resourceVersion;
    if (sighting && sighting.object.metadata.uid === entry.uid) {
      const { object, whole, present } = sighting;
      const { resourceVersion } = object.metadata;
      if (present && resourceVersion === known && !tracked.instead) return;
      if (!present && !isJob(entry)) return void (tracked.instead = MISSING);
      const isNewer = known === undefined || Number(resourceVersion) > Number(known);
      if (whole && isNewer && (present || hasFinished(object))) return this.#see(tracked, object, 'read');
    }
    if (!tracked.failing) tracked.readAt = 0;
  }

  async #verdictOn(entry: InventoryEntry, rule: HealthRule, tracked: Tracked): Promise<Verdict> {
    const { health, instead } = tracked;
    const { object } = health;
    if (instead && hasRun(entry) && ['healthy', 'failed'].includes(instead.state)) this.#keepEnding(entry, instead);
    if (instead) return (hasRun(entry) && entry.ending) || instead;
    if (!object) return tracked.verdict;
    if (object.metadata.uid !== entry.uid) return MISSING;
    // After a crash, the stored entry may be older than the object.
    if (!entry.content?.startsWith(sentOf(object, entry.fn)?.content ?? '')) return ALTERED;
    const { kube, call } = this.context;
    const hasStatus = (await kube.discovery.find(entry, call).catch(() => undefined))?.hasStatus ?? true;
    try {
      const compiled = await compileRule(rule);
      const judged = health.object;
      const verdict = judged ? health.verdict(compiled, hasStatus, performance.now()) : tracked.verdict;
      if (judged && isJob(entry)) this.#keepEnding(entry, hasFinished(judged) ? verdict : undefined);
      return verdict;
    } catch (error) {
      if (error instanceof ExpressionError) return failed(`its health rule is wrong: ${error.message}`);
      this.context.log.debug(`cannot judge ${entry.kind} ${entry.name}: ${messageOf(error)}`);
      return progressing('its status is not of the form that its kind has');
    }
  }

  /** A Job's ending is the one verdict that is stored, because it cannot be found again once the Job is gone. */
  #keepEnding(entry: InventoryEntry, ending: Verdict | undefined): void {
    if (ending?.state !== entry.ending?.state) this.inventory.update(entry, { ending: ending && this.#fit(ending) });
  }

  #fit({ state, message }: Verdict): Verdict {
    const oneLine = message && this.context.kube.redactor.redact(message).replace(/\s+/g, ' ');
    return { state, message: oneLine && clip(printable(oneLine), LONGEST_VERDICT) };
  }

  /** Controllers put counts and times in their messages. A change of nothing but numbers is not reported. */
  #report(entry: InventoryEntry, tracked: Tracked, found: Verdict): void {
    const verdict = this.#fit(found);
    const { generation } = tracked.health.version ?? {};
    const gist = ({ state, message = '' }: Verdict): string =>
      `${state} ${generation === tracked.generation ? message.replace(/\d+/g, '0') : message}`;
    if (gist(verdict) !== gist(tracked.verdict)) {
      tracked.verdict = verdict;
      this.inventory.reportAgain(entry);
    }
    tracked.generation = generation;
  }

  async #look(entry: InventoryEntry, tracked: Tracked): Promise<void> {
    tracked.busy = true;
    await this.#limit(() => (tracked.readAt < Infinity ? this.#read(entry, tracked) : this.#diagnose(entry, tracked)));
    tracked.busy = false;
    this.#active.add(entry);
    this.context.wake();
  }

  /** The result is dropped if something newer has been seen meanwhile. */
  async #read(entry: InventoryEntry, tracked: Tracked): Promise<void> {
    const { kube, call, settle } = this.context;
    const [{ health }, { version }] = [tracked, tracked.health];
    tracked.readAt = Infinity;
    try {
      const object = await kube.get(referenceOf(entry), call);
      const isPastJob = !object && hasRun(entry) && !entry.ending;
      const ending = isPastJob ? await endingOfJob(this.context, referenceOf(entry)) : undefined;
      if (health.version !== version) return;
      if (object) health.see(object, performance.now(), 'read');
      tracked.instead = object ? undefined : isPastJob ? (ending ?? UNSEEN_ENDING) : MISSING;
      tracked.failing = undefined;
    } catch (error) {
      if (health.version !== version) return;
      const failing = (tracked.failing ??= { since: performance.now(), count: 0 });
      tracked.readAt = performance.now() + backoff(++failing.count, 500, 30_000);
      // A server that restarts is no reason to doubt its workloads.
      if (hasCode(error, 403, 404) || performance.now() > failing.since + settle)
        tracked.instead = progressing(`it cannot be read: ${error instanceof ApiError ? error.message : 'no answer'}`);
    }
  }

  async #diagnose({ kind, name }: InventoryEntry, { health }: Tracked): Promise<void> {
    const { object } = health;
    if (!object) return;
    const diagnosis = await diagnose(this.context, object).catch((error: unknown) => {
      this.context.log.debug(`cannot diagnose ${kind} ${name} for now: ${messageOf(error)}`);
      return undefined;
    });
    const { uid, generation } = health.object?.metadata ?? {};
    if (uid === object.metadata.uid && generation === object.metadata.generation) health.diagnosed(diagnosis);
  }
}
