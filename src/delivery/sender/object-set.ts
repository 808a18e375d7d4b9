import { PermanentError } from '../../platform/errors.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Manifest } from '../../platform/kube/object.js';
import { digest } from '../../platform/text/json.js';
import type { SendOptions } from '../../sdk/delivery.js';
import { objectKey, requestDigest } from '../wire/inventory-report.js';
import { LONGEST_NOTE, TaskHeader } from '../wire/tasks.js';

export interface Entry {
  /** Identifies the object, and sorts in the order of sending. */
  key: string;
  object: Manifest;
  method: 'POST' | 'DELETE';
  /** The task headers that depend on this object. */
  headers: Record<string, string>;
  /** A digest of what is requested for the object: its content and options, or its deletion. */
  requested: string;
  /** The object as JSON, once a task has needed it. */
  body?: Uint8Array;
}

/** The objects of one `ctx.send`, in the order of sending. An object's index in that order is called its position. */
export interface ObjectSet {
  /** The digest of the index, so that members with the same objects have the same set. */
  id: string;
  entries: readonly Entry[];
  /** For each position, a line that changes when the object does. */
  index: readonly string[];
  /** Their `kindId`s. */
  kinds: ReadonlySet<string>;
}

/** Kinds that other objects depend on are sent first. */
const FIRST = ['Namespace', 'CustomResourceDefinition.apiextensions.k8s.io'];

// Only frozen arrays and objects are cached, because anything else may have been changed since.
const sets = new WeakMap<object, { adopts: unknown; note: unknown; set: ObjectSet }[]>();
const hashes = new WeakMap<object, string>();
const [ALL, NONE] = [() => true, () => false];
const MOST_REMEMBERED = 8;
/** JetStream takes 64 kB of headers in all. */
const LONGEST_HEADER = 60_000;

export function setOf(objects: readonly Manifest[], { adopt, note, remove }: SendOptions): ObjectSet {
  if (typeof objects?.map !== 'function') throw new PermanentError('ctx.send takes an array of objects');
  const adopts = typeof adopt === 'function' ? adopt : adopt ? ALL : NONE;
  const known = Object.isFrozen(objects) ? (sets.get(objects) ?? []) : undefined;
  let set = known?.find((each) => each.adopts === adopts && each.note === note)?.set;
  if (!set) {
    set = compute(objects, adopts, note);
    if (known) sets.set(objects, [{ adopts, note, set }, ...known].slice(0, MOST_REMEMBERED));
  }
  return remove?.objects.length ? withRemovals(set, remove) : set;
}

function compute(
  objects: readonly Manifest[],
  adopts: (object: Manifest) => boolean,
  noteOf: SendOptions['note'],
): ObjectSet {
  const namespaces = new Set(objects.filter((each) => each?.kind === 'Namespace').map((each) => each.metadata?.name));
  const entries = objects
    .map((object): Entry => {
      const [key, adopt, note = ''] = [keyOf(object), adopts(object), noteOf?.(object)];
      // The buffer replaces half a surrogate pair, which cannot be encoded.
      const encoded = note && encodeURIComponent(Buffer.from(note).toString());
      if (note.length > LONGEST_NOTE || encoded.length > LONGEST_HEADER)
        throw new PermanentError(`the note on ${object.kind} ${object.metadata.name} is over 8 kB: shorten it`);
      const headers = {
        ...(adopt && { [TaskHeader.adopt]: 'true' }),
        ...(note && { [TaskHeader.note]: encoded }),
        ...(namespaces.has(object.metadata.namespace ?? '') && { [TaskHeader.within]: 'true' }),
      };
      return { key, object, method: 'POST', headers, requested: requestDigest(hashOf(object), adopt, note) };
    })
    .sort(byKey);
  const twice = entries.find(({ key }, position) => key === entries[position + 1]?.key)?.object;
  if (twice) throw new PermanentError(`ctx.send was given ${twice.kind} ${twice.metadata.name} twice: give it once`);
  const index = entries.map(lineOf);
  return { id: digest(index, 24), entries, index, kinds: new Set(objects.map(kindId)) };
}

/** Deletions go last, and in reverse: a namespace after what is in it. */
function withRemovals(set: ObjectSet, { objects, limit, release }: NonNullable<SendOptions['remove']>): ObjectSet {
  if (!Number.isSafeInteger(limit) || limit < 0 || !/^[a-z0-9-]{1,63}$/.test(release ?? 'none'))
    throw new PermanentError('remove needs a whole number as its limit, and a DNS label as its release');
  const headers: Entry['headers'] = release ? { [TaskHeader.release]: release } : { [TaskHeader.limit]: String(limit) };
  const sent = new Set(set.entries.map(({ key }) => key));
  const removals = objects.map(({ apiVersion, kind, metadata: { name, namespace, uid } }): Entry => {
    const metadata = { name, namespace, uid };
    const object = { apiVersion, kind, metadata };
    const key = keyOf(object);
    if (sent.has(key)) throw new PermanentError(`ctx.send was given ${kind} ${name} both to send and to remove`);
    return { key, object, method: 'DELETE', headers, requested: `delete ${digest([uid, headers])}` };
  });
  const entries = [...set.entries, ...removals.sort(byKey).reverse()];
  const index = entries.map(lineOf);
  return { id: digest(index, 24), entries, index, kinds: set.kinds };
}

const byKey = (a: Entry, b: Entry): number => (a.key < b.key ? -1 : 1);
const lineOf = ({ key, requested }: Entry): string => `${key} ${requested}`;

function keyOf(object: Manifest): string {
  if (
    ![object?.apiVersion, object?.kind, object?.metadata?.name].every((field) => field && typeof field === 'string')
  ) {
    throw new PermanentError('each object for ctx.send needs apiVersion, kind and metadata.name');
  }
  const kind = kindId(object);
  const rank = FIRST.includes(kind) ? FIRST.indexOf(kind) : FIRST.length;
  return `${rank} ${objectKey(object)}`;
}

function hashOf(object: Manifest): string {
  const hash = hashes.get(object) ?? digest(object);
  if (Object.isFrozen(object)) hashes.set(object, hash);
  return hash;
}

/** How one set became another. */
export interface Transition {
  /** For each old position, the new one; -1 if that object changed or left. */
  moved: Int32Array;
  /** The new positions of objects that changed or came. */
  arrived: number[];
}

export function transition(before: readonly string[], after: readonly string[]): Transition {
  const unmatched = new Map(after.map((line, position) => [line, position]));
  const moved = Int32Array.from(before, (line) => {
    const position = unmatched.get(line) ?? -1;
    unmatched.delete(line);
    return position;
  });
  return { moved, arrived: [...unmatched.values()] };
}

/** Splits items, in order, into chunks of at most `count` items and `bytes` bytes. A larger item stands alone. */
export function chunked<T>(
  items: readonly T[],
  size: (item: T) => number,
  most: { count: number; bytes: number },
): T[][] {
  const chunks: T[][] = [];
  let used = 0;
  for (const item of items) {
    const [last, bytes] = [chunks.at(-1), size(item)];
    const fits = last !== undefined && last.length < most.count && used + bytes <= most.bytes;
    if (fits) last.push(item);
    else chunks.push([item]);
    used = fits ? used + bytes : bytes;
  }
  return chunks;
}
