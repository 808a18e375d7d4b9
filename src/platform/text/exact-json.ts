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

export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent);
  } catch {
    // A replacer is slow, so it is used only once a bigint has been met. Any other error comes again.
    const marking = (_: string, item: unknown): unknown => (typeof item === 'bigint' ? `${MARK}${item}` : item);
    return JSON.stringify(value, marking, indent).replace(MARKED, '$1');
  }
}
