// Decides which revision of each bundle a member is sent.
import type { FleetBundle, MemberCluster } from 'clusterbus';
import type { Rendered } from '../render/index.js';
import { selectsMember, targetOf } from '../rollout/target.js';
import type { Catalog } from './catalog.js';
import { whyWaiting } from './dependencies.js';
import { entryOf } from './entries.js';
import { type Holdings, type Installed, objectsOf, type Revision, sameRevision } from './holdings.js';
import type { Memory } from './memory.js';
import { lacksFinalizer } from './removal.js';
import { retreatOf } from './retreat.js';

/** All that is known of one member before anything is decided. */
export interface Facts {
  cluster: MemberCluster;
  catalog: Catalog;
  holdings: Holdings;
  memory: Memory;
}

/** Why a bundle's target is not sent. */
export type Obstacle =
  /** No rollout has admitted the member. If it has a revision, that is one which the hub does not know. */
  | { cause: 'NoTarget' }
  | { cause: 'NoFinalizer' }
  | { cause: 'Dependencies' }
  | { cause: 'Unrenderable'; problem: string };

/** What happens to one bundle that selects the member. */
export interface Course {
  bundle: FleetBundle;
  /** What the member has, or was last sent. */
  own?: Installed;
  /** What its rollout says that it should have. */
  target?: Revision;
  obstacle?: Obstacle;
  /** The target, or with an obstacle the member's own revision, for repair. Unset if its objects are left as they are. */
  sending?: { installed: Installed; rendered: Rendered };
  /** A newer revision than the target is still to reach the member. */
  behind?: boolean;
  /** See `Retreat`. */
  blockers?: ReadonlySet<string>;
}

/** Whether the member is sent another revision than it has. */
export const moves = ({ own, sending }: Course): boolean =>
  sending !== undefined && !sameRevision(own, sending.installed);

/**
 * What was just sent goes before the marker, because a report may lag. The status serves if someone has deleted the
 * marker. A member with neither a marker nor objects has nothing, whatever the status says: it may have been rebuilt.
 */
export function ownRevision(
  bundle: FleetBundle,
  { cluster, holdings, memory }: Omit<Facts, 'catalog'>,
): Installed | undefined {
  const { name, uid } = bundle.metadata;
  const known = memory.bundles?.[uid]?.sent ?? holdings.markers.get(name)?.installed;
  if (known) return { revision: known.revision, digest: known.digest, ...(known.rolledBack && { rolledBack: true }) };
  const entry = entryOf(cluster, bundle);
  const { revision, digest } = entry?.staysAt ?? entry ?? {};
  return revision && digest && objectsOf(holdings, name).length > 0 ? { revision, digest } : undefined;
}

/** The course of each bundle that selects the member, by name. */
export async function coursesOf(facts: Facts): Promise<Course[]> {
  const { cluster, catalog, memory } = facts;
  const aims = [...catalog.bundles.values()]
    .filter((bundle) => selectsMember(bundle, cluster))
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))
    .map((bundle) => {
      const own = ownRevision(bundle, facts);
      return { bundle, own, aim: targetOf(bundle, catalog.rollouts.get(bundle.metadata.name), cluster, own) };
    });

  /** Health at a revision that the member is about to leave does not count. */
  const isHealthy = (dependency: FleetBundle): boolean => {
    const [entry, { own, aim } = {}] = [entryOf(cluster, dependency), aims.find(({ bundle }) => bundle === dependency)];
    const inDoubt = memory.bundles?.[dependency.metadata.uid]?.unreportedSince !== undefined;
    return entry?.phase === 'Healthy' && !inDoubt && sameRevision(entry, own) && sameRevision(entry, aim);
  };

  const courseOf = async ({ bundle, own, aim }: (typeof aims)[number]): Promise<Course> => {
    if (!aim) return { bundle, own, obstacle: { cause: 'NoTarget' } };
    const target = { revision: aim.revision, digest: aim.digest };
    const staying = async (obstacle: Obstacle): Promise<Course> => {
      const rendered = own && (await catalog.render(bundle, own));
      const sending = own && rendered && 'objects' in rendered ? { installed: own, rendered } : undefined;
      return { bundle, own, target, obstacle, sending };
    };
    const rendered = await catalog.render(bundle, target);
    if ('problem' in rendered) return staying({ cause: 'Unrenderable', ...rendered });

    const hasIt = own?.digest === target.digest;
    if (!hasIt && !aim.rollback) {
      if (lacksFinalizer(bundle)) return staying({ cause: 'NoFinalizer' });
      if (whyWaiting(bundle, { bundles: catalog.bundles, cluster }, isHealthy))
        return staying({ cause: 'Dependencies' });
    }
    const rolledBack = aim.rollback || (hasIt && own.rolledBack);
    const installed: Installed = { ...target, ...(rolledBack && { rolledBack }) };
    const retreat = await retreatOf(catalog, bundle, { installed, rendered });
    const { current, failure } = catalog.rollouts.get(bundle.metadata.name)?.spec ?? {};
    const behind = !aim.rollback && !failure?.rollback && target.revision < (current?.revision ?? 0);
    const sending = { installed, rendered: retreat.rendered };
    return { bundle, own, target, sending, behind, blockers: retreat.blockers };
  };
  return Promise.all(aims.map(courseOf));
}
