import { messageOf, UsageError } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import { groupOf } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Located } from '../../platform/kube/manifest-files.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import { isMapping } from '../../platform/yaml/values.js';

const STRICT_DRY_RUN = { strict: true, dryRun: true };

/** The hub is asked first, because a 403 can also be an admission policy's answer about the object. */
async function may(hub: Kube, verb: string, manifest: Manifest): Promise<boolean> {
  const { plural } = await hub.discovery.require(manifest);
  const name = verb === 'create' ? undefined : manifest.metadata.name;
  const resourceAttributes = { verb, group: groupOf(manifest.apiVersion), resource: plural, name };
  const { status } = await hub.transport.request<{ status: { allowed: boolean } }>(
    'POST',
    '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    { body: { spec: { resourceAttributes } } },
  );
  return status.allowed;
}

/** The merge patch that turns `stored` into `wanted`. */
function replacing(stored: unknown, wanted: unknown): unknown {
  if (!isMapping(stored) || !isMapping(wanted)) return wanted;
  const keys = Object.keys({ ...stored, ...wanted });
  return Object.fromEntries(keys.map((key) => [key, replacing(stored[key], wanted[key] ?? null)]));
}

/**
 * Asks the hub whether it would accept each object, which also consults its admission policies. Throws a
 * `UsageError` if not. Returns notes on those that it could not be asked about.
 */
export async function dryRun(
  hub: Kube,
  documents: Located[],
  stored: (KubeObject & { spec: unknown })[],
): Promise<string[]> {
  const notes = new Set<string>();
  for (const { manifest, where } of documents) {
    const live = stored.find(({ metadata }) => metadata.name === manifest.metadata.name);
    const verb = live ? 'patch' : 'create';
    if (!(await may(hub, verb, manifest).catch(() => false))) {
      notes.add(`You may not ${verb} ${manifest.kind}s, so the hub was not asked whether it would accept yours.`);
      continue;
    }
    try {
      if (live) await hub.patch(manifest, { ...manifest, spec: replacing(live.spec, manifest.spec) }, STRICT_DRY_RUN);
      else await hub.create(manifest, STRICT_DRY_RUN);
    } catch (error) {
      const subject = `${manifest.kind} ${manifest.metadata.name}`;
      if (!hasCode(error, 400, 403, 413, 422)) notes.add(`The hub could not check ${subject}: ${messageOf(error)}.`);
      else throw new UsageError(`${where}: ${subject}: the hub refuses it: ${error.message}`);
    }
  }
  return [...notes];
}
