// The commands' output. Text may come from an object or a server, so control characters are escaped here.
import { stringifyJson } from '../../platform/text/exact-json.js';
import { printable } from '../../platform/text/text.js';

const printableLines = (text: string): string => text.split('\n').map(printable).join('\n');

/** Prints a command's result on standard output. */
export function print(text: string): void {
  process.stdout.write(`${printableLines(text)}\n`);
}

/** Like `print`, but it also escapes line breaks, so that a name cannot add a line. */
export function printLine(line: string): void {
  print(printable(line));
}

/** Progress, hints and warnings, on standard error. */
export function say(text: string): void {
  process.stderr.write(`${printableLines(text)}\n`);
}

/** JSON that is safe on a terminal too: `JSON.stringify` lets some control characters through. */
export function jsonText(value: unknown, indent?: number): string {
  return printableLines(stringifyJson(value, indent));
}
