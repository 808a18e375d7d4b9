// The sender's side: which of a set's objects are healthy, by the member's reports. An object is unjudged from when it
// is sent until a report comes that covers its answer, so a verdict on an earlier content never counts.
import { z } from 'zod';
import type { SendOptions } from '../../sdk/delivery.js';
import type { ObjectSet, Transition } from '../sender/object-set.js';
import { ascending, lengthsOf, positions } from '../sender/positions.js';
import { type InventoryEntry, objectKey, referenceOf, type ReportHeader } from '../wire/inventory-report.js';
import { type Applied, appliedSchema } from '../wire/verdicts.js';
import { needsVerdict } from './judged-kinds.js';

/** The problems that are named for a whole set, and for each group. */
export const NAMED = 3;
/** Messages are kept for the first problem of this many groups. Further problems share what room is left. */
const MOST_MESSAGES = 24;

/** Part of a delivery state. A position that needs a verdict and is not listed is healthy. */
export const tallySchema = z.object({
  unjudged: positions,
  progressing: positions,
  failed: positions,
  messages: z.array(z.object({ at: z.number(), message: z.string() })).default([]),
  /** What a report must cover before it can speak for `unjudged`. */
  answered: appliedSchema.optional(),
  /** The sequence of a report from another session than that, for which `unjudged` were sent again. */
  askedAgain: z.number().optional(),
  /** Since when confirmed objects have waited for their verdicts, in milliseconds since 1970. */
  since: z.number().optional(),
});
export type Tally = z.output<typeof tallySchema>;

const SETS = ['unjudged', 'progressing', 'failed'] as const;

export function storedTally(tally: Tally): z.input<typeof tallySchema> {
  const [unjudged, progressing, failed] = SETS.map((name) =>
    tally[name].size > 0 ? lengthsOf(tally[name]) : undefined,
  );
  return { ...tally, unjudged, progressing, failed, messages: tally.messages.length > 0 ? tally.messages : undefined };
}

const judged = new WeakMap<ObjectSet, ReadonlySet<number>>();

/** The positions that need a verdict. */
export function judgedIn(set: ObjectSet): ReadonlySet<number> {
  const found =
    judged.get(set) ??
    new Set(
      set.entries.flatMap(({ method, object, rules }, at) =>
        method === 'POST' && needsVerdict(object, rules?.health) ? [at] : [],
      ),
    );
  judged.set(set, found);
  return found;
}

export const newTally = (set: ObjectSet): Tally => ({ ...tallySchema.parse({}), unjudged: new Set(judgedIn(set)) });

export function moveTally(tally: Tally, moved: Transition['moved']): void {
  for (const name of SETS) tally[name] = new Set([...tally[name]].map((at) => moved[at] ?? -1).filter((at) => at >= 0));
  tally.messages = tally.messages.map((each) => ({ ...each, at: moved[each.at] ?? -1 })).filter(({ at }) => at >= 0);
}

export function dropVerdict(tally: Tally, position: number, needsAnother: boolean): void {
  for (const name of SETS) tally[name].delete(position);
  if (needsAnother) tally.unjudged.add(position);
}

export const awaitsVerdicts = (tally: Tally | undefined): boolean => (tally?.unjudged.size ?? 0) > 0;

/** Stands for an answer that has no `Applied`. No report covers it. */
export const NO_SESSION: Applied = { session: '', count: 0 };

/** Whether the report was made after the answer. */
export const covers = ({ session, applied = 0 }: ReportHeader, answered: Applied | undefined): boolean =>
  !answered || (answered.session === session && applied >= answered.count);

/** Takes in a report's verdicts on the positions in `counted`. `problems` are its entries that are not healthy. */
export function countVerdicts(
  tally: Tally,
  set: ObjectSet,
  counted: readonly number[],
  problems: readonly InventoryEntry[],
  groupsOf: SendOptions['groups'],
): void {
  const verdicts = new Map(problems.map((entry) => [objectKey(referenceOf(entry)), entry.verdict]));
  const messages = new Map(tally.messages.map(({ at, message }) => [at, message]));
  for (const at of counted) {
    const object = set.entries[at]?.object;
    const verdict = verdicts.size > 0 && object ? verdicts.get(objectKey(object)) : undefined;
    // An executor that has just started has no news, which leaves what was known of this very content.
    if (verdict?.state === 'unknown') continue;
    dropVerdict(tally, at, false);
    if (verdict?.state === 'progressing' || verdict?.state === 'failed') tally[verdict.state].add(at);
    if (verdict?.message) messages.set(at, verdict.message);
  }
  const named = new Map<string, number>();
  const ranked = [...ascending(tally.failed), ...ascending(tally.progressing)].flatMap((at) => {
    const [object, message] = [set.entries[at]?.object, messages.get(at)];
    if (!object || message === undefined) return [];
    const groups = ['', ...(groupsOf?.(object) ?? [])];
    for (const group of groups) named.set(group, (named.get(group) ?? 0) + 1);
    return [{ at, message, rank: Math.min(...groups.map((group) => named.get(group) ?? 0)) }];
  });
  tally.messages = ranked
    .filter(({ rank }) => rank <= NAMED)
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MOST_MESSAGES)
    .map(({ at, message }) => ({ at, message }));
}
