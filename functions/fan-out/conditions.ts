import { type Condition, deletionHolds, type MemberCluster, type Propagation, type Reference } from 'clusterbus';
import { sendersOf } from './sending-rules.js';
import type { HoldReason, Verdict } from './verdict.js';

export const HELD = 'DeletionsHeld';
export const RELEASE = 'clusterbus.io/release-deletions';

export type Report = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>;

export const conditionOf = ({ status }: MemberCluster | Propagation, type: string): Condition | undefined =>
  status?.conditions?.find((each) => each.type === type);

export const counted = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

export const nameOf = ({ kind, metadata: { namespace, name } }: Pick<Reference, 'kind' | 'metadata'>): string =>
  `${kind} ${namespace ? `${namespace}/` : ''}${name}`;

export const fullNameOf = ({ metadata }: MemberCluster): string => `${metadata.namespace ?? ''}/${metadata.name}`;

/** Why the member gets no deletions now, or `undefined` if it does. */
export function whyUnavailable(cluster: MemberCluster): string | undefined {
  if (cluster.spec.paused) return 'the member is paused';
  return conditionOf(cluster, 'Ready')?.status === 'True' ? undefined : 'the member is not Ready';
}

/** The first few names, and how many more there are. */
export const firstOf = (names: readonly string[], most = 3): string =>
  names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');

/** A status repeats this much of a message for each Propagation or member that it lists. */
export const LONGEST_MESSAGE = 400;

const NAMED = 10;

export function whyHeld({ reason, edited, limit }: Verdict & { action: 'hold' }): string {
  const causes: Record<HoldReason, string> = {
    ...deletionHolds.causes(limit),
    PropagationEdited: `the Propagation ${edited.slice(0, 2).join(' and ')} was edited or made anew`,
  };
  // A release covers all that is held, so a restore must not hide an edit that may be a mistake.
  const alsoEdited = reason === 'HubRestored' && edited.length > 0;
  return alsoEdited ? `${causes[reason]}, and ${causes.PropagationEdited}` : causes[reason];
}

/** The member's `DeletionsHeld` condition, or `undefined` if nothing was ever held on it. */
export function deletionsHeldOf(cluster: MemberCluster, verdict: Verdict): Report | undefined {
  const { name, namespace = '' } = cluster.metadata;
  const before = conditionOf(cluster, HELD);
  const report = (status: Report['status'], reason: string, message: string): Report => ({
    type: HELD,
    status,
    reason,
    message,
  });
  if (verdict.action === 'hold') {
    const { objects, token, reason } = verdict;
    const senders = sendersOf(objects);
    const command = ['clusterbus release', ...(senders.length === 1 ? senders : [])].join(' ');
    const annotate = `kubectl annotate --overwrite -n ${namespace} membercluster ${name} ${RELEASE}=${token}`;
    const what = `${counted(objects.length, 'deletion')} held, because ${whyHeld(verdict)}.`;
    // The commands come before the objects, since a long message is cut.
    const how = `To see and release them, run "${command}", or for this member alone "${annotate}".`;
    return report('True', reason, `${what} ${how} Held: ${firstOf(objects.map(nameOf).sort(), NAMED)}.`);
  }
  // The condition stays True until the deletions are done, because the annotation may be removed before that.
  if (verdict.action === 'delete' && verdict.released)
    return report('True', 'Releasing', `${counted(verdict.objects.length, 'deletion')} released, and under way.`);
  if (verdict.suspended.length > 0) {
    const message = 'Nothing asks for the deletion of what is no longer sent. If something does, that needs a release.';
    return report('False', 'Suspended', message);
  }
  return before && report('False', 'NothingHeld', 'No deletion is held.');
}
