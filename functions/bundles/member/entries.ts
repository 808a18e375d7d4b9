// A member's `status.bundles`, and the condition that sums it up.
import type { Condition, FleetBundle, MemberCluster } from 'clusterbus';

export type Entry = NonNullable<NonNullable<MemberCluster['status']>['bundles']>[number];
export type Phase = Entry['phase'];

export const BUNDLES_READY = 'BundlesReady';

/** The changes that make an entry the proof of a finished removal. */
export const REMOVED = {
  phase: 'Removed',
  revision: undefined,
  digest: undefined,
  staysAt: undefined,
  message: undefined,
} as const;

const LONGEST_MESSAGE = 600;

export const conditionOf = ({ status }: MemberCluster, type: string): Condition | undefined =>
  status?.conditions?.find((each) => each.type === type);

export const entryOf = ({ status }: MemberCluster, { metadata }: FleetBundle): Entry | undefined =>
  status?.bundles?.find(({ uid }) => uid === metadata.uid);

/** Why nothing is sent to the member now, or `undefined` if it can be reached. */
export function whyAway(cluster: MemberCluster): string | undefined {
  if (cluster.spec.paused) return 'The member is paused.';
  return conditionOf(cluster, 'Ready')?.status === 'True' ? undefined : 'The member is not Ready.';
}

/** An entry with these changes. Its `since` moves if the revision or the phase does. */
export function changed(
  { metadata: { name, uid } }: { metadata: Pick<Entry, 'name' | 'uid'> },
  before: Entry | undefined,
  changes: Partial<Entry> & Pick<Entry, 'phase'>,
  now: number,
): Entry {
  const after = { ...before, name, uid, ...changes };
  const isSame = (['phase', 'revision', 'digest'] as const).every((field) => before?.[field] === after[field]);
  const since = (isSame ? before?.since : undefined) ?? new Date(now).toISOString();
  const joinedAt = before?.joinedAt ?? new Date(now).toISOString();
  return { ...after, since, joinedAt, message: after.message && shortened(after.message) };
}

const shortened = (text: string): string =>
  text.length > LONGEST_MESSAGE ? `${Buffer.from(text.slice(0, LONGEST_MESSAGE - 1)).toString()}…` : text;

/** The milliseconds for which the entry has had its revision and phase. */
export const ageOf = (entry: Entry, now: number): number => now - (Date.parse(entry.since ?? '') || 0);

const WORST_FIRST: Phase[] = ['Failed', 'Conflict', 'Unknown', 'Waiting', 'Progressing', 'Removing'];

export function bundlesReadyOf(entries: readonly Entry[]): Pick<Condition, 'type' | 'status' | 'reason' | 'message'> {
  const type = BUNDLES_READY;
  const unready = WORST_FIRST.flatMap((phase) => entries.filter((entry) => entry.phase === phase));
  const remarks = [...unready, ...entries.filter(({ phase, message }) => phase === 'Healthy' && message)]
    .map(({ name, phase, message = '' }) => `${name} is ${phase}: ${message}`)
    .concat(entries.filter(({ held }) => held).map(({ name }) => `Deletions of ${name} are held.`));
  const [worst] = unready;
  if (worst) {
    const status = unready.every(({ phase }) => phase === 'Unknown') ? 'Unknown' : 'False';
    return { type, status, reason: worst.phase, message: remarks.join(' ') };
  }
  if (!entries.some(({ phase }) => phase === 'Healthy'))
    return { type, status: 'True', reason: 'NoBundles', message: 'The member has no bundle.' };
  const message = ['Every bundle that has reached the member is healthy.', ...remarks].join(' ');
  return { type, status: 'True', reason: 'Healthy', message };
}

/** Why the last run failed, if it did. The runtime reports that under a reason of its own. */
export function runFailureOf(cluster: MemberCluster): string | undefined {
  const ready = conditionOf(cluster, BUNDLES_READY);
  const isOurs = cluster.status?.bundles?.some(({ phase }) => phase === ready?.reason);
  return ready?.status === 'False' && !isOurs ? ready.message : undefined;
}
