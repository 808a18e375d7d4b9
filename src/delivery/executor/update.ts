// Brings an object that the member has into line with its manifest. Usually that is one server-side apply.
import { ApiError } from '../../platform/kube/api-error.js';
import { messageOf } from '../../platform/errors.js';
import type { Kube } from '../../platform/kube/kube.js';
import { fieldsOfAll, managersOf } from '../../platform/kube/managed-fields.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import type { Call } from '../../platform/kube/transport.js';
import { canonical } from '../../platform/text/json.js';
import type { DeliveryRules } from '../../sdk/delivery.js';
import { withFilledInKept } from './filled-in.js';
import { withKeptFields } from './kept-fields.js';
import { merged, overwrite, type Removes } from './overwrite.js';
import { consolidated, isIntruder, managerOf, ownFields, setManagers, withDroppedFieldsTaken } from './ownership.js';
import { hasRepeatedKey, invalidFields } from './refusals.js';
import { dropsHeadless } from './special-kinds.js';

export interface Update {
  manifest: Manifest;
  /** Adds clusterbus's own label and annotation. */
  labelled: (manifest: Manifest) => Manifest;
  fn: string;
  /** The function that has handed the object over. Its fields become `fn`'s, so those that `fn` does not send go. */
  formerFn?: string;
  rules: DeliveryRules;
  /** Someone has edited the object on the member. */
  drifted: boolean;
}

/** Throws a 409 if the object has changed since `existing` was read. */
export async function updateObject(kube: Kube, existing: KubeObject, update: Update, call: Call): Promise<KubeObject> {
  const { object, overwritten } = await write(kube, existing, update, call);
  // An overwrite owns only the fields that it changed. And an apply gives a manager to the fields that had none.
  const isUnfinished = overwritten || (update.rules.drift === 'Exact' && managersOf(object).some(isIntruder));
  return isUnfinished ? (await write(kube, object, update, call)).object : object;
}

async function write(
  kube: Kube,
  existing: KubeObject,
  { manifest, labelled, fn, formerFn, rules: stated, drifted }: Update,
  call: Call,
): Promise<{ object: KubeObject; overwritten?: true }> {
  const options = { ...call, manager: managerOf(fn) };
  const rules = withFilledInKept(stated, manifest, existing);
  const exact = rules.drift === 'Exact';
  const managers = consolidated(existing, fn, exact, formerFn);
  const [own, all] = [ownFields(managers, fn), fieldsOfAll(managers)];
  const wanted = labelled(withKeptFields(manifest, rules, existing, { own, all }));
  if (dropsHeadless(existing, own, wanted)) {
    const cause = { field: 'spec.clusterIP', reason: 'FieldValueInvalid' };
    throw new ApiError(422, 'Invalid', `${cause.field}: a headless Service cannot get an address`, [cause]);
  }
  const live = await setManagers(kube, existing, withDroppedFieldsTaken(managers, fn, wanted), options);

  const without = (removes: Removes): Manifest => {
    const others = fieldsOfAll(managersOf(live).filter(({ manager }) => manager !== options.manager));
    // All that is kept is sent, whoever owns it, so that none of it is removed.
    const sent = rules.keep ? labelled(withKeptFields(wanted, { keep: rules.keep }, live, { own: all, all })) : wanted;
    return merged(sent, live, { own, others, all }, removes) as Manifest;
  };
  const { uid, resourceVersion } = live.metadata;
  try {
    const metadata = { ...wanted.metadata, uid, resourceVersion };
    const object = await kube.apply({ ...wanted, metadata }, options).catch((error: unknown) => {
      if (!hasRepeatedKey(error)) throw error;
      return overwrite(kube, live, without(NOTHING), options);
    });
    return { object };
  } catch (error) {
    const fields = invalidFields(error).map(({ field }) => field);
    const tried = new Set(fields.length > 0 ? [canonical(without(NOTHING))] : []);
    for (const { removes, displaces } of fields.length > 0 ? remediesFor(fields) : []) {
      const next = without(removes);
      if (tried.size === tried.add(canonical(next)).size) continue;
      // A change on the hub never displaces others' entries. A dry run still shows that no field is immutable.
      const dryRun = displaces && !drifted && !exact;
      const object = await overwrite(kube, live, next, { ...options, dryRun }).catch((refusal: unknown) => {
        // Any other refusal, such as a policy's, comes after validation, so no field is immutable.
        if (invalidFields(refusal).length === 0) throw refusal;
      });
      if (object && dryRun)
        throw new ApiError(422, 'Invalid', `it clashes with the member's own fields: ${messageOf(error)}`);
      if (object) return { object, overwritten: true };
    }
    throw error;
  }
}

const NOTHING: Removes = () => false;

const isWithin = (path: string, outer: string): boolean =>
  path.startsWith(outer) && /^($|[.[])/.test(path.slice(outer.length));

const parentOf = (field: string): string => field.replace(/\.\w+$/, '');

/** The first list on a field's path, or else the field's parent. */
const scopeOf = (field: string): string => (field.includes('[') ? field.replace(/\[.*/, '') : parentOf(field));

/** What to remove when the member's fields make the manifest's invalid, from the least to the most. */
const remediesFor = (fields: string[]): { removes: Removes; displaces: boolean }[] => [
  // Such as the `rollingUpdate` that was filled in before the strategy became `Recreate`.
  { removes: (path) => fields.some((field) => isWithin(field, path)), displaces: false },
  // Such as a second handler in a probe.
  { removes: (path) => fields.some((field) => isWithin(path, parentOf(field))), displaces: true },
  { removes: (path) => fields.some((field) => isWithin(path, scopeOf(field))), displaces: true },
  { removes: () => true, displaces: true },
];
