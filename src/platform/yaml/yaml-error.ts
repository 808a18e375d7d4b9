import type { ErrorCode } from 'yaml';

/** A text cannot be read. The message is the cause. It never quotes the text, which may hold secrets. */
export class YamlError extends Error {
  override name = 'YamlError';

  constructor(
    cause: string,
    readonly line: number,
  ) {
    super(cause);
  }
}

const MISALIGNED = 'a line is indented wrongly, or a value with ": " in it needs quotes';

const CAUSES: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts no known escape: use single quotes',
  BAD_INDENT: 'a line is indented wrongly, or a bracket is not closed',
  BAD_SCALAR_START: 'a value starts with a reserved character: put it in quotes',
  BLOCK_AS_IMPLICIT_KEY: MISALIGNED,
  BLOCK_IN_FLOW: 'a comma or a closing bracket is missing',
  MISSING_CHAR: 'a quote, bracket, comma, colon or dash is missing',
  MULTILINE_IMPLICIT_KEY: MISALIGNED,
  RESOURCE_EXHAUSTION: 'it nests too deeply',
  TAB_AS_INDENT: 'a tab is used to indent: use spaces',
  UNEXPECTED_TOKEN: 'something is out of place: check the indentation and the quotes',
};

/** Words for one of the parser's errors. Its own messages quote the text. */
export const causeOf = (code: ErrorCode): string => CAUSES[code] ?? code.toLowerCase().replaceAll('_', ' ');
