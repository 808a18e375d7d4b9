import { distance } from 'fastest-levenshtein';

/** Longer names are not compared, because the time that takes is quadratic. */
const LONGEST = 253;

/** Whether `typed` could be a misspelling of `name`. Case and surrounding spaces do not count. */
export function isNear(typed: string, name: string): boolean {
  if (typed.length > LONGEST || name.length > LONGEST) return false;
  return distance(typed.trim().toLowerCase(), name.trim().toLowerCase()) <= (name.length < 4 ? 1 : 2);
}

/** The end of a message about an unknown name, such as ` (did you mean "admin"?)`. Empty if no name is near. */
export function didYouMean(typed: string, names: readonly string[]): string {
  const near = [...new Set(names)].filter((name) => isNear(typed, name));
  const nearest = near.sort((a, b) => distance(typed, a) - distance(typed, b)).slice(0, 3);
  return near.length > 0 ? ` (did you mean ${nearest.map((name) => JSON.stringify(name)).join(' or ')}?)` : '';
}
