// What the hub means for one object: which Propagations and bundles send it, and what each member should get.
import { BundleRevision } from '../../api/bundle-revision.js';
import type { FleetBundle } from '../../api/fleet-bundle.js';
import type { MemberCluster } from '../../api/member-cluster.js';
import { Propagation } from '../../api/propagation.js';
import { objectKey } from '../../delivery/wire/inventory-report.js';
import { rolloutProgress } from '../../model/rollout-progress.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { KubeObject, Manifest, Reference } from '../../platform/kube/object.js';
import { digest } from '../../platform/text/json.js';
import type { TemplateContents } from '../../runtime/loading/bundle-preview.js';
import { listBundles } from '../bundles/read.js';
import { openBundlePreviewer, openPreviewer } from '../previewer.js';
import type { Sender, Whereabouts } from './types.js';

/** What one delivering function should do about the object on one member. */
export type Wish =
  | {
      meant: true;
      /** The digest that the member should have, if that can be told. */
      content?: string;
      /** Why the member may not have it yet. */
      delay?: string;
      /** Its sender has never reached the member. */
      unreached?: boolean;
    }
  | { meant: false; why: string };

/** What one of the two delivering functions has to do with the object. */
export interface Intent {
  fn: string;
  senders: Sender[];
  notSent: Whereabouts['notSent'];
  /** `undefined` if it has no sender. */
  wishFor(cluster: MemberCluster): Wish | undefined | Promise<Wish | undefined>;
}

function whyNotSelected({ kind, metadata, spec }: Propagation | FleetBundle, cluster: MemberCluster): string {
  const { clusterNamespaces } = spec;
  const sender = `the ${kind} ${metadata.name}`;
  if (metadata.deletionTimestamp) return `${sender} is being deleted`;
  return clusterNamespaces.length > 0 && !clusterNamespaces.includes(cluster.metadata.namespace ?? '')
    ? `its namespace is not in the clusterNamespaces of ${sender}`
    : `its labels do not match the clusterSelector of ${sender}`;
}

const sendersOf = (kind: Sender['kind'], all: KubeObject[]): Sender[] =>
  all.map(({ metadata: { name } }) => ({ kind, name }));

/** `object` is the hub's, if it has one. Returns `undefined` if no Propagation could send the kind. */
export async function propagationIntent(hub: Kube, kind: KindName, object?: KubeObject): Promise<Intent | undefined> {
  const id = kindId(kind);
  const all = await hub.list<Propagation>(Propagation);
  const naming = all.filter(({ spec }) => id === 'Namespace' || spec.resources.some((each) => kindId(each) === id));
  if (naming.length === 0 && id !== 'Namespace') return undefined;
  const { fn, preview, reader } = await openPreviewer(hub);
  if (!object) return { fn, senders: [], notSent: [], wishFor: () => undefined };

  const [senders, notSent]: [Propagation[], Intent['notSent']] = [[], []];
  for (const propagation of naming) {
    const [message] = (await preview.sendingOf(reader, [propagation], object)).causes;
    if (message === undefined) senders.push(propagation);
    else notSent.push({ propagation: propagation.metadata.name, message });
  }
  const wishOf = async (selecting: Propagation[]): Promise<Wish> => {
    const { copy, causes } = await preview.sendingOf(reader, selecting, object);
    return copy ? { meant: true, content: digest(copy) } : { meant: false, why: [...new Set(causes)].join('; ') };
  };
  /** By the names of a member's Propagations. */
  const wishes = new Map<string, Promise<Wish>>();
  return {
    fn,
    senders: sendersOf('Propagation', senders),
    notSent,
    wishFor(cluster) {
      if (senders.length === 0) return undefined;
      const selecting = all.filter((each) => preview.selectsMember(each, cluster));
      if (!selecting.some((each) => senders.includes(each)))
        return { meant: false, why: senders.map((each) => whyNotSelected(each, cluster)).join('; ') };
      const key = selecting.map(({ metadata }) => metadata.name).join();
      wishes.set(key, wishes.get(key) ?? wishOf(selecting));
      return wishes.get(key);
    },
  };
}

/** The newest template of each bundle, unless it is invalid. */
export async function readTemplates(hub: Kube): Promise<{ bundle: FleetBundle; contents: TemplateContents }[]> {
  const bundles = await listBundles(hub);
  if (bundles.length === 0) return [];
  const { preview, reader } = await openBundlePreviewer(hub);
  const all = bundles.map(async (bundle) => {
    const contents = await preview.contentsOf(reader, bundle.spec.template);
    return contents ? [{ bundle, contents }] : [];
  });
  return (await Promise.all(all)).flat();
}

/** Returns `undefined` if no bundle has the object, and no revision has its kind. */
export async function bundleIntent(hub: Kube, reference: Reference): Promise<Intent | undefined> {
  const key = objectKey(reference);
  const holding = (await readTemplates(hub)).filter(({ contents }) =>
    contents.objects.some((each) => objectKey(each) === key),
  );
  const hadKind = async (): Promise<boolean> =>
    (await hub.discovery.find(BundleRevision)) !== undefined &&
    (await hub.list<BundleRevision>(BundleRevision)).some(({ spec }) => spec.kinds.includes(kindId(reference)));
  if (holding.length === 0 && !(await hadKind())) return undefined;

  const { fn, preview } = await openBundlePreviewer(hub);
  const digests = new Map<object, string | undefined>();
  const contentIn = (objects: readonly { object: Manifest }[]): string | undefined => {
    if (!digests.has(objects)) {
      const found = objects.find(({ object }) => objectKey(object) === key);
      digests.set(objects, found && digest(found.object));
    }
    return digests.get(objects);
  };
  const wishOf = ({ bundle, contents }: (typeof holding)[number], cluster: MemberCluster): Wish => {
    const { name, uid } = bundle.metadata;
    if (!preview.selectsMember(bundle, cluster)) return { meant: false, why: whyNotSelected(bundle, cluster) };
    const objects = contents.objectsFor(cluster);
    if (typeof objects === 'string')
      return { meant: true, delay: `the FleetBundle ${name} cannot be rendered for it: ${objects}` };
    const content = contentIn(objects);
    if (!content) return { meant: false, why: `the template of the FleetBundle ${name} leaves it out for this member` };
    const entry = cluster.status?.bundles?.find((each) => each.uid === uid);
    const { status, message } = rolloutProgress(bundle);
    const isReached = status !== undefined && entry?.revision === status.revision;
    if (isReached && !entry?.staysAt && entry?.phase !== 'Waiting') return { meant: true, delay: entry?.message };
    const delay = `the newest revision of the FleetBundle ${name} is not on it: ${(isReached && entry?.message) || message}`;
    // Bundles share a Namespace, so no single template has its content.
    return { meant: true, delay, unreached: !entry, content: kindId(reference) === 'Namespace' ? undefined : content };
  };
  return {
    fn,
    senders: sendersOf(
      'FleetBundle',
      holding.map(({ bundle }) => bundle),
    ),
    notSent: [],
    wishFor(cluster) {
      const wishes = holding.map((each) => wishOf(each, cluster));
      return wishes.find(({ meant }) => meant) ?? wishes[0];
    },
  };
}
