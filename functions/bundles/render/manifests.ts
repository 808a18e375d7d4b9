// From a manifest as people and tools write it, to the object that a member is sent. No message quotes a value.
import type { Manifest } from 'clusterbus';
import { bytesOf, isObject, type JsonObject } from './json.js';
import { describeObject, kindIdOf, type ScopeOf } from './kinds.js';
import { inMib, LIMITS } from './limits.js';

const RESERVED_NAMESPACE = 'clusterbus-system';

export const DELIVERED_METADATA = ['name', 'namespace', 'labels', 'annotations'];
/** These belong to the cluster that an object is in. */
const OTHER_METADATA = [
  ...['finalizers', 'ownerReferences', 'generateName'],
  ...['uid', 'resourceVersion', 'generation', 'selfLink', 'managedFields'],
  ...['creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds'],
];
/** It holds a copy of the whole object, and so a Secret's data. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const API_VERSION = /^([a-z0-9][a-z0-9.-]{0,252}\/)?[a-z][a-z0-9-]{0,62}$/;
const KIND = /^[A-Z][A-Za-z0-9-]{0,62}$/;
const NAMESPACE = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
/** What every kind requires of a name. Most require more, which the member checks. */
const NAME = /^(?!\.\.?$)[^/%\p{Cc}]{1,253}$/u;

const matches = (pattern: RegExp, value: unknown): value is string => typeof value === 'string' && pattern.test(value);

/** The items of a List, or else the value itself. */
export function itemsOf(value: unknown): unknown[] {
  if (!isObject(value) || typeof value.kind !== 'string' || !value.kind.endsWith('List')) return [value];
  const { apiVersion, kind, items } = value;
  if (items === null || (kind === 'List' && items === undefined)) return [];
  if (!Array.isArray(items)) return [value];
  // The items of a list such as a ConfigMapList, as an API server sends it, have no kind of their own.
  const type = kind === 'List' ? {} : { apiVersion, kind: kind.slice(0, -'List'.length) };
  return items.flatMap((item: unknown) => itemsOf(isObject(item) ? { ...type, ...item } : item));
}

function identified(value: unknown): Manifest {
  if (!isObject(value)) throw new Error('it is not a Kubernetes object, which has apiVersion, kind and metadata');
  const { apiVersion, kind, metadata } = value;
  if (!matches(KIND, kind)) throw new Error('an object needs a kind, such as ConfigMap');
  if (!matches(API_VERSION, apiVersion)) throw new Error(`the ${kind} needs an apiVersion, such as v1 or apps/v1`);
  if (!isObject(metadata) || !matches(NAME, metadata.name))
    throw new Error(`the ${kind} needs a metadata.name: text of up to 253 characters, without / or %`);
  if (!matches(NAMESPACE, (metadata.namespace ?? '') === '' ? 'default' : metadata.namespace))
    throw new Error(`the namespace of ${kind} ${metadata.name} must be up to 63 of a-z, 0-9 and -`);
  return value as Manifest;
}

/** An API server reads a null value as empty text. */
function textMap(object: Manifest, field: 'labels' | 'annotations'): Record<string, string> {
  const map: unknown = object.metadata[field];
  if (!isObject(map)) throw new Error(`metadata.${field} of ${describeObject(object)} must be a map`);
  const entries = Object.entries(map).filter(([key]) => key !== LAST_APPLIED);
  const [wrong] = entries.find(([, value]) => value !== null && typeof value !== 'string') ?? [];
  if (wrong === undefined) return Object.fromEntries(entries.map(([key, value]) => [key, (value ?? '') as string]));
  throw new Error(
    `${JSON.stringify(wrong.slice(0, 100))} in metadata.${field} of ${describeObject(object)} must be text: ` +
      'put it in quotes, or in string() in an expression',
  );
}

function withoutData(secret: Manifest): Manifest {
  const { data, stringData, ...rest } = secret;
  const isEmpty = (value: unknown): boolean => value == null || (isObject(value) && Object.keys(value).length === 0);
  if (isEmpty(data) && isEmpty(stringData)) return rest;
  throw new Error(
    `${describeObject(secret)} has data, which a bundle must not hold. ` +
      `Keep it in a Secret in the hub's ${RESERVED_NAMESPACE}, and name that in spec.template.secrets`,
  );
}

/** Checks one object, and leaves out its status and the metadata that is not delivered. The result shares parts with `value`. */
export function cleanManifest(value: unknown): Manifest {
  const { status, ...written } = identified(value);
  const fields = Object.entries(written.metadata as JsonObject);
  const [unknown] = fields.find(([key]) => !DELIVERED_METADATA.includes(key) && !OTHER_METADATA.includes(key)) ?? [];
  if (unknown !== undefined)
    throw new Error(`${describeObject(written)}: metadata has no field ${JSON.stringify(unknown.slice(0, 100))}`);
  const kept = fields.filter(([key, item]) => item != null && item !== '' && DELIVERED_METADATA.includes(key));
  const object: Manifest = { ...written, metadata: Object.fromEntries(kept) as Manifest['metadata'] };
  for (const field of ['labels', 'annotations'] as const)
    if (field in object.metadata) object.metadata[field] = textMap(object, field);
  return kindIdOf(object) === 'Secret' ? withoutData(object) : object;
}

/** As kubectl does: a cluster-scoped object loses its namespace, and a namespaced one without any is in `default`. */
export function inItsNamespace(object: Manifest, scopeOf: ScopeOf): Manifest {
  const { namespace = 'default', ...metadata } = object.metadata;
  const scope = scopeOf(object);
  const placed: Manifest = scope
    ? { ...object, metadata: scope === 'Cluster' ? metadata : { ...metadata, namespace } }
    : object;
  if ((kindIdOf(placed) === 'Namespace' ? metadata.name : placed.metadata.namespace) !== RESERVED_NAMESPACE)
    return placed;
  throw new Error(`${describeObject(placed)}: ${RESERVED_NAMESPACE} is reserved for clusterbus. Use another namespace`);
}

/** The object's size, if a member can store it. */
export function checkedBytesOf(object: Manifest): number {
  const bytes = bytesOf(object);
  if (bytes <= LIMITS.objectBytes) return bytes;
  throw new Error(`${describeObject(object)} is larger than ${inMib(LIMITS.objectBytes)}, which a member cannot store`);
}
