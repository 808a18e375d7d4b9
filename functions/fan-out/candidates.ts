import type { Inventory, InventoryItem, Propagation } from 'clusterbus';
import { nameOf } from './conditions.js';
import { kindOf } from './copies.js';
import { recreates } from './object-rules.js';
import type { Leaving } from './scope.js';
import { keyOf } from './selection.js';
import { mayHaveSelected, type SendingRule, sendingRuleOf, sendingRulesIn } from './sending-rules.js';

/** What decides which of a member's objects may be deleted at all. */
export interface CandidateFacts {
  /** The Propagations that select the member now. */
  propagations: readonly Propagation[];
  leaving?: readonly Pick<Leaving, 'propagation' | 'edited'>[];
  /** The `keyOf`s of what the member is meant to have. */
  wanted: ReadonlySet<string>;
  /** The `kindOf`s whose absence from the hub proves nothing: the hub does not serve them, or is deleting their CRD. */
  unserved: ReadonlySet<string>;
  /** The `kindOf`s that cannot be read on the hub just now. Their copies count as wanted. */
  unreadable?: ReadonlySet<string>;
  inventory: Inventory;
}

/** An object that some Propagations would delete. */
interface Due {
  item: InventoryItem;
  /** Their names. */
  propagations: string[];
}

/** A deletion that every Propagation concerned allows. */
interface Candidate extends Due {
  limit: number;
  /** The Propagations that were edited or recreated since the object was last sent. */
  edited: string[];
}

/** A deletion that something forbids. No release changes that. */
export interface Blocked extends Due {
  cause: string;
  /** The cause is a fault of the hub, so a removal waits for it to pass. */
  passing?: boolean;
}

/**
 * Sorts the objects that the member has from Propagations, and is no longer meant to have, or must make way
 * for a new object of their name. `staying` are all that are
 * not `deletable`, whether their deletion is `blocked` or nothing asks for it.
 */
export function findCandidates(facts: CandidateFacts): {
  deletable: Candidate[];
  blocked: Blocked[];
  staying: InventoryItem[];
} {
  const { inventory, wanted } = facts;
  const unwanted = inventory.objects.filter(
    (item) => (item.origin === 'created' || item.origin === 'adopted') && (item.obsolete ?? !wanted.has(keyOf(item))),
  );
  if (unwanted.length === 0) return { deletable: [], blocked: [], staying: [] };

  const candidates: Candidate[] = [];
  const blocked: Blocked[] = [];
  for (const due of unwanted.map(judgeFor(facts))) {
    if (due && 'cause' in due) blocked.push(due);
    else if (due) candidates.push(due);
  }
  const allowed = new Set(candidates.map(({ item }) => item));
  const keeperOf = keptBy(inventory.objects.filter((item) => item.origin !== 'theirs' && !allowed.has(item)));
  const deletable: Candidate[] = [];
  for (const candidate of candidates) {
    const { item, propagations } = candidate;
    const keeper = keeperOf(item);
    if (keeper) blocked.push({ item, propagations, cause: whyKept(item, keeper) });
    else deletable.push(candidate);
  }
  const going = new Set(deletable.map(({ item }) => item));
  return { deletable, blocked, staying: unwanted.filter((item) => !going.has(item)) };
}

/**
 * Returns a function that gives the one of `staying` that keeps an object. That is another sender's entry for the same
 * object, or something in a namespace, because deleting a namespace deletes all that is in it.
 */
export function keptBy(staying: readonly InventoryItem[]): (item: InventoryItem) => InventoryItem | undefined {
  const namespaceKeyOf = ({ metadata }: InventoryItem): string =>
    keyOf({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: metadata.namespace ?? '' } });
  const keepers = new Map(
    staying.flatMap((item) => [[keyOf(item), item] as const, [namespaceKeyOf(item), item] as const]),
  );
  return (item) => keepers.get(keyOf(item));
}

function whyKept(item: InventoryItem, keeper: InventoryItem): string {
  if (keyOf(keeper) === keyOf(item)) return 'another function sends it too';
  if (keeper.origin === 'shared') return `it holds ${nameOf(keeper)}, which another function sends`;
  return `it holds ${nameOf(keeper)}, which ${keeper.origin === 'adopted' ? 'was adopted' : 'is not pruned'}`;
}

/** What one Propagation says now about the objects of one kind. */
interface Stance {
  propagation: Propagation;
  /** Its `pruneLimit`. Unset if it does not delete the kind. */
  limit?: number;
  /** Whether it has changed in a way that needs a release, since it sent an object under this rule. */
  wasEdited(sent: SendingRule): boolean;
}

/** One that selects the member was edited if it was recreated, given other selectors, or made to prune. */
function whileSelecting(propagation: Propagation, kind: string): Stance {
  const { uid, rule, limit } = sendingRuleOf(propagation, kind);
  return {
    propagation,
    limit,
    wasEdited: (sent) => sent.uid !== uid || sent.rule !== rule || sent.limit === undefined,
  };
}

/**
 * One that is leaving deletes its resources whatever `prune` says, and whichever of its selectors chose them. Its
 * namespaces go only under `All`, and need a release if they were sent without that.
 */
function whileLeaving({ propagation, edited }: Pick<Leaving, 'propagation' | 'edited'>, kind: string): Stance {
  const { metadata, spec } = propagation;
  const isNamespace = kind === 'Namespace';
  return {
    propagation,
    limit: !isNamespace || spec.prune === 'All' ? spec.pruneLimit : undefined,
    wasEdited: (sent) => edited || sent.uid !== metadata.uid || (isNamespace && sent.limit === undefined),
  };
}

/** Returns a function that judges one object by itself. That gives `undefined` if no Propagation would delete it. */
function judgeFor(facts: CandidateFacts): (item: InventoryItem) => Candidate | Blocked | undefined {
  const { propagations: selecting, leaving = [], wanted, inventory, unserved, unreadable } = facts;
  const namespaces = inventory.objects.filter((item) => kindOf(item) === 'Namespace' && item.origin !== 'shared');
  const labelsOf = new Map(namespaces.map(({ metadata }) => [metadata.name, metadata.labels]));
  const rulesByNote = new Map<string | undefined, SendingRule[]>();
  const stancesByKind = new Map<string, Map<string, Stance>>();
  const stancesOn = (kind: string): Map<string, Stance> => {
    const all = [
      ...selecting.map((each) => whileSelecting(each, kind)),
      ...leaving.map((each) => whileLeaving(each, kind)),
    ];
    return new Map(all.map((stance) => [stance.propagation.metadata.name, stance]));
  };

  return (item) => {
    const kind = kindOf(item);
    const sentUnder = rulesByNote.get(item.note) ?? sendingRulesIn(item.note);
    const stances = stancesByKind.get(kind) ?? stancesOn(kind);
    rulesByNote.set(item.note, sentUnder);
    stancesByKind.set(kind, stances);
    const senders = sentUnder.map(({ name }) => name);
    // The rule `recreate` allows the deletion whatever `prune` says. The member has found that it needs a release.
    const recreating = item.obsolete === 'recreate' && wanted.has(keyOf(item)) ? selecting.filter(recreates) : [];
    const limits = recreating.flatMap(({ metadata, spec }) => (senders.includes(metadata.name) ? spec.pruneLimit : []));
    if (limits.length > 0) return { item, propagations: senders, limit: Math.min(...limits), edited: [] };
    const propagations = senders.filter((name) => stances.get(name)?.limit !== undefined);
    if (propagations.length === 0) return undefined;

    const blocked = (cause: string): Blocked => ({ item, propagations, cause });
    if (item.origin === 'adopted') return blocked('it was adopted, and only what clusterbus created is deleted');
    const { name, namespace = name, labels } = item.metadata;
    // A Propagation that is newer than the object's last send counts only if it may have selected the object.
    const newer = selecting
      .filter((each) => !senders.includes(each.metadata.name))
      .filter((each) => mayHaveSelected(each, { kind, namespace }, labels, labelsOf.get(namespace)));
    const candidate: Candidate = { item, propagations, limit: Infinity, edited: [] };
    for (const each of [...senders, ...newer.map(({ metadata }) => metadata.name)]) {
      const [stance, sent] = [stances.get(each), sentUnder.find((rule) => rule.name === each)];
      if (!stance) return blocked(`the Propagation ${each} sent it too, and is gone or no longer selects the member`);
      if (stance.limit === undefined) return blocked(`the Propagation ${each} selected it too, and does not prune it`);
      candidate.limit = Math.min(candidate.limit, stance.limit, sent?.limit ?? Infinity);
      if (sent && stance.wasEdited(sent)) candidate.edited.push(each);
    }
    if (unserved.has(kind) || unreadable?.has(kind))
      return { ...blocked(`the hub does not serve ${kind}, or cannot list it`), passing: true };
    return candidate;
  };
}
