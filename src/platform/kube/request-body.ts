import { stringifyJson } from '../text/exact-json.js';
import { isObject } from '../text/json-pointer.js';
import { unicodeEscape } from '../text/text.js';

/** Characters that JSON may hold as they are, but that YAML refuses or takes for a line break. */
const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** A JSON string, with its colon if it is a key. */
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*":?/g;

/** A YAML parser searches only this far for the colon of a key, unless a `?` announces the key. */
const LONGEST_PLAIN_KEY = 1024;

/** For each value that was marked as shared: its encodings as a field, by the field's name and the content type. */
const shared = new WeakMap<object, Map<string, Buffer>>();

/** Has an object's fields encoded once for all the bodies that have them at their top. They must never change. */
export function markFieldsAsShared(object: object): void {
  for (const value of Object.values(object) as unknown[]) if (isObject(value)) shared.set(value, new Map());
}

/** The body of a request: JSON, which for server-side apply must also mean the same when it is read as YAML. */
export function encodeBody(body: unknown, contentType: string): Buffer {
  const hasShared = isObject(body) && Object.values(body).some((value) => shared.has(value as object));
  if (!hasShared) return encodeWhole(body, contentType);
  const fields = Object.entries(body).flatMap(([name, value]) => {
    const [known, key] = [shared.get(value as object), `${name} ${contentType}`];
    const field = known?.get(key) ?? encodeWhole({ [name]: value }, contentType).subarray(1, -1);
    known?.set(key, field);
    return field.length > 0 ? [COMMA, field] : [];
  });
  return Buffer.concat([OPEN, ...fields.slice(1), CLOSE]);
}

const [OPEN, COMMA, CLOSE] = [Buffer.from('{'), Buffer.from(','), Buffer.from('}')];

function encodeWhole(body: unknown, contentType: string): Buffer {
  const json = stringifyJson(body);
  return Buffer.from(contentType.includes('yaml') ? asYaml(json) : json);
}

function asYaml(json: string): string {
  const escaped = json.replace(UNSAFE_IN_YAML, unicodeEscape);
  if (escaped.length <= LONGEST_PLAIN_KEY) return escaped;
  return escaped.replace(STRING, (text) =>
    text.length > LONGEST_PLAIN_KEY && text.endsWith(':') ? `? ${text}` : text,
  );
}
