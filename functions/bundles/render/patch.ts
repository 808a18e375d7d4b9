// JSON patches (RFC 6902) on one object.
import type { Manifest } from 'clusterbus';
import jsonPatch from 'fast-json-patch';
import { messageOf } from './errors.js';
import { bytesOf, copyOf, isObject } from './json.js';
import { describeObject } from './kinds.js';
import { inMib, LIMITS } from './limits.js';
import { checkedBytesOf, cleanManifest, DELIVERED_METADATA } from './manifests.js';
import type { Operation } from './template.js';

/** An operation whose expression has been replaced by its value. */
export interface Step extends Omit<Operation, 'expression'> {
  /** Such as `rules[1].patch[0]`. */
  where: string;
}

const IDENTITY = ['/apiVersion', '/kind', '/metadata/name', '/metadata/namespace'];
const CHANGES_IDENTITY = "a patch cannot change an object's apiVersion, kind, name or namespace";

const keysOf = (pointer: string): string[] => pointer.split('/').slice(1).map(jsonPatch.unescapePathComponent);

/** Throws if the operation is wrong whatever the object. */
export function checkOperation({ op, path, from, value, expression }: Operation): void {
  const values = Number(value !== undefined) + Number(expression !== undefined);
  const needsValue = op === 'add' || op === 'replace' || op === 'test';
  const needsFrom = op === 'move' || op === 'copy';
  if (values !== Number(needsValue))
    throw new Error(needsValue ? `${op} needs either value or expression` : `${op} takes no value or expression`);
  if (needsFrom !== (from !== undefined)) throw new Error(needsFrom ? `${op} needs from` : `${op} takes no from`);
  if (op === 'move' && path.startsWith(`${from}/`)) throw new Error('a value cannot be moved into itself');
  const changed = op === 'test' ? [] : op === 'move' ? [path, from] : [path];
  if (IDENTITY.some((pointer) => changed.includes(pointer))) throw new Error(CHANGES_IDENTITY);
  const [top, field = 'name'] = keysOf(path);
  if (top === 'status' || (top === 'metadata' && !DELIVERED_METADATA.includes(field)))
    throw new Error('status is not delivered, and of metadata only labels and annotations can be patched');
  if (keysOf(`${path}${from ?? ''}`).includes('__proto__')) throw new Error('a path cannot have the key __proto__');
}

const INDEX = /^(0|[1-9]\d{0,8})$/;

/** Only a value's own keys count. The library would also find `toString` in a map, and `length` in a list. */
function valueAt(document: unknown, pointer: string): unknown {
  return keysOf(pointer).reduce((parent, key) => {
    if (Array.isArray(parent)) return INDEX.test(key) ? (parent[Number(key)] as unknown) : undefined;
    return isObject(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined;
  }, document);
}

function existing(document: unknown, pointer: string): unknown {
  const value = valueAt(document, pointer);
  if (value === undefined) throw new Error(`there is no ${pointer}`);
  return value;
}

function checkParent(document: unknown, path: string): void {
  const cut = path.lastIndexOf('/');
  const [pointer, key] = [path.slice(0, cut), path.slice(cut + 1)];
  const parent = valueAt(document, pointer);
  if (parent == null) throw new Error(`there is no ${pointer}: add that first, with the value {} or []`);
  if (!Array.isArray(parent)) {
    if (!isObject(parent)) throw new Error(`${pointer} is not a map or a list`);
  } else if (key !== '-' && !(INDEX.test(key) && Number(key) <= parent.length)) {
    throw new Error(`${pointer} is a list: give an index up to ${parent.length}, or - for its end`);
  }
}

/** Changes the document, and returns the bytes that it has added. */
function applyStep(document: Manifest, { op, path, from = '', value }: Step): number {
  // The library's own copy and move would round large integers.
  if (op === 'copy' || op === 'move') value = existing(document, from);
  if (op === 'move') jsonPatch.applyOperation(document, { op: 'remove', path: from }, true);
  const plain = op === 'copy' || op === 'move' ? 'add' : op;
  if (plain === 'add') checkParent(document, path);
  else existing(document, path);
  try {
    jsonPatch.applyOperation(document, { op: plain, path, value: copyOf(value) }, true);
  } catch (cause) {
    // The library's message goes on to print the whole object.
    throw new Error(op === 'test' ? `${path} has another value` : messageOf(cause).split('\n')[0], { cause });
  }
  return op === 'test' || op === 'move' ? 0 : bytesOf(value);
}

/** A patched copy, which has passed the same checks as any object of a template. */
export function patched(object: Manifest, steps: readonly Step[]): { object: Manifest; bytes: number } {
  const document = copyOf(object);
  let added = 0;
  for (const step of steps) {
    try {
      added += applyStep(document, step);
      if (added > LIMITS.objectBytes) throw new Error(`the patches add more than ${inMib(LIMITS.objectBytes)}`);
      if (IDENTITY.some((pointer) => valueAt(document, pointer) !== valueAt(object, pointer)))
        throw new Error(CHANGES_IDENTITY);
    } catch (cause) {
      throw new Error(`${step.where} on ${describeObject(object)}: ${messageOf(cause)}`, { cause });
    }
  }
  try {
    const clean = cleanManifest(document);
    return { object: clean, bytes: checkedBytesOf(clean) };
  } catch (cause) {
    throw new Error(`after ${steps.at(-1)?.where}: ${messageOf(cause)}`, { cause });
  }
}
