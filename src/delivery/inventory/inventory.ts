import { randomBytes } from 'node:crypto';
import { INVENTORY_PARTS } from '../../bus/streams.js';
import { ApiError } from '../../platform/kube/api-error.js';
import type { Reference } from '../../platform/kube/object.js';
import { canonical } from '../../platform/text/json.js';
import { hasRun } from '../executor/special-kinds.js';
import type { Lineage } from '../wire/history.js';
import {
  DELETION_WINDOW,
  entryId,
  entrySchema,
  type InventoryEntry,
  objectKey,
  PART_ENTRIES,
  referenceOf,
} from '../wire/inventory-report.js';

const MINUTE = 60_000;
/** Each change rewrites a part, so parts get this many entries until all have as many. */
const SMALL_PART = PART_ENTRIES / 4;
/** With notes of this size, a part fits in a ConfigMap and in a message, and all parts in `MOST_INVENTORY_BYTES`. */
const MOST_NOTE_BYTES = 2 ** 18;

/** Every entry has all fields, in this order, so that equal entries are stored as equal text and not written again. */
const BLANK = Object.fromEntries(Object.keys(entrySchema.shape).map((field) => [field, undefined]));

/** What an entry says once its object is known to be gone. */
export const NO_OBJECT = Object.fromEntries(
  ['uid', 'origin', 'left', 'gone', 'sourceUid', 'obsolete', 'ending', 'formerFn'].map((field) => [field, undefined]),
);

/** Nothing says when a sender has stopped sending a Job that is gone, so only this many are remembered. */
const MOST_PAST_JOBS = 5000;

/** The room that entries' notes take as JSON. Most are equal. */
function noteBytes(entries: Iterable<Pick<InventoryEntry, 'note'>>): number {
  let [bytes, last, size] = [0, '', 0];
  for (const { note = '' } of entries) {
    if (note !== last) [last, size] = [note, Buffer.byteLength(JSON.stringify(note))];
    bytes += size;
  }
  return bytes;
}

/**
 * The inventory's record of deletions. `account` is the name under which it is stored. Times are milliseconds since
 * 1970.
 */
interface Account {
  /** The deletions made without a release token, since the last one that was made with a token. */
  deleted: { at: number; count: number }[];
  /** What has been deleted under the last release. */
  released?: { token: string; at: number; ids: string[] };
}

/**
 * What functions have sent to one member, in memory. The entries are divided into parts, which are stored and reported
 * separately. An entry stays in its part unless its note outgrows that, so one change rewrites one part.
 */
export class Inventory {
  readonly session = randomBytes(9).toString('base64url');
  readonly parts: Set<InventoryEntry>[] = [];
  /** The numbers of the parts that have changed since they were stored, and since they were reported. */
  readonly unsaved = new Set<number>();
  readonly unreported = new Set<number>();
  /** The entries that have been stored with their present notes. */
  readonly stored = new Set<InventoryEntry>();
  /** Whether `lineages` has changed since it was stored. */
  lineagesChanged = false;
  /** The functions whose tasks have brought a history since it was loaded. */
  readonly heardFrom = new Set<string>();
  readonly #byObject = new Map<string, InventoryEntry[]>();
  readonly #partOf = new Map<InventoryEntry, number>();
  #findings = 0;

  constructor(
    /** The UID of the member's kube-system namespace, or '' if that cannot be read. */
    readonly cluster: string,
    readonly account: Account = { deleted: [] },
    /** By the name of the sending function. Change it with `setLineage`. */
    readonly lineages = new Map<string, Lineage>(),
    parts: InventoryEntry[][] = [],
  ) {
    for (const [number, entries] of parts.entries()) {
      this.parts[number] = new Set();
      this.unreported.add(number);
      // A crash while an entry moves can leave it in two parts.
      for (const entry of entries)
        if (!this.find(entry.sender, referenceOf(entry))) this.#insert({ ...BLANK, ...entry }, number);
    }
    for (const entry of this.#partOf.keys()) this.stored.add(entry);
  }

  get entries(): InventoryEntry[] {
    return [...this.#partOf.keys()];
  }

  /** An object's entries: one for each sender. */
  of(object: Reference): readonly InventoryEntry[] {
    return this.#byObject.get(objectKey(object)) ?? [];
  }

  find(sender: string, object: Reference): InventoryEntry | undefined {
    return this.of(object).find((entry) => entry.sender === sender);
  }

  /** Whether such an entry has been stored. */
  hasStored(test: (entry: InventoryEntry) => boolean): boolean {
    for (const entry of this.stored) if (test(entry)) return true;
    return false;
  }

  has(entry: InventoryEntry): boolean {
    return this.#partOf.has(entry);
  }

  /** Throws an `ApiError` if the entry could not be read back, or if the inventory is full. */
  add(fields: InventoryEntry): InventoryEntry {
    // A copy, since a string that was cut from a task's headers would keep all of them in memory.
    const entry = { ...BLANK, ...(JSON.parse(JSON.stringify(fields)) as InventoryEntry) };
    const [issue] = entrySchema.safeParse(entry).error?.issues ?? [];
    if (issue) throw new ApiError(400, 'BadRequest', `${issue.path.join('.')}: ${issue.message}`);
    this.#insert(entry, this.#partFor(entry.note));
    return this.update(entry, {});
  }

  /** Throws an `ApiError` if no part has room for the note. */
  setNote(entry: InventoryEntry, note: string | undefined): void {
    if (note === entry.note) return;
    this.stored.delete(entry);
    const growth = noteBytes([{ note }]) - noteBytes([entry]);
    if (growth > 0 && noteBytes(this.parts[this.#partOf.get(entry) ?? -1] ?? []) + growth > MOST_NOTE_BYTES) {
      const number = this.#partFor(note);
      this.drop(entry);
      this.#insert(entry, number);
    }
    this.update(entry, { note });
  }

  setLineage(fn: string, lineage: Lineage): void {
    if (canonical(lineage) === canonical(this.lineages.get(fn))) return;
    this.lineages.set(fn, lineage);
    this.lineagesChanged = true;
  }

  update(entry: InventoryEntry, fields: Partial<InventoryEntry>): InventoryEntry {
    const number = this.#partOf.get(entry);
    if (number !== undefined) for (const changed of [this.unsaved, this.unreported]) changed.add(number);
    if (fields.gone) this.stored.delete(entry);
    return Object.assign(entry, fields);
  }

  /** For a change that is reported, and not stored. */
  reportAgain(entry: InventoryEntry): void {
    const number = this.#partOf.get(entry);
    if (number !== undefined) this.unreported.add(number);
  }

  drop(entry: InventoryEntry): void {
    this.update(entry, {});
    this.parts[this.#partOf.get(entry) ?? -1]?.delete(entry);
    this.#partOf.delete(entry);
    this.stored.delete(entry);
    const key = objectKey(referenceOf(entry));
    const others = this.#byObject.get(key)?.filter((each) => each !== entry) ?? [];
    if (others.length > 0) this.#byObject.set(key, others);
    else this.#byObject.delete(key);
  }

  forgetOldestJobs(): void {
    const past = this.entries.filter((entry) => entry.gone && hasRun(entry));
    for (const entry of past.slice(0, -MOST_PAST_JOBS)) this.drop(entry);
  }

  /** Flags an entry as drifted, which makes its sender send the object again. */
  flag(entry: InventoryEntry): void {
    this.update(entry, { drift: ++this.#findings });
  }

  /** The deletions that count against a limit now. */
  get deletions(): number {
    return this.#recent().reduce((sum, { count }) => sum + count, 0);
  }

  countDeletions(count: number): void {
    const [recent, now] = [this.#recent(), Date.now()];
    const last = recent.at(-1);
    if (last && last.at >= now) last.count += count;
    // Deletions are grouped by the minute, and dated to its end so that none expires early.
    else recent.push({ at: now + MINUTE, count });
    this.account.deleted = recent;
  }

  /**
   * Records a deletion under a release token. A person has reviewed the member's deletions, so the count starts again.
   */
  recordReleased(token: string, entry: InventoryEntry): void {
    if (this.account.released?.token !== token) this.account.released = { token, at: Date.now(), ids: [] };
    this.account.released.ids.push(entryId(entry));
    this.account.deleted = [];
  }

  #partFor(note: string | undefined): number {
    const room = MOST_NOTE_BYTES - noteBytes([{ note }]);
    const below = (size: number): number =>
      this.parts.findLastIndex((part) => part.size < size && noteBytes(part) <= room);
    let number = below(SMALL_PART);
    if (number < 0) number = this.parts.length < INVENTORY_PARTS ? this.parts.push(new Set()) - 1 : below(PART_ENTRIES);
    if (number >= 0) return number;
    const most = `${INVENTORY_PARTS * PART_ENTRIES} objects, with ${(INVENTORY_PARTS * MOST_NOTE_BYTES) / 2 ** 20} MiB of notes`;
    throw new ApiError(413, 'InventoryFull', `a member holds at most ${most}`);
  }

  #recent(): Account['deleted'] {
    return this.account.deleted.filter(({ at }) => at > Date.now() - DELETION_WINDOW);
  }

  #insert(entry: InventoryEntry, number: number): void {
    const key = objectKey(referenceOf(entry));
    this.#byObject.set(key, [...(this.#byObject.get(key) ?? []), entry]);
    this.parts[number]?.add(entry);
    this.#partOf.set(entry, number);
  }
}

const MOST_LABEL_BYTES = 1024;

/** An entry keeps its object's labels if they are few, so that a sender can later tell which selectors matched it. */
export const labelsToKeep = (labels: Record<string, string>): InventoryEntry['labels'] =>
  Buffer.byteLength(JSON.stringify(labels)) <= MOST_LABEL_BYTES ? labels : undefined;
