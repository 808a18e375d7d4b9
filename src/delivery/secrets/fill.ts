import { ApiError } from '../../platform/kube/api-error.js';
import type { Manifest } from '../../platform/kube/object.js';
import type { Call } from '../../platform/kube/transport.js';
import { isSecret } from '../executor/special-kinds.js';
import type { Item, TaskContext } from '../executor/task-context.js';
import type { InventoryEntry } from '../wire/inventory-report.js';
import { censorRefusal } from './censor.js';
import { secretRequestSchema } from './source.js';

/**
 * What to write for an item, and the call to write it with. An item with the rule `secret` gets the type and data of the
 * hub's Secret, and its entry notes which version that was. Throws an `ApiError` if the member cannot have them.
 */
export async function fillSecret(
  { secrets, opened, call }: TaskContext,
  { manifest, rules }: Item,
  entry?: InventoryEntry,
): Promise<{ manifest: Manifest; call: Call }> {
  if (!rules?.secret) return { manifest, call };
  const request = secretRequestSchema.safeParse({ from: rules.secret, to: manifest.metadata }).data;
  if (!request || !isSecret(manifest))
    throw new ApiError(400, 'BadRequest', 'the rule secret is only for a Secret, and needs valid names');
  const { version, content, refusal } = await secrets.read(request);
  // A refused version is noted too, so that the next rotation is tried at once.
  if (entry) opened.inventory.update(entry, { secret: version ? { ...request.from, version } : undefined });
  if (refusal) throw new ApiError(refusal.code, refusal.reason, refusal.message);
  const { type, data } = content;
  return {
    manifest: { ...manifest, type, data: Object.keys(data).length > 0 ? data : undefined },
    call: { ...call, censor: censorRefusal },
  };
}
