// What a sender makes of a member's inventory report.
import { concurrencyLimit } from '../../platform/async/parallel.js';
import type { Bus } from '../../platform/nats/bus.js';
import type { Inventory, InventoryItem } from '../../sdk/delivery.js';
import { hasRun } from '../executor/special-kinds.js';
import {
  DELETION_WINDOW,
  entryId,
  type InventoryEntry,
  objectKey,
  readEntries,
  readReport,
  referenceOf,
  type Report,
} from '../wire/inventory-report.js';
import { type DeliveryState, positionsIn } from './delivery-state.js';
import type { ObjectSet } from './object-set.js';
import { recentEntries } from './recent-entries.js';
import type { Recipient } from './scope.js';

/** A report that is being replaced is inconsistent for a moment, so it is read up to this many times. */
const ATTEMPTS = 3;

/** The members of a batch run side by side, and must not all have their inventories in memory at once. */
export const limitReads = concurrencyLimit(16);

export function itemOf(entry: InventoryEntry, sender: string): InventoryItem {
  const { metadata, ...kind } = referenceOf(entry);
  const isOwn = entry.sender === sender;
  return {
    ...kind,
    metadata: { ...metadata, labels: entry.labels },
    id: entryId(entry),
    origin: entry.origin === undefined ? 'theirs' : isOwn ? entry.origin : 'shared',
    note: isOwn ? entry.note : undefined,
    inherited: entry.inherited === true,
    ...(isOwn && entry.obsolete && { obsolete: entry.obsolete }),
    ...(isOwn && entry.exclusive && { exclusive: true }),
  };
}

/** A member's last report, as one sender sees it. */
interface ReadInventory extends Report {
  inventory?: Inventory;
  /** The sender's own entries of objects that are there. */
  entries?: InventoryEntry[];
  all?: readonly InventoryEntry[];
}

export async function inventoryOf(bus: Bus, { member, sender }: Recipient): Promise<ReadInventory> {
  for (let attempt = 1; ; attempt++) {
    const { seq, time, header } = await readReport(bus, member);
    const all =
      header && (await recentEntries(member.uid, header, () => limitReads(() => readEntries(bus, member, header))));
    if (!header || (!all && attempt === ATTEMPTS)) return { seq, time };
    if (!all) continue;

    const present = all.filter(({ uid, gone }) => uid !== undefined && !gone);
    // A Job that has run and gone stays in the inventory. Only its sender can say when that may be forgotten.
    const pastJobs = all.filter((entry) => entry.sender === sender && entry.exclusive && entry.gone && hasRun(entry));
    const objects = [...present, ...pastJobs].map((entry) => itemOf(entry, sender));
    const recent = header.deleted.filter(({ age }) => age + Math.max(0, Date.now() - time) < DELETION_WINDOW);
    // A deletion in progress is counted already, but its object is still listed. It must not count twice.
    const begun = present.filter(({ counted }) => counted).length;
    const deletions = Math.max(0, recent.reduce((sum, { count }) => sum + count, 0) - begun);
    const { released, problem } = header;
    const entries = present.filter((entry) => entry.sender === sender);
    return { seq, time, inventory: { objects, deletions, released, problem }, entries, all, header };
  }
}

/**
 * Makes `unsent` what a report shows to be missing on the member. A session is one load of the inventory by an
 * executor. Within a session, that is the new findings of drift. A new session may mean that the member was rebuilt,
 * restored or swapped, so every object that counts as confirmed is compared.
 *
 * `rebuilding`: the state is new, so only what the report shows counts as confirmed. `wasAnswered`: a task of the state
 * was answered before the report was read.
 */
export async function compareWithInventory(
  bus: Bus,
  { member, sender, source }: Recipient,
  state: DeliveryState,
  { entries }: ObjectSet,
  { seq, header }: Report,
  { rebuilding, wasAnswered }: { rebuilding: boolean; wasAnswered: boolean },
): Promise<void> {
  const isNew = seq !== state.report?.seq;
  state.report = { seq, cluster: header?.cluster };
  state.contested = header?.parts.some(({ waiting }) => waiting) === true || undefined;
  // The number of the last drift finding that was acted on. It is unset if this session has not been compared yet.
  const since = state.compared?.session === header?.session ? state.compared?.drift : undefined;
  const inFull = since === undefined || (isNew && state.rebuilt !== undefined);
  const reported =
    header && header.cluster !== source
      ? await limitReads(() => readEntries(bus, member, header, ({ drift }) => inFull || drift > (since ?? 0)))
      : undefined;
  if (!header || !reported) {
    if (rebuilding) state.unsent = new Set(entries.keys());
    return;
  }
  const drift = Math.max(since ?? 0, ...header.parts.map((part) => part.drift));
  state.compared = { session: header.session, drift };
  if (inFull && wasAnswered && seq !== state.outdatedReport) state.rebuilt = undefined;
  if (!inFull && drift === since) return;

  const own = reported.filter((entry) => entry.sender === sender);
  const byKey = new Map(own.map((entry) => [objectKey(referenceOf(entry)), entry]));
  const tooNew = new Set([...positionsIn(state.tasks), ...(seq === state.outdatedReport ? state.unreported : [])]);
  for (const [position, { object, method, requested }] of entries.entries()) {
    const entry = byKey.get(objectKey(object));
    // What has failed is left to its backoff, unless the session is new.
    const comparable = inFull && !tooNew.has(position) && (since === undefined || !state.failed.has(position));
    const differs = comparable && (entry?.stamp !== requested || entry.inherited === true);
    // Drift counts even while a task is unanswered, because that task may have been applied before the drift.
    const hasDrifted = (entry?.drift ?? 0) > (since ?? 0);
    const isDue = { POST: differs || hasDrifted, DELETE: rebuilding, UNLINK: comparable && entry && !entry.letGo };
    if (isDue[method]) state.unsent.add(position);
    else if (rebuilding && entry?.left) state.skipped.add(position);
  }
}
