import type { FunctionRegistration } from '../api/registration.js';
import { digest } from '../platform/text/json.js';
import type { Summary } from './summary.js';
import { ABSENT, formatVersion, versionOf } from './version.js';

/**
 * Opaque text that changes exactly when a function must run on its object again. The watcher and the worker both
 * compute it. Unlike a `Version`, it has no order and no parts to read: fingerprints are equal or they are not.
 */
export type Fingerprint = string;

/** The fingerprint of an object that does not exist. */
export const NO_OBJECT: Fingerprint = formatVersion(ABSENT);

type StatusInterest = Pick<FunctionRegistration['spec'], 'statusChanges' | 'conditionChanges'>;

/** The fingerprint of an object of a function's own kind. Status counts only as far as the function asks for it. */
export function fingerprint(
  { intent, parts, conditions }: Summary,
  { statusChanges, conditionChanges }: StatusInterest,
): Fingerprint {
  if (statusChanges) return `${intent}+${parts.status ?? ''}`;
  if (conditionChanges.length === 0) return intent;
  const statuses = conditionChanges.map((type) => conditions?.[type]);
  return `${intent}+${digest(statuses, 8)}`;
}

const OUTSIDE = ' outside';

/** Marks the fingerprint of an object that does not pass its function's filter. Crossing the filter so causes a run. */
export const outsideFilter = (taken: Fingerprint): Fingerprint => taken + OUTSIDE;

export const isOutsideFilter = (taken: Fingerprint): boolean => taken.endsWith(OUTSIDE);

/** The fingerprint of an object of a watch with a `map`. Every change to such an object counts. */
export function mappedFingerprint(object?: { uid: string; resourceVersion: string }): Fingerprint {
  return formatVersion(versionOf(object));
}

/** Whether the object had this `intent` when the fingerprint was taken, so that at most its status has changed. */
export const hasIntent = (taken: Fingerprint, intent: string): boolean => taken.startsWith(intent);
