// Finds the two sides of each diff on one member.
import { withKeptFields } from '../../delivery/executor/kept-fields.js';
import { managerOf, ownFields } from '../../delivery/executor/ownership.js';
import { isSecret } from '../../delivery/executor/special-kinds.js';
import { objectKey } from '../../delivery/wire/inventory-report.js';
import { messageOf } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import type { Kube } from '../../platform/kube/kube.js';
import { fieldsOfAll, managersOf } from '../../platform/kube/managed-fields.js';
import type { KubeObject, Manifest, Reference } from '../../platform/kube/object.js';
import { childOf, isObject } from '../../platform/text/json-pointer.js';
import { clip } from '../../platform/text/text.js';
import type { DeliveryRules } from '../../sdk/delivery.js';
import { Differ, type ObjectDiff } from './diff.js';
import type { Effect } from './member.js';

export interface Change {
  effect: Effect;
  object: Manifest;
  rules?: Pick<DeliveryRules, 'keep' | 'filled'>;
}

export interface DiffSources {
  differ: Differ;
  /** The name of the function that would send the objects. */
  fn: string;
  /** Unset if the member cannot be reached. */
  kube?: Kube;
  /** The objects of the revision that the member has. */
  before?: readonly { object: Manifest }[];
}

/** The part of `live` that `wanted` has something to say about. */
function projected(live: unknown, wanted: unknown): unknown {
  if (Array.isArray(live) && Array.isArray(wanted)) return live.map((item, index) => projected(item, wanted[index]));
  if (!isObject(live) || !isObject(wanted)) return live;
  return Object.fromEntries(Object.entries(wanted).map(([key, child]) => [key, projected(childOf(live, key), child)]));
}

/** As `kubectl diff` does, it asks the member what an apply would store. So defaults and others' fields make no difference. */
function dryRun(kube: Kube, fn: string, live: KubeObject, { object, rules = {} }: Change): Promise<KubeObject> {
  const managers = managersOf(live);
  const wanted = withKeptFields(object, rules, live, { own: ownFields(managers, fn), all: fieldsOfAll(managers) });
  return kube.apply(wanted, { manager: managerOf(fn), dryRun: true });
}

/** The diffs of what would be created, changed, adopted and deleted. It never fails: a note says what could not be seen. */
export async function diffsOn(changes: Change[], deletions: Reference[], sources: DiffSources): Promise<ObjectDiff[]> {
  const { differ, fn } = sources;
  let { kube } = sources;
  const revision = new Map(sources.before?.map(({ object }) => [objectKey(object), object]));
  const redact = (error: unknown): string => clip(sources.kube?.redactor.redact(messageOf(error)) ?? '', 400);

  /** `change` is unset for a deletion. */
  const diffOf = async (object: Reference, change?: Change): Promise<ObjectDiff> => {
    // A Secret is not even read.
    if (change?.effect === 'create' || isSecret(object))
      return differ.between(object, 'nothing', undefined, change?.object);
    const earlier = revision.get(objectKey(object));
    let [live, note]: [KubeObject?, string?] = [];
    try {
      live = await kube?.get(object);
      if (kube && live) {
        const after = change && (await dryRun(kube, fn, live, change));
        return differ.between(object, 'live', { ...live }, after && { ...after });
      }
    } catch (error) {
      note = `${live ? 'The member refuses a dry run of this change today' : 'It cannot be read on the member'}: ${redact(error)}`;
      // A member or a webhook that does not answer would cost each further object the same wait.
      if (!hasCode(error, 400, 403, 404, 409, 422) && !/not declared in schema/.test(messageOf(error)))
        kube = undefined;
    }
    if (earlier) return { ...differ.between(object, 'revision', earlier, change?.object), note };
    if (live && change)
      return { ...differ.between(object, 'live', projected(live, change.object) as Manifest, change.object), note };
    return Differ.none(
      object,
      note ?? 'There is no diff: the object cannot be read on the member, and the hub has no earlier copy.',
    );
  };

  const diffs: ObjectDiff[] = [];
  for (const change of changes)
    if (['create', 'change', 'adopt'].includes(change.effect)) diffs.push(await diffOf(change.object, change));
  for (const object of deletions) diffs.push(await diffOf(object));
  return diffs;
}
