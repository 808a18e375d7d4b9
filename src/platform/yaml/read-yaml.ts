import { Composer, type Document, isCollection, isNode, isScalar, LineCounter, visit } from 'yaml';
import { decodeText, isValidText } from '../text/decode.js';
import { type TokenLimits, tokensOf } from './tokens.js';
import { valueOf, type ValueOptions } from './values.js';
import { causeOf, YamlError } from './yaml-error.js';

export interface YamlDocument {
  value: unknown;
  /** The line of the value at a path, or of the nearest value around it. */
  lineOf: (path?: readonly PropertyKey[]) => number;
}

/** The parser leaves all scalars as strings, and all keys as they are. `valueOf` gives them their meaning. */
const SYNTAX_ONLY = {
  schema: 'failsafe',
  resolveKnownTags: false,
  merge: false,
  uniqueKeys: false,
  strict: false,
} as const;

/**
 * Reads YAML or JSON as kubectl does, one document at a time, and skips empty documents. All that a user writes goes
 * through here. Throws a `YamlError`.
 */
export function* readYaml(
  source: string | Uint8Array,
  options: ValueOptions & { limits?: TokenLimits } = {},
): Generator<YamlDocument, undefined> {
  const lines = new LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  const tokens = tokensOf(typeof source === 'string' ? source : decodeText(source), lines, options.limits);
  const damaged = typeof source !== 'string' && !isValidText(source);
  try {
    // An empty text gives a document too, so that a fault outside any document is reported.
    for (const document of new Composer(SYNTAX_ONLY).compose(tokens, true)) {
      checkSyntax(document, lineAt);
      const value = valueOf(document.contents, lineAt, options, damaged);
      const lineOf = (path: readonly PropertyKey[] = []): number => {
        const node = document.getIn(path, true);
        if (isNode(node) && node.range) return lineAt(node.range[0]);
        return path.length > 0 ? lineOf(path.slice(0, -1)) : lineAt(document.range[0]);
      };
      if (value !== null) yield { value, lineOf };
    }
  } catch (error) {
    throw error instanceof RangeError ? new YamlError(causeOf('RESOURCE_EXHAUSTION'), lines.lineStarts.length) : error;
  }
}

function checkSyntax(document: Document.Parsed, lineAt: (offset: number) => number): void {
  const [fault] = document.errors;
  if (!fault) return;
  const line = lineAt(fault.pos[0]);
  // A quote or a bracket that is not closed shows only further down, so the message also says where it opens.
  let hint = '';
  if (fault.code !== 'RESOURCE_EXHAUSTION') {
    visit(document, (_, node) => {
      if (!isNode(node) || !node.range) return undefined;
      const [from, to] = [lineAt(node.range[0]), lineAt(node.range[1])];
      if (from >= line || to < line) return visit.SKIP;
      if (isCollection(node) && node.flow) hint = `; a bracket opens at line ${from}`;
      if (isScalar(node) && node.type?.startsWith('QUOTE')) hint = `; a quote opens at line ${from}`;
      return undefined;
    });
  }
  throw new YamlError(causeOf(fault.code) + hint, line);
}
