import { type Dependency, dependencyKey, withNewVersion } from '../../model/record.js';
import { specHashOf } from '../../model/summary.js';
import { sameVersion, type Version, versionOf, versionOfList } from '../../model/version.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { KubeObject, Reference } from '../../platform/kube/object.js';
import { selects } from '../../platform/kube/selector.js';
import { FollowUp } from './follow-up.js';

/** Says which object or list a dependency is on. */
type Address = Pick<Dependency, 'kind' | 'namespace' | 'name' | 'selector' | 'ignoreStatus'>;

export function addressOf(target: Reference): Address {
  return { kind: kindId(target), namespace: target.metadata.namespace, name: target.metadata.name };
}

/** How a run uses a dependency. Step records store these words. */
export type Usage = 'child' | 'held' | 'read';

interface TrackedList {
  address: Address;
  items: readonly KubeObject[];
  seen: Version;
  /** Each item's resource version by UID, once the run has written to one. */
  versions?: Map<string, string>;
}

/**
 * Collects one run's dependencies for its record. Children and held objects carry over from the last run; reads do not.
 */
export class DependencyTracker {
  /** The dependencies on single objects. This map and the others are by `dependencyKey`. */
  readonly #entries = new Map<string, Dependency>();
  readonly #lists = new Map<string, TrackedList>();
  /** What this run has read, applied, kept or held, each as `<usage> <key>`. */
  readonly #touched = new Set<string>();
  /** The last run's dependencies, at the versions that the watcher saw when it queued this run. */
  readonly #watched = new Map<string, Dependency>();
  /**
   * The lists that skipped steps depend on. Their items are unknown, so the run's own writes count as changes to them.
   */
  readonly #carried = new Map<string, Dependency>();
  readonly followUp = new FollowUp();
  /** Called for each use of a dependency. The step cache sets it, to learn what a step depends on. */
  observer?: (usage: Usage, key: string) => void;

  /**
   * `previous` is from the last run's record. `changes` are those that the watcher found different or missing there.
   */
  constructor(previous: readonly Dependency[], changes: readonly Dependency[]) {
    for (const dependency of [...previous, ...changes]) {
      const key = dependencyKey(dependency);
      this.#watched.set(key, dependency);
      if (dependency.role === 'child' || dependency.role === 'held') this.#entries.set(key, dependency);
      // A created child that is gone needs neither repair nor pruning.
      if (dependency.created && dependency.seen.type === 'absent') this.#entries.delete(key);
    }
  }

  get(address: Address): Dependency | undefined {
    return this.#entries.get(dependencyKey(address));
  }

  set(dependency: Dependency): void {
    this.#entries.set(dependencyKey(dependency), dependency);
  }

  /** Records that this run still wants a child or a held object (`ctx.hold`), so that it is not given up. */
  claim(address: Address, role: 'child' | 'held'): void {
    this.#touched.add(`${role} ${dependencyKey(address)}`);
    this.observer?.(role, dependencyKey(address));
  }

  /** Records a read of a kind that is not watched. It adds no dependency, but a step may be reading a child. */
  readUnwatched(address: Address): void {
    this.observer?.('read', dependencyKey(address));
  }

  /** Makes this run depend on something that the last one read, without reading it again. */
  carryOver(dependency: Dependency): void {
    const key = dependencyKey(dependency);
    const { role, created, applied, shape, ...read } = dependency;
    if (read.name === undefined) {
      this.#carried.set(key, read);
      return;
    }
    this.#touched.add(`read ${key}`);
    if (!this.#entries.has(key)) this.#entries.set(key, read);
  }

  /** The dependencies of this run and the last, by key. Where both have one, this run's version wins. */
  known(): Map<string, Dependency> {
    return new Map([...this.#watched, ...this.dependencies().map((each) => [dependencyKey(each), each] as const)]);
  }

  /** The children or held objects that this run has not claimed. A created child needs no claim. */
  unclaimed(role: 'child' | 'held'): Dependency[] {
    return [...this.#entries]
      .filter(
        ([key, entry]) =>
          entry.role === role && !(role === 'child' && entry.created) && !this.#touched.has(`${role} ${key}`),
      )
      .map(([, entry]) => entry);
  }

  /**
   * Records that a child or a held object was given up at version `seen`. If the run has read it, it stays a
   * dependency.
   */
  disown(address: Address, seen: Version): void {
    const key = dependencyKey(address);
    const entry = this.#entries.get(key);
    if (!entry) return;
    const update = this.#touched.has(`read ${key}`) ? { role: undefined } : { role: 'pruned' as const, seen };
    this.#entries.set(key, { ...entry, applied: undefined, ...update });
  }

  withRole(role: 'child' | 'held'): Dependency[] {
    return [...this.#entries.values()].filter((entry) => entry.role === role);
  }

  /** The version that the watcher saw when it queued this run, if the last run read the same thing. */
  watchedVersion(address: Address): Version | undefined {
    return this.#watched.get(dependencyKey(address))?.seen;
  }

  /**
   * Records a read. The first version is kept: if a later read differs, the run used outdated data and another is due.
   */
  read(address: Address, object: KubeObject | undefined): void {
    const seen = versionOf(object?.metadata);
    const key = dependencyKey(address);
    const entry = this.#entries.get(key);
    const again = ['read', 'child', 'held'].some((usage) => this.#touched.has(`${usage} ${key}`));
    this.#touched.add(`read ${key}`);
    this.observer?.('read', key);
    if (!entry) this.#entries.set(key, { ...address, seen });
    else if (!again && !sameVersion(entry.seen, seen))
      this.#entries.set(key, withNewVersion(entry, seen, object && specHashOf(object)));
  }

  /** Records a list. As with `read`, the first version is kept. */
  listed(address: Address, items: readonly KubeObject[], seen: Version): void {
    const key = dependencyKey(address);
    this.observer?.('read', key);
    if (!this.#lists.has(key)) this.#lists.set(key, { address, items, seen });
  }

  /** The resource version at which this run depends on the object, alone or in a list. */
  resourceVersionOf(target: Reference): string | undefined {
    const { uid } = target.metadata;
    const seen = this.get(addressOf(target))?.seen;
    if (seen?.type === 'object' && seen.uid === (uid ?? seen.uid)) return seen.resourceVersion;
    return (
      uid &&
      this.#listsOver(target)
        .map((list) => versionsIn(list).get(uid))
        .find(Boolean)
    );
  }

  /**
   * Records the run's own write over resource version `before`. If the run had read that version, the watcher finds no
   * difference, and only `followUp` can cause another run.
   */
  wrote(object: KubeObject, before: string | undefined): void {
    const { uid, resourceVersion, labels } = object.metadata;
    this.followUp.wrote(object);
    const entry = this.get(addressOf(object));
    const replaced = versionOf(before === undefined ? undefined : { uid, resourceVersion: before });
    if (entry && sameVersion(entry.seen, replaced)) {
      this.set({ ...entry, seen: versionOf(object.metadata) });
    }
    for (const list of this.#listsOver(object)) {
      const versions = versionsIn(list);
      if (versions.get(uid) !== before) continue;
      if (selects(list.address.selector, labels)) versions.set(uid, resourceVersion);
      else versions.delete(uid);
    }
  }

  dependencies(): Dependency[] {
    const lists = [...this.#lists.values()].map(({ address, seen, versions }) => ({
      ...address,
      seen: versions && !address.ignoreStatus ? versionOfList(versions.values()) : seen,
    }));
    const listedOnly = lists.filter((list) => !this.#carried.has(dependencyKey(list)));
    return [...this.#entries.values(), ...listedOnly, ...this.#carried.values()];
  }

  #listsOver(target: Reference): TrackedList[] {
    const { kind, namespace } = addressOf(target);
    return [...this.#lists.values()].filter(
      ({ address }) => address.kind === kind && (address.namespace ?? namespace) === namespace,
    );
  }
}

function versionsIn(list: TrackedList): Map<string, string> {
  return (list.versions ??= new Map(list.items.map(({ metadata }) => [metadata.uid, metadata.resourceVersion])));
}
