import { ApiError } from '../../platform/kube/api-error.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { StatusFields } from '../../platform/kube/status.js';
import type { FunctionDefinition } from '../../sdk/function.js';

/** What to change, so that the function writes none of these conditions. */
function fixForConditions({ condition, steps }: FunctionDefinition, update: StatusFields): string {
  if (steps) return 'each step reports one, so use "reconcile" in place of "steps"';
  return update.conditions?.some(({ type }) => type === condition)
    ? 'remove "condition" from the definition, and failures become Events'
    : 'give ctx.status none';
}

/** Names the cause, if the hub has refused a status because the kind has no place for it. */
export function explainStatusRefusal(
  error: unknown,
  definition: FunctionDefinition,
  update: StatusFields,
  { hasStatus }: { hasStatus: boolean },
): unknown {
  if (!(error instanceof ApiError)) return error;
  const kind = kindId(definition.on);
  const explained = (cause: string): ApiError =>
    new ApiError(error.code, error.reason, `${cause} (${error.message})`, error.causes);
  const hasConditions = Boolean(update.conditions?.length);
  const fix = hasConditions ? fixForConditions(definition, update) : 'do not call ctx.status';

  // Without the subresource, a status is written to the object itself, and no right to that is derived.
  if (error.code === 403 && !hasStatus) return explained(`${kind} has no status subresource: ${fix}`);
  const unknown = [...error.message.matchAll(/unknown field "(status\b[^"]*)"/g)].map(([, field = '']) => field);
  if (unknown.includes('status'))
    return explained(`${kind} has no status${hasConditions ? ', so no conditions' : ''}: ${fix}`);
  if (!hasConditions) return error;
  if (unknown.includes('status.conditions')) return explained(`${kind} has no status.conditions: ${fix}`);
  if (unknown.some((field) => field.startsWith('status.conditions[')))
    return explained(`the conditions of ${kind} lack the standard fields: ${fix}`);
  return error;
}
