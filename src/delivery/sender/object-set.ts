import { PermanentError } from '../../platform/errors.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Manifest } from '../../platform/kube/object.js';
import { digest } from '../../platform/text/json.js';
import type { DeliveryRules, SendOptions } from '../../sdk/delivery.js';
import { objectKey, requestDigest } from '../wire/inventory-report.js';
import { ruleNeedingLevel, rulesDigest, rulesSchema, withFilled } from '../wire/object-rules.js';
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
  rules?: DeliveryRules;
  /** The object and its rules as JSON, once a task has needed them. */
  encoded?: { body: Uint8Array; rules: Uint8Array };
  /** Why it cannot be sent. */
  refusal?: string;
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
const sets = new WeakMap<object, { adopts: unknown; note: unknown; rules: unknown; set: ObjectSet }[]>();
const hashes = new WeakMap<object, string>();
const [ALL, NONE] = [() => true, () => false];
const MOST_REMEMBERED = 8;
/** JetStream takes 64 kB of headers in all. */
const LONGEST_HEADER = 60_000;

export function setOf(objects: readonly Manifest[], { adopt, note, rules, remove }: SendOptions): ObjectSet {
  if (typeof objects?.map !== 'function') throw new PermanentError('ctx.send takes an array of objects');
  const adopts = typeof adopt === 'function' ? adopt : adopt ? ALL : NONE;
  const known = Object.isFrozen(objects) ? (sets.get(objects) ?? []) : undefined;
  let set = known?.find((each) => each.adopts === adopts && each.note === note && each.rules === rules)?.set;
  if (!set) {
    set = compute(objects, adopts, note, rules);
    if (known) sets.set(objects, [{ adopts, note, rules, set }, ...known].slice(0, MOST_REMEMBERED));
  }
  return remove?.objects.length ? withRemovals(set, remove) : set;
}

function compute(
  objects: readonly Manifest[],
  adopts: (object: Manifest) => boolean,
  noteOf: SendOptions['note'],
  rulesOf: SendOptions['rules'],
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
      const rules = checked(rulesOf?.(object), object);
      const requested = requestDigest(hashOf(object), adopt, note, rulesDigest(rules));
      return { key, object, method: 'POST', headers, requested, rules };
    })
    .sort(byKey);
  const twice = entries.find(({ key }, position) => key === entries[position + 1]?.key)?.object;
  if (twice) throw new PermanentError(`ctx.send was given ${twice.kind} ${twice.metadata.name} twice: give it once`);
  const index = entries.map(lineOf);
  return { id: digest(index, 24), entries, index, kinds: new Set(objects.map(kindId)) };
}

/** Made once, because zod compiles a schema when it is first used. */
const strictRules = rulesSchema.strict();

function checked(rules: DeliveryRules | undefined, { kind, metadata }: Manifest): DeliveryRules | undefined {
  if (!rules) return undefined;
  const { data, error } = strictRules.safeParse(rules);
  const [issue] = error?.issues ?? [];
  if (issue)
    throw new PermanentError(`the rules of ${kind} ${metadata.name}: ${[...issue.path, issue.message].join(' ')}`);
  return data;
}

const withoutRules = new WeakMap<ObjectSet, ObjectSet>();

/** A set as an executor of this level gets it. Its id and positions are the same. */
export function forLevel(set: ObjectSet, level: number | undefined): ObjectSet {
  if (level !== 0) return set;
  const known = withoutRules.get(set) ?? { ...set, entries: set.entries.map(entryWithoutRules) };
  withoutRules.set(set, known);
  return known;
}

function entryWithoutRules(entry: Entry): Entry {
  const { key, method, headers, rules } = entry;
  if (!rules) return entry;
  const needed = ruleNeedingLevel(entry.object, rules);
  if (needed) return { ...entry, refusal: `its agent or courier is too old to follow ${needed}: upgrade that` };
  const object = withFilled(entry.object, rules);
  const note = decodeURIComponent(headers[TaskHeader.note] ?? '');
  return { key, object, method, headers, requested: requestDigest(hashOf(object), TaskHeader.adopt in headers, note) };
}

/**
 * Deletions go last, and in reverse: a namespace after what is in it. An object that is both sent and removed is being
 * replaced. It is sent by a later call, once the inventory no longer lists the one to remove.
 */
function withRemovals(set: ObjectSet, { objects, limit, release }: NonNullable<SendOptions['remove']>): ObjectSet {
  if (!Number.isSafeInteger(limit) || limit < 0 || !/^[a-z0-9-]{1,63}$/.test(release ?? 'none'))
    throw new PermanentError('remove needs a whole number as its limit, and a DNS label as its release');
  const headers: Entry['headers'] = release ? { [TaskHeader.release]: release } : { [TaskHeader.limit]: String(limit) };
  const removals = objects.map(({ apiVersion, kind, metadata: { name, namespace, uid } }): Entry => {
    const metadata = { name, namespace, uid };
    const object = { apiVersion, kind, metadata };
    const key = keyOf(object);
    return { key, object, method: 'DELETE', headers, requested: `delete ${digest([uid, headers])}` };
  });
  const removed = new Set(removals.map(({ key }) => key));
  const entries = [...set.entries.filter(({ key }) => !removed.has(key)), ...removals.sort(byKey).reverse()];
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
