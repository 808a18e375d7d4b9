import { type ASTNode, Environment, EvaluationError, ParseError, TypeError } from '@marcbachmann/cel-js';
import { messageOf } from '../errors.js';
import { didYouMean } from '../text/near-matches.js';
import { clip } from '../text/text.js';
import { ExpressionError } from './expression-error.js';
import type { Expression, ExpressionOptions } from './expression.js';
import { compilePattern, withBudget } from './meter.js';
import { nodesOf, rewriteHas } from './syntax.js';
import { toCel, toJson } from './values.js';

const LONGEST_SOURCE = 4096;
const MISSING = new Set(['no_such_key', 'index_out_of_bounds', 'optional_value_missing']);

const environments = new Map<string, Environment>();

function environmentWith(variable: string): Environment {
  const environment =
    environments.get(variable) ??
    new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false, limits: { maxDepth: 64 } })
      .registerVariable(variable, 'dyn')
      // CEL has `matches` as a function too. Only the signature counts: see meter.ts.
      .registerFunction('matches(string, string): bool', () => false);
  environments.set(variable, environment);
  return environment;
}

const isLibraryError = (error: unknown): error is ParseError | TypeError | EvaluationError =>
  error instanceof ParseError || error instanceof TypeError || error instanceof EvaluationError;

/** Finds what is wrong for every input, and is not a matter of types. */
function checkLiterals(node: ASTNode, { variable, fields }: ExpressionOptions): void {
  if (fields && (node.op === '.' || node.op === '.?')) {
    const [parent, field] = node.args;
    if (parent.op === 'id' && parent.args === variable && !fields.includes(field))
      throw new Error(`${variable} has no field ${field}${didYouMean(field, fields) || `, only ${fields.join(', ')}`}`);
  }
  if ((node.op === 'call' || node.op === 'rcall') && node.args[0] === 'matches') {
    const pattern = (node.op === 'call' ? node.args[1] : node.args[2]).at(-1);
    if (pattern?.op === 'value' && typeof pattern.args === 'string') compilePattern(pattern.args);
  }
}

interface Program {
  run: (variables: object) => unknown;
  /** The text that the positions in its errors refer to. */
  source: string;
}

function checkedProgram(source: string, options: ExpressionOptions): Program {
  const program = environmentWith(options.variable).parse(source);
  const nodes = nodesOf(program.ast);
  const rewritten = rewriteHas(source, nodes);
  if (rewritten) return checkedProgram(rewritten, options);
  const { error, type = 'dyn' } = program.check();
  if (error) throw error;
  if (options.boolean && type !== 'bool' && type !== 'dyn') throw new Error(`it gives ${type}, not true or false`);
  for (const node of nodes) checkLiterals(node, options);
  return { run: withBudget(program, nodes), source };
}

function invalid(error: unknown, { variable }: ExpressionOptions): ExpressionError {
  if (!isLibraryError(error)) return new ExpressionError('Invalid', clip(messageOf(error), 300));
  const place = error.range ? ` at character ${error.range.start + 1}` : '';
  const hint = error.code === 'unknown_variable' ? `. The only variable is ${variable}, and text needs quotes` : '';
  return new ExpressionError('Invalid', `${clip(error.summary, 200)}${place}${hint}`);
}

function failure(error: unknown, source: string): ExpressionError {
  if (error instanceof ExpressionError) return error;
  if (!isLibraryError(error)) return new ExpressionError('Failed', clip(messageOf(error), 200));
  const part = clip(source.slice(error.node?.start, error.node?.end).replace(/\s+/g, ' '), 200);
  if (MISSING.has(error.code)) return new ExpressionError('MissingField', `${part} is not set`);
  return new ExpressionError('Failed', `${clip(error.summary, 200)}, in ${part}`);
}

export function compile(source: string, options: ExpressionOptions): Expression {
  let program: Program;
  try {
    if (source.length > LONGEST_SOURCE) throw new Error(`it is longer than ${LONGEST_SOURCE} characters`);
    program = checkedProgram(source, options);
  } catch (error) {
    throw invalid(error, options);
  }
  return {
    evaluate(input) {
      try {
        const result = toJson(program.run({ [options.variable]: toCel(input) }));
        if (options.boolean && typeof result !== 'boolean') throw new Error('the result is not true or false');
        return result;
      } catch (error) {
        throw failure(error, program.source);
      }
    },
  };
}
