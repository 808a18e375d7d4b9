// Sorts what the function would send a member of one bundle by its effect there.
import type { MemberCluster } from '../../api/member-cluster.js';
import { Namespace } from '../../api/core.js';
import { type InventoryEntry, objectKey, referenceOf } from '../../delivery/wire/inventory-report.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import { canonical } from '../../platform/text/json.js';
import { named } from '../../platform/text/phrases.js';
import type { BundleOnMember } from '../../runtime/loading/bundle-forecast.js';
import type { ObjectDiff } from './diff.js';
import type { Change } from './member-diffs.js';
import { contentOf, type Effect, effectOf } from './member.js';
import { nameOf, type ObjectName } from './object-name.js';

/** What one bundle would do on a member. */
export interface MemberChanges extends Record<'create' | 'change' | 'adopt' | 'delete' | 'orphan', ObjectName[]> {
  /** What this is based on: the member itself, its last inventory report, or the revision that its status names. */
  basis: 'member' | 'report' | 'hub';
  /** The revision that the member has. */
  from?: number;
  unchanged: number;
  /** Why the deletions would be held. */
  held?: string;
  conflicts: string[];
  /** Why the template cannot be rendered for the member. */
  failure?: string;
  /** What it would wait for under `dependsOn`. */
  waits?: string;
  notes: string[];
  diffs?: ObjectDiff[];
}

export interface MemberFacts {
  cluster: MemberCluster;
  /** The function's entries in the member's inventory report, if there is one. */
  entries?: InventoryEntry[];
  /** The metadata of its objects by `objectKey`, if it could be read. */
  live?: Map<string, KubeObject>;
  /** The objects that the Propagations of the same plan would create there, and those that they would delete. */
  propagated?: { create: ObjectName[]; delete: ObjectName[] };
}

type Wanted = BundleOnMember['objects'][number];

const isNamespace = (object: Manifest): boolean => kindId(object) === Namespace.kind;

const keysOf = (names: ObjectName[] = []): Set<string> =>
  new Set(names.map(({ apiVersion, kind, ...metadata }) => objectKey({ apiVersion, kind, metadata })));

/** The effect on each object that the member would take, and why it would not take the others. */
export function changesOf(outcome: BundleOnMember, facts: MemberFacts): { changes: Change[]; conflicts: string[] } {
  const { entries, live, propagated } = facts;
  const reported = new Map(entries?.map((entry) => [objectKey(referenceOf(entry)), entry]));
  const before = new Map(outcome.before?.map((each) => [objectKey(each.object), each]));
  const [coming, going] = [keysOf(propagated?.create), keysOf(propagated?.delete)];

  const effectOn = ({ object, adopt, rules, implied, holder }: Wanted): Effect => {
    const key = objectKey(object);
    const [earlier, entry] = [before.get(key), reported.get(key)];
    if (implied) return (live ? live.has(key) : holder) ? 'unchanged' : 'create';
    const hasOtherSource =
      earlier !== undefined && canonical(earlier.rules.secret ?? {}) !== canonical(rules.secret ?? {});
    // Without a report, the revision that the member has stands in for it.
    const known = entries ? entry : earlier && { origin: 'created' as const, content: contentOf(earlier.object) };
    if (!live && !known && holder) return holder === 'theirs' && !adopt ? 'leftAlone' : 'change';
    const effect = effectOf({ object, adopt }, known, live);
    return effect === 'unchanged' && hasOtherSource ? 'change' : effect;
  };

  const conflicts = [...outcome.conflicts];
  const changes = outcome.objects.flatMap((wanted): Change | [] => {
    const { object, rules, holder, adopt } = wanted;
    const [key, effect] = [objectKey(object), effectOn(wanted)];
    if (isNamespace(object)) return { object, effect: effect === 'leftAlone' ? 'unchanged' : effect };
    let why: string | undefined;
    if (holder === 'shared' && !going.has(key)) why = 'is sent by a Propagation or another function, which keeps it';
    else if (coming.has(key)) why = 'would also be sent by a Propagation of this plan';
    else if (effect === 'leftAlone')
      why = adopt ? 'belongs to a controller on the member' : "is the member's own: set adopt: true to manage it";
    if (why) conflicts.push(`${named(object.kind, object.metadata)} ${why}`);
    return why ? [] : { object, rules, effect };
  });
  return { changes, conflicts };
}

export function memberChanges(
  outcome: BundleOnMember,
  { changes, conflicts }: ReturnType<typeof changesOf>,
  { cluster, entries, live }: MemberFacts,
): MemberChanges {
  const { from, held, failure, waits, deletions, orphans } = outcome;
  const withEffect = (wanted: Effect): ObjectName[] =>
    changes.filter(({ effect }) => effect === wanted).map(({ object }) => nameOf(object));
  const create = withEffect('create');
  const isReady = cluster.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
  const notes = [
    !live &&
      create.length > 0 &&
      'What it has of its own under a name to be created would be a conflict, or be adopted.',
    !entries && from !== undefined && 'It has not reported its inventory, so it is taken to have all of its revision.',
    conflicts.length > 0 && deletions.length > 0 && 'The deletions would wait until it has no conflict.',
    cluster.spec.paused && 'It is paused, so nothing happens before it is resumed.',
    !cluster.spec.paused && !isReady && 'It is not Ready, so nothing happens before it returns.',
  ];
  return {
    basis: live ? 'member' : entries ? 'report' : 'hub',
    from,
    create,
    change: withEffect('change'),
    adopt: withEffect('adopt'),
    delete: deletions.map(nameOf),
    orphan: orphans.map(nameOf),
    unchanged: withEffect('unchanged').length,
    held,
    conflicts,
    failure,
    waits,
    notes: notes.filter((note) => typeof note === 'string'),
  };
}
