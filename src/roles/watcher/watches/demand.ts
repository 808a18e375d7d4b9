import { Namespace } from '../../../api/core.js';
import { MemberCluster } from '../../../api/member-cluster.js';
import type { FunctionRegistration } from '../../../api/registration.js';
import { kindId, type KindName, kindOfId } from '../../../platform/kube/kind-name.js';
import type { Filter } from '../../../sdk/filter.js';

/** Describes one watch that the registered functions need. */
export interface Demand extends KindName {
  /** Whether to watch whole objects, and not just their metadata. */
  whole: boolean;
  /** Whether to watch every object of the kind, and not just functions' children. */
  all: boolean;
  /** If set, an object is published whole only if it passes one of these. */
  filters?: Filter[];
  /** The field paths of the expiry times to keep for each object, for metrics. */
  times?: string[];
}

/** The key of a kind's main watch. An object's metadata is the same in every version, so one watch serves for that. */
export const mainKey = kindId;

/** The key of an extra watch. Versions of a kind differ in content, so each that a function is `on` needs its own. */
export const versionKey = (kind: KindName): string => `${kindId(kind)} ${kind.apiVersion}`;

/**
 * Returns the watches that these functions need, by key. Each kind has one under its `mainKey`, which publishes its
 * events. `read` has the ids of further kinds that runs have read.
 */
export function demands(registrations: FunctionRegistration[], read: Iterable<string>): Map<string, Demand> {
  const wanted = new Map<string, Demand>();
  const want = (name: KindName, whole: boolean, all: boolean, key = mainKey(name)): void => {
    const before = wanted.get(key);
    wanted.set(key, {
      kind: name.kind,
      apiVersion: before && !before.apiVersion.endsWith('*') ? before.apiVersion : name.apiVersion,
      whole: (whole || before?.whole === true) && kindId(name) !== 'Secret',
      all: all || before?.all === true,
    });
  };
  const specs = registrations.toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1)).map(({ spec }) => spec);

  for (const kind of [MemberCluster, Namespace]) want(kind, true, true);
  for (const { on } of specs) {
    want(on, true, true);
    if (!on.apiVersion.endsWith('*') && wanted.get(mainKey(on))?.apiVersion !== on.apiVersion)
      want(on, true, true, versionKey(on));
  }
  // Any version shows an object's metadata, so these never displace the version that a function is `on`.
  const anyVersion = (name: KindName): KindName => wanted.get(mainKey(name)) ?? name;
  for (const { watches, owns } of specs) {
    for (const watch of watches) want(anyVersion(watch), watch.whole, true);
    for (const kind of owns) want(anyVersion(kind), false, false);
  }
  for (const id of read) want(kindOfId(id), false, true);
  const alwaysWhole = [
    MemberCluster,
    Namespace,
    ...specs.flatMap(({ watches }) => watches.filter(({ whole }) => whole)),
  ];
  const unfiltered = new Set([...alwaysWhole, ...specs.flatMap(({ on, filter }) => (filter ? [] : on))].map(mainKey));
  for (const { on, filter } of specs) {
    const demand = wanted.get(mainKey(on));
    if (demand && filter && !unfiltered.has(mainKey(on))) demand.filters = [...(demand.filters ?? []), filter];
  }
  for (const { on, expires } of specs) {
    const demand = wanted.get(versionKey(on)) ?? wanted.get(mainKey(on));
    if (demand && expires) demand.times = [...(demand.times ?? []), ...Object.values(expires)];
  }
  return wanted;
}
