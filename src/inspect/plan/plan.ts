import { MemberCluster } from '../../api/member-cluster.js';
import { Propagation } from '../../api/propagation.js';
import { HubHistory } from '../../delivery/sender/hub-history.js';
import { inventoryOf } from '../../delivery/sender/inventory.js';
import { needsRelease } from '../../delivery/wire/history.js';
import { toNameTokens } from '../../model/subjects.js';
import { inParallel } from '../../platform/async/parallel.js';
import { ownEndpoint } from '../../platform/auth/own-kubeconfig.js';
import { messageOf } from '../../platform/errors.js';
import { Kube } from '../../platform/kube/kube.js';
import type { KubeObject, Reference } from '../../platform/kube/object.js';
import { Bus } from '../../platform/nats/bus.js';
import type { Settings } from '../../platform/process/settings.js';
import { digest } from '../../platform/text/json.js';
import { builtInsThat } from '../../runtime/loading/built-ins.js';
import { loadPreview } from '../../runtime/loading/load.js';
import type { HubReader, Preview } from '../../runtime/loading/preview.js';
import type { Kind } from '../../sdk/kind.js';
import { dryRun } from './dry-run.js';
import type { PlanInput } from './input.js';
import { type Effect, effectsOf, inspectMember } from './member.js';

interface ObjectName {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

/** What would happen on one member. */
export interface ClusterPlan extends Record<Exclude<Effect, 'unchanged'> | 'delete', ObjectName[]> {
  namespace?: string;
  name: string;
  /** What the plan is based on: the member itself, its last inventory report, or the hub alone. */
  basis: 'member' | 'report' | 'hub';
  unchanged: number;
  /** Why the deletions would be held. */
  held?: string;
  notes: string[];
}

export interface Plan {
  clusters: ClusterPlan[];
  notes: string[];
}

/** What the plans of all members share. */
interface Planning {
  settings: Settings;
  hub: Kube;
  reader: HubReader;
  /** Unset if the bus cannot be reached. */
  bus?: Bus;
  /** The function that would deliver the Propagations. */
  sender: { name: string; preview: Preview };
  history: HubHistory;
  /** The Propagations that the hub would have. */
  all: Propagation[];
  /** The names of those among them that are being planned. */
  names: Set<string>;
}

/** Finds out what would happen on each member if the given Propagations were applied. It only reads. */
export async function planPropagations({ specs, documents, others }: PlanInput, settings: Settings): Promise<Plan> {
  const [source] = builtInsThat('deliversPropagations');
  if (source === undefined) throw new Error('no built-in function delivers Propagations');
  const sender = await loadPreview(source);
  const hub = new Kube(ownEndpoint(settings), settings);
  const notes = others > 0 ? [`Only Propagations are planned, so ${others} of the objects given are left out.`] : [];
  const [stored, members] = await Promise.all([
    hub.list<Propagation>(Propagation),
    hub.list<MemberCluster>(MemberCluster),
  ]);
  notes.push(...(await dryRun(hub, documents, stored)));
  const bus = await Bus.connect(settings, 'plan').catch((error: unknown) => {
    notes.push(`Members' reports are on the bus: ${messageOf(error)}.`);
    return undefined;
  });
  try {
    const given = [...specs].map(([name, spec]) => asStored(name, spec, stored));
    const replaced = stored.filter(({ metadata }) => specs.has(metadata.name));
    const all = [...stored.filter((each) => !replaced.includes(each)), ...given];
    all.sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
    const [reader, history] = [cachingReader(hub), new HubHistory(hub, sender.name)];
    const planning = { settings, hub, reader, bus, sender, history, all, names: new Set(specs.keys()) };
    const isSelected = (member: MemberCluster, by: Propagation[]): boolean =>
      by.some((propagation) => sender.preview.selectsMember(propagation, member));
    const affected = members.filter((member) => isSelected(member, [...given, ...replaced]));
    const clusters: ClusterPlan[] = [];
    await inParallel([...affected.entries()], async ([index, member]) => {
      const plan = await planMember(planning, member);
      if (!isSelected(member, given)) plan.notes.push('It would no longer be selected. What it has stays.');
      clusters[index] = plan;
    });
    return { clusters, notes };
  } finally {
    hub.close();
    await bus?.close();
  }
}

/** A Propagation as the hub would store it. One that replaces a stored Propagation keeps that one's UID. */
function asStored(name: string, spec: Propagation['spec'], stored: Propagation[]): Propagation {
  const uid = stored.find(({ metadata }) => metadata.name === name)?.metadata.uid ?? `new-${name}`;
  const { apiVersion, kind } = Propagation;
  return { apiVersion, kind, metadata: { name, uid, resourceVersion: '' }, spec };
}

/** Reads the hub for a preview, and lists each kind only once for all members. */
function cachingReader(hub: Kube): HubReader {
  const lists = new Map<string, Promise<KubeObject[]>>();
  return {
    watch: () => undefined,
    async discover(kind) {
      const served = await hub.discovery.find(kind);
      return served && { ...kind, plural: served.plural, scope: served.namespaced ? 'Namespaced' : 'Cluster' };
    },
    list<O extends KubeObject>(kind: Kind<O>) {
      const key = `${kind.apiVersion} ${kind.kind}`;
      lists.set(key, lists.get(key) ?? hub.list(kind));
      return lists.get(key) as Promise<O[]>;
    },
  };
}

function nameOf({ apiVersion, kind, metadata }: Reference): ObjectName {
  return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name };
}

async function planMember(planning: Planning, cluster: MemberCluster): Promise<ClusterPlan> {
  const { settings, hub, reader, bus, sender } = planning;
  const { namespace = '', name, uid } = cluster.metadata;
  const recipient = { member: { namespace, name, uid }, sender: digest([sender.name, toNameTokens(cluster.metadata)]) };
  const report = bus && (await inventoryOf(bus, recipient).catch(() => undefined));
  const lineage = report?.header?.lineages?.[sender.name];
  if (report?.inventory && lineage && needsRelease(lineage, await planning.history.read()))
    report.inventory.hubRestored = true;
  const preview = await sender.preview.forMember(reader, cluster, planning, report?.inventory);
  const manifests = preview.objects.map(({ object }) => object);
  const live = await inspectMember(hub, cluster, manifests, settings);

  let basis: ClusterPlan['basis'] = 'hub';
  if (live.objects) basis = 'member';
  else if (report?.inventory) basis = 'report';
  const memberId = live.objects?.get('Namespace /kube-system')?.metadata.uid ?? report?.header?.cluster;
  const isHub = preview.source !== undefined && preview.source === memberId;

  const notes = [...preview.problems, ...live.notes];
  if (isHub) notes.push('It is the hub itself, and is left alone.');
  else if (basis !== 'member')
    notes.push('What it has of its own under a name to be created would be left alone, or adopted.');
  if (!report?.inventory)
    notes.push('It has not reported its inventory, so what would change or be deleted is not known.');
  if (report?.inventory?.problem) notes.push(`Nothing is pruned, since ${report.inventory.problem}.`);
  if (cluster.spec.paused) notes.push('It is paused, so nothing happens before it is resumed.');

  const effects = [...effectsOf(isHub ? [] : preview.objects, report?.entries ?? [], live.objects)];
  const withEffect = (wanted: Effect): ObjectName[] =>
    effects.filter(([, effect]) => effect === wanted).map(([object]) => nameOf(object));
  return {
    namespace,
    name,
    basis,
    create: withEffect('create'),
    change: withEffect('change'),
    adopt: withEffect('adopt'),
    delete: preview.deletions.map(nameOf),
    held: preview.held,
    leftAlone: withEffect('leftAlone'),
    unchanged: withEffect('unchanged').length,
    notes,
  };
}
