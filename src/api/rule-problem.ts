// Runs a schema's own CEL rules without an API server.
import { ExpressionError } from '../platform/cel/expression-error.js';
import { compileExpression, type Expression } from '../platform/cel/expression.js';
import { isObject } from '../platform/text/json-pointer.js';
import type { StructuralSchema } from './structural.js';

const compiled = new Map<string, Promise<Expression>>();

/** A rule that only an API server can judge, such as one that reads `oldSelf`, is left to it. */
async function isBroken(rule: string, value: unknown): Promise<boolean> {
  // Only the API server needs these two spellings.
  const plain = rule.replaceAll('.__namespace__', '.namespace').replaceAll('dyn(self)', 'self');
  const expression = compiled.get(rule) ?? compileExpression(plain, { variable: 'self' });
  compiled.set(rule, expression);
  try {
    return (await expression).evaluate(value) === false;
  } catch (error) {
    if (error instanceof ExpressionError) return false;
    throw error;
  }
}

function partsOf(value: unknown, schema: StructuralSchema, path: string): [unknown, StructuralSchema, string][] {
  const { items, properties = {} } = schema;
  if (Array.isArray(value) && items) return value.map((item, index) => [item, items, `${path}[${index}]`]);
  if (!isObject(value)) return [];
  const given = Object.entries(properties).filter(([key]) => value[key] !== undefined);
  return given.map(([key, field]) => [value[key], field, `${path}.${key}`]);
}

/** The path and the message of the first rule that a value breaks. The value has the right types, and its defaults. */
export async function ruleProblem(value: unknown, schema: StructuralSchema, path: string): Promise<string | undefined> {
  for (const { rule, message } of (schema['x-kubernetes-validations'] ?? []) as { rule: string; message: string }[])
    if (await isBroken(rule, value)) return `${path}: ${message}`;
  for (const part of partsOf(value, schema, path)) {
    const problem = await ruleProblem(...part);
    if (problem) return problem;
  }
  return undefined;
}
