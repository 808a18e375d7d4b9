import { emptyValuesIn } from '../../api/empty-values.js';
import { MemberCluster } from '../../api/member-cluster.js';
import { Propagation } from '../../api/propagation.js';
import { inParallel } from '../../platform/async/parallel.js';
import { ownEndpoint } from '../../platform/auth/own-kubeconfig.js';
import { messageOf } from '../../platform/errors.js';
import { Kube } from '../../platform/kube/kube.js';
import type { Reference } from '../../platform/kube/object.js';
import { Bus } from '../../platform/nats/bus.js';
import type { Settings } from '../../platform/process/settings.js';
import { openPreviewer, type Previewer } from '../previewer.js';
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
  /** The deletions that would be due, but that something forbids. */
  blocked: (ObjectName & { cause: string })[];
  notes: string[];
}

export interface Plan {
  clusters: ClusterPlan[];
  /** The parts of the Propagations that match nothing, or more than they seem to. */
  warnings: string[];
  notes: string[];
}

/** What the plans of all members share. */
interface Planning {
  settings: Settings;
  hub: Kube;
  previewer: Previewer;
  /** Unset if the bus cannot be reached. */
  bus?: Bus;
  /** The Propagations that the hub would have. */
  all: Propagation[];
  /** The names of those among them that are being planned. */
  names: Set<string>;
}

/** Finds out what would happen on each member if the given Propagations were applied. It only reads. */
export async function planPropagations({ specs, documents, others }: PlanInput, settings: Settings): Promise<Plan> {
  const hub = new Kube(ownEndpoint(settings), settings);
  const previewer = await openPreviewer(hub);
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
    const { preview, reader } = previewer;
    const planning = { settings, hub, previewer, bus, all, names: new Set(specs.keys()) };
    const live = members.filter(({ metadata }) => !metadata.deletionTimestamp);
    const warnings = documents.flatMap(emptyValuesIn);
    for (const each of given)
      for (const gap of await preview.gaps(reader, each, live))
        warnings.push(`Propagation ${each.metadata.name}: ${gap}`);
    const isSelected = (member: MemberCluster, by: Propagation[]): boolean =>
      by.some((propagation) => preview.selectsMember(propagation, member));
    const isLeft = (member: MemberCluster): boolean => given.some((each) => preview.isLeaving(each, member));
    const affected = members.filter((member) => isSelected(member, [...given, ...replaced]) || isLeft(member));
    const clusters: ClusterPlan[] = [];
    await inParallel([...affected.entries()], async ([index, member]) => {
      const plan = await planMember(planning, member);
      const fate = isLeft(member) ? 'With onRemoval: Delete, what it was sent is deleted.' : 'What it has stays.';
      if (!isSelected(member, given)) plan.notes.push(`It would no longer be selected. ${fate}`);
      clusters[index] = plan;
    });
    return { clusters, warnings, notes };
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

function nameOf({ apiVersion, kind, metadata }: Reference): ObjectName {
  return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name };
}

async function planMember(planning: Planning, cluster: MemberCluster): Promise<ClusterPlan> {
  const { settings, hub, previewer, bus } = planning;
  const { namespace = '', name } = cluster.metadata;
  const report = bus && (await previewer.reportOf(bus, cluster).catch(() => undefined));
  const preview = await previewer.preview.forMember(previewer.reader, cluster, planning, report?.inventory);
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
    blocked: preview.blocked.map(({ object, cause }) => ({ ...nameOf(object), cause })),
    leftAlone: withEffect('leftAlone'),
    unchanged: withEffect('unchanged').length,
    notes,
  };
}
