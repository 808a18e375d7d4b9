// The plan of Propagations: what would happen on each member that they concern.
import { emptyValuesIn } from '../../api/empty-values.js';
import type { MemberCluster } from '../../api/member-cluster.js';
import { Propagation } from '../../api/propagation.js';
import { inParallel } from '../../platform/async/parallel.js';
import { openPreviewer, type Previewer } from '../previewer.js';
import type { ObjectDiff } from './diff.js';
import type { PropagationInput } from './input.js';
import { diffsOn } from './member-diffs.js';
import { type Effect, effectsOf, inspectMember, unservedNote } from './member.js';
import { nameOf, type ObjectName } from './object-name.js';
import type { Planning } from './plan.js';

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
  diffs?: ObjectDiff[];
}

interface PropagationPlanning extends Planning {
  previewer: Previewer;
  /** The Propagations that the hub would have. */
  all: Propagation[];
  /** The names of those among them that are being planned. */
  names: Set<string>;
}

export async function planPropagations(
  { specs, documents }: PropagationInput,
  stored: Propagation[],
  shared: Planning,
): Promise<{ clusters: ClusterPlan[]; warnings: string[] }> {
  const { members, shown } = shared;
  const previewer = await openPreviewer(shared.hub);
  const given = [...specs].map(([name, spec]) => asStored(name, spec, stored));
  const replaced = stored.filter(({ metadata }) => specs.has(metadata.name));
  const all = [...stored.filter((each) => !replaced.includes(each)), ...given];
  all.sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  const { preview, reader } = previewer;
  const planning = { ...shared, previewer, all, names: new Set(specs.keys()) };
  const live = members.filter(({ metadata }) => !metadata.deletionTimestamp);
  const warnings = documents.flatMap(emptyValuesIn);
  for (const each of given)
    for (const gap of await preview.gaps(reader, each, live))
      warnings.push(`Propagation ${each.metadata.name}: ${gap}`);
  const isSelected = (member: MemberCluster, by: Propagation[]): boolean =>
    by.some((propagation) => preview.selectsMember(propagation, member));
  const isLeft = (member: MemberCluster): boolean => given.some((each) => preview.isLeaving(each, member));
  const affected = members
    .filter(shown)
    .filter((member) => isSelected(member, [...given, ...replaced]) || isLeft(member));
  const clusters: ClusterPlan[] = [];
  await inParallel([...affected.entries()], async ([index, member]) => {
    const plan = await planMember(planning, member);
    const fate = isLeft(member) ? 'With onRemoval: Delete, what it was sent is deleted.' : 'What it has stays.';
    if (!isSelected(member, given)) plan.notes.push(`It would no longer be selected. ${fate}`);
    clusters[index] = plan;
  });
  return { clusters, warnings };
}

/** A Propagation as the hub would store it. One that replaces a stored Propagation keeps that one's UID. */
function asStored(name: string, spec: Propagation['spec'], stored: Propagation[]): Propagation {
  const uid = stored.find(({ metadata }) => metadata.name === name)?.metadata.uid ?? `new-${name}`;
  const { apiVersion, kind } = Propagation;
  return { apiVersion, kind, metadata: { name, uid, resourceVersion: '' }, spec };
}

async function planMember(planning: PropagationPlanning, cluster: MemberCluster): Promise<ClusterPlan> {
  const { previewer, bus, differ } = planning;
  const { namespace = '', name } = cluster.metadata;
  const report = bus && (await previewer.reportOf(bus, cluster).catch(() => undefined));
  const preview = await previewer.preview.forMember(previewer.reader, cluster, planning, report?.inventory);
  const manifests = preview.objects.map(({ object }) => object);
  return inspectMember(planning, cluster, manifests, async (live) => {
    let basis: ClusterPlan['basis'] = 'hub';
    if (live.objects) basis = 'member';
    else if (report?.inventory) basis = 'report';
    const memberId = live.objects?.get('Namespace /kube-system')?.metadata.uid ?? report?.header?.cluster;
    const isHub = preview.source !== undefined && preview.source === memberId;

    const notes = [...preview.problems, ...live.unserved.map(unservedNote), ...live.notes];
    if (isHub) notes.push('It is the hub itself, and is left alone.');
    else if (basis !== 'member')
      notes.push('What it has of its own under a name to be created would be left alone, or adopted.');
    if (!report?.inventory)
      notes.push('It has not reported its inventory, so what would change or be deleted is not known.');
    if (report?.inventory?.problem) notes.push(`Nothing is pruned, since ${report.inventory.problem}.`);
    if (cluster.spec.paused) notes.push('It is paused, so nothing happens before it is resumed.');

    const effects = effectsOf(isHub ? [] : preview.objects, report?.entries ?? [], live.objects);
    const changes = preview.objects.flatMap((each) => {
      const effect = effects.get(each.object);
      return effect ? { ...each, effect } : [];
    });
    const withEffect = (wanted: Effect): ObjectName[] =>
      changes.filter(({ effect }) => effect === wanted).map(({ object }) => nameOf(object));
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
      diffs: differ && (await diffsOn(changes, preview.deletions, { differ, fn: previewer.fn, kube: live.kube })),
    };
  });
}
