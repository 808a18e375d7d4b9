// An API server quotes a refused value before it says why: `spec.template: Invalid value: {…}: field is immutable`.
// The value can be kilobytes long, and every place that stores or shows a message has a limit.

/** The longest values that stay. A structure is hard to read on one line anyway, but a text shows its own mistake. */
const LONGEST_STRUCTURE = 60;
const LONGEST_TEXT = 100;

const VALUE_START = /(?:Invalid|Unsupported|Duplicate) value: /g;

/** The index of the `:`, `,` or `]` that follows a value in JSON or Go's syntax, or else the text's length. */
function endOfValue(message: string, start: number): number {
  let depth = 0;
  let isQuoted = false;
  for (let at = start; at < message.length; at++) {
    const char = message.charAt(at);
    if (isQuoted && char === '\\') at++;
    else if (char === '"') isQuoted = !isQuoted;
    else if (isQuoted) continue;
    else if (depth === 0 && ':,]'.includes(char)) return at;
    else if ('{[('.includes(char)) depth++;
    else if ('}])'.includes(char)) depth--;
  }
  return message.length;
}

/**
 * Leaves out each long value that a reason follows. It keeps no part of one, since part of a Secret's value would not
 * be recognised and redacted.
 */
export function withoutLongValues(message: string): string {
  let result = '';
  let copied = 0;
  for (const { 0: words, index } of message.matchAll(VALUE_START)) {
    if (index < copied) continue;
    const start = index + words.length;
    const end = endOfValue(message, start);
    const isLong = end - start > (message[start] === '"' ? LONGEST_TEXT : LONGEST_STRUCTURE);
    result += isLong && end < message.length ? `${message.slice(copied, start)}…` : message.slice(copied, end);
    copied = end;
  }
  return result + message.slice(copied);
}
