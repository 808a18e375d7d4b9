import { ApiError, hasCode } from '../../platform/kube/api-error.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import type { Call } from '../../platform/kube/transport.js';
import { digest } from '../../platform/text/json.js';
import { IMMUTABLE, type ItemResult, LEFT_ALONE } from '../wire/task-encoding.js';
import { replaceClashingList } from './list-clash.js';
import { type Sent, sentAnnotation, sentTextOf } from './sent-annotation.js';

/** The label on all that clusterbus manages on a member. */
export const MANAGED_LABEL = 'clusterbus.io/managed';
type Origin = 'created' | 'adopted';

const MANAGER = 'clusterbus-task';
const ATTEMPTS = 5;

/** API servers have no error code for a change to an immutable field, so it is recognised by these words. */
const CANNOT_CHANGE = /immutable|(cannot|can not|may not) (be )?change|updates to .* are forbidden/i;

/** No object has this version, so an apply that demands it can only create. */
const NO_VERSION = '1';

export type ItemOutcome = Omit<ItemResult, 'index'>;

interface Managed extends KubeObject {
  metadata: KubeObject['metadata'] & {
    managedFields?: { manager?: string; fieldsV1?: { 'f:metadata'?: { 'f:labels'?: object } } }[];
  };
}

export const done = (reason: string, message = ''): ItemOutcome => ({ code: 200, reason, message });

const managerOf = (fn: string): string => (fn ? `${MANAGER}/${fn}` : MANAGER);

/** What the inventory says about an object. It counts even if someone has removed the managed label. */
type Known = { uid?: string; origin?: Origin; drift?: number } | undefined;

/**
 * Whether clusterbus created or adopted an object. The managed label counts only if clusterbus wrote it: on a copy of
 * the object, or after an edit, the label has another field manager.
 */
export function originOf({ metadata }: Managed, known?: Known): Origin | undefined {
  if (known?.origin && known.uid === metadata.uid) return known.origin;
  const origin = metadata.labels?.[MANAGED_LABEL];
  const written = metadata.managedFields?.some(
    ({ manager, fieldsV1 }) =>
      manager?.split('/')[0] === MANAGER && `f:${MANAGED_LABEL}` in (fieldsV1?.['f:metadata']?.['f:labels'] ?? {}),
  );
  return written && (origin === 'created' || origin === 'adopted') ? origin : undefined;
}

/** A digest of which of an object's fields a function owns, and of what the object says that it was last sent. */
export function fieldsOf(object: Managed, fn: string): string {
  const fields = object.metadata.managedFields?.find(({ manager }) => manager === managerOf(fn))?.fieldsV1;
  const sent = sentTextOf(object, fn);
  return digest(sent === undefined ? fields : [fields, sent], 12);
}

/**
 * Applies an object to the member. If the member has an object of its own under that name, it is left alone, unless
 * `adopt` is set. Server-side apply removes the fields that `fn` has stopped sending, keeps those of other managers,
 * and writes nothing if nothing differs.
 */
export async function ensureObject(
  kube: Kube,
  manifest: Manifest,
  { adopt, fn, known, sent }: { adopt: boolean; fn: string; known?: Known; sent?: Sent },
  call: Call,
): Promise<{ done: ItemOutcome; object: KubeObject; origin?: Origin }> {
  const apply = (origin: Origin, existing?: KubeObject): Promise<KubeObject> => {
    const { uid, resourceVersion = NO_VERSION } = existing?.metadata ?? {};
    const annotations = sent
      ? { ...manifest.metadata.annotations, ...sentAnnotation(fn, sent, existing) }
      : manifest.metadata.annotations;
    const labels = { ...manifest.metadata.labels, [MANAGED_LABEL]: origin };
    const labelled = { ...manifest, metadata: { ...manifest.metadata, labels, annotations, uid, resourceVersion } };
    return kube.apply(labelled, { ...call, manager: managerOf(fn) });
  };

  for (let attempt = 1; ; attempt++) {
    let existing: Managed | undefined;
    try {
      try {
        if (known?.uid) existing = await kube.get(manifest, call);
        if (!existing) {
          const object = await apply('created');
          return { done: { code: 201, reason: 'Created', message: '' }, object, origin: 'created' };
        }
      } catch (error) {
        // Admission may refuse before the version is compared, even for an object that we would leave alone.
        existing = hasCode(error, 400, 403, 409, 422) ? await kube.get(manifest, call) : undefined;
        if (!existing) throw error;
      }
      const { resourceVersion, deletionTimestamp, ownerReferences } = existing.metadata;
      if (deletionTimestamp) throw new ApiError(409, 'Terminating', 'it is being deleted on the member');
      const origin = originOf(existing, known);
      const owner = ownerReferences?.find(({ controller }) => controller);
      if (origin !== 'created' && (!adopt || owner)) {
        const why = adopt && owner ? `${owner.kind} ${owner.name} controls it` : 'the member had it already';
        return { done: done(LEFT_ALONE, why), object: existing, origin };
      }
      const object = await apply(origin ?? 'adopted', existing);
      if (!origin) return { done: done('Adopted'), object, origin: 'adopted' };
      const reason = object.metadata.resourceVersion === resourceVersion ? 'Unchanged' : 'Updated';
      return { done: done(reason), object, origin };
    } catch (error) {
      if (existing && hasCode(error, 422) && CANNOT_CHANGE.test(error.message)) {
        const fix = 'a field is immutable: undo the change, or delete the object on the member to have it made anew';
        throw new ApiError(422, IMMUTABLE, `${fix} (${error.message})`);
      }
      // A list is replaced only to undo drift in an object that we manage. A change on the hub never displaces others'
      // entries.
      const edited = attempt === 1 && known?.drift && known.origin && known.uid === existing?.metadata.uid;
      if (existing && edited && hasCode(error, 422))
        if (await replaceClashingList(kube, manifest, existing, error.message, call)) continue;
      if (!hasCode(error, 409) || error.reason === 'Terminating' || attempt === ATTEMPTS) throw error;
    }
  }
}

/** Deletes an object, but only if clusterbus created it, which is checked by UID. */
export async function removeObject(kube: Kube, manifest: Manifest, known: Known, call: Call): Promise<ItemOutcome> {
  const existing = await kube.get<Managed>(manifest, call);
  if (!existing) return done('Absent');
  const { uid, deletionTimestamp } = existing.metadata;
  if ((known?.uid ?? uid) !== uid || originOf(existing, known) !== 'created')
    return done(LEFT_ALONE, 'clusterbus did not create it');
  return done(deletionTimestamp || (await kube.delete(existing, call)) ? 'Deleted' : 'Absent');
}
