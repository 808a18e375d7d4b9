import { inParallel } from '../../platform/async/parallel.js';
import { childOf } from '../../platform/async/signals.js';
import { messageOf } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import type { KindName } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { KubeObject } from '../../platform/kube/object.js';
import { runReflector } from '../../platform/kube/reflector.js';
import type { Call } from '../../platform/kube/transport.js';
import type { Logger } from '../../platform/process/log.js';
import { MANAGED_LABEL, originOf } from '../executor/objects.js';
import { fieldsOf, revisionOf, valuesOf } from '../executor/ownership.js';
import { hasFinished, hasRun, isJob } from '../executor/special-kinds.js';
import type { HealthMonitor } from '../health/monitor.js';
import { isWatchedWhole } from '../health/judged-kinds.js';
import { type InventoryEntry, referenceOf } from '../wire/inventory-report.js';
import { type Inventory, NO_OBJECT } from './inventory.js';
import { recover } from './recover.js';

/**
 * If an object keeps drifting, another controller is changing it. After this many findings, the pause before each check
 * doubles.
 */
const FINDINGS_WITHOUT_PAUSE = 8;
/** The count of findings starts again once the object has not drifted for this long. */
const QUIET_PERIOD = 3000;
const LONGEST_PAUSE = 30_000;

const [ABSENT, UNSERVED] = ['absent', 'unserved'];

/**
 * A summary of an object that changes when it drifts. When someone changes or removes a field, the API server takes
 * that field from its manager. So `managedFields` shows drift in our fields, and ignores the fields of others, the
 * status, and what admission did to ours. It does not show the order of lists, for which the revision stands in.
 */
function signatureOf(entry: InventoryEntry, object: KubeObject | undefined): string {
  if (!object) return ABSENT;
  const { uid, deletionTimestamp } = object.metadata;
  if (entry.left) return uid;
  if (deletionTimestamp) return `${uid} deleting`;
  return `${uid} ${fieldsOf(object, entry.fn, entry.exact)} ${revisionOf(object, entry.fn) ?? ''}`;
}

const expectedOf = ({ uid, left, fields, revision }: InventoryEntry): string | undefined =>
  uid && (left ? uid : `${uid} ${fields ?? ''} ${revision ?? ''}`);

/** `all`: also the objects without our label. `whole`: not only their metadata. */
type Watched = KindName & { all: boolean; whole: boolean };

/**
 * Watches the kinds in an inventory, and flags the entries whose objects are no longer as a task left them. The health
 * monitor hears of all that the watches show.
 */
export class Drift {
  readonly #watches = new Map<string, AbortController>();
  /** The entries that may have drifted, each with the signature that a watch last showed, if any. */
  readonly #suspects = new Map<InventoryEntry, string | undefined>();
  /** What a list has shown with our label, and the inventory lacks. */
  readonly #unrecorded: KubeObject[] = [];
  /** The UIDs of Jobs that were deleted before they had finished. */
  readonly #interrupted = new WeakMap<InventoryEntry, string>();
  readonly #findings = new WeakMap<InventoryEntry, { uid?: string; signature: string; count: number; next: number }>();

  constructor(
    private readonly kube: Kube,
    private readonly inventory: Inventory,
    private readonly health: HealthMonitor,
    private readonly context: { call: Call; signal: AbortSignal; log: Logger; wake: () => void },
  ) {}

  /** Whether `check` has postponed any entry. */
  get waiting(): boolean {
    return this.#suspects.size > 0;
  }

  /** Starts and stops watches to match the inventory. */
  follow(): void {
    const kinds = new Map<string, KindName & { all: boolean; judged: boolean }>();
    for (const { apiVersion, kind, left, uid, health } of this.inventory.entries) {
      // The member's own objects have no managed label. They are watched too, because ours must be created when one of
      // them is deleted.
      const known = kinds.get(`${apiVersion} ${kind}`);
      const all = known?.all === true || (left === true && uid !== undefined);
      kinds.set(`${apiVersion} ${kind}`, { apiVersion, kind, all, judged: known?.judged === true || !!health });
    }
    const wanted = new Map<string, Watched>();
    for (const [key, { judged, all, ...kind }] of kinds) {
      const whole = isJob(kind) || (judged && !all && isWatchedWhole(kind));
      wanted.set(`${key} ${String(all)} ${String(whole)}`, { ...kind, all, whole });
    }
    for (const [key, watch] of this.#watches) {
      if (wanted.has(key)) continue;
      watch.abort();
      this.#watches.delete(key);
    }
    for (const [key, kind] of wanted) if (!this.#watches.has(key)) this.#watches.set(key, this.#watch(kind));
  }

  /**
   * Checks the suspects. It must not run during a task. A watch may lag behind the last task, so each suspect is read
   * from the member. Returns whether any was.
   */
  async check(): Promise<boolean> {
    for (const entry of recover(this.inventory, this.#unrecorded.splice(0))) this.#suspects.set(entry, undefined);
    const due: InventoryEntry[] = [];
    for (const [entry, seen] of this.#suspects) {
      const clean = seen !== undefined && seen === expectedOf(entry) && !entry.drift;
      const cleared = clean || !this.inventory.has(entry) || (entry.left === true && !entry.uid) || entry.waiting;
      if (!cleared && performance.now() < (this.#findings.get(entry)?.next ?? 0)) continue;
      this.#suspects.delete(entry);
      if (!cleared) due.push(entry);
    }
    await inParallel(due, (entry) =>
      this.#examine(entry).catch((error: unknown) => {
        this.context.log.debug(`cannot check ${entry.kind} ${entry.name} for now: ${messageOf(error)}`);
        this.#suspects.set(entry, undefined);
        this.#found(entry, '');
      }),
    );
    return due.length > 0;
  }

  async #examine(entry: InventoryEntry): Promise<void> {
    const { kube, inventory, context } = this;
    const object = await kube.get(referenceOf(entry), context.call).catch((error: unknown) => {
      if (!hasCode(error, 404)) throw error;
      return null;
    });
    // A revision with the same values is not worth a write of the inventory.
    if (object && entry.values && entry.values === valuesOf(object, entry.fn))
      entry.revision = revisionOf(object, entry.fn);
    const signature = object === null ? UNSERVED : signatureOf(entry, object);
    if (!object && hasRun(entry)) {
      if (this.#interrupted.get(entry) === entry.uid) {
        inventory.update(entry, NO_OBJECT);
        this.#findings.delete(entry);
      } else if (entry.gone && entry.stamp) return;
    }
    if (signature === expectedOf(entry)) {
      if (entry.gone) inventory.update(entry, { gone: undefined });
      return;
    }
    // A finding is about one object. It says nothing of the one that a repair has made since.
    const last = this.#findings.get(entry);
    const known =
      signature === last?.signature && (!entry.uid || (entry.drift !== undefined && entry.uid === last.uid));
    if (known) return;
    // An executor may have died after it created the object and before it recorded the UID.
    const origin = object && !entry.uid ? originOf(object) : undefined;
    if (object && origin) inventory.update(entry, { uid: object.metadata.uid, origin });
    // A server that is starting may not know a kind yet, which says nothing of its objects.
    if (object !== null)
      inventory.update(entry, { gone: !object || object.metadata.uid !== entry.uid ? true : undefined });
    inventory.flag(entry);
    if (this.#found(entry, signature) === FINDINGS_WITHOUT_PAUSE + 1)
      context.log.warn(`${entry.kind} ${entry.name} keeps changing on the member, and is now put back more slowly`);
  }

  #found(entry: InventoryEntry, signature: string): number {
    const [now, last] = [performance.now(), this.#findings.get(entry)];
    const count = last && now < last.next + QUIET_PERIOD ? last.count + 1 : 1;
    const pause =
      count <= FINDINGS_WITHOUT_PAUSE ? 0 : Math.min(LONGEST_PAUSE, 500 * 2 ** (count - FINDINGS_WITHOUT_PAUSE));
    this.#findings.set(entry, { uid: entry.uid, signature, count, next: now + pause });
    return count;
  }

  #watch({ all, whole, ...kind }: Watched): AbortController {
    const { inventory, health, context } = this;
    const unrecorded = this.#unrecorded;
    const watching = childOf(context.signal);
    const ofKind = (): InventoryEntry[] =>
      inventory.entries.filter((entry) => entry.kind === kind.kind && entry.apiVersion === kind.apiVersion);
    let unlisted = new Set<InventoryEntry>();
    let logged = '';
    const see = (object: KubeObject, present: boolean): void => {
      for (const entry of inventory.of(object)) {
        unlisted.delete(entry);
        this.#interrupted.delete(entry);
        if (!present && isJob(kind) && !hasFinished(object)) this.#interrupted.set(entry, object.metadata.uid);
        this.#suspects.set(entry, present ? signatureOf(entry, object) : undefined);
        health.noteSighting(entry, { object, whole, present });
        context.wake();
      }
    };
    const suspect = (entries: Iterable<InventoryEntry>): void => {
      for (const entry of entries) this.#suspects.set(entry, undefined);
      context.wake();
    };
    const selector = all ? undefined : { matchExpressions: [{ key: MANAGED_LABEL, operator: 'Exists' as const }] };
    void runReflector<KubeObject>(
      this.kube,
      kind,
      { signal: watching.signal, metadataOnly: !whole, selector },
      {
        listing: () => {
          unlisted = new Set(ofKind());
        },
        page(items) {
          for (const item of items) see(item, true);
          unrecorded.push(...items.filter((item) => inventory.of(item).length === 0 && originOf(item)));
        },
        listed() {
          logged = '';
          for (const entry of unlisted) health.noteSighting(entry);
          suspect(unlisted);
        },
        changed(changes) {
          for (const { type, object } of changes) if (type !== 'BOOKMARK') see(object, type !== 'DELETED');
        },
        failed(error) {
          // One failure is usual, and is followed by a list.
          if (logged) health.noteBlindness(ofKind());
          if (messageOf(error) === logged) return;
          logged = messageOf(error);
          context.log[hasCode(error, 403) ? 'warn' : 'debug'](`cannot watch ${kind.kind} for drift: ${logged}`);
          if (hasCode(error, 404)) suspect(ofKind());
        },
      },
    );
    return watching;
  }
}
