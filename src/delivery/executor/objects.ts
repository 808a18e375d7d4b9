import { messageOf } from '../../platform/errors.js';
import { ApiError, hasCode } from '../../platform/kube/api-error.js';
import { groupOf } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import { managersOf } from '../../platform/kube/managed-fields.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import type { Call } from '../../platform/kube/transport.js';
import type { DeliveryRules } from '../../sdk/delivery.js';
import { IMMUTABLE, type ItemResult, LEFT_ALONE } from '../wire/task-encoding.js';
import { isClusterbus, managerOf } from './ownership.js';
import { hasRepeatedKey, invalidFields, refusalToCreate, refusesValue } from './refusals.js';
import { type Sent, sentAnnotation } from './sent-annotation.js';
import { contentKeysOf, isDefaultAccount } from './special-kinds.js';
import { updateObject } from './update.js';

/** The label on all that clusterbus manages on a member. */
export const MANAGED_LABEL = 'clusterbus.io/managed';
type Origin = 'created' | 'adopted';

const ATTEMPTS = 5;

/** No object has this version, so an apply that demands it can only create. */
const NO_VERSION = '1';

export type ItemOutcome = Omit<ItemResult, 'index'>;

export const done = (reason: string, message = ''): ItemOutcome => ({ code: 200, reason, message });

/** What the inventory says about an object. It counts even if someone has removed the managed label. */
type Known = { uid?: string; origin?: Origin; drift?: number } | undefined;

/** The member's object cannot become what is wanted. Only a new object can. */
export class Immutable extends ApiError {
  constructor(
    readonly existing: KubeObject,
    message: string,
    /** Why the member would refuse a new object too, such as a policy or a quota. */
    readonly refusal?: ApiError,
  ) {
    super(422, IMMUTABLE, message);
  }
}

/**
 * Whether clusterbus created or adopted an object. The managed label counts only if clusterbus wrote it: on a copy of
 * the object, or after an edit, the label has another field manager.
 */
export function originOf(object: KubeObject, known?: Known): Origin | undefined {
  if (known?.origin && known.uid === object.metadata.uid) return known.origin;
  const origin = object.metadata.labels?.[MANAGED_LABEL];
  const written = managersOf(object).some(
    (each) => isClusterbus(each) && each.fieldsV1?.['f:metadata']?.['f:labels']?.[`f:${MANAGED_LABEL}`],
  );
  return written && (origin === 'created' || origin === 'adopted') ? origin : undefined;
}

interface EnsureOptions {
  adopt: boolean;
  fn: string;
  known?: Known;
  /** The function that has handed the object over. */
  formerFn?: string;
  sent?: Sent;
  rules?: DeliveryRules;
  /** The same sender has created the object's namespace. */
  inOwnNamespace?: boolean;
}

/**
 * Applies an object to the member. If the member has an object of its own under that name, it is left alone, unless
 * `adopt` is set. Server-side apply removes the fields that `fn` has stopped sending, keeps those of other managers,
 * and writes nothing if nothing differs.
 */
export async function ensureObject(
  kube: Kube,
  manifest: Manifest,
  { adopt, fn, formerFn, known, sent, rules = {}, inOwnNamespace }: EnsureOptions,
  call: Call,
): Promise<{ done: ItemOutcome; object: KubeObject; origin?: Origin }> {
  const labelledAs = (origin: Origin, existing?: KubeObject) => (wanted: Manifest) => {
    const { metadata } = wanted;
    const annotations = sent
      ? { ...metadata.annotations, ...sentAnnotation(fn, sent, existing) }
      : metadata.annotations;
    return {
      ...wanted,
      metadata: { ...metadata, labels: { ...metadata.labels, [MANAGED_LABEL]: origin }, annotations },
    };
  };

  for (let attempt = 1; ; attempt++) {
    let existing: KubeObject | undefined;
    try {
      try {
        if (known?.uid) existing = await kube.get(manifest, call);
        if (!existing) {
          const object = await create(kube, labelledAs('created')(manifest), { ...call, manager: managerOf(fn) });
          return { done: { code: 201, reason: 'Created', message: '' }, object, origin: 'created' };
        }
      } catch (error) {
        // Admission may refuse before the version is compared, even for an object that we would leave alone.
        existing = hasCode(error, 400, 403, 409, 422) ? await kube.get(manifest, call) : undefined;
        if (!existing) throw error;
      }
      const { resourceVersion, deletionTimestamp, ownerReferences } = existing.metadata;
      if (deletionTimestamp) throw new ApiError(409, 'Terminating', 'it is being deleted on the member');
      const before = originOf(existing, known);
      // The default account came with our namespace, so it is ours, unless the member has set the same fields in it.
      const isUnclaimed = (live: KubeObject): boolean => !contentKeysOf(manifest).some((key) => key in live);
      const cameAlong = inOwnNamespace && isDefaultAccount(manifest) && (adopt || isUnclaimed(existing));
      const origin = cameAlong ? 'created' : before;
      const owner = ownerReferences?.find(({ controller }) => controller);
      if (origin !== 'created' && (!adopt || owner)) {
        const why = adopt && owner ? `${owner.kind} ${owner.name} controls it` : 'the member had it already';
        return { done: done(LEFT_ALONE, why), object: existing, origin };
      }
      const labelled = labelledAs(origin ?? 'adopted', existing);
      const drifted = Boolean(known?.drift && known.origin && known.uid === existing.metadata.uid);
      const object = await updateObject(kube, existing, { manifest, labelled, fn, formerFn, rules, drifted }, call);
      if (!origin) return { done: done('Adopted'), object, origin: 'adopted' };
      const reason = object.metadata.resourceVersion === resourceVersion ? 'Unchanged' : 'Updated';
      return { done: done(reason), object, origin };
    } catch (error) {
      if (existing && refusesValue(error)) {
        const refusal = await refusalToCreate(kube, manifest, existing, call);
        if (invalidFields(refusal).length > 0) throw error;
        const fix = 'a field is immutable: undo the change, or delete the object on the member to have it made anew';
        throw new Immutable(existing, `${fix} (${messageOf(error)})`, refusal);
      }
      if (!hasCode(error, 409) || error.reason === 'Terminating') throw error;
      // The server's own reason is `Conflict`, which in an answer means that another sender holds the object.
      if (attempt === ATTEMPTS) throw new ApiError(409, 'KeepsChanging', error.message);
    }
  }
}

function create(kube: Kube, manifest: Manifest, options: Call & { manager: string }): Promise<KubeObject> {
  const metadata = { ...manifest.metadata, resourceVersion: NO_VERSION };
  return kube.apply({ ...manifest, metadata }, options).catch((error: unknown) => {
    if (!hasRepeatedKey(error)) throw error;
    return kube.create(manifest, { ...options, strict: true });
  });
}

/** Takes all of a function's fields out of an object, which stays. */
export async function withdrawFields(kube: Kube, existing: KubeObject, fn: string, call: Call): Promise<void> {
  const { apiVersion, kind, metadata } = existing;
  const manifest = { apiVersion, kind, metadata: { name: metadata.name, namespace: metadata.namespace } };
  await updateObject(kube, existing, { manifest, labelled: (bare) => bare, fn, rules: {}, drifted: false }, call);
}

/** The member may have stopped serving the version in which the object was sent. A CRD that is gone took it along. */
async function getInAnyVersion(kube: Kube, manifest: Manifest, call: Call): Promise<KubeObject | undefined> {
  try {
    return await kube.get(manifest, call);
  } catch (error) {
    if (!hasCode(error, 404) || error.reason !== 'KindNotServed' || manifest.apiVersion === 'v1') throw error;
    const served = await kube.discovery.find({ ...manifest, apiVersion: `${groupOf(manifest.apiVersion)}/*` }, call);
    return served && kube.get({ ...manifest, apiVersion: served.apiVersion }, call);
  }
}

/** Deletes an object, but only if clusterbus created it, which is checked by UID. A default account is only emptied. */
export async function removeObject(
  kube: Kube,
  manifest: Manifest,
  { fn, known }: { fn: string; known: Known },
  call: Call,
): Promise<ItemOutcome> {
  const existing = await getInAnyVersion(kube, manifest, call);
  if (!existing) return done('Absent');
  const { uid, deletionTimestamp } = existing.metadata;
  if ((known?.uid ?? uid) !== uid || originOf(existing, known) !== 'created')
    return done(LEFT_ALONE, 'clusterbus did not create it');
  if (isDefaultAccount(existing)) return withdrawFields(kube, existing, fn, call).then(() => done('Updated'));
  return done(deletionTimestamp || (await kube.delete(existing, call)) ? 'Deleted' : 'Absent');
}
