// The member's side of a rollout: which revision a member should have, given what has been decided.
import { type BundleRollout, type Condition, type FleetBundle, type MemberCluster, selects } from 'clusterbus';
import { admissionsOf, idOf } from './admissions.js';
import { isAhead, isComplete, isOwnedBy, knows, outranksRollout, type Revision, type RolloutRecord } from './record.js';

/** `rollback`: the member is returning from a later revision that has failed, so its CRDs are left alone. */
export type Target = Revision & { rollback: boolean };

/** Whether the bundle's selectors match the member, even if the bundle is being deleted. */
export const matchesMember = ({ spec }: FleetBundle, { metadata }: MemberCluster): boolean =>
  spec.clusterNamespaces.includes(metadata.namespace ?? '') && selects(spec.clusterSelector, metadata.labels);

export const selectsMember = (bundle: FleetBundle, cluster: MemberCluster): boolean =>
  !bundle.metadata.deletionTimestamp && matchesMember(bundle, cluster);

export const readyOf = ({ status }: MemberCluster): Condition | undefined =>
  status?.conditions?.find(({ type }) => type === 'Ready');

export const isAvailable = (cluster: MemberCluster): boolean =>
  !cluster.spec.paused && readyOf(cluster)?.status === 'True';

/** It goes by the selectors as they were when the waves passed, so that an edit of the waves admits nobody. */
const hasWavePassed = (record: RolloutRecord, { metadata }: MemberCluster): boolean =>
  isComplete(record) || (record.passed ?? []).some((wave) => selects(wave.clusterSelector, metadata.labels));

/**
 * The revision that the member should have now, given the one that it has. `undefined` means that it gets nothing, and
 * keeps whatever it has.
 */
export function targetOf(
  bundle: FleetBundle,
  rollout: BundleRollout | undefined,
  cluster: MemberCluster,
  own: Revision | undefined,
): Target | undefined {
  if (!rollout?.spec.current || !isOwnedBy(bundle, rollout) || !selectsMember(bundle, cluster)) return undefined;
  const record = rollout.spec;
  const { stable, failure, history = [] } = record;
  const { current } = rollout.spec;
  const to = ({ revision, digest }: Revision, rollback = false): Target => ({ revision, digest, rollback });
  const admitted = record.admissions !== undefined && admissionsOf(record).has(idOf(cluster));
  // Nothing new is sent to a member that is away: the revision may have failed by the time that it returns.
  const mayCatchUp = isAvailable(cluster) && !bundle.spec.rollout.paused;

  if (!failure?.rollback) {
    if (own?.digest === current.digest) return to(current);
    if (admitted && !(own && outranksRollout(record, own))) return to(current);
    if (!failure && mayCatchUp && hasWavePassed(record, cluster) && !(own && isAhead(record, own))) return to(current);
  }

  if (!own) return stable && isAvailable(cluster) ? to(stable) : undefined;
  // An admitted member may have got a part of the failed revision, although it does not show that yet.
  if (own.digest === stable?.digest) return to(stable, admitted && failure?.rollback);
  if (!knows(record, own)) return undefined;
  if (!stable) return to(own);
  if (own.revision < stable.revision) return to(mayCatchUp ? stable : own);
  // A rollback takes back all that is newer than the stable revision, also from a member that was away at the time.
  const aborted =
    failure?.rollback || history.some(({ revision, outcome }) => revision >= own.revision && outcome === 'RolledBack');
  return aborted ? to(stable, true) : to(own);
}
