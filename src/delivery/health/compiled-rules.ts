import { compileExpression, type Expression } from '../../platform/cel/expression.js';
import type { CompiledRule } from './judge.js';
import type { HealthRule } from './judged-kinds.js';

const MOST_CACHED = 256;

/** By their text. All the members of a courier have the same few. */
const expressions = new Map<string, Promise<Expression>>();

function compiled(source: string): Promise<Expression> {
  const expression = expressions.get(source) ?? compileExpression(source, { variable: 'self', boolean: true });
  if (expressions.size === MOST_CACHED) expressions.clear();
  expressions.set(source, expression);
  return expression;
}

/** Rejects with an `ExpressionError` if an expression is wrong for every object. */
export async function compileRule({ healthy, failed }: HealthRule): Promise<CompiledRule> {
  return {
    ...(healthy !== undefined && { healthy: await compiled(healthy) }),
    ...(failed !== undefined && { failed: await compiled(failed) }),
  };
}
