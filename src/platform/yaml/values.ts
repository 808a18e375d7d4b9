import { isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { decodeText, isValidText } from '../text/decode.js';
import { isNull, plainValueOf } from './scalars.js';
import { YamlError } from './yaml-error.js';

export interface ValueOptions {
  /** Every scalar except null is a string, so a name or a token that consists of digits stays as it was written. */
  asText?: boolean;
  /** Of two equal keys the later counts. By default they are an error. */
  lastKeyWins?: boolean;
  /** Bytes that are not valid text become U+FFFD. By default they are an error, except in comments. */
  lossy?: boolean;
}

/** The most values that a document's aliases may stand for. A few lines of aliases can multiply to billions. */
const MOST_ALIASED = 400_000;

const TAG = 'tag:yaml.org,2002:';
const TYPES = new Map([
  [`${TAG}bool`, 'boolean'],
  [`${TAG}int`, 'number'],
  [`${TAG}float`, 'number'],
  [`${TAG}null`, 'object'],
]);

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const isMergeKey = (key: unknown): boolean => isScalar(key) && key.type === 'PLAIN' && key.value === '<<';

/**
 * Turns a document, whose scalars are all still strings, into the JSON that kubectl makes of it. `damaged`: its file
 * has bytes that are not valid text.
 */
export function valueOf(
  root: ParsedNode | null,
  lineAt: (offset: number) => number,
  { asText, lastKeyWins, lossy }: ValueOptions,
  damaged: boolean,
): unknown {
  const anchors = new Map<string, { value: unknown; size: number }>();
  let [total, aliased] = [0, 0];
  const refuse = (node: ParsedNode, cause: string): YamlError => new YamlError(cause, lineAt(node.range[0]));

  function convert(node: ParsedNode | null): unknown {
    if (node === null) return null;
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target)
        throw refuse(node, 'an alias has no complete anchor before it: put a value that starts with * in quotes');
      total += target.size;
      if ((aliased += target.size) > MOST_ALIASED) throw refuse(node, 'its YAML aliases multiply');
      return target.value;
    }
    if (node.anchor) anchors.delete(node.anchor);
    const before = total++;
    let value: unknown;
    if (isScalar(node)) value = scalarOf(node);
    else value = isMap(node) ? mappingOf(node) : node.items.map(convert);
    if (node.anchor) anchors.set(node.anchor, { value, size: total - before });
    return value;
  }

  function scalarOf(node: Scalar.Parsed): unknown {
    const { source, tag } = node;
    if (damaged && !lossy && source.includes('\uFFFD'))
      throw refuse(node, 'a value is not UTF-8 text: save the file as UTF-8');
    if (tag === `${TAG}binary`) {
      const bytes = Buffer.from(source, 'base64');
      if (lossy || isValidText(bytes)) return decodeText(bytes);
      throw refuse(node, 'a !!binary value is not UTF-8 text: take the tag off, and use a field such as binaryData');
    }
    const wanted = tag === undefined ? undefined : TYPES.get(tag);
    // Any other tag, known or not, makes a string.
    if (!wanted && (tag !== undefined || node.type !== 'PLAIN')) return source;
    if (asText) return isNull(source) ? null : source;
    const value = plainValueOf(source);
    if (wanted && (typeof value).replace('bigint', 'number') !== wanted)
      throw refuse(node, 'a value does not fit its tag');
    if (Number.isNaN(value)) throw refuse(node, 'Kubernetes has no .inf or .nan: put it in quotes');
    return value;
  }

  function mappingOf(node: YAMLMap.Parsed): Record<string, unknown> {
    const fields = new Map<string, unknown>();
    const written = new Set<string>();
    for (const { key, value } of node.items) {
      if (isMergeKey(key)) {
        // Unlike in the YAML standard, a merge also replaces the keys above it. In a list of merges, the first wins.
        for (const merged of [convert(value)].flat().reverse()) {
          if (!isMapping(merged)) throw refuse(key, '<< takes a map, or a list of maps');
          for (const [name, field] of Object.entries(merged)) fields.set(name, field);
        }
        continue;
      }
      const name = keyOf(key);
      if (written.has(name) && !lastKeyWins) throw refuse(key, 'a map has the same key twice');
      written.add(name);
      fields.set(name, convert(value));
    }
    return Object.fromEntries(fields);
  }

  function keyOf(node: ParsedNode): string {
    const key = convert(node) as string | number | boolean | object | null;
    if (typeof key === 'object')
      throw refuse(node, 'a key is empty, a map or a list, as in a template that was not rendered');
    return String(key);
  }

  return convert(root);
}
