// Finds the objects that each bundle would delete from a member. verdict.ts then judges whether it may.
import type { FleetBundle, InventoryItem } from 'clusterbus';
import type { RenderedObject } from '../render/index.js';
import { CRD, groupOf, holdsData, identityOf, kindIdOf } from '../render/kinds.js';
import type { Claims } from './claims.js';
import type { Course } from './course.js';
import { type Holding, type Holdings, objectsOf } from './holdings.js';
import type { Leaving } from './removal.js';

/** Why a bundle's deletions may be a mistake. */
export type Doubt = 'EmptyTemplate' | 'SelectorEdited' | 'BundleRecreated' | 'PossibleRename';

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
  /** The bundles that have yet to reach the member, and whose objects are not all known. */
  unreadable: readonly string[];
}

/** One for each bundle that selects the member or is leaving it. */
export function findCandidates(facts: CandidateFacts): Due[] {
  const all = [
    ...facts.courses.map((course) => pruned(course, facts)),
    ...facts.leaving.map((each) => removed(each, facts)),
  ];
  const going = new Map(all.flatMap((due) => due.objects.map(({ item }) => [item, due] as const)));
  const managed = facts.holdings.inventory.objects.filter(({ origin }) => origin !== 'theirs');
  const crds = facts.holdings.inventory.objects.filter((item) => kindIdOf(item) === CRD);
  return all.map((due) => {
    let deferred = false;
    const objects = due.objects.filter(({ item }) => {
      const others = holdsData(item)
        ? managed.filter((each) => going.get(each) !== due && goesWith(each, item, crds))
        : [];
      deferred ||= others.length > 0 && others.every((each) => going.has(each));
      return others.length === 0;
    });
    const isOlder = objects.some(({ note }) => note.uid !== due.bundle.metadata.uid);
    return { ...due, objects, deferred, doubt: due.doubt ?? (isOlder ? 'BundleRecreated' : undefined) };
  });
}

/**
 * Whether deleting `container` may delete `object` too. A CRD's name tells only the group of its kind, and a plural. So an
 * object of that group counts, unless it is plainly of another of the member's `crds`.
 */
function goesWith(object: InventoryItem, container: InventoryItem, crds: readonly InventoryItem[]): boolean {
  const { name } = container.metadata;
  if (kindIdOf(container) === CRD) {
    const isOfAnother = !isNamedFor(container, object) && crds.some((crd) => isNamedFor(crd, object));
    return isOfGroup(container, object) && !isOfAnother;
  }
  if (kindIdOf(container) !== 'Namespace') return false;
  return object.metadata.namespace === name || identityOf(object) === identityOf(container);
}

const isOfGroup = ({ metadata: { name } }: InventoryItem, object: InventoryItem): boolean =>
  groupOf(object) === name.slice(name.indexOf('.') + 1);

/** A plural nearly always begins as its kind does: `policies` as `Policy`. Some have dashes between their words. */
const isNamedFor = (crd: InventoryItem, object: InventoryItem): boolean =>
  isOfGroup(crd, object) && crd.metadata.name.replaceAll('-', '').startsWith(object.kind.toLowerCase().slice(0, -2));

/** The objects that the bundle created, that no bundle wants now, and that no other bundle is about to take. */
function unwanted({ metadata, spec }: FleetBundle, { holdings, claims, reserved }: CandidateFacts): Holding[] {
  return objectsOf(holdings, metadata.name).filter(({ item }) => {
    const key = identityOf(item);
    if (item.origin !== 'created' || claims.wanted.has(key)) return false;
    return (spec.prune === 'All' || !holdsData(item)) && !reserved.get(key)?.some((name) => name !== metadata.name);
  });
}

function pruned(course: Course, facts: CandidateFacts): Due {
  const { bundle, sending, obstacle, behind, blockers } = course;
  const complete = sending !== undefined && !obstacle && facts.isHealthy(course);
  const mayPrune = bundle.spec.prune !== 'None' && (complete || Boolean(blockers?.size));
  const dropped = (mayPrune ? unwanted(bundle, facts) : [])
    .filter(({ item }) => complete || blockers?.has(identityOf(item)))
    // It may have a part of a later revision already, as after a restore of the hub.
    .filter(({ item }) => !(behind && facts.reserved.has(identityOf(item))))
    .filter(({ item }) => !(sending?.installed.rolledBack && kindIdOf(item) === CRD));
  // The member recreates an object by itself. It lists here those for which it needs a release.
  const recreated = objectsOf(facts.holdings, bundle.metadata.name).filter(({ item }) => {
    const grant = item.obsolete === 'recreate' ? facts.claims.grants.get(identityOf(item)) : undefined;
    return grant?.course === course && grant.part.rules.recreate;
  });
  const doubt = dropped.length > 0 && isEmptied(sending?.rendered.objects ?? [], dropped) ? 'EmptyTemplate' : undefined;
  return { bundle, objects: [...dropped, ...recreated], doubt, complete, deferred: false };
}

/** Whether `manifests` now gives nothing. A bundle that only ever had `secrets` may still exchange those. */
function isEmptied(left: readonly RenderedObject[], dropped: readonly Holding[]): boolean {
  if (left.some(({ implied, rules }) => !implied && !rules.secret)) return false;
  return left.length === 0 || dropped.some(({ item }) => !['Secret', 'Namespace'].includes(kindIdOf(item)));
}

/** A bundle that is leaving deletes its resources even with `prune: None`. */
function removed({ bundle, edited }: Leaving, facts: CandidateFacts): Due {
  const doubt = edited ? 'SelectorEdited' : facts.unreadable.length > 0 ? 'PossibleRename' : undefined;
  return { bundle, objects: unwanted(bundle, facts), doubt, complete: true, deferred: false };
}
