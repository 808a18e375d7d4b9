// Calls that succeed, but do less than their author is likely to expect. Released functions make them, so they warn.
import { FUNCTION_LABEL } from '../../model/owner-labels.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { KubeObject, Reference } from '../../platform/kube/object.js';
import { asWatch, type FunctionDefinition, ownsKind } from '../../sdk/function.js';
import type { RunScope } from '../run/scope.js';

const given = new WeakMap<FunctionDefinition, Set<string>>();

/** Logs each message once for a function, for as long as the process lives. */
function warnOnce({ definition, log }: RunScope, message: string): void {
  const messages = given.get(definition) ?? new Set<string>();
  if (messages.has(message)) return;
  given.set(definition, messages.add(message));
  log.warn(message);
}

/**
 * For a read that is no dependency of the run: warns unless a change to what it read causes a run in another way.
 * `read` is unset for a list.
 */
export function warnOfUnwatchedRead(
  scope: RunScope,
  kind: KindName,
  read?: { target: Reference; found: KubeObject | undefined },
): void {
  const { definition, object } = scope;
  const id = kindId(kind);
  if (object.metadata.deletionTimestamp) return;
  const { name, namespace } = read?.target.metadata ?? {};
  if (id === kindId(object) && name === object.metadata.name && namespace === object.metadata.namespace) return;
  if (definition.watches?.some((watch) => kindId(asWatch(watch).kind) === id)) return;
  const owned = ownsKind(definition, kind);
  if (owned && (!read?.found || read.found.metadata.labels?.[FUNCTION_LABEL] === definition.name)) return;
  const what = owned ? `a ${id} that is not its child` : `${id}, which it does not watch`;
  warnOnce(
    scope,
    `${definition.name} reads ${what}, so a change to it causes no run: add ${kind.kind} to "watches" in its definition, or read it with { unwatched: true }`,
  );
}

/** Warns if a write has a status that only the status subresource takes. Generated manifests often have an empty one. */
export async function warnOfDroppedStatus(
  scope: RunScope,
  { verb, target, body }: { verb: 'apply' | 'create' | 'patch'; target: Reference; body: object },
  isRunObject = false,
): Promise<void> {
  const { status } = body as { status?: unknown };
  if (status === undefined || (verb !== 'patch' && Object.keys(status ?? {}).length === 0)) return;
  if (!(await scope.hub.discovery.require(target, scope.call)).hasStatus) return;
  const fix = isRunObject ? 'ctx.status(fields)' : 'ctx.patchStatus(object, fields)';
  warnOnce(scope, `the hub ignores "status" in a ctx.${verb} of ${kindId(target)}: write it with ${fix}`);
}
