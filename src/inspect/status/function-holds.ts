import type { FinishedRecord } from '../../bus/records.js';
import { pruningIn } from '../../delivery/sender/pruning-state.js';
import { fromNameTokens } from '../../model/subjects.js';
import { counted, formatName } from '../../platform/text/phrases.js';
import type { HeldDeletions } from './deletions.js';

/** Deletions that a function's `ctx.send` holds. They are in its run record, and not in the member's status. */
export interface HeldByFunction extends Omit<HeldDeletions, 'kind'> {
  kind: 'Function';
  /** As `namespace/name`. */
  member: string;
}

/** Deletions that have been released, and are under way, are not among them. */
export function heldByFunctions(records: Iterable<FinishedRecord>): HeldByFunction[] {
  return [...records].flatMap(({ job: { fn }, record }) =>
    pruningIn(record.deliveries).flatMap(([member, { held }]): HeldByFunction[] => {
      if (!held || held.releasing) return [];
      const command = `clusterbus release ${fn}`;
      const message = `${counted(held.ids.length, 'deletion')} of ${fn} held, because ${held.cause}. Run "${command}".`;
      return [{ kind: 'Function', names: [fn], member: formatName(fromNameTokens(member)), message, command }];
    }),
  );
}

export function holdsByMember(functions: readonly { held: HeldByFunction[] }[]): Map<string, HeldByFunction[]> {
  const holds = new Map<string, HeldByFunction[]>();
  for (const hold of functions.flatMap(({ held }) => held))
    holds.set(hold.member, [...(holds.get(hold.member) ?? []), hold]);
  return holds;
}
