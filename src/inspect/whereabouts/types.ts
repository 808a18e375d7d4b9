import type { NamespacedName } from '../../platform/kube/object.js';

/** How one object stands on one member, in the order in which members are shown. */
export const COPY_STATES = [
  /** The member does not accept it, or its last change. */
  'refused',
  /** The member has it, and it has failed there. */
  'failed',
  'unknown',
  /** The member should have it, or its last change, and does not yet. */
  'pending',
  /** The member has it, and it is not healthy yet. */
  'progressing',
  /** It is no longer sent, and the member still has it. */
  'leftover',
  /** The member had its own object or namespace of that name, which is left alone. */
  'theirs',
  'healthy',
  /** The member has it, and its kind has no health. */
  'delivered',
  /** The member is not meant to have it. */
  'excluded',
] as const;

export type CopyState = (typeof COPY_STATES)[number];

export interface Finding {
  state: CopyState;
  /** Why, as a phrase. Members with the same cause have the same text. */
  message?: string;
}

export const THEIRS: Finding = {
  state: 'theirs',
  message: 'the member had its own object or namespace of that name, and adopt is off',
};

export interface MemberCopy extends NamespacedName, Finding {}

export interface Sender {
  kind: 'Propagation' | 'FleetBundle' | 'Function';
  name: string;
}

/** Which members have one object, which do not, and why. */
export interface Whereabouts {
  /** What sends it, or would if it selected a member. */
  senders: Sender[];
  /** For each Propagation that has the object's kind and does not send it: why not. */
  notSent: { propagation: string; message: string }[];
  /** Every member, by `COPY_STATES` and then by name. */
  members: MemberCopy[];
  counts: Partial<Record<CopyState, number>>;
  /** How many of the `excluded` members were not searched for a copy that is left from earlier. */
  unsearched: number;
}
