import { describeObject, identityOf } from './kinds.js';
import type { Source } from './template.js';

/** Says which object is among these twice, if any is. */
export function duplicateAmong(sources: readonly Source[]): string | undefined {
  const places = new Map<string, string>();
  for (const { object, where } of sources) {
    const first = places.get(identityOf(object));
    if (first === where) return `${describeObject(object)} is in ${where} twice`;
    if (first) return `${describeObject(object)} is in both ${first} and ${where}`;
    places.set(identityOf(object), where);
  }
  return undefined;
}
