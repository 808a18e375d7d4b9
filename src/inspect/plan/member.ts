import { Namespace, Secret } from '../../api/core.js';
import type { MemberCluster } from '../../api/member-cluster.js';
import { originOf } from '../../delivery/executor/objects.js';
import { isBlankAccount } from '../../delivery/executor/special-kinds.js';
import { type InventoryEntry, objectKey, referenceOf } from '../../delivery/wire/inventory-report.js';
import { parseTenantKubeconfig } from '../../platform/auth/tenant-kubeconfig.js';
import { messageOf } from '../../platform/errors.js';
import { kindId } from '../../platform/kube/kind-name.js';
import { Kube } from '../../platform/kube/kube.js';
import { MEMBER_LIMITS } from '../../platform/kube/limits.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import type { Settings } from '../../platform/process/settings.js';
import { digest } from '../../platform/text/json.js';
import type { ObjectOf } from '../../sdk/kind.js';

/** How long a member may be silent before the plan goes on without it. */
const MEMBER_TIMEOUT = 5000;

export type Effect = 'create' | 'change' | 'adopt' | 'leftAlone' | 'unchanged';

/** What was read from a member: the metadata of its objects by `objectKey`, and notes on what could not be read. */
interface LiveMember {
  objects?: Map<string, KubeObject>;
  notes: string[];
}

/** Reads a member that has a kubeconfig. It never fails: `notes` say what could not be seen. */
export async function inspectMember(
  hub: Kube,
  cluster: MemberCluster,
  manifests: Manifest[],
  settings: Settings,
): Promise<LiveMember> {
  const name = cluster.spec.agent ? undefined : cluster.status?.kubeconfigSecretName;
  if (!name) return { notes: [] };
  let kube: Kube | undefined;
  try {
    const metadata = { name, namespace: cluster.metadata.namespace };
    const secret = await hub.get<ObjectOf<typeof Secret>>({ ...Secret, metadata });
    const encoded = secret?.data?.[cluster.spec.imported?.kubeconfigSecretRef?.key ?? 'value'];
    if (!encoded) throw new Error(`the Secret ${name} holds no kubeconfig`);
    const endpoint = parseTenantKubeconfig(Buffer.from(encoded, 'base64'));
    kube = new Kube(endpoint, { silence: Math.min(MEMBER_TIMEOUT, settings.silence), limits: MEMBER_LIMITS });
    const objects = new Map<string, KubeObject>();
    const notes: string[] = [];
    const wanted = new Set([{ ...Namespace, metadata: { name: 'kube-system' } }, ...manifests].map(objectKey));
    for (const kind of new Map([Namespace, ...manifests].map((each) => [kindId(each), each])).values()) {
      if (!(await kube.discovery.find(kind))) notes.push(`It does not serve ${kind.kind} in ${kind.apiVersion} yet.`);
      else {
        for await (const { items } of kube.pages(kind, { metadataOnly: true }))
          for (const item of items) if (wanted.has(objectKey(item))) objects.set(objectKey(item), item);
      }
    }
    return { objects, notes };
  } catch (error) {
    const cause = messageOf(error);
    return { notes: [`It could not be read: ${kube?.redactor.redact(cause) ?? cause}.`] };
  } finally {
    kube?.close();
  }
}

/**
 * What the executor would do with each object. It uses the member's live objects if they were read, and otherwise the
 * member's inventory report.
 */
export function effectsOf(
  wanted: { object: Manifest; adopt: boolean }[],
  entries: InventoryEntry[],
  live: LiveMember['objects'],
): Map<Manifest, Effect> {
  const reported = new Map(entries.map((entry) => [objectKey(referenceOf(entry)), entry]));
  const effects = new Map<Manifest, Effect>();
  const foreignNamespaces = new Set<string | undefined>();
  // `wanted` has its namespaces first, so each namespace is known to be foreign before its objects are reached.
  for (const { object, adopt } of wanted) {
    const entry = reported.get(objectKey(object));
    const found = live?.get(objectKey(object));
    const origin = found ? originOf(found, entry) : entry?.origin;
    const controlled = found?.metadata.ownerReferences?.some(({ controller }) => controller);
    const current = entry?.content === digest(object) && !entry.drift && !entry.left;
    let effect: Effect = current ? 'unchanged' : 'change';
    if (foreignNamespaces.has(object.metadata.namespace)) effect = 'leftAlone';
    else if (isBlankAccount(object)) effect = entry?.origin ? 'change' : 'unchanged';
    else if (live ? !found : !entry) effect = 'create';
    else if (origin !== 'created' && (!adopt || controlled)) effect = 'leftAlone';
    else if (!origin) effect = 'adopt';
    if (effect === 'leftAlone' && object.kind === Namespace.kind) foreignNamespaces.add(object.metadata.name);
    effects.set(object, effect);
  }
  return effects;
}
