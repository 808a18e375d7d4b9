import { deletionHolds, type InventoryItem } from 'clusterbus';
import { type Blocked, type CandidateFacts, findCandidates, keptBy } from './candidates.js';
import { kindOf } from './copies.js';
import { sendersOf, sendingRulesIn } from './sending-rules.js';

/** Everything that decides what is deleted from one member. */
export interface PruningFacts extends CandidateFacts {
  /** The Propagations whose deletions were held or suspended before, and have not been released. `true` means any. */
  heldBefore: boolean | readonly string[];
  /** The release token in the MemberCluster's annotation. */
  release?: string;
}

/**
 * `suspended` names the Propagations with leftover copies that cannot be deleted at present, but might be later. Either
 * the hub does not serve their kind, or their deletion was held and pruning has since stopped applying to them. The
 * names are kept in the member's status, so that deleting them later is held and does not happen unnoticed.
 */
export type Verdict = { suspended: string[]; blocked: Blocked[] } & (
  | { action: 'none' }
  | ({ action: 'delete'; released: boolean } & Deletions)
  /** `tokenUsed`: the annotation's token has already released other deletions. */
  | ({ action: 'hold'; reason: HoldReason; edited: string[]; tokenUsed: boolean } & Deletions)
);

interface Deletions {
  objects: InventoryItem[];
  limit: number;
  token: string;
}

export type HoldReason = 'HubRestored' | 'PropagationEdited' | 'MemberRecreated' | 'OverLimit' | 'HeldBefore';

/**
 * Judges the objects that clusterbus created on a member and does not send any more: delete them, hold the deletions
 * until a person releases them, or do nothing. It is a pure function.
 */
export function pruningVerdict(facts: PruningFacts): Verdict {
  const { inventory, unserved, unreadable, heldBefore, release } = facts;
  const { deletable, staying, blocked } = findCandidates(facts);

  const prunable = (item: InventoryItem): boolean => {
    const rules = sendingRulesIn(item.note);
    return rules.length > 0 && rules.every(({ limit }) => limit !== undefined);
  };
  const leftovers = staying.filter(
    (item) => item.origin === 'created' && !unreadable?.has(kindOf(item)) && prunable(item),
  );
  // When a CRD is installed again, its kind is empty at first. That must not be taken as a request to delete the
  // copies.
  const awaitsKind = sendersOf(leftovers.filter((item) => unserved.has(kindOf(item))));
  const tokenUsed = release !== undefined && inventory.released?.token === release;
  const wasHeld = (name: string): boolean => (typeof heldBefore === 'object' ? heldBefore.includes(name) : heldBefore);
  const suspended = sendersOf(leftovers).filter((name) => awaitsKind.includes(name) || (wasHeld(name) && !tokenUsed));
  if (deletable.length === 0) return { action: 'none', suspended, blocked };

  const objects = deletable.map(({ item }) => item);
  const limit = deletable.reduce((least, candidate) => Math.min(least, candidate.limit), Infinity);
  if (release !== undefined) {
    const released = [undefined, ...sendersOf(objects)]
      .map((name) => ({ name, share: shareOf(objects, name) }))
      .find(({ name, share }) => deletionHolds.releases(release, share, inventory, name))?.share;
    if (released) {
      const going = new Set(released);
      const stillHeld = sendersOf(objects.filter((item) => !going.has(item)));
      const suspended = [...new Set([...awaitsKind, ...stillHeld])];
      return { action: 'delete', objects: released, limit, token: release, released: true, suspended, blocked };
    }
  }

  const common = { objects, limit, token: deletionHolds.tokenOf(objects), suspended, blocked };
  const edited = [...new Set(deletable.flatMap((candidate) => candidate.edited))].sort();
  const own = edited.length > 0 ? 'PropagationEdited' : undefined;
  const reason = deletionHolds.reasonFor(objects, {
    inventory,
    limit,
    own,
    heldBefore: sendersOf(objects).some(wasHeld),
  });
  return reason
    ? { action: 'hold', ...common, reason, edited, tokenUsed }
    : { action: 'delete', ...common, released: false };
}

/** Those of the deletions that can be released for one Propagation, while the others' stay held. No `name` means all. */
export function shareOf(objects: InventoryItem[], name?: string): InventoryItem[] {
  if (name === undefined) return objects;
  const notes = new Set(objects.map(({ note }) => note));
  const own = new Set([...notes].filter((note) => sendersOf([{ note }]).includes(name)));
  const keeperOf = keptBy(objects.filter(({ note }) => !own.has(note)));
  return objects.filter((item) => own.has(item.note) && !keeperOf(item));
}
