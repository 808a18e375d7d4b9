import { stringifyJson } from '../text/exact-json.js';
import { unicodeEscape } from '../text/text.js';

/** Characters that JSON may hold as they are, but that YAML refuses or takes for a line break. */
const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** A JSON string, with its colon if it is a key. */
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*":?/g;

/** A YAML parser searches only this far for the colon of a key, unless a `?` announces the key. */
const LONGEST_PLAIN_KEY = 1024;

/** The body of a request: JSON, which for server-side apply must also mean the same when it is read as YAML. */
export function encodeBody(body: unknown, contentType: string): Buffer {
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
