// Sets of positions in an `ObjectSet`, and the short form in which they are stored.
import { z } from 'zod';

export const ascending = (all: Iterable<number>): number[] => [...all].sort((a, b) => a - b);

/** Positions as alternating lengths of gaps and runs: {2, 3, 4, 9} is [2, 3, 4, 1]. */
export function lengthsOf(all: ReadonlySet<number>): number[] {
  const lengths: number[] = [];
  let next = 0;
  for (const position of ascending(all)) {
    if (position === next && lengths.length > 0) lengths.push((lengths.pop() ?? 0) + 1);
    else lengths.push(position - next, 1);
    next = position + 1;
  }
  return lengths;
}

/** A set of positions in an `ObjectSet`, stored by `lengthsOf`. */
export const positions = z
  .array(z.int().min(0).max(1e7))
  .default([])
  .transform((lengths) => {
    const all = new Set<number>();
    let next = 0;
    for (const [index, length] of lengths.entries()) {
      if (index % 2 === 0) next += length;
      else for (const end = next + length; next < end;) all.add(next++);
    }
    return all;
  });
