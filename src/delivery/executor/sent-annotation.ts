// The inventory is written after a task is answered, so a crash can leave objects that it lacks or misdescribes. Each
// object therefore says itself how it was sent, in an annotation of the sending function's own.
import type { KubeObject } from '../../platform/kube/object.js';
import { digest } from '../../platform/text/json.js';

const keyOf = (fn: string): string => `sent.clusterbus.io/${fn || 'task'}`;

export interface Sent {
  /** The `groupOf` the entry that the object was created for. */
  group: string;
  /** The last token in the history of the task that created it, or ''. */
  token: string;
  /** The start of the digest of its present content. */
  content: string;
}

/** Entries of one group differ only in their objects, so one stored entry is a pattern for the others. */
export const groupOf = ({ sender, note = '' }: { sender: string; note?: string }): string => digest([sender, note], 8);

export const sentTextOf = ({ metadata }: KubeObject, fn: string): string | undefined =>
  metadata.annotations?.[keyOf(fn)];

export function sentOf(object: KubeObject, fn: string): Sent | undefined {
  const [, group, token = '', content = ''] =
    /^(\w{8}) (\w{8}:\d{1,15})? ?(\w{8})$/.exec(sentTextOf(object, fn) ?? '') ?? [];
  return group === undefined ? undefined : { group, token, content };
}

/** An existing object keeps its group and token, so that sending the same content again writes nothing. */
export function sentAnnotation(fn: string, sent: Sent, existing?: KubeObject): Record<string, string> {
  const { group, token } = (existing && sentOf(existing, fn)) ?? sent;
  return { [keyOf(fn)]: [group, token, sent.content.slice(0, 8)].filter(Boolean).join(' ') };
}
