// Finds the objects that each bundle would delete from a member. verdict.ts then judges whether it may.
import type { FleetBundle, InventoryItem } from 'clusterbus';
import { CRD, groupOf, holdsData, identityOf, kindIdOf } from '../render/kinds.js';
import type { Claims } from './claims.js';
import type { Course } from './course.js';
import { type Holding, type Holdings, objectsOf } from './holdings.js';
import type { Leaving } from './removal.js';

/** Why a bundle's deletions may be a mistake. */
export type Doubt = 'EmptyTemplate' | 'SelectorEdited' | 'BundleRecreated';

/** What one bundle would delete. */
export interface Due {
  bundle: FleetBundle;
  objects: Holding[];
  doubt?: Doubt;
  /** The bundle was judged in full. So if it has no objects here, it has nothing left to hold either. */
  complete: boolean;
  /** A Namespace or a CRD must wait until another bundle's objects in it are deleted. */
  deferred: boolean;
}

export interface CandidateFacts {
  courses: readonly Course[];
  /** Those whose turn has come. */
  leaving: readonly Leaving[];
  holdings: Holdings;
  claims: Claims;
  /** Whether the bundle's target is healthy on the member. */
  isHealthy: (course: Course) => boolean;
  /** The bundles whose newest template has an object, by `identityOf`. They get it when their rollouts arrive. */
  reserved: ReadonlyMap<string, readonly string[]>;
}

/** One for each bundle that selects the member or is leaving it. */
export function findCandidates(facts: CandidateFacts): Due[] {
  const all = [
    ...facts.courses.map((course) => pruned(course, facts)),
    ...facts.leaving.map((each) => removed(each, facts)),
  ];
  const going = new Map(all.flatMap((due) => due.objects.map(({ item }) => [item, due] as const)));
  const managed = facts.holdings.inventory.objects.filter(({ origin }) => origin !== 'theirs');
  return all.map((due) => {
    let deferred = false;
    const objects = due.objects.filter(({ item }) => {
      const others = holdsData(item) ? managed.filter((each) => going.get(each) !== due && goesWith(each, item)) : [];
      deferred ||= others.length > 0 && others.every((each) => going.has(each));
      return others.length === 0;
    });
    const isOlder = objects.some(({ note }) => note.uid !== due.bundle.metadata.uid);
    return { ...due, objects, deferred, doubt: due.doubt ?? (isOlder ? 'BundleRecreated' : undefined) };
  });
}

/** Whether deleting `container` may delete `object` too. A CRD's name tells only the group of its kind. */
function goesWith(object: InventoryItem, container: InventoryItem): boolean {
  const { name } = container.metadata;
  if (kindIdOf(container) === CRD)
    return groupOf(object) === name.slice(name.indexOf('.') + 1) && mayBePlural(object, name);
  if (kindIdOf(container) !== 'Namespace') return false;
  return object.metadata.namespace === name || identityOf(object) === identityOf(container);
}

/** A plural nearly always begins as its kind does: `policies` as `Policy`. */
const mayBePlural = ({ kind }: InventoryItem, crdName: string): boolean =>
  crdName.startsWith(kind.toLowerCase().slice(0, -2));

/** The objects that the bundle created, that no bundle wants now, and that no other bundle is about to take. */
function unwanted({ metadata, spec }: FleetBundle, { holdings, claims, reserved }: CandidateFacts): Holding[] {
  return objectsOf(holdings, metadata.name).filter(({ item }) => {
    const key = identityOf(item);
    if (item.origin !== 'created' || claims.wanted.has(key)) return false;
    return (spec.prune === 'All' || !holdsData(item)) && !reserved.get(key)?.some((name) => name !== metadata.name);
  });
}

function pruned(course: Course, facts: CandidateFacts): Due {
  const { bundle, sending, obstacle, blockers } = course;
  const complete = sending !== undefined && !obstacle && facts.isHealthy(course);
  const mayPrune = bundle.spec.prune !== 'None' && (complete || Boolean(blockers?.size));
  const dropped = (mayPrune ? unwanted(bundle, facts) : [])
    .filter(({ item }) => complete || blockers?.has(identityOf(item)))
    .filter(({ item }) => !(sending?.installed.rolledBack && kindIdOf(item) === CRD));
  // The member recreates an object by itself. It lists here those for which it needs a release.
  const recreated = objectsOf(facts.holdings, bundle.metadata.name).filter(({ item }) => {
    const grant = item.obsolete === 'recreate' ? facts.claims.grants.get(identityOf(item)) : undefined;
    return grant?.course === course && grant.part.rules.recreate;
  });
  const doubt = dropped.length > 0 && sending?.rendered.objects.length === 0 ? 'EmptyTemplate' : undefined;
  return { bundle, objects: [...dropped, ...recreated], doubt, complete, deferred: false };
}

/** A bundle that is leaving deletes its resources whatever `prune` says. */
function removed({ bundle, edited }: Leaving, facts: CandidateFacts): Due {
  const doubt = edited ? 'SelectorEdited' : undefined;
  return { bundle, objects: unwanted(bundle, facts), doubt, complete: true, deferred: false };
}
