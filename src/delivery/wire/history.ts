// How a member tells that its hub has lost its past (G15).
//
// Before a function sends a change, it takes a step in a history that the hub keeps, and the change's tasks carry that
// history. A member remembers the last step that it has seen. A hub that was restored from a backup, or started as a
// copy, lacks the steps since the backup, so its history does not include the member's.
import { z } from 'zod';

/**
 * Tokens such as `9f2c01ab:41`, joined by commas, oldest first. A token names a worker process, and the number of the
 * last step that it took. Steps are numbered across all processes. A process whose last step the hub has lost takes a
 * new name, so no token is ever given out twice.
 */
export type History = string;

/** A history keeps the tokens of this many processes. */
const MOST_TOKENS = 100;
/** A member keeps this many of them, which is enough to know a task that another has overtaken. */
const KEPT_BY_MEMBER = 4;

const TOKEN = /^[0-9a-f]{8}:\d{1,15}$/;

/** Text that is no history counts as an empty one. */
export const tokensOf = (history: History): string[] =>
  history
    .split(',')
    .filter((token) => TOKEN.test(token))
    .slice(-MOST_TOKENS);

export const lastToken = (history: History): string => history.slice(history.lastIndexOf(',') + 1);
export const stepOf = (token: string): number => Number(token.slice(9));

/** The history after `writer` has taken a step. */
export function withStep(history: History, writer: string): History {
  const tokens = tokensOf(history);
  const others = tokens.filter((token) => !token.startsWith(writer));
  return [...others, `${writer}:${stepOf(tokens.at(-1) ?? '') + 1}`].slice(-MOST_TOKENS).join();
}

export function includes(history: History, token: string): boolean {
  const at = history.indexOf(token.slice(0, 9));
  return at >= 0 && parseInt(history.slice(at + 9), 10) >= stepOf(token);
}

/** A step from before all that a full history keeps cannot be checked, and counts as included. */
function continues(history: History, token: string): boolean {
  if (includes(history, token)) return true;
  const tokens = history.split(',');
  return tokens.length >= MOST_TOKENS && stepOf(token) < stepOf(tokens[0] ?? '');
}

const token = z.string().max(24);

/** What a member knows of the hub's history of one function. */
export const lineageSchema = z.object({
  /** The end of the newest history that a task has brought. */
  seen: z.string().max(25 * KEPT_BY_MEMBER),
  /** The number of the step with which the lineage began. */
  first: z.number().optional(),
  /** Set from a break in the history until a person releases deletions. */
  held: z.literal(true).optional(),
  /** The last token before that break. If a task continues from it, the hub that broke it was a copy. */
  former: token.optional(),
  /** A token of such a copy. Its tasks are refused, so that the two hubs do not fight. */
  copy: token.optional(),
});
export type Lineage = z.output<typeof lineageSchema>;

/**
 * The lineage after a task with this history, or `undefined` if the task comes from a copy and must be refused.
 * `original`: the sender has found that `wasDisplaced`.
 */
export function afterTask(lineage: Lineage | undefined, history: History, original = false): Lineage | undefined {
  const seen = history.split(',').slice(-KEPT_BY_MEMBER).join();
  if (!lineage) return { seen, first: stepOf(lastToken(history)) };
  const last = lastToken(lineage.seen);
  if (lineage.copy && includes(history, lineage.copy)) return undefined;
  if (includes(lineage.seen, lastToken(history))) return lineage;
  if (includes(history, last)) return { ...lineage, seen };
  if (original || (lineage.former && includes(history, lineage.former)))
    return { seen, first: lineage.first, held: true, copy: last };
  return continues(history, last) ? { ...lineage, seen } : { ...lineage, seen, held: true, former: last };
}

/**
 * Whether another hub has gone on from the last step that this one `sent`. A copy that lacks no step breaks no history,
 * and looks to a member like its hub with an emptied bus. Only the original can tell.
 */
export const wasDisplaced = ({ seen }: Lineage, sent: Lineage, history: History): boolean =>
  includes(seen, lastToken(sent.seen)) && !continues(history, lastToken(seen));

/** Whether the member was sent something before the sender's own memory begins: the bus was emptied, or this is a copy. */
export const isOlder = ({ first = 0 }: Lineage, sent: Lineage | undefined): boolean =>
  first < (sent?.first ?? Infinity);

/** Whether a hub with this history, as it is now, needs a release to delete on the member. */
export const needsRelease = (lineage: Lineage, history: History): boolean =>
  lineage.held === true || !continues(history, lastToken(lineage.seen));
