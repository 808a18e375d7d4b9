// The record of a rollout, which a BundleRollout stores, and the questions that both the hub's and a member's side ask of it.
import { type BundleRollout, deriveName, type FleetBundle, type KubeObject, type MemberCluster } from 'clusterbus';
import { digestOf as fullDigestOf } from '../render/index.js';

export type RolloutRecord = BundleRollout['spec'];
export type Revision = NonNullable<RolloutRecord['current']>;
export type HistoryEntry = NonNullable<RolloutRecord['history']>[number];

/** All that a decision goes by. */
export interface Situation {
  bundle: FleetBundle;
  record: RolloutRecord;
  /** All MemberClusters. */
  clusters: readonly MemberCluster[];
  /** The digests of the templates that a BundleRevision holds. */
  stored: ReadonlySet<string>;
  /** Whether the bundle's present template has loaded, and is stored. */
  templateLoads: boolean;
  now: number;
}

export const revisionName = (bundleName: string, digest: string): string => deriveName(bundleName, digest);

/** The digest of a template, or of any other JSON value. */
export const digestOf = (value: object): string => fullDigestOf(value).slice(0, 16);

export const sameRevision = (a: Partial<Revision> | undefined, b: Revision | undefined): boolean =>
  b !== undefined && a?.revision === b.revision && a.digest === b.digest;

export const isComplete = ({ current, stable }: RolloutRecord): boolean => sameRevision(current, stable);

/** A child that an earlier FleetBundle of the same name has left behind does not count. */
export const isOwnedBy = (bundle: FleetBundle, child: KubeObject): boolean =>
  child.metadata.ownerReferences?.some(({ uid }) => uid === bundle.metadata.uid) ?? false;

/** Whether this record's own past has the revision. One that is older than all of the history is taken on trust. */
export const knows = ({ history = [] }: RolloutRecord, own: Revision): boolean =>
  own.revision < (history[0]?.revision ?? 0) || history.some((entry) => sameRevision(entry, own));

/** Whether a member's revision may be later than all that the record knows, as after a restore of the hub. */
export const isAhead = (record: RolloutRecord, own: Revision): boolean =>
  !knows(record, own) && own.revision >= (record.current?.revision ?? 0);

/**
 * Whether even an admission must leave the member alone, because the rollout may be one that a restore has brought back.
 * A bundle's first revision is exempt: what it finds on a member is from an earlier bundle of that name.
 */
export const outranksRollout = (record: RolloutRecord, own: Revision): boolean =>
  isAhead(record, own) && record.current?.revision !== 1;
