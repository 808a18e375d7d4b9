// What one run for a member passes on to the next. It may be lost at any time, and is empty at rest.
import type { deletionHolds } from 'clusterbus';
import type { Installed } from './holdings.js';

/** Times are milliseconds since 1970. */
export interface BundleMemory {
  /** The revision that was last sent and since when, until the member's report shows it. */
  sent?: Installed & { at: number };
  /** Since when the bundle has been on its way to health, while the status does not say so yet. */
  unreportedSince?: number;
  /** A message that the entry does not have yet, and since when it has been the same. */
  news?: { digest: string; since: number };
  /** The entry has had a new message in its present phase. */
  renewed?: true;
  /** The entry's message is routine: see `Observation`. */
  routine?: true;
  /** The deletions that are settling. */
  deletions?: Parameters<typeof deletionHolds.settle>[0];
}

export interface Memory {
  /** By the bundle's UID. */
  bundles?: Record<string, BundleMemory>;
  /** No task was waiting for the member when the run ended. */
  idle?: true;
  /** Since when the member has been Ready without an inventory report. */
  silentSince?: number;
}

/** `ctx.remember` takes 16 kB. */
const MOST_BYTES = 15_000;

/** Leaves out what is empty, and what does not fit. A bundle that is left out gets its turn when others come to rest. */
export function compacted(all: ReadonlyMap<string, BundleMemory>): Memory['bundles'] {
  let room = MOST_BYTES;
  const kept = [...all].filter(([uid, memory]) => {
    const { length } = JSON.stringify(memory);
    return length > 2 && (room -= uid.length + length + 4) > 0;
  });
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
