import { PermanentError } from '../../platform/errors.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Manifest, Reference } from '../../platform/kube/object.js';
import { digest } from '../../platform/text/json.js';
import type { DeliveryRules, SendOptions } from '../../sdk/delivery.js';
import { hasSecretData, isSecret } from '../executor/special-kinds.js';
import { objectKey, requestDigest } from '../wire/inventory-report.js';
import { ruleNeedingLevel, rulesDigest, rulesSchema, withFilled } from '../wire/object-rules.js';
import { LONGEST_NOTE, TaskHeader } from '../wire/tasks.js';

export interface Entry {
  /** Identifies the object, and sorts in the order of sending. */
  key: string;
  object: Manifest;
  method: 'POST' | 'DELETE' | 'UNLINK';
  stage?: number;
  /** It needs `Destination.extended`. */
  extended?: boolean;
  /** The task headers that depend on this object. */
  headers: Record<string, string>;
  /** A digest of what is requested for the object: its content and options, or its deletion. */
  requested: string;
  rules?: DeliveryRules;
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
  /** See `SendOptions.anyKind`. */
  anyKind: boolean;
}

/** Kinds that other objects depend on are sent first. */
const FIRST = ['Namespace', 'CustomResourceDefinition.apiextensions.k8s.io'];

// Only frozen arrays and objects are cached, because anything else may have been changed since.
const sets = new WeakMap<object, { options: unknown[]; set: ObjectSet }[]>();
const hashes = new WeakMap<object, string>();
const MOST_REMEMBERED = 8;
/** JetStream takes 64 kB of headers in all. */
const LONGEST_HEADER = 60_000;

export function setOf(objects: readonly Manifest[], options: SendOptions): ObjectSet {
  if (typeof objects?.map !== 'function') throw new PermanentError('ctx.send takes an array of objects');
  const { adopt = false, note, rules, stage, anyKind = false } = options;
  const used = [adopt, note, rules, stage, anyKind];
  const known = Object.isFrozen(objects) ? (sets.get(objects) ?? []) : undefined;
  let set = known?.find((each) => each.options.every((option, index) => option === used[index]))?.set;
  if (!set) {
    set = compute(objects, options);
    if (known) sets.set(objects, [{ options: used, set }, ...known].slice(0, MOST_REMEMBERED));
  }
  return withRemovals(set, options);
}

function compute(objects: readonly Manifest[], options: SendOptions): ObjectSet {
  const { adopt: adopts, note: noteOf, rules: rulesOf, stage: stageOf, anyKind = false } = options;
  // An add-on's objects also go into a namespace that is the member's own, such as kube-system.
  const namespaces = new Set(
    anyKind ? [] : objects.filter((each) => each?.kind === 'Namespace').map((each) => each.metadata?.name),
  );
  const seen = new Set<string>();
  const entries = objects
    .map((object): Entry => {
      const { key, stage } = placeOf(object, stageOf);
      if (seen.size === seen.add(objectKey(object)).size)
        throw new PermanentError(`ctx.send was given ${object.kind} ${object.metadata.name} twice: give it once`);
      const adopt = typeof adopts === 'function' ? adopts(object) : Boolean(adopts);
      const note = noteOf?.(object) ?? '';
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
      if (hasSecretData(object) || (isSecret(object) && !anyKind && !rules?.secret))
        throw new PermanentError('ctx.send refuses Secrets: they never travel on the bus');
      return {
        key,
        object,
        method: 'POST',
        stage,
        extended: anyKind || isSecret(object) || undefined,
        headers,
        requested,
        rules,
      };
    })
    .sort(byKey);
  const index = entries.map(lineOf);
  return { id: digest(index, 24), entries, index, kinds: new Set(objects.map(kindId)), anyKind };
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
  const refuse = (entry: Entry): Entry => ({ ...entry, refusal: tooOld('take bundles') });
  const known = withoutRules.get(set) ?? { ...set, entries: set.entries.map(set.anyKind ? refuse : entryWithoutRules) };
  withoutRules.set(set, known);
  return known;
}

export const tooOld = (what: string): string => `its agent or courier is too old to ${what}: upgrade that`;

function entryWithoutRules(entry: Entry): Entry {
  const { key, method, stage, headers, rules } = entry;
  if (!rules) return entry;
  const needed = ruleNeedingLevel(entry.object, rules);
  if (needed) return { ...entry, refusal: tooOld(`follow ${needed}`) };
  const object = withFilled(entry.object, rules);
  const note = decodeURIComponent(headers[TaskHeader.note] ?? '');
  return {
    key,
    object,
    method,
    stage,
    headers,
    requested: requestDigest(hashOf(object), TaskHeader.adopt in headers, note),
  };
}

/**
 * Deletions go last, and in reverse: a namespace after what is in it. An object that is both sent and removed is being
 * replaced. It is sent by a later call, once the inventory no longer lists the one to remove.
 */
export function withRemovals(set: ObjectSet, { remove, stage: stageOf }: SendOptions): ObjectSet {
  if (!remove?.objects.length) return set;
  const { objects, limit, release } = remove;
  if (!Number.isSafeInteger(limit) || limit < 0 || !/^[a-z0-9-]{1,63}$/.test(release ?? 'none'))
    throw new PermanentError('remove needs a whole number as its limit, and a DNS label as its release');
  const headers: Entry['headers'] = release ? { [TaskHeader.release]: release } : { [TaskHeader.limit]: String(limit) };
  const removals = objects.map((reference): Entry => {
    const { key, stage } = placeOf(reference, stageOf);
    const { name, namespace, uid } = reference.metadata;
    const object = { apiVersion: reference.apiVersion, kind: reference.kind, metadata: { name, namespace, uid } };
    const extended = set.anyKind || isSecret(object);
    return { key, object, method: 'DELETE', stage, extended, headers, requested: `delete ${digest([uid, headers])}` };
  });
  const removed = new Set(objects.map(objectKey));
  const entries = [
    ...set.entries.filter(({ object }) => !removed.has(objectKey(object))),
    ...removals.sort(byKey).reverse(),
  ];
  const index = entries.map(lineOf);
  return { ...set, id: digest(index, 24), entries, index };
}

/** Adds the end of the sender's claim on each of these objects that the set neither sends nor removes. */
export function withClaimsEnded(set: ObjectSet, objects: readonly Reference[]): ObjectSet {
  if (objects.length === 0) return set;
  const taken = new Set(set.entries.map(({ object }) => objectKey(object)));
  const added = objects.flatMap((reference): Entry[] => {
    const { key } = placeOf(reference, undefined);
    if (taken.size === taken.add(objectKey(reference)).size) return [];
    const { name, namespace, uid = '' } = reference.metadata;
    const object = { apiVersion: reference.apiVersion, kind: reference.kind, metadata: { name, namespace } };
    return [{ key, object, method: 'UNLINK', extended: true, headers: {}, requested: `unlink ${uid}` }];
  });
  if (added.length === 0) return set;
  const entries = [...set.entries, ...added.sort(byKey)];
  const index = entries.map(lineOf);
  return { ...set, id: digest(index, 24), entries, index };
}

const byKey = (a: Entry, b: Entry): number => (a.key < b.key ? -1 : 1);
const lineOf = ({ key, requested }: Entry): string => `${key} ${requested}`;

/** Where an index has the object with this `objectKey`, and what it asks for it: a content's digest, or an end. */
export function findInIndex(index: readonly string[], key: string): { position: number; request: string } | undefined {
  // The stage and the rank come before the key. An object's name may hold anything, such as another object's key.
  const pattern = new RegExp(`^(?:\\d+ ){1,2}${key.replace(/[^\w ]/g, '\\$&')} (\\S+)`);
  const position = index.findIndex((line) => pattern.test(line));
  const request = pattern.exec(index[position] ?? '')?.[1];
  return request === undefined ? undefined : { position, request };
}

function placeOf(object: Reference, stageOf: SendOptions['stage']): Pick<Entry, 'key' | 'stage'> {
  if (
    ![object?.apiVersion, object?.kind, object?.metadata?.name].every((field) => field && typeof field === 'string')
  ) {
    throw new PermanentError('each object for ctx.send needs apiVersion, kind and metadata.name');
  }
  const kind = kindId(object);
  const rank = FIRST.includes(kind) ? FIRST.indexOf(kind) : FIRST.length;
  const key = `${rank} ${objectKey(object)}`;
  if (!stageOf) return { key };
  const stage = stageOf(object);
  if (!Number.isInteger(stage) || stage < 0 || stage > 99)
    throw new PermanentError(`the stage of ${object.kind} ${object.metadata.name} must be a whole number from 0 to 99`);
  return { key: `${String(stage).padStart(2, '0')} ${key}`, stage };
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
