import type { Inventory, InventoryItem, Propagation } from 'clusterbus';
import {
  type SendingRule,
  sendingRuleOf,
  sendingRulesIn,
  hashOf,
  mayHaveSelected,
  sendersOf,
} from './sending-rules.js';
import { kindOf } from './copies.js';
import { keyOf } from './selection.js';

/** Everything that decides what is deleted from one member. */
export interface PruningFacts {
  /** The Propagations that select the member now. */
  propagations: readonly Propagation[];
  /** The `keyOf`s of what the member is meant to have. */
  wanted: ReadonlySet<string>;
  /** The `kindOf`s whose absence from the hub proves nothing: the hub does not serve them, or is deleting their CRD. */
  unserved: ReadonlySet<string>;
  /** The `kindOf`s that cannot be read on the hub just now. Their copies count as wanted. */
  unreadable?: ReadonlySet<string>;
  inventory: Inventory;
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
export type Verdict = { suspended: string[] } & (
  | { action: 'none' }
  | { action: 'delete'; objects: InventoryItem[]; limit: number; token: string; released: boolean }
  | { action: 'hold'; objects: InventoryItem[]; limit: number; token: string; reason: HoldReason; edited: string[] }
);

export type HoldReason = 'HubRestored' | 'PropagationEdited' | 'MemberRecreated' | 'OverLimit' | 'HeldBefore';

/** An object that every Propagation concerned allows to be pruned. */
interface Candidate {
  item: InventoryItem;
  limit: number;
  /** The Propagations that were edited or recreated since the object was last sent. */
  edited: string[];
}

/**
 * Judges the objects that clusterbus created on a member and does not send any more: delete them, hold the deletions
 * until a person releases them, or do nothing. It is a pure function.
 */
export function pruningVerdict(facts: PruningFacts): Verdict {
  const { inventory, wanted, unserved, unreadable, heldBefore, release } = facts;
  const unwanted = inventory.objects.filter(
    (item) => item.origin === 'created' && !wanted.has(keyOf(item)) && !unreadable?.has(kindOf(item)),
  );
  const candidateOf = candidateFinder(facts);
  const allowed = unwanted.flatMap((item) => (unserved.has(kindOf(item)) ? [] : (candidateOf(item) ?? [])));
  const deletable = withoutThoseThatMustStay(allowed, inventory);

  const prunable = (item: InventoryItem): boolean => {
    const rules = sendingRulesIn(item.note);
    return rules.length > 0 && rules.every(({ limit }) => limit !== undefined);
  };
  // When a CRD is installed again, its kind is empty at first. That must not be taken as a request to delete the
  // copies.
  const objects = deletable.map(({ item }) => item);
  const leaving = new Set(objects);
  const leftovers = unwanted.filter((item) => !leaving.has(item) && prunable(item));
  const awaitsKind = sendersOf(leftovers.filter((item) => unserved.has(kindOf(item))));
  const releasing = release !== undefined && inventory.released?.token === release;
  const wasHeld = (name: string): boolean => (typeof heldBefore === 'object' ? heldBefore.includes(name) : heldBefore);
  const suspended = sendersOf(leftovers).filter((name) => awaitsKind.includes(name) || (wasHeld(name) && !releasing));
  if (deletable.length === 0) return { action: 'none', suspended };

  const ids = objects.map(({ id }) => id);
  const limit = deletable.reduce((least, candidate) => Math.min(least, candidate.limit), Infinity);
  const token = tokenOf(ids);
  // A release in progress has already deleted some of the objects that its token names.
  const deletedSoFar = releasing ? (inventory.released?.ids ?? []) : [];
  if (release === token || release === tokenOf([...ids, ...deletedSoFar]))
    return { action: 'delete', objects, limit, token: release, released: true, suspended: awaitsKind };

  const edited = [...new Set(deletable.flatMap((candidate) => candidate.edited))].sort();
  const hold = (reason: HoldReason): Verdict => ({ action: 'hold', objects, limit, token, reason, edited, suspended });
  if (inventory.hubRestored) return hold('HubRestored');
  if (edited.length > 0) return hold('PropagationEdited');
  if (objects.some(({ inherited }) => inherited)) return hold('MemberRecreated');
  if (objects.length + inventory.deletions > limit) return hold('OverLimit');
  if (sendersOf(objects).some(wasHeld)) return hold('HeldBefore');
  return { action: 'delete', objects, limit, token, released: false, suspended };
}

const namespaceKeyOf = ({ metadata }: InventoryItem): string =>
  keyOf({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: metadata.namespace ?? '' } });

/**
 * Leaves out an object that another function sends too, and a namespace in which any object of ours stays, because
 * deleting a namespace deletes all that is in it.
 */
function withoutThoseThatMustStay(candidates: Candidate[], inventory: Inventory): Candidate[] {
  const leaving = new Set(candidates.map(({ item }) => item));
  const staying = inventory.objects.filter((item) => item.origin !== 'theirs' && !leaving.has(item));
  const mustStay = new Set(staying.flatMap((item) => [keyOf(item), namespaceKeyOf(item)]));
  // An object is listed once for each sender, so a candidate may stay through another entry, and keep its namespace.
  const keptCandidates = candidates.filter(({ item }) => mustStay.has(keyOf(item)));
  for (const { item } of keptCandidates) mustStay.add(namespaceKeyOf(item));
  return candidates.filter(({ item }) => !mustStay.has(keyOf(item)));
}

/** A release token names one exact set of objects. */
const tokenOf = (ids: string[]): string => hashOf([...new Set(ids)].sort());

/** Whether a Propagation that prunes was recreated, given other selectors, or made to prune since it sent an object. */
const wasEdited = (sent: SendingRule, current: SendingRule): boolean =>
  sent.uid !== current.uid || sent.rule !== current.rule || sent.limit === undefined;

/**
 * Returns a function that gives an object's `Candidate`, or `undefined` if any Propagation concerned wants the object
 * kept.
 */
function candidateFinder({ propagations, inventory }: PruningFacts): (item: InventoryItem) => Candidate | undefined {
  const namespaces = inventory.objects.filter((item) => kindOf(item) === 'Namespace' && item.origin !== 'shared');
  const labelsOf = new Map(namespaces.map(({ metadata }) => [metadata.name, metadata.labels]));
  const rulesByNote = new Map<string | undefined, SendingRule[]>();
  const rulesByKind = new Map<string, SendingRule[]>();

  return (item) => {
    const kind = kindOf(item);
    const sentUnder = rulesByNote.get(item.note) ?? sendingRulesIn(item.note);
    const currentRules = rulesByKind.get(kind) ?? propagations.map((each) => sendingRuleOf(each, kind));
    rulesByNote.set(item.note, sentUnder);
    rulesByKind.set(kind, currentRules);
    // The object stays if a Propagation that sent it was deleted, or has stopped selecting the member.
    if (sentUnder.length === 0 || sentUnder.some(({ name }) => !currentRules.some((each) => each.name === name)))
      return undefined;

    const { name, namespace = name, labels } = item.metadata;
    const candidate: Candidate = { item, limit: Infinity, edited: [] };
    for (const [index, currentRule] of currentRules.entries()) {
      const sentRule = sentUnder.find((each) => each.name === currentRule.name);
      // A Propagation that is newer than the object's last send counts only if it may have selected the object.
      const propagation = propagations[index] as Propagation;
      if (!sentRule && !mayHaveSelected(propagation, { kind, namespace }, labels, labelsOf.get(namespace))) continue;
      if (currentRule.limit === undefined) return undefined;
      candidate.limit = Math.min(candidate.limit, currentRule.limit, sentRule?.limit ?? Infinity);
      if (sentRule && wasEdited(sentRule, currentRule)) candidate.edited.push(currentRule.name);
    }
    return candidate;
  };
}
