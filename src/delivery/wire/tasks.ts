import { TASKS_STREAM } from '../../bus/streams.js';
import { RESULTS, TASKS, toNameTokens } from '../../model/subjects.js';
import type { NamespacedName } from '../../platform/kube/object.js';
import type { Bus, Stored } from '../../platform/nats/bus.js';
import { getMessage, messagesOf } from '../../platform/nats/stored-messages.js';

/** Identifies one MemberCluster. The UID tells it from a later one of the same name. */
export interface Member {
  namespace: string;
  name: string;
  uid: string;
}

/** NATS headers for what the protobuf format has no field for. All of them are optional. */
export const TaskHeader = {
  /** The UID of the MemberCluster that it is meant for. */
  member: 'Clusterbus-Member',
  /** The function that sent it. Each function owns its own fields of an object. */
  fn: 'Clusterbus-Function',
  /** A digest of the function's name and the object that it ran on. A sender withdraws only its own tasks. */
  sender: 'Clusterbus-Sender',
  /** `true`: it may take over what the member already has. */
  adopt: 'Clusterbus-Adopt',
  /** Percent-encoded text that the inventory keeps with each object. */
  note: 'Clusterbus-Note',
  /** `true`: its objects go only into namespaces that the same sender manages. */
  within: 'Clusterbus-Within',
  /** The UID of the kube-system namespace of the cluster that its objects are copied from, which leaves them alone. */
  source: 'Clusterbus-Source',
  /** It is refused if the member would then have had more deletions than this in an hour. */
  limit: 'Clusterbus-Limit',
  /** The token of the release that covers its deletions. */
  release: 'Clusterbus-Release',
  /** The hub's `History` of the sending function, at the time of sending. */
  history: 'Clusterbus-History',
  /** `true`: the hub whose task the member saw last is a copy of this one. */
  original: 'Clusterbus-Original',
  /** `true`: it was sent with `anyKind`, so it needs the rights of `join --bundles`. */
  anyKind: 'Clusterbus-Any-Kind',
  /** NATS's own, which is set to the `MessageID`. */
  id: 'Nats-Msg-Id',
} as const;

/**
 * A NATS header of an answer whose task is not in the inventory report yet. It has the stream sequence of the last
 * report, and promises another.
 */
export const UNREPORTED_HEADER = 'Clusterbus-Unreported';

export const LONGEST_NOTE = 8192;
/** A courier handles hundreds of tasks of up to this many bytes at a time. */
export const SMALL_TASK = 2 ** 14;

export const taskSubject = (member: NamespacedName): string => `${TASKS}.${toNameTokens(member)}`;
export const resultSubject = (member: NamespacedName): string => `${RESULTS}.${toNameTokens(member)}`;

/**
 * Whether a task is still in the queue. The id is compared too: in a recreated stream, the sequence may be another
 * task's.
 */
export async function isQueued(bus: Bus, { id, seq }: { id: string; seq: number }): Promise<boolean> {
  return (await getMessage(bus, TASKS_STREAM, { seq }))?.header(TaskHeader.id) === id;
}

/** Removes those of a member's waiting tasks that `unwanted` picks. One that is being carried out may still land. */
export async function withdrawTasks(
  bus: Bus,
  member: NamespacedName,
  unwanted: (task: Stored) => boolean,
): Promise<void> {
  for await (const task of messagesOf(bus, TASKS_STREAM, taskSubject(member))) {
    if (unwanted(task)) await bus.remove(TASKS_STREAM, task.seq);
  }
}
