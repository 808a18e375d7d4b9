// cel-js has no bound on cost, and its `matches` backtracks. This file adds the one and replaces the other, through
// parts of the library that it does not document. So package.json pins its version, and each hook has a test.
import type { ASTNode, ParseResult } from '@marcbachmann/cel-js';
import { RE2JS } from 're2js';
import { messageOf } from '../errors.js';
import { Budget, ERROR_COST } from './cost.js';
import { ExpressionError } from './expression-error.js';

/** Each environment has one, and evaluates every node through it. */
interface Evaluator {
  run: (this: Evaluator, node: ASTNode, context: unknown) => unknown;
  tryEval: (this: Evaluator, node: ASTNode, context: unknown) => unknown;
}

interface NodeInternals {
  evaluate: (evaluator: Evaluator, ...rest: unknown[]) => unknown;
  /** Set by the type check, except on a macro. It gets an operator's two operands, or a call's array of arguments. */
  handle?: (...values: unknown[]) => unknown;
}

const OPERATORS = new Set(['==', '!=', 'in', '+', '<', '<=', '>', '>=']);
const LONGEST_PATTERN = 512;

/** Evaluation is synchronous, so one budget at a time is in use. */
let budget = new Budget();
const metered = new WeakSet<Evaluator>();

function meterSteps(evaluator: Evaluator): void {
  if (metered.has(evaluator)) return;
  metered.add(evaluator);
  const { run, tryEval } = evaluator;
  evaluator.run = function (node, context) {
    budget.spend(1);
    const value = run.call(this, node, context);
    // A loop over a map copies its keys, even if it ends at the first.
    if (value instanceof Map) budget.spend(value.size / 32);
    return value;
  };
  evaluator.tryEval = function (node, context) {
    const value = tryEval.call(this, node, context);
    if (value instanceof Error) budget.spend(ERROR_COST);
    return value;
  };
}

export function compilePattern(pattern: string): RE2JS {
  try {
    if (pattern.length > LONGEST_PATTERN) throw new Error(`it is longer than ${LONGEST_PATTERN} characters`);
    return RE2JS.compile(pattern);
  } catch (error) {
    throw new ExpressionError('Failed', `matches() needs an RE2 pattern: ${messageOf(error)}`);
  }
}

/** The handler of one call of `matches`. It keeps its last pattern, which is nearly always a literal. */
function matcher(): (args: unknown) => boolean {
  let last: { pattern: string; program: RE2JS; paidBy?: Budget } | undefined;
  return (args) => {
    const [text, pattern] = args as unknown[];
    if (typeof text !== 'string' || typeof pattern !== 'string')
      throw new ExpressionError('Failed', 'matches() needs two strings');
    if (last?.pattern !== pattern) last = { pattern, program: compilePattern(pattern) };
    const size = last.program.programSize();
    // Each evaluation pays for compiling, so that its cost does not depend on the one before.
    if (last.paidBy !== budget) budget.spend(100 + 4 * size);
    last.paidBy = budget;
    budget.spend((size * (text.length + 1)) / 8);
    return last.program.matcher(text).find();
  };
}

function meterNode(node: ASTNode): void {
  const internals = node as unknown as NodeInternals;
  const { handle } = internals;
  if (!handle) return;
  if (node.op === 'call' || node.op === 'rcall') {
    const [name] = node.args;
    const call = name === 'matches' ? matcher() : handle;
    internals.handle = (args, ...rest) => {
      budget.spendOnCall(name, args as unknown[]);
      return call(args, ...rest);
    };
  } else if (OPERATORS.has(node.op)) {
    internals.handle = (left, right, ...rest) => {
      budget.spendOnValue(left);
      budget.spendOnValue(right);
      return handle(left, right, ...rest);
    };
  }
}

/** Gives each evaluation a budget. `program` must have passed its type check, and `nodes` are all of its nodes. */
export function withBudget(program: ParseResult, nodes: readonly ASTNode[]): (variables: object) => unknown {
  nodes.forEach(meterNode);
  const root = program.ast as unknown as NodeInternals;
  const { evaluate } = root;
  // The first evaluation shows us the evaluator. The library then replaces this method.
  root.evaluate = (evaluator, ...rest) => {
    meterSteps(evaluator);
    return evaluate.call(root, evaluator, ...rest);
  };
  return (variables) => {
    budget = new Budget();
    try {
      return program(variables) as unknown;
    } finally {
      budget.spend(0);
    }
  };
}
