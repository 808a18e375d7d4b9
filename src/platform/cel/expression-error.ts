/**
 * - `Invalid`: the text is wrong, whatever the input.
 * - `MissingField`: this input lacks a field or an item that the expression reads.
 * - `TooCostly`: the evaluation or its result is over a limit.
 * - `Failed`: any other fault with this input, such as a wrong type or a division by zero.
 */
export type ExpressionFault = 'Invalid' | 'MissingField' | 'TooCostly' | 'Failed';

/** The message is one line, and quotes only the part of the expression that is at fault. */
export class ExpressionError extends Error {
  override name = 'ExpressionError';

  constructor(
    readonly reason: ExpressionFault,
    message: string,
  ) {
    super(message);
  }
}
