// The deletions that concern one member: those that are held on it, and its own.
import { objectName } from '../../api/fields.js';
import type { MemberCluster } from '../../api/member-cluster.js';
import { some } from '../../platform/text/phrases.js';
import { finalizersOf } from '../explain/finalizers.js';
import type { BlindSpots } from './blind-spots.js';

/** A cloud takes about this long at most to delete a cluster. The alert ClusterbusMemberDegraded waits as long. */
const DRIVER_PATIENCE = 30 * 60_000;
/** While no driver reports progress, a deletion has nothing slow to wait for. */
const PATIENCE = 5 * 60_000;

/** Deletions on a member that wait for a person. */
export interface HeldDeletions {
  kind: 'Propagation' | 'FleetBundle';
  /** Those whose deletions are held. */
  names: string[];
  message: string;
  /** Shows them, and releases them. */
  command: string;
}

/** Deletions that have been released, and are under way, are not among them. */
export function heldDeletionsOf({ status = {} }: MemberCluster): HeldDeletions[] {
  const { conditions = [], heldPropagations = [], bundles = [] } = status;
  const held = (kind: HeldDeletions['kind'], reported: string[], message: string): HeldDeletions => {
    // The names come from the member's inventory, and end in a command that a person copies.
    const names = reported.filter((name) => objectName.safeParse(name).success);
    return { kind, names, message, command: ['clusterbus release', ...(names.length === 1 ? names : [])].join(' ') };
  };
  return [
    ...conditions
      .filter(({ type, status, reason }) => type === 'DeletionsHeld' && status === 'True' && reason !== 'Releasing')
      .map(({ message }) => held('Propagation', heldPropagations, message)),
    ...bundles
      .filter((entry) => entry.held && entry.heldReason !== 'Releasing')
      .map(({ name, heldMessage }) => held('FleetBundle', [name], heldMessage ?? `Deletions of ${name} are held.`)),
  ];
}

/** The deletion of a MemberCluster. */
export interface Deletion {
  /** ISO 8601. */
  since: string;
  finalizers: string[];
  /** It is overdue, or what it waits for cannot happen. */
  stuck: boolean;
  message: string;
}

/** `failure` is that of a function on the member, if one fails. */
export function deletionOf(
  { metadata, spec, status = {} }: MemberCluster,
  blindSpots: BlindSpots,
  failure?: string,
): Deletion | undefined {
  const { deletionTimestamp: since, finalizers = [] } = metadata;
  if (!since) return undefined;
  const provisioned = status.conditions?.find(({ type }) => type === 'Provisioned');
  const holders = finalizersOf(metadata, []).flatMap((each) => each.function ?? []);
  const progress = status.phase === 'Deleting' && holders.length > 0 ? provisioned?.message : undefined;
  const obstacle =
    (spec.paused && holders.length > 0 ? 'spec.paused is true.' : undefined) ??
    failure ??
    (status.phase === 'Failed' ? provisioned?.message : undefined) ??
    holders.map((name) => blindSpots.ofFunction(name)).find(Boolean);
  const stuck = obstacle !== undefined || Date.now() - Date.parse(since) > (progress ? DRIVER_PATIENCE : PATIENCE);
  const waits = finalizers[0] && `It waits for the finalizer${finalizers[1] ? 's' : ''} ${some(finalizers)}.`;
  const message = [stuck ? 'Its deletion is stuck.' : 'It is being deleted.', obstacle ?? progress, waits];
  return { since, finalizers, stuck, message: message.filter(Boolean).join(' ') };
}
