import { digest } from '../platform/text/json.js';

/**
 * The SHA-256 of a JSON value, as 32 hex digits, whatever the order of its keys. It is the same in every replica,
 * install and release, so it suits an annotation that restarts pods when their configuration changes.
 *
 * It has no key, so whoever sees it can test guesses of the value. For a Secret that holds only a weak password,
 * hash something secret along with it.
 */
export function stableHash(value: unknown): string {
  requireJson(value, 'the value');
  return digest(value, 32);
}

/** JSON would turn these into `{}` or nothing, and the hash would then never change. */
function requireJson(value: unknown, path: string): void {
  const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (type === 'Object' || type === 'Array') {
    for (const [key, item] of Object.entries(value as object)) requireJson(item, `${path}[${JSON.stringify(key)}]`);
  } else if (Object(value) === value ? !hasToJson(value as object) : type === 'Symbol') {
    const fix = type === 'Promise' ? 'await it' : 'turn it into an array or a plain object';
    throw new TypeError(`stableHash takes JSON, but ${path} is of type ${type}: ${fix}`);
  }
}

const hasToJson = (value: object): boolean => 'toJSON' in value;
