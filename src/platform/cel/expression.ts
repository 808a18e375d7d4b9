export interface Expression {
  /** Takes the variable's value and gives the result, both as JSON values. Throws only an `ExpressionError`. */
  evaluate(input: unknown): unknown;
}

export interface ExpressionOptions {
  /** The name of the expression's one variable, such as `self`. */
  variable: string;
  /** All fields that the variable can have, so that a misspelt one is found at once. Default: any. */
  fields?: readonly string[];
  /** The result must be true or false. */
  boolean?: boolean;
}

/**
 * Compiles CEL, or rejects with an `ExpressionError` whose reason is `Invalid`. Each evaluation has a bound on its cost,
 * so the text may come from anyone. The libraries are loaded by the first call.
 */
export async function compileExpression(source: string, options: ExpressionOptions): Promise<Expression> {
  const { compile } = await import('./compile.js');
  return compile(source, options);
}
