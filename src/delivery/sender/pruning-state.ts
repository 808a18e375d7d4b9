import { z } from 'zod';

/** The annotation on a MemberCluster that takes the release tokens of functions' holds, joined by commas. */
export const RELEASE_SENT = 'clusterbus.io/release-function-deletions';

const holdSchema = z.object({
  /** In words that follow "because". */
  cause: z.string(),
  token: z.string(),
  /** When it began, in milliseconds since 1970. It is part of the token, so that a token releases no later hold. */
  since: z.number(),
  /** The inventory's `id` of each object. */
  ids: z.array(z.string()),
  releasing: z.boolean().optional(),
});
export type SentHold = z.output<typeof holdSchema>;

/** What `ctx.send`'s option `prune` keeps in a delivery state. */
export const pruningSchema = z.object({
  /** The deletions that are settling: see `deletionHolds.settle`. */
  seen: z.object({ token: z.string(), since: z.number(), first: z.number() }).optional(),
  held: holdSchema.optional(),
  /** Nothing says whether deletions were held, as after the bus was emptied. Those that are found first are held. */
  unsure: z.boolean().optional(),
  /** Set while pruning is unfinished, and will go on without a person: what it waits for. */
  busy: z.string().optional(),
});
export type PruningState = z.output<typeof pruningSchema>;

/** The pruning states in a run record's `deliveries`, by the name tokens of each member. */
export function pruningIn(deliveries: unknown): [member: string, state: PruningState][] {
  return Object.entries((deliveries ?? {}) as Record<string, { pruning?: unknown } | null>).flatMap(
    ([member, stored]): [string, PruningState][] => {
      const state = stored?.pruning === undefined ? undefined : pruningSchema.safeParse(stored.pruning).data;
      return state ? [[member, state]] : [];
    },
  );
}
