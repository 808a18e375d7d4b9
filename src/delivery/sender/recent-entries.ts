// One change runs a function several times for each member, and most of those runs find the member's inventory as it
// was. So small inventories are kept for a while. An idle worker holds none.
import type { InventoryEntry, ReportHeader } from '../wire/inventory-report.js';

const KEEP_FOR = 30_000;
/** For all members together. */
const MOST_ENTRIES = 20_000;

const kept = new Map<string, { digests: string; entries: readonly InventoryEntry[] }>();
let count = 0;
let expiry: NodeJS.Timeout | undefined;

function forgetAll(): void {
  kept.clear();
  count = 0;
}

/** The entries of the member's report that has this header. It calls `read` unless they are known. */
export async function recentEntries(
  memberUid: string,
  { parts }: ReportHeader,
  read: () => Promise<InventoryEntry[] | undefined>,
): Promise<readonly InventoryEntry[] | undefined> {
  expiry = expiry?.refresh() ?? setTimeout(forgetAll, KEEP_FOR).unref();
  const digests = parts.map(({ digest }) => digest).join();
  const known = kept.get(memberUid);
  if (known?.digests === digests) return known.entries;

  const entries = await read();
  count -= kept.get(memberUid)?.entries.length ?? 0;
  kept.delete(memberUid);
  if (entries && count + entries.length <= MOST_ENTRIES) {
    kept.set(memberUid, { digests, entries });
    count += entries.length;
  }
  return entries;
}
