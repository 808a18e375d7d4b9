// Which of the judged deletions go into this run's `ctx.send`.
import { deletionHolds } from 'clusterbus';
import { ageOf, entryOf, whyAway } from './entries.js';
import type { Holding } from './holdings.js';
import { judgeDeletions, type Plan } from './plan.js';
import type { Verdict } from './verdict.js';

export interface Deletions {
  objects: Holding[];
  limit: number;
  release?: string;
}

/** Tasks that were sent before a removal began may still land, so it is not finished before this has passed. */
export function removalWait({ cluster }: Plan, { bundle }: Pick<Verdict, 'bundle'>, now: number): number {
  const entry = entryOf(cluster, bundle);
  if (entry?.phase === 'Removed') return 0;
  const age = entry?.phase === 'Removing' ? ageOf(entry, now) : 0;
  return Math.max(0, deletionHolds.SETTLE_TIME - age);
}

export function deletionsOf(plan: Plan, now: number): Deletions | undefined {
  const { cluster, holdings, memory } = plan;
  if (whyAway(cluster) ?? holdings.inventory.problem) return undefined;
  const verdicts = judgeDeletions(plan);
  const deleting = verdicts.filter((verdict) => verdict.action === 'delete');

  // The member keeps the progress of one release, so the one that it has begun is finished first.
  const releases = deleting.filter(({ released }) => released);
  const release = releases.find(({ token }) => token === holdings.inventory.released?.token) ?? releases[0];
  if (release) return { objects: release.objects, limit: 0, release: release.token };

  const settled = deleting.filter(
    ({ bundle, token }) =>
      deletionHolds.settle(memory.bundles?.[bundle.metadata.uid]?.deletions, token, now).wait === 0,
  );
  // A marker goes last of all. The member does not count it against the limit.
  const markers = verdicts
    .filter(({ bundle }) => plan.leaving.some((each) => each.bundle === bundle))
    .filter((verdict) => verdict.action === 'none' && !verdict.deferred && removalWait(plan, verdict, now) === 0)
    .flatMap(({ bundle }) => holdings.markers.get(bundle.metadata.name) ?? []);
  const objects = [...settled.flatMap((verdict) => verdict.objects), ...markers];
  const limit = Math.max(0, ...settled.map(({ bundle }) => bundle.spec.pruneLimit));
  return objects.length > 0 ? { objects, limit } : undefined;
}
