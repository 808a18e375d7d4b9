// The objects of one kind on one simulated member, with the rules of an API server that a courier relies on.
import { isDeepStrictEqual } from 'node:util';
import { ApiError } from '../../src/platform/kube/api-error.js';
import { type LabelSelector, selects } from '../../src/platform/kube/selector.js';

export interface Stored {
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    uid?: string;
    resourceVersion?: string;
    creationTimestamp?: string;
    managedFields?: unknown;
  };
}

export type Filter = (object: Stored) => boolean;
type Listener = (type: 'ADDED' | 'MODIFIED' | 'DELETED', object: Stored) => void;

let version = 1;

/** All simulated members count their writes together. */
export const currentVersion = (): string => String(version);

const TERM = /^(!)?([\w./-]+)(?:(==?|!=)([\w.-]*)| (in|notin) \(([\w.,-]*)\))?$/;

export function parseSelector(text: string): LabelSelector {
  // A comma between brackets separates values, and not terms.
  const terms = text === '' ? [] : text.split(/,(?![^(]*\))/);
  return {
    matchExpressions: terms.map((term) => {
      const [, not, key, sign, value = '', word, list = ''] = TERM.exec(term) ?? [];
      if (!key) throw new ApiError(400, 'BadRequest', `the selector ${term} is not simulated`);
      if (sign) return { key, operator: sign === '!=' ? 'NotIn' : 'In', values: [value] };
      if (word) return { key, operator: word === 'in' ? 'In' : 'NotIn', values: list.split(',') };
      return { key, operator: not ? 'DoesNotExist' : 'Exists' };
    }),
  };
}

export function filterOf(namespace: string | undefined, labelSelector: string): Filter {
  const selector = parseSelector(labelSelector);
  return ({ metadata }) => (!namespace || metadata.namespace === namespace) && selects(selector, metadata.labels);
}

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A JSON merge patch, as in RFC 7386. */
function merged(target: unknown, patch: unknown): unknown {
  if (!isMap(patch)) return patch;
  const result = isMap(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) Reflect.deleteProperty(result, key);
    else result[key] = merged(result[key], value);
  }
  return result;
}

const keyOf = ({ namespace = '', name }: Stored['metadata']): string => `${namespace}/${name}`;

export class Collection {
  readonly #objects = new Map<string, Stored>();
  readonly #watches = new Map<Listener, Filter>();

  get(metadata: Stored['metadata']): Stored {
    const object = this.#objects.get(keyOf(metadata));
    if (!object) throw new ApiError(404, 'NotFound', `"${metadata.name}" not found`);
    return object;
  }

  has(metadata: Stored['metadata']): boolean {
    return this.#objects.has(keyOf(metadata));
  }

  list(filter: Filter = () => true): Stored[] {
    return [...this.#objects.values()].filter(filter);
  }

  create(object: Stored, manager: string | null): Stored {
    const { metadata } = object;
    if (this.has(metadata)) throw new ApiError(409, 'AlreadyExists', `"${metadata.name}" already exists`);
    if (metadata.uid) throw new ApiError(409, 'Conflict', `no object has the UID ${metadata.uid}`);
    const creationTimestamp = new Date().toISOString().replace(/\.\d+/, '');
    // A courier that repeats a task knows its own object by who has written the labels.
    const labels = Object.fromEntries(Object.keys(metadata.labels ?? {}).map((key) => [`f:${key}`, {}]));
    const fieldsV1 = { 'f:metadata': { 'f:labels': labels } };
    const set = {
      uid: `uid-${version}`,
      creationTimestamp,
      managedFields: [{ manager, operation: 'Apply', fieldsV1 }],
    };
    return this.#store(undefined, { ...object, metadata: { ...metadata, ...set } });
  }

  /** An apply to an object that exists is served as a merge patch too, so it removes no field. */
  patch(patch: Stored): Stored {
    const before = this.get(patch.metadata);
    for (const field of ['uid', 'resourceVersion'] as const) {
      if (patch.metadata[field] && patch.metadata[field] !== before.metadata[field])
        throw new ApiError(409, 'Conflict', `"${before.metadata.name}" has been modified`);
    }
    const after = merged(before, patch) as Stored;
    return isDeepStrictEqual(before, after) ? before : this.#store(before, after);
  }

  /** Tells of the objects written after `since`, and then of each change. Returns the function that ends the watch. */
  watch(filter: Filter, since: number, listener: Listener): () => void {
    const versionOf = ({ metadata }: Stored): number => Number(metadata.resourceVersion);
    const missed = this.list((object) => versionOf(object) > since && filter(object));
    for (const object of missed.sort((a, b) => versionOf(a) - versionOf(b))) listener('MODIFIED', object);
    this.#watches.set(listener, filter);
    return () => void this.#watches.delete(listener);
  }

  #store(before: Stored | undefined, after: Stored): Stored {
    after.metadata.resourceVersion = String(++version);
    this.#objects.set(keyOf(after.metadata), after);
    for (const [listener, filter] of this.#watches) {
      const wasSeen = before && filter(before);
      if (filter(after)) listener(wasSeen ? 'MODIFIED' : 'ADDED', after);
      else if (wasSeen) listener('DELETED', after);
    }
    return after;
  }
}
