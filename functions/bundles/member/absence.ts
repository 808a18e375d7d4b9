// The entries of a member that cannot be seen: it is away, has not reported its inventory, or its runs fail.
import type { FleetBundle, MemberCluster } from 'clusterbus';
import { selectsMember } from '../rollout/target.js';
import { BUNDLES_READY, changed, type Entry, entryOf, REMOVED } from './entries.js';
import { sameRevision } from './holdings.js';
import type { Memory } from './memory.js';
import { leavingOf, selectorOf } from './removal.js';

/** Health is then unknown, and a removal waits. `why` is a sentence. */
export function entriesInAbsence(
  cluster: MemberCluster,
  bundles: readonly FleetBundle[],
  { memory, why, now }: { memory: Memory; why: string; now: number },
): Entry[] {
  return bundles.flatMap((bundle): Entry | [] => {
    const before = entryOf(cluster, bundle);
    const sent = memory.bundles?.[bundle.metadata.uid]?.sent;
    if (leavingOf(bundle, cluster)) {
      if (before?.phase === 'Removed') return before;
      // An entry whose `staysAt` is empty is of a bundle that has only waited, or could not be rendered.
      const mayHaveObjects = sent ?? (before && (!before.staysAt || before.staysAt.digest));
      if (mayHaveObjects) return changed(bundle, before, { phase: 'Removing', message: why }, now);
      return bundle.metadata.deletionTimestamp ? changed(bundle, before, REMOVED, now) : [];
    }
    if (!selectsMember(bundle, cluster)) return [];
    const unknown = { phase: 'Unknown', message: why, selector: selectorOf(bundle) } as const;
    // The member may have got a part of a revision that its entry does not show yet.
    if (sent && !sameRevision(before?.staysAt ?? before, sent))
      return changed(
        bundle,
        before,
        { ...unknown, revision: sent.revision, digest: sent.digest, staysAt: undefined },
        now,
      );
    if (!before) return [];
    const staysTrue = ['Waiting', 'Failed', 'Conflict'].includes(before.phase);
    return staysTrue ? { ...before, selector: unknown.selector } : changed(bundle, before, unknown, now);
  });
}

export function entriesAfterFailure({ status }: MemberCluster, now: number): Entry[] | undefined {
  const unknown = {
    phase: 'Unknown',
    message: `The runs for the member fail: see its condition ${BUNDLES_READY}.`,
  } as const;
  return status?.bundles?.map((entry) =>
    entry.phase === 'Healthy' ? changed({ metadata: entry }, entry, unknown, now) : entry,
  );
}
