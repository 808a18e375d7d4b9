// A function with `batch: true` runs on its objects in batches: one job, lease and record for a hundred or so objects.
// An object's batch follows from a hash of its name and the number of batches, which doubles as the objects grow.
import { hash } from 'node:crypto';
import { digest } from '../platform/text/json.js';
import { type Fingerprint, NO_OBJECT } from './fingerprint.js';
import { type Dependency, isFeed, type JobName, OWN_KIND, type RunRecord } from './record.js';
import { toNameTokens } from './subjects.js';

/** The `routeKey` of a batch's job. Its `nameTokens` are `<number of batches>.<index>`. */
export const BATCH = 'batch';

/** The most objects that a batch has on average. */
const BATCH_SIZE = 128;

/** The number of batches that so many objects need. It is a power of two. */
export const batchesFor = (objects: number): number => 2 ** Math.ceil(Math.log2(Math.max(1, objects / BATCH_SIZE)));

/** The job of the batch that an object is in, when a function has `count` batches. */
export function batchOf(fn: string, nameTokens: string, count: number): JobName {
  const index = parseInt(hash('sha256', nameTokens).slice(0, 8), 16) % count;
  return { fn, routeKey: BATCH, nameTokens: `${count}.${index}` };
}

/** The number of batches that a batch's job is one of. */
export const batchCountOf = ({ nameTokens }: JobName): number => parseInt(nameTokens, 10);

/** Whether a job is a batch, and the one that this object is in. */
export const isBatchOf = (job: JobName, nameTokens: string): boolean =>
  job.routeKey === BATCH && batchOf(job.fn, nameTokens, batchCountOf(job)).nameTokens === job.nameTokens;

/** `objects` are pairs of name tokens and fingerprint. */
export function batchFingerprint(objects: (readonly [string, Fingerprint])[]): Fingerprint {
  return objects.length === 0 ? NO_OBJECT : digest(objects.map((pair) => pair.join(' ')).sort());
}

/** The name tokens of the member whose answers or reports a dependency is on, or `undefined` for any other. */
export const feedMemberOf = (dependency: Dependency): string | undefined =>
  isFeed(dependency) ? toNameTokens({ namespace: dependency.namespace, name: dependency.name ?? '' }) : undefined;

/**
 * The records that a job's record stands for: for a batch one for each of its objects, as if that had run alone, and
 * for any other job the record itself. `time` is when the record was stored, in milliseconds since 1970.
 */
export function recordsIn(job: JobName, record: RunRecord, time: number): { job: JobName; record: RunRecord }[] {
  if (job.routeKey !== BATCH) return [{ job, record }];
  const { objects = {}, dependencies, outcome, message, failures, wait, served = 0, ...common } = record;
  const feeds = new Map<string | undefined, Dependency[]>();
  for (const each of dependencies) feeds.set(feedMemberOf(each), [...(feeds.get(feedMemberOf(each)) ?? []), each]);
  return Object.entries(objects).map(([nameTokens, { due, ...own }]) => ({
    job: { fn: job.fn, routeKey: OWN_KIND, nameTokens },
    record: {
      ...common,
      ...own,
      began: served,
      wait: due === undefined ? undefined : Math.max(0, due - time),
      dependencies: [...(feeds.get(undefined) ?? []), ...(feeds.get(nameTokens) ?? [])],
      // A failure of the whole run is a failure for each of its objects.
      ...(outcome !== 'done' && { outcome, message, failures, wait }),
    },
  }));
}
