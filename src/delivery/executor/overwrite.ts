// Writes an object without server-side apply, for what that cannot do. It refuses a list in which two items have one
// key, such as a repeated variable. And it only adds to what others own, so it cannot undo an edit such as a changed
// port number in a Service: the result has two ports of one name.
import type { Kube, WriteOptions } from '../../platform/kube/kube.js';
import { childrenByStep, type Fields, isWhole, itemStepsIn, partIn } from '../../platform/kube/managed-fields.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import { childOf, isObject, pointerTo } from '../../platform/text/json-pointer.js';

/**
 * Picks what to remove among the member's fields and list items that the manifest lacks. `path` is written as in an API
 * server's refusals, such as `spec.ports[0].name`. An item's is that of its list, followed by `[]`.
 */
export type Removes = (path: string) => boolean;

/** The fields at one place that we own, that others do, and that anyone does. */
export type Owners = Partial<Record<'own' | 'others' | 'all', Fields>>;

const below = ({ own, others, all }: Owners, step: string): Owners => ({
  own: own?.[step],
  others: others?.[step],
  all: all?.[step],
});

/** What server-side apply would make of the member's value, less what `removes` picks. */
export function merged(wanted: unknown, live: unknown, owners: Owners, removes: Removes, path = ''): unknown {
  const { own, all } = owners;
  if (all && isWhole(all) && path) return wanted;
  if (Array.isArray(wanted) && Array.isArray(live) && all) {
    const [stepOf, present] = [itemStepsIn(all), childrenByStep(live, all)];
    const steps = wanted.map(stepOf);
    const items = wanted.map((item: unknown, index) => {
      const step = steps[index];
      const isSingle = step !== undefined && steps.indexOf(step) === steps.lastIndexOf(step);
      return isSingle ? merged(item, present.get(step), below(owners, step), removes, `${path}[${index}]`) : item;
    });
    const isTheirs = (step?: string): boolean => step === undefined || (!own?.[step] && !steps.includes(step));
    return removes(`${path}[]`) ? items : [...items, ...(live as unknown[]).filter((item) => isTheirs(stepOf(item)))];
  }
  if (!isObject(wanted) || !isObject(live)) return wanted;
  const entries = Object.keys({ ...live, ...wanted }).map((key): [string, unknown] => {
    const [at, inner] = [path ? `${path}.${key}` : key, below(owners, `f:${key}`)];
    const [sent, found] = [childOf(wanted, key), childOf(live, key)];
    if (sent !== undefined) return [key, merged(sent, found, inner, removes, at)];
    if (at !== 'status' && !at.startsWith('metadata') && removes(at)) return [key, undefined];
    return [key, inner.own ? inner.others && partIn(found, inner.others) : found];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Replaces the content, labels and annotations of this version of an object. An executor may patch, but not update. */
export function overwrite(kube: Kube, live: KubeObject, next: Manifest, options: WriteOptions): Promise<KubeObject> {
  const { apiVersion, kind, metadata, status, ...content } = { ...live, ...next } as Manifest;
  const { labels = {}, annotations = {} } = metadata;
  const patch = [
    { op: 'replace', path: '/metadata/resourceVersion', value: live.metadata.resourceVersion },
    { op: 'add', path: '/metadata/labels', value: labels },
    { op: 'add', path: '/metadata/annotations', value: annotations },
    ...Object.entries(content).map(([key, value]) =>
      Object.hasOwn(next, key)
        ? { op: 'add', path: pointerTo('', key), value }
        : { op: 'remove', path: pointerTo('', key) },
    ),
  ];
  return kube.patch(live, patch, { ...options, strict: true });
}
