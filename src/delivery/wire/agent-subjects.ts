import { INTERNAL, toNameTokens } from '../../model/subjects.js';
import type { NamespacedName } from '../../platform/kube/object.js';

export const MEMBER = `${INTERNAL}.member`;

/** The prefix of every subject on which a member's executor publishes, apart from answers. */
export const memberPrefix = (member: NamespacedName): string => `${MEMBER}.${toNameTokens(member)}`;

/** The prefix of an agent's reply subjects. The usual `_INBOX` is shared by all clients. */
export const inboxPrefix = (member: NamespacedName): string => `${INTERNAL}.inbox.${toNameTokens(member)}`;

/**
 * Checks a call's reply subject, so that an agent cannot make the courier publish where the agent itself may not.
 * `_R_` is the prefix that NATS gives replies to another account.
 */
export const isReplyTo = (member: NamespacedName, subject = ''): boolean =>
  subject.startsWith('_R_.') || subject.startsWith(`${inboxPrefix(member)}.`);
