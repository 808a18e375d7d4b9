// The syntax that kubectl takes and the `yaml` package does not. All changes to that package's behaviour are here.
// They wrap private steps of its lexer, so package.json pins its version exactly.
import { CST, Lexer, type LineCounter, Parser } from 'yaml';
import { YamlError } from './yaml-error.js';

export interface TokenLimits {
  tokens: number;
  aliases: number;
}

const STEPS = ['parseFlowCollection', 'parseQuotedScalar'] as const;
type LexerInternals = Record<(typeof STEPS)[number], () => Generator<string, unknown>> & { indentNext: number };

/** A lexer for which, as for kubectl, the lines between brackets or quotes may have any indentation. */
function lenientLexer(): Lexer {
  const lexer = new Lexer();
  const internals = lexer as unknown as LexerInternals;
  for (const name of STEPS) {
    const step = internals[name];
    internals[name] = function* () {
      const { indentNext } = internals;
      internals.indentNext = 0;
      const next = yield* step.call(lexer);
      internals.indentNext = indentNext;
      return next;
    };
  }
  return lexer;
}

/** Unifies line ends. Files that were joined may each start with a byte order mark, or end in `---#`. */
const withPlainLines = (text: string): string =>
  text
    .replace(/\r\n?/g, '\n')
    .replace(/(^|\n)\uFEFF+/g, '$1')
    .replace(/(^|\n)---#/g, '$1--- #');

const withoutEscapedApostrophes = (quoted: string): string =>
  quoted.replace(/\\./gs, (escape) => (escape === "\\'" ? "'" : escape));

const BLANK = new Set<CST.TokenType | null>(['doc-mode', 'space', 'newline', 'comment']);

/** Parses a text's syntax, and tells `lines` where each line starts. */
export function* tokensOf(text: string, lines: LineCounter, limits?: TokenLimits): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  const refuse = (cause: string): YamlError => new YamlError(cause, lines.lineStarts.length);
  let [tokens, aliases, depth] = [0, 0, 0];
  let previous: CST.TokenType | null = null;
  let [atStart, inRootObject] = [true, false];

  for (const lexeme of lenientLexer().lex(withPlainLines(text))) {
    // A marker goes before each scalar that has no quotes, since its text could pass for any token.
    const type: CST.TokenType | null = previous === 'scalar' ? null : CST.tokenType(lexeme);
    previous = type;
    if (lexeme.includes('\0')) throw refuse('it has NUL characters: save it as UTF-8');
    if (limits && ++tokens > limits.tokens) throw refuse('it has too many entries');
    if (limits && type === 'alias' && ++aliases > limits.aliases)
      throw refuse(`it has over ${limits.aliases} YAML aliases`);
    yield* parser.next(type === 'double-quoted-scalar' ? withoutEscapedApostrophes(lexeme) : lexeme);

    if (BLANK.has(type)) continue;
    if (atStart) [inRootObject, depth] = [type === 'flow-map-start', 0];
    atStart = type === 'doc-start' || type === 'doc-end';
    if (type === 'flow-map-start') depth++;
    // JSON objects may follow one another, as jq prints them, so the end of one starts a new document.
    if (type === 'flow-map-end' && --depth === 0 && inRootObject) {
      yield* parser.next('---');
      yield* parser.next(' ');
      atStart = true;
    }
  }
  yield* parser.end();
}
