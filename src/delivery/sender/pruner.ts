import type { MemberCluster } from '../../api/member-cluster.js';
import { fromNameTokens } from '../../model/subjects.js';
import type { Reference } from '../../platform/kube/object.js';
import { formatName } from '../../platform/text/phrases.js';
import type { Delivery, SendOptions } from '../../sdk/delivery.js';
import type { DeliveryState } from './delivery-state.js';
import { RELEASE_SENT } from './pruning-state.js';
import { afterIncompleteRun, judgePruning, type PruningFacts, type PruningVerdict } from './pruning.js';

/** One `ctx.send` with `prune`. */
interface PruningSend extends Omit<PruningFacts, 'tokens' | 'last' | 'now'> {
  /** The MemberCluster. */
  target: Reference;
  previous: DeliveryState | undefined;
}

/** What a send gives the function, and the state that it leaves for the run record. */
export interface Sent {
  delivery: Delivery;
  state: DeliveryState;
}

/** Carries out `ctx.send`'s option `prune` for one run. `pruning.ts` makes the decisions. */
export class Pruner {
  /** What was found on each member, by its name tokens. It counts only once the run is complete. */
  readonly #found = new Map<string, { state: DeliveryState; verdict: PruningVerdict }>();

  /** Calls `sendWith` once, with the deletions that may go ahead. */
  async send(
    key: string,
    { target, previous, ...given }: PruningSend,
    sendWith: (remove: SendOptions['remove']) => Promise<Sent>,
  ): Promise<Delivery> {
    const last = previous?.pruning ?? { unsure: true };
    const tokens = (target as Partial<MemberCluster>).metadata?.annotations?.[RELEASE_SENT]?.split(',') ?? [];
    const facts = { ...given, tokens, last, now: Date.now() };
    let verdict = judgePruning(facts);
    const { delivery, state } = await sendWith(verdict.remove);
    state.pruning = afterIncompleteRun(last, verdict);
    // The answers that were just read may confirm objects that the inventory does not show.
    if (facts.inventory && !verdict.progress && state.outdatedReport !== undefined)
      verdict = judgePruning({ ...facts, inventory: { ...facts.inventory, outdated: true } });
    this.#found.set(key, { state, verdict });
    return verdict.progress ? { ...delivery, pruning: verdict.progress } : delivery;
  }

  /**
   * Puts the verdicts into the delivery states. Returns a message for each new hold, and the milliseconds until the
   * first deletions have settled, or `Infinity`.
   */
  complete(): { newHolds: string[]; wait: number } {
    const newHolds: string[] = [];
    let wait = Infinity;
    for (const [key, { state, verdict }] of this.#found) {
      if (verdict.next.held && !state.pruning?.held)
        newHolds.push(`On ${formatName(fromNameTokens(key))}: ${verdict.progress?.message ?? ''}.`);
      state.pruning = verdict.next;
      wait = Math.min(wait, verdict.wait ?? Infinity);
    }
    return { newHolds, wait };
  }
}
