// Reads `metadata.managedFields`, in which an API server records who wrote each field of an object.
import { parseJson } from '../text/exact-json.js';
import { childOf, isObject } from '../text/json-pointer.js';
import type { KubeObject } from './object.js';

/**
 * A set of fields, as a tree of steps: `f:NAME` to a field, `k:KEYS` to the item of a list that has those keys, and
 * `v:VALUE` to the item of a set. A node with no steps stands for its whole value. The step `.` stands for a map or an
 * item without what is in it.
 */
export interface Fields {
  [step: string]: Fields;
}

export interface FieldManager {
  manager?: string;
  operation?: string;
  apiVersion?: string;
  subresource?: string;
  time?: string;
  fieldsV1?: Fields;
}

export const managersOf = ({ metadata }: KubeObject): FieldManager[] =>
  (metadata as { managedFields?: FieldManager[] }).managedFields ?? [];

const SERVERS = new Set([
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubelet',
  'cloud-controller-manager',
  'k3s',
  'cluster-policy-controller',
  'openshift-controller-manager',
]);

/** Whether it is part of the cluster itself, or wrote through a subresource that describes this one copy. */
export const isServer = ({ manager = '', subresource }: FieldManager): boolean =>
  SERVERS.has(manager) ||
  manager.startsWith('openshift.io/') ||
  subresource === 'status' ||
  subresource === 'ephemeralcontainers';

export const isWhole = (fields: Fields): boolean => Object.keys(fields).length === 0;

export function fieldsOfAll(managers: readonly FieldManager[]): Fields {
  return managers.reduce<Fields>((all, { fieldsV1 = {} }) => (isWhole(all) ? fieldsV1 : union(all, fieldsV1)), {});
}

function union(a: Fields, b: Fields): Fields {
  const both = Object.entries(b).map(([step, theirs]): [string, Fields] => {
    const ours = a[step];
    if (!ours) return [step, theirs];
    return [step, { ...(isWhole(ours) !== isWhole(theirs) && { '.': {} }), ...union(ours, theirs) }];
  });
  return { ...a, ...Object.fromEntries(both) };
}

/** A manifest may leave a key to its default, and that of `protocol` tells two items apart. */
const hasKey = (item: unknown, name: string, value: unknown): boolean =>
  (childOf(item, name) ?? (name === 'protocol' ? 'TCP' : value)) === value;

/** What a `k:` or `v:` step holds. */
export const keysIn = (step: string): unknown => parseJson(step.slice(2));

/** Returns a function that gives the step to an item of a list, if these fields have one. */
export function itemStepsIn(fields: Fields = {}): (item: unknown) => string | undefined {
  const steps = Object.keys(fields).flatMap((step) => (/^[kv]:/.test(step) ? [{ step, keys: keysIn(step) }] : []));
  return (item) =>
    steps.find(({ keys }) =>
      isObject(keys) ? Object.entries(keys).every(([name, value]) => hasKey(item, name, value)) : keys === item,
    )?.step;
}

/** The values that the steps of these fields lead to. */
export function childrenByStep(value: unknown, fields: Fields): Map<string | undefined, unknown> {
  if (isObject(value)) return new Map(Object.entries(value).map(([key, child]) => [`f:${key}`, child]));
  const stepOf = itemStepsIn(fields);
  return new Map(Array.isArray(value) ? value.map((item) => [stepOf(item), item]) : []);
}

/** The part of a value that is in these fields. Lists keep their order. */
export function partIn(value: unknown, fields: Fields): unknown {
  if (isWhole(fields)) return value;
  if (Array.isArray(value)) {
    const stepOf = itemStepsIn(fields);
    return value.flatMap((item: unknown) => {
      const step = stepOf(item);
      if (step === undefined) return [];
      const part = partIn(item, fields[step] ?? {});
      return [isObject(part) ? { ...(keysIn(step) as object), ...part } : part];
    });
  }
  if (!isObject(value)) return value;
  const entries = Object.entries(value).flatMap(([key, child]): [string, unknown][] => {
    const inner = fields[`f:${key}`];
    return inner ? [[key, partIn(child, inner)]] : [];
  });
  return Object.fromEntries(entries);
}
