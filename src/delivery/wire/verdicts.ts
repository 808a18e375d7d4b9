// How an executor's verdicts on health travel in its inventory report, and how a sender tells which tasks they cover.
import { z } from 'zod';

export const LONGEST_VERDICT = 400;

/** `unknown`: the executor has just loaded its inventory, and has not seen the object yet. */
export const verdictSchema = z.object({
  state: z.enum(['healthy', 'progressing', 'failed', 'unknown']),
  /** Why it is not healthy. */
  message: z.string().max(LONGEST_VERDICT).optional(),
});
export type Verdict = z.output<typeof verdictSchema>;

/**
 * How many objects that need a verdict were applied in one session of an inventory. Answers and reports both carry it.
 * A report with the same session and at least the same count has its verdicts on the answered content.
 */
export const appliedSchema = z.object({ session: z.string(), count: z.number() });
export type Applied = z.output<typeof appliedSchema>;

/** The NATS header of an answer that has its `Applied`. It is left out until there is anything to count. */
export const APPLIED_HEADER = 'Clusterbus-Applied';

export const formatApplied = ({ session, count }: Applied): string => `${session}:${count}`;

export function parseApplied(header: string): Applied | undefined {
  const [, session, count] = /^([\w-]{1,64}):(\d{1,15})$/.exec(header) ?? [];
  return session === undefined ? undefined : { session, count: Number(count) };
}
