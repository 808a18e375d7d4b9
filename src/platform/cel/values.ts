// Between JSON values, where an integer is a `number` unless it is too large, and cel-js, where each is a `bigint`.
import { Duration, UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import { ExpressionError } from './expression-error.js';

/** About the length of a result as JSON. */
const LARGEST_RESULT = 64 * 1024;

/** An object becomes a Map, because cel-js takes one with the key `constructor` for an instance of a class. */
export function toCel(value: unknown): unknown {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(toCel);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return new Map(entries.map(([key, item]) => [key, toCel(item)]));
}

export function entriesOfMap(value: unknown): [unknown, unknown][] | undefined {
  if (value instanceof Map) return [...(value as Map<unknown, unknown>)];
  // The prototype that a literal has, in any realm, is the end of its chain.
  const prototype: unknown = typeof value === 'object' && value !== null ? Object.getPrototypeOf(value) : undefined;
  return prototype && Object.getPrototypeOf(prototype) === null ? Object.entries(value as object) : undefined;
}

function integerToJson(value: bigint): number | bigint {
  if (BigInt.asIntN(64, value) !== value) throw new ExpressionError('Failed', 'the result is over 64 bits');
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function scalarToJson(value: unknown): unknown {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'bigint') return integerToJson(value);
  if (value instanceof UnsignedInt) return integerToJson(value.value);
  if (typeof value === 'number' && Number.isFinite(value)) return value;
  if (ArrayBuffer.isView(value)) return Buffer.from(value as Uint8Array).toString('base64');
  if (value instanceof Date) return value.toISOString().replace('.000Z', 'Z');
  if (value instanceof Duration) return value.toString();
  const what = typeof value === 'number' ? String(value) : 'an optional or a type: end an optional with .orValue(…)';
  throw new ExpressionError('Failed', `JSON cannot hold the result, which is ${what}`);
}

/** Counts as it copies: a list that holds another twice, many levels deep, is cheap to make and huge to write. */
export function toJson(result: unknown): unknown {
  let size = 0;
  const copy = (value: unknown): unknown => {
    size += 2;
    const entries = entriesOfMap(value);
    let json: unknown;
    if (entries) json = Object.fromEntries(entries.map(([key, item]) => [String(copy(key)), copy(item)]));
    else json = Array.isArray(value) ? value.map(copy) : scalarToJson(value);
    if (typeof json === 'string') size += json.length;
    if (size <= LARGEST_RESULT) return json;
    throw new ExpressionError('TooCostly', `the result is larger than ${LARGEST_RESULT / 1024} KiB`);
  };
  return copy(result);
}
