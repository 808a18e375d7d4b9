import type { DeliveryRules, KubeObject, Manifest, Propagation, Reference } from 'clusterbus';
import { sendingRuleOf, noteOf, selectsObject } from './sending-rules.js';
import { copyOf, isChildOf, isSendable, isSendableNamespace, kindOf } from './copies.js';
import { type KeyChanges, keyChangesOf } from './hub-only-keys.js';
import { forMemberWith, rulesFor } from './object-rules.js';
import type { Sources } from './sources.js';
import { isWorkload } from './workloads.js';

/** What a member is meant to hold. */
export interface Selection {
  objects: readonly Manifest[];
  /**
   * The `keyOf`s of `objects`, and of selected children that their owner creates on the member. None of these is
   * pruned.
   */
  keys: ReadonlySet<string>;
  namespaces: number;
  adopt: (object: Manifest) => boolean;
  note: (object: Manifest) => string | undefined;
  rules: (object: Manifest) => DeliveryRules | undefined;
  /** The names of the Propagations that select one of `objects`. */
  selecting: (object: Reference) => readonly string[] | undefined;
  /** The UID of the hub's kube-system namespace. */
  source?: string;
}

export const keyOf = (object: Reference): string =>
  `${kindOf(object)} ${object.metadata.namespace ?? ''}/${object.metadata.name}`;

/** What the Propagations that select an object say about it. */
interface Options {
  names: string[];
  adopt: boolean;
  note?: string;
  keys: KeyChanges;
}

/** Such as a HorizontalPodAutoscaler, or KEDA's ScaledObject. */
interface Autoscaler extends KubeObject {
  spec?: { scaleTargetRef?: { kind?: string; name: string } };
}

const scaledKey = (kind: string, { namespace = '', name }: Reference['metadata']): string =>
  `${kind} ${namespace}/${name}`;

/** A worker caches at most this many selections for one list of namespaces. */
const MOST_SHARED = 64;

/** By the list of namespaces, and then by the Propagations' specs. */
const selections = new WeakMap<object, Map<string, { lists: Sources['lists']; selection: Selection }>>();

/**
 * Members with the same Propagations get the very same frozen objects, which `ctx.send` then hashes only once. The
 * member's labels matter only to `rules`.
 */
export function selectionOf(all: readonly Propagation[], sources: Sources, labels?: Record<string, string>): Selection {
  const propagations = all.map((each) => forMemberWith(labels, each));
  const { namespaces, lists } = sources;
  const key = JSON.stringify(propagations.map(({ metadata, spec }) => [metadata.uid, spec]));
  const shared = selections.get(namespaces) ?? new Map<string, { lists: Sources['lists']; selection: Selection }>();
  const known = shared.get(key);
  if (known?.lists.size === lists.size && [...lists].every(([kind, list]) => known.lists.get(kind) === list))
    return known.selection;
  const selection = select(propagations, sources);
  if (known || shared.size < MOST_SHARED) selections.set(namespaces, shared.set(key, { lists, selection }));
  return selection;
}

/** The union of what the Propagations select. An object is adopted if any that selects it says so. */
function select(propagations: readonly Propagation[], { namespaces, lists }: Sources): Selection {
  const sendableNamespaces = new Map(namespaces.filter(isSendableNamespace).map((each) => [each.metadata.name, each]));
  const options = new Map<Manifest, Options>();
  const rules = new Map<Manifest, DeliveryRules>();
  const keys = new Set<string>();
  const sent = new Set(propagations.flatMap(({ spec }) => spec.resources.map(kindOf)));
  const selecting = (kind: string, { metadata }: KubeObject): Propagation[] => {
    const parent = sendableNamespaces.get(metadata.namespace ?? metadata.name)?.metadata;
    return parent ? propagations.filter((each) => selectsObject(each, kind, metadata.labels, parent.labels)) : [];
  };
  const autoscaled = new Set<string>();
  for (const [kind, list] of lists)
    for (const object of list) {
      const target = (object as Autoscaler).spec?.scaleTargetRef;
      if (target && selecting(kind, object).length > 0)
        autoscaled.add(scaledKey(target.kind ?? 'Deployment', { ...object.metadata, name: target.name }));
    }
  const add = (kind: string, objects: Iterable<KubeObject>): void => {
    const known = new Map<string, Options>();
    for (const object of objects) {
      const matching = selecting(kind, object);
      if (matching.length === 0) continue;
      keys.add(keyOf(object));
      // A child is not sent if its owner's kind is, but it stays in `keys`. Any Propagation may start to send that
      // kind, and the child's sending rules would not show that edit, so the child's deletion would not be held.
      if (kind !== 'Namespace' && isChildOf(object, sent)) continue;
      const names = matching.map(({ metadata }) => metadata.name);
      const same = known.get(names.join()) ?? {
        names,
        adopt: matching.some(({ spec }) => spec.adopt),
        note: noteOf(matching.map((each) => sendingRuleOf(each, kind))),
        keys: keyChangesOf(matching),
      };
      known.set(names.join(), same);
      const copy = copyOf(object, same.keys, autoscaled.has(scaledKey(object.kind, object.metadata)));
      options.set(copy.manifest, same);
      const stated = rulesFor(object, matching);
      const joined = { ...copy.rules, ...stated, ...(isWorkload(object) && { health: {} }) };
      if (stated.keep && copy.rules.keep) joined.keep = [...copy.rules.keep, ...stated.keep];
      if (Object.keys(joined).length > 0) rules.set(copy.manifest, joined);
    }
  };
  add('Namespace', sendableNamespaces.values());
  const count = options.size;
  for (const [kind, list] of lists) add(kind, list.filter(isSendable));

  const objects = Object.freeze([...options.keys()]);
  return {
    objects,
    keys,
    namespaces: count,
    adopt: (object) => options.get(object)?.adopt === true,
    note: (object) => options.get(object)?.note,
    rules: (object) => rules.get(object),
    selecting: (object) => options.get(object as Manifest)?.names,
    source: namespaces.find(({ metadata }) => metadata.name === 'kube-system')?.metadata.uid,
  };
}
