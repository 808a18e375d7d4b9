// All that is decided for one member before anything is sent. A run and a preview make the same plan.
import type { FleetBundle } from 'clusterbus';
import { identityOf } from '../render/kinds.js';
import { findCandidates } from './candidates.js';
import { type Claims, claimsOf } from './claims.js';
import { type Course, coursesOf, type Facts } from './course.js';
import { dependentsOf } from './dependencies.js';
import { type Entry, entryOf } from './entries.js';
import { sameRevision } from './holdings.js';
import { type Leaving, leavingOf } from './removal.js';
import { type Verdict, verdictsOf } from './verdict.js';

/** `after` names the bundles that depend on it, and must leave the member first. */
export type Departure = Leaving & { after: string[] };

export interface Plan extends Facts {
  courses: readonly Course[];
  claims: Claims;
  leaving: readonly Departure[];
  /** See `CandidateFacts.reserved`. */
  reserved: ReadonlyMap<string, readonly string[]>;
  /** See `CandidateFacts.unreadable`. */
  unreadable: readonly string[];
}

const nameOf = ({ bundle }: { bundle: FleetBundle }): string => bundle.metadata.name;

export async function planOf(facts: Facts): Promise<Plan> {
  const { cluster, catalog, holdings } = facts;
  const courses = await coursesOf(facts);
  const claims = claimsOf(courses, facts);

  const all = [...catalog.bundles.values()].flatMap((bundle) => leavingOf(bundle, cluster) ?? []);
  const unfinished = all.filter(({ bundle }) => entryOf(cluster, bundle)?.phase !== 'Removed').map(nameOf);
  const leaving = all.map((each) => ({ ...each, after: dependentsOf(each.bundle, unfinished, catalog.bundles) }));

  const reserved = new Map<string, string[]>();
  const hasLeftovers = [...holdings.objects.keys()].some((key) => !claims.wanted.has(key));
  const unreadable: string[] = [];
  for (const { bundle, own } of hasLeftovers ? courses : []) {
    const { objects, isWhole } = await catalog.intended(bundle);
    if (!isWhole && !own) unreadable.push(bundle.metadata.name);
    for (const { object } of objects)
      reserved.set(identityOf(object), [...(reserved.get(identityOf(object)) ?? []), bundle.metadata.name]);
  }
  return { ...facts, courses, claims, leaving, reserved, unreadable };
}

export const isHealthyIn = (entries: readonly Entry[] | undefined, { bundle, target }: Course): boolean =>
  entries?.some(
    (entry) => entry.uid === bundle.metadata.uid && entry.phase === 'Healthy' && sameRevision(entry, target),
  ) ?? false;

/** What is deleted and what is held. By default, the bundles that the member's status calls healthy may prune. */
export function judgeDeletions(
  plan: Plan,
  isHealthy = (course: Course): boolean => isHealthyIn(plan.cluster.status?.bundles, course),
): Verdict[] {
  const leaving = plan.leaving.filter(({ after }) => after.length === 0);
  return verdictsOf(findCandidates({ ...plan, leaving, isHealthy }), plan.cluster, plan.holdings.inventory);
}
