import type { FilledField } from '../platform/kube/authorship.js';
import type { Manifest, Reference } from '../platform/kube/object.js';

/** How a member treats one object. */
export interface DeliveryRules {
  /**
   * JSON pointers to what is set at creation, and is the member's from then on. An index counts in the list as you send
   * it, and `*` stands for every item.
   */
  keep?: readonly string[];
  /** `Exact` also removes the fields, labels and annotations that others add. Default: `Repair`. */
  drift?: 'Repair' | 'Exact';
  /**
   * If an immutable field differs, the member deletes the object and creates it, within `limit` deletions in an hour.
   * Never a Namespace, a CRD, a volume or a claim, and only what clusterbus created.
   */
  recreate?: { limit: number };
  /** For a copy: the UID of its original. A Job runs once for each, and see `InventoryItem.obsolete`. */
  sourceUid?: string;
  /**
   * For a copy: what `splitByAuthor` has left out of it. These values are never set. But one that was sent earlier is
   * not reset either.
   */
  filled?: readonly FilledField[];
  /**
   * The member judges the object's health, and keeps that current: see `Delivery.health`. `healthy` and `failed` are
   * CEL over `self`, in place of the default, which follows kstatus. `{}` asks for the default.
   */
  health?: { healthy?: string; failed?: string };
  /**
   * For a Secret without data: the hub's Secret whose type and data it gets, also after a rotation. That one needs the
   * label `clusterbus.io/deliverable: "true"`, and a bundle or a Propagation must mean it for this member.
   */
  secret?: { namespace: string; name: string };
  /** No other sender may manage the object too. Whoever has it first keeps it, and the other is refused. */
  exclusive?: boolean;
}

/** The health of the confirmed objects that have the rule `health`. A verdict on an earlier content never counts. */
export interface Health {
  /** Objects that are not healthy yet, or whose verdict is yet to come. */
  progressing: number;
  /** Objects that will not become healthy by waiting. */
  failed: number;
  /** Those of `progressing` whose verdict is overdue, or will never come because the member's agent is too old. */
  unknown?: number;
  /** The first few, those that failed first, each with the reason. One whose verdict is about to come is not listed. */
  problems: { kind: string; namespace?: string; name: string; message: string }[];
}

export interface SendOptions {
  /**
   * The objects that may take over what the member already has under their name. Default: none.
   * If the array of objects is frozen, the results of this function, `note`, `rules` and `stage` are cached.
   */
  adopt?: boolean | ((object: Manifest) => boolean);
  /** Up to 8 kB of text for each object, which the member's inventory keeps and `ctx.inventory` gives back. */
  note?: (object: Manifest) => string | undefined;
  rules?: (object: Manifest) => DeliveryRules | undefined;
  /**
   * For copies: the UID of their source cluster's kube-system namespace. A member that is that cluster applies none.
   */
  source?: string;
  /**
   * Deletes what this function has created on the member for this object, and no longer sends. `'All'` deletes
   * Namespaces too, with all that is in them. Deletions that look risky are held until `clusterbus release`.
   */
  prune?: boolean | 'All';
  /** With `prune`: more deletions than this in an hour on one member are held. Default: 20. */
  pruneLimit?: number;
  /**
   * Objects of `ctx.inventory` to delete, if clusterbus created them. The member refuses more than `limit` in an
   * hour, unless you give a `release` token. Its inventory then reports that token, and what was deleted under it.
   * An object that you both send and remove is only removed.
   */
  remove?: { objects: readonly Reference[]; limit: number; release?: string };
  /**
   * Objects of the inventory that you no longer send, and that stay on the member. Another sender may then take them
   * over: see the rule `exclusive`. A function is asked only about the objects that another sender waits for, so it
   * needs no `ctx.inventory`. An object that you remove while another sender waits for it is handed over too.
   */
  letGo?: readonly Reference[] | ((object: InventoryItem) => boolean);
  /** Objects are sent in the rising order of this number, from 0 to 99, and removed in reverse. */
  stage?: (object: Reference) => number;
  /**
   * The objects may be of kinds that are not in `sends`, and Secrets without data. The member accepts the kinds that a
   * bundle names. The objects also go into namespaces that are the member's own.
   */
  anyKind?: boolean;
  /** Names the groups that an object, or one to remove, is in. The result then has each group's progress too. */
  groups?: (object: Reference) => readonly string[];
}

/** An object that has been sent to a member, and is there. Its labels are those that were sent, if they are few. */
export interface InventoryItem extends Reference {
  metadata: Reference['metadata'] & { labels?: Record<string, string> };
  /** A short ID. A later object of the same name has another. */
  id: string;
  /** `theirs`: the member's own. `shared`: another function, or a run on another object, sent it. */
  origin: 'created' | 'adopted' | 'theirs' | 'shared';
  note?: string;
  /** It was last sent to an earlier MemberCluster of this name. */
  inherited: boolean;
  /**
   * What was last sent cannot arrive until this object is removed. `replaced`: that has another `sourceUid`.
   * `recreate`: it has that rule, and the deletion needs a release.
   */
  obsolete?: 'replaced' | 'recreate';
  /**
   * You hold it under the rule `exclusive`, and have not let go. Such a Job is listed even after it has run and gone:
   * remove it or let go of it, so that it runs when you next send it.
   */
  exclusive?: true;
}

/** What a member last reported. The hub does not verify it, and it may be out of date. */
export interface Inventory {
  objects: InventoryItem[];
  /** The deletions of the last hour that count against a limit. */
  deletions: number;
  /** The last release, and the `id`s of what has been deleted under it. */
  released?: { token: string; ids: string[] };
  /** Why the member cannot store its inventory. It then refuses deletions under a limit. */
  problem?: string;
  /**
   * The member has had this function's tasks from a past that this hub lacks: the hub was restored, or is a copy.
   * The member refuses deletions without a `release`.
   */
  hubRestored?: true;
  /** The member has confirmed objects that this report does not show. A newer report is on its way. */
  outdated?: true;
}

/** What is left to do under the option `prune`. */
export interface Pruning {
  state: 'Waiting' | 'Deleting' | 'Held';
  /** The number of objects to delete, as far as it is known. */
  objects: number;
  /** What it waits for, or why the deletions are held. */
  message: string;
}

/** A member's progress with the objects of a `ctx.send`. */
export interface Delivery {
  /** Objects that it has not answered for yet. */
  pending: number;
  /** Objects that it had before, and that were left as they are. */
  skipped: number;
  /**
   * Objects that it refused, or that are too large. They are sent again with backoff, unless they are too large or a
   * field is immutable.
   */
  failed: number;
  /** Set if pending objects have waited for 2 s (longer in a very large fleet), or the member is paused or not Ready. */
  late?: true;
  /** Set if any object with the rule `health` is not healthy. */
  health?: Health;
  /** With the option `groups`: the groups that have pending, failed or unhealthy objects. */
  groups?: Map<string, Pick<Delivery, 'pending' | 'failed' | 'failures' | 'health'>>;
  /** With the options `groups` and `anyKind`: the first few skipped objects of each group, other than Namespaces. */
  leftAlone?: Map<string, { kind: string; namespace?: string; name: string }[]>;
  /** With the option `prune`: set until nothing is left to delete. */
  pruning?: Pruning;
  /** Set if the member is the `source`. */
  isSource?: true;
  /** The first few of the failed objects. The `reason` is one word, such as `Forbidden`, `Immutable` or `Conflict`. */
  failures: { kind: string; namespace?: string; name: string; code: number; reason: string; message: string }[];
}
