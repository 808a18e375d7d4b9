// A hundred copies of an add-on would not fit in the simulator's memory, so members that hold equal objects share them.
import { isDeepStrictEqual } from 'node:util';
import { digest } from '../../src/platform/text/json.js';
import type { Stored } from './collection.js';

type WithContent = Stored & { spec?: object; data?: object };

/** The first `spec` or `data` that any member got under each name. */
const first = new Map<string, object>();
const digests = new WeakMap<object, string>();

export function withSharedContent(object: WithContent): Stored {
  const field = object.spec ? 'spec' : 'data';
  const [key, content] = [`${object.metadata.namespace ?? ''}/${object.metadata.name}`, object[field]];
  if (!content) return object;
  if (!first.has(key)) first.set(key, content);
  return isDeepStrictEqual(first.get(key), content) ? { ...object, [field]: first.get(key) } : object;
}

export function contentDigestOf({ spec, data }: WithContent): string {
  const content = spec ?? data ?? {};
  const known = digests.get(content) ?? digest(content);
  digests.set(content, known);
  return known;
}
