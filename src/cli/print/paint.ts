import { printable } from '../../platform/text/text.js';
import type { Tone } from './wording.js';

const CODES = { good: 32, waiting: 33, bad: 31, faint: 2, strong: 1 };

/** Text that is safe for a terminal, in colour if standard output is one and NO_COLOR is unset. */
export function paint(style: Tone | keyof typeof CODES, text: string): string {
  const colored = style !== 'plain' && text !== '' && process.stdout.isTTY && !process.env.NO_COLOR;
  return colored ? `\u001b[${CODES[style]}m${printable(text)}\u001b[0m` : printable(text);
}
