import type { FinishedRecord } from '../../bus/records.js';
import { type Confirmation, confirmationOf } from '../../delivery/sender/confirmation.js';
import { pruningIn } from '../../delivery/sender/pruning-state.js';
import type { Condition } from '../../platform/kube/object.js';

/** What keeps a wait from succeeding. */
export interface Obstacle {
  /** The name tokens of the member that it concerns. Unset if it concerns the function's object. */
  member?: string;
  message: string;
  /** Whether to wait longer is of no use. */
  final: boolean;
}

/** Follows the records of one sending function and one of its objects, from a requested run until all is confirmed. */
export class AwaitedJob {
  #latest?: FinishedRecord;
  /** The sequence of the run request. */
  #request?: number;
  /** By the name tokens of each member that the function sends to. An entry stays as it is once it is confirmed. */
  #members?: Map<string, Confirmation>;
  #busy = false;

  constructor(
    readonly uid: string,
    /** Whether the function delivers Propagations. Such a one has a `memory` just while it has deletions to make. */
    private readonly prunes: boolean,
  ) {}

  /**
   * The record for which a run must be requested, if any. The request waits for the object's first record, because a
   * batch serves a request only for the objects that the watcher has put in it.
   */
  get unrequested(): FinishedRecord | undefined {
    return this.#request === undefined ? this.#latest : undefined;
  }

  /** `before` is what `unrequested` gave. */
  requested(seq: number, before: FinishedRecord): void {
    const latest = this.#latest;
    if (!latest || latest.batch !== before.batch) return;
    this.#request = seq;
    this.see(latest);
  }

  /** Takes in each of the object's records, in the order of their arrival. */
  see(stored: FinishedRecord): void {
    const { record, batch, seq } = stored;
    if (record.uid !== this.uid) return;
    // A new batch knows of no earlier request, and neither does a bus that was emptied.
    if (batch !== this.#latest?.batch || seq < (this.#latest?.seq ?? 0)) this.#request = this.#members = undefined;
    this.#latest = stored;
    if (!this.#hasRun || record.failures > 0 || record.outcome === 'interrupted') return;

    const members = new Map<string, Confirmation>();
    const pruning = new Map(pruningIn(record.deliveries));
    this.#busy = false;
    for (const [member, state] of Object.entries(record.deliveries ?? {})) {
      const last = this.#members?.get(member);
      // A member that the requested run did not send to is a later change.
      if (this.#members && !last) continue;
      const next = confirmationOf(state, last, this.prunes);
      this.#busy ||= next.busy;
      const isDeleting =
        next.state === 'confirmed' && (this.prunes ? record.memory : pruning.get(member)?.busy) !== undefined;
      if (last?.state === 'confirmed') members.set(member, last);
      else
        members.set(member, isDeleting ? { ...next, state: 'waiting', message: 'its deletions are not done' } : next);
    }
    this.#members = members;
  }

  /** What the records show to be left. */
  obstacles(): Obstacle[] {
    const left = [...(this.#members ?? [])]
      .filter(([, { state }]) => state !== 'confirmed')
      .map(([member, { state, message = '' }]) => ({ member, message, final: state === 'refused' }));
    if (this.#members && left.length === 0) return [];
    const { failures = 0, outcome, message = '' } = this.#latest?.record ?? {};
    if (failures > 0) return [{ message, final: this.#hasRun && (failures > 1 || outcome === 'refused') }];
    return this.#members ? left : [{ message: 'it has not run yet', final: false }];
  }

  /**
   * Returns a function that adds what only the member's `Synced` condition tells, such as a Propagation that cannot be
   * read. A run writes the condition before its record, so the condition must be read after this call.
   */
  snapshot(): (synced: Condition | undefined) => Obstacle[] {
    const [obstacles, busy] = [this.obstacles(), this.#busy];
    return (synced) => {
      if (!this.prunes || synced?.status === 'True') return obstacles;
      const failed = synced?.reason === 'Failed' || synced?.reason === 'Conflict';
      // The condition names the objects that were refused, which a record does not.
      if (obstacles.length > 0)
        return obstacles.map((each) =>
          failed && each.member && each.final ? { ...each, message: synced.message } : each,
        );
      if (busy && !failed) return [];
      return [{ message: synced?.message ?? 'Synced is not reported yet', final: failed && !busy }];
    };
  }

  get #hasRun(): boolean {
    return (this.#latest?.record.began ?? 0) >= (this.#request ?? Infinity);
  }
}
