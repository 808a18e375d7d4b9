import { hash } from 'node:crypto';
import { z } from 'zod';
import { parseJson, stringifyJson } from './exact-json.js';

/** JSON with sorted keys, so that equal values give equal text. */
export function canonical(value: unknown): string {
  return stringifyJson(sorted(value) ?? null);
}

/** Copies only what is out of order, since a replacer would take `JSON.stringify` off its fast path. */
function sorted(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(sorted);
  const item = value as Record<string, unknown> & { toJSON?: unknown };
  if (typeof item.toJSON === 'function') return sorted((item as { toJSON(): unknown }).toJSON());
  const keys = Object.keys(item);
  const values = keys.map((key) => sorted(item[key]));
  if (keys.every((key, index) => values[index] === item[key] && (keys[index - 1] ?? '') <= key)) return item;
  const entries = keys.map((key, index) => [key, values[index]] as const);
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** A short hex SHA-256 of a JSON value. Key order does not matter. */
export function digest(value: unknown, length = 16): string {
  return hash('sha256', canonical(value)).slice(0, length);
}

const utf8 = new TextDecoder();

/** `undefined` for anything that is not JSON that matches the schema. */
export function decode<T>(schema: z.ZodType<T>, data: Uint8Array | string): T | undefined {
  // Empty messages are common, and letting `JSON.parse` throw is slow.
  if (data.length === 0) return undefined;
  try {
    return schema.safeParse(parseJson(typeof data === 'string' ? data : utf8.decode(data))).data;
  } catch {
    return undefined;
  }
}
