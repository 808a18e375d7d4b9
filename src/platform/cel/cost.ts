// What an evaluation costs. A unit is about one step of the interpreter, so the same input always costs the same.
import { ExpressionError } from './expression-error.js';
import { entriesOfMap } from './values.js';

const BUDGET = 100_000;
const CHARACTERS_PER_UNIT = 16;
/** `||`, `&&`, `all` and `exists` go on after an error, and an error is slow to make. */
export const ERROR_COST = 100;
const TIME_ZONE_COST = 1000;

const OVER_BUDGET = new ExpressionError(
  'TooCostly',
  `it takes more than ${BUDGET.toLocaleString('en')} steps: use fewer nested loops, or smaller values`,
);

const lengthOf = (value: unknown): number =>
  typeof value === 'string' || Array.isArray(value) || ArrayBuffer.isView(value) ? (value as string).length : 0;

export class Budget {
  #left = BUDGET;

  /** Once the budget is used up, every later call throws too. So an expression cannot ignore the error. */
  spend(units: number): void {
    this.#left -= units;
    if (this.#left < 0) throw OVER_BUDGET;
  }

  spendOnText(characters: number): void {
    this.spend(characters / CHARACTERS_PER_UNIT);
  }

  /** Pays for reading all of a value. */
  spendOnValue(value: unknown): void {
    this.spend(1);
    const parts: unknown[] | undefined = Array.isArray(value) ? value : entriesOfMap(value)?.flat();
    if (parts) for (const part of parts) this.spendOnValue(part);
    else this.spendOnText(lengthOf(value));
  }

  /** Pays for a function before it is called. A method's receiver is the first argument. */
  spendOnCall(name: string, args: readonly unknown[]): void {
    const [first = 0, second = 0] = args.map(lengthOf);
    if (name === 'size' && Array.isArray(args[0])) return;
    for (const value of args) this.spendOnValue(value);
    if (name === 'join') this.spendOnText(first * second);
    else if (name === 'split') this.spend((first * second) / 256 + first / Math.max(second, 1));
    else if (['contains', 'indexOf', 'lastIndexOf'].includes(name)) this.spend((first * second) / 256);
    // The library reads a duration with a pattern that backtracks.
    else if (name === 'duration') this.spend(first ** 3 / 256);
    else if (name.startsWith('get') && args.length > 1) this.spend(TIME_ZONE_COST);
  }
}
