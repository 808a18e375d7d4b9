// JSON pointers (RFC 6901) over plain values. Only own properties count, since `constructor` is a legal key.

export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const POINTER = /^(\/([^/~]|~[01])*)+$/;

export const keysOf = (pointer: string): string[] =>
  pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));

export const pointerTo = (parent: string, key: string | number): string =>
  `${parent}/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`;

export const childOf = (value: unknown, key: string): unknown =>
  typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? (value as JsonObject)[key] : undefined;

/** A copy in which `key` has this value, or is missing if that is `undefined`. */
export function withChild(parent: unknown, key: string, value: unknown): unknown {
  if (Array.isArray(parent)) return parent.toSpliced(Number(key), 1, ...(value === undefined ? [] : [value]));
  const entries = Object.entries({ ...(parent as JsonObject | undefined), [key]: value });
  return Object.fromEntries(entries.filter(([, each]) => each !== undefined));
}

/** A copy with a value added, as JSON Patch adds it. Missing parents are made. */
export function withAdded(root: unknown, [key = '', ...rest]: readonly string[], value: unknown): unknown {
  if (rest.length > 0) return withChild(root, key, withAdded(childOf(root, key), rest, value));
  return Array.isArray(root) ? root.toSpliced(Number(key), 0, value) : withChild(root, key, value);
}

export function withRemoved(root: unknown, [key = '', ...rest]: readonly string[]): unknown {
  if (childOf(root, key) === undefined) return root;
  return withChild(root, key, rest.length > 0 ? withRemoved(childOf(root, key), rest) : undefined);
}
