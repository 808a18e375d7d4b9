import { Namespace, Secret } from '../../api/core.js';
import type { MemberCluster } from '../../api/member-cluster.js';
import { originOf } from '../../delivery/executor/objects.js';
import { isBlankAccount } from '../../delivery/executor/special-kinds.js';
import { type InventoryEntry, objectKey, referenceOf } from '../../delivery/wire/inventory-report.js';
import { parseTenantKubeconfig } from '../../platform/auth/tenant-kubeconfig.js';
import { messageOf } from '../../platform/errors.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import { Kube } from '../../platform/kube/kube.js';
import { MEMBER_LIMITS } from '../../platform/kube/limits.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import type { Settings } from '../../platform/process/settings.js';
import { digest } from '../../platform/text/json.js';
import type { ObjectOf } from '../../sdk/kind.js';

/** How long a member may be silent before the plan goes on without it. */
const MEMBER_TIMEOUT = 5000;

export type Effect = 'create' | 'change' | 'adopt' | 'leftAlone' | 'unchanged';

/** What could be read from a member. */
interface LiveMember {
  /** Both are unset if it could not be read. `objects` has the metadata of the wanted ones, by `objectKey`. */
  kube?: Kube;
  objects?: Map<string, KubeObject>;
  unserved: KindName[];
  notes: string[];
}

export const unservedNote = ({ apiVersion, kind }: KindName): string =>
  `It does not serve ${kind} in ${apiVersion} yet.`;

async function connectTo(hub: Kube, cluster: MemberCluster, name: string, settings: Settings): Promise<Kube> {
  const metadata = { name, namespace: cluster.metadata.namespace };
  const secret = await hub.get<ObjectOf<typeof Secret>>({ ...Secret, metadata });
  const encoded = secret?.data?.[cluster.spec.imported?.kubeconfigSecretRef?.key ?? 'value'];
  if (!encoded) throw new Error(`the Secret ${name} holds no kubeconfig`);
  const endpoint = parseTenantKubeconfig(Buffer.from(encoded, 'base64'));
  return new Kube(endpoint, { silence: Math.min(MEMBER_TIMEOUT, settings.silence), limits: MEMBER_LIMITS });
}

async function readObjects(kube: Kube, manifests: Manifest[]): Promise<LiveMember> {
  const objects = new Map<string, KubeObject>();
  const unserved: KindName[] = [];
  const wanted = new Set([{ ...Namespace, metadata: { name: 'kube-system' } }, ...manifests].map(objectKey));
  for (const kind of new Map([Namespace, ...manifests].map((each) => [kindId(each), each])).values()) {
    if (!(await kube.discovery.find(kind))) unserved.push(kind);
    else {
      for await (const { items } of kube.pages(kind, { metadataOnly: true }))
        for (const item of items) if (wanted.has(objectKey(item))) objects.set(objectKey(item), item);
    }
  }
  return { kube, objects, unserved, notes: [] };
}

/** Reads a member that has a kubeconfig, and calls `use` while it is connected. `notes` say what could not be seen. */
export async function inspectMember<T>(
  { hub, settings }: { hub: Kube; settings: Settings },
  cluster: MemberCluster,
  manifests: Manifest[],
  use: (member: LiveMember) => Promise<T>,
): Promise<T> {
  const name = cluster.spec.agent ? undefined : cluster.status?.kubeconfigSecretName;
  let member: LiveMember = { unserved: [], notes: [] };
  let kube: Kube | undefined;
  try {
    if (name) member = await readObjects((kube = await connectTo(hub, cluster, name, settings)), manifests);
  } catch (error) {
    const cause = messageOf(error);
    member.notes.push(`It could not be read: ${kube?.redactor.redact(cause) ?? cause}.`);
  }
  return use(member).finally(() => kube?.close());
}

const contents = new WeakMap<Manifest, string>();

/** An inventory entry's `content` for this object. Members share their objects, so each is hashed once. */
export function contentOf(object: Manifest): string {
  if (!contents.has(object)) contents.set(object, digest(object));
  return contents.get(object) as string;
}

/** What the executor would do with an object. It uses the member's live objects if they were read, and otherwise `entry`. */
export function effectOf(
  { object, adopt }: { object: Manifest; adopt: boolean },
  entry: Partial<InventoryEntry> | undefined,
  live: LiveMember['objects'],
): Effect {
  const found = live?.get(objectKey(object));
  const origin = found ? originOf(found, entry) : entry?.origin;
  const controlled = found?.metadata.ownerReferences?.some(({ controller }) => controller);
  const current = entry?.content === contentOf(object) && !entry.drift && !entry.left;
  if (isBlankAccount(object)) return entry?.origin ? 'change' : 'unchanged';
  if (live ? !found : !entry) return 'create';
  if (origin !== 'created' && (!adopt || controlled)) return 'leftAlone';
  if (!origin) return 'adopt';
  return current ? 'unchanged' : 'change';
}

/** The effects on a Propagation's objects, which never go into a namespace that is the member's own. */
export function effectsOf(
  wanted: { object: Manifest; adopt: boolean }[],
  entries: InventoryEntry[],
  live: LiveMember['objects'],
): Map<Manifest, Effect> {
  const reported = new Map(entries.map((entry) => [objectKey(referenceOf(entry)), entry]));
  const effects = new Map<Manifest, Effect>();
  const foreignNamespaces = new Set<string | undefined>();
  // `wanted` has its namespaces first, so each namespace is known to be foreign before its objects are reached.
  for (const each of wanted) {
    const { object } = each;
    const isForeign = foreignNamespaces.has(object.metadata.namespace);
    const effect = isForeign ? 'leftAlone' : effectOf(each, reported.get(objectKey(object)), live);
    if (effect === 'leftAlone' && object.kind === Namespace.kind) foreignNamespaces.add(object.metadata.name);
    effects.set(object, effect);
  }
  return effects;
}
