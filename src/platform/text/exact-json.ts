// JSON in which every integer of 64 bits keeps its value. A `number` holds only 53, so a larger one is a `bigint`.
// Node 20 shows a reviver no source text, so such an integer passes through the native parser as a marked string.
import { randomUUID } from 'node:crypto';

/** No input can hold this by chance. */
const MARK = `${randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');

const MAY_HAVE_LARGE = /(?:^|[:,[])\s*-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Past 64 bits an API server has a float too. */
export const isLarge = (token: string): boolean =>
  /^-?[1-9]\d{15,18}$/.test(token) &&
  !Number.isSafeInteger(Number(token)) &&
  BigInt.asIntN(64, BigInt(token)) === BigInt(token);

export function parseJson(text: string): unknown {
  const plain: unknown = JSON.parse(text);
  if (!MAY_HAVE_LARGE.test(text)) return plain;
  const marked = text.replace(STRING_OR_NUMBER, (token) => (isLarge(token) ? `"${MARK}${token}"` : token));
  if (marked.length === text.length) return plain;
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === 'string' && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}

// Without this, a function that calls `JSON.stringify` on an object of the hub would fail on one that has a bigint.
(BigInt.prototype as { toJSON?: () => number }).toJSON ??= function (this: bigint) {
  return Number(this);
};

function marking(this: Record<string, unknown>, key: string, item: unknown): unknown {
  const original = this[key];
  return typeof original === 'bigint' ? `${MARK}${original}` : item;
}

export function stringifyJson(value: unknown, indent?: number): string {
  const plain = JSON.stringify(value, null, indent);
  // A replacer is slow, so it is used only if an integer may have been rounded.
  return /\d{16}/.test(plain) ? JSON.stringify(value, marking, indent).replace(MARKED, '$1') : plain;
}
