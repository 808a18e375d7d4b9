import { DiscardPolicy, nanos, RetentionPolicy, StorageType, type StreamConfig } from 'nats';
import { EVENTS, HISTORY, INTERNAL, RESULTS, STATE, TASKS, WORK } from '../model/subjects.js';

export const EVENTS_STREAM = 'CLUSTERBUS_EVENTS';
export const STATE_STREAM = 'CLUSTERBUS_STATE';
export const WORK_STREAM = 'CLUSTERBUS_WORK';
export const TASKS_STREAM = 'CLUSTERBUS_TASKS';
export const RESULTS_STREAM = 'CLUSTERBUS_RESULTS';
export const SENT_STREAM = 'CLUSTERBUS_SENT';
export const INVENTORY_STREAM = 'CLUSTERBUS_INVENTORY';
export const HISTORY_STREAM = 'CLUSTERBUS_HISTORY';

/** A member's inventory has at most this many parts. */
export const INVENTORY_PARTS = 128;

/** The subject prefix under which `ctx.send` caches what it has sent, and stores large objects. */
export const SENT = `${INTERNAL}.sent`;

/**
 * The subject prefix under which the tasks stream announces each task that it has stored. It is within the couriers'
 * inbox, which no other role may read.
 */
export const TASK_NOTICES = '_INBOX_clusterbus.courier.tasks';

const stream = (
  name: string,
  prefix: string,
  limits: Partial<StreamConfig>,
): Partial<StreamConfig> & { name: string } => ({
  name,
  subjects: [`${prefix}.>`],
  storage: StorageType.File,
  discard: DiscardPolicy.New,
  ...limits,
});

/** When the stream is full, it drops its oldest messages. The other streams refuse new ones. */
const expiring = (days: number): Partial<StreamConfig> => ({
  discard: DiscardPolicy.Old,
  max_age: nanos(days * 86_400_000),
});

/** Every stream. The watcher creates them, and again whenever one is lost. Their sizes are in stream-sizes.ts. */
export const STREAMS = [
  // No age limit: a live object's last event must stay. The watcher removes those of deleted objects.
  stream(EVENTS_STREAM, EVENTS, { max_msgs_per_subject: 32 }),
  stream(STATE_STREAM, STATE, { max_msgs_per_subject: 1 }),
  // One message a subject, so that a burst of changes to one object is one piece of work.
  stream(WORK_STREAM, WORK, { max_msgs_per_subject: 1, retention: RetentionPolicy.Workqueue }),
  stream(TASKS_STREAM, TASKS, {
    retention: RetentionPolicy.Workqueue,
    republish: { src: `${TASKS}.>`, dest: `${TASK_NOTICES}.>`, headers_only: true },
  }),
  stream(RESULTS_STREAM, RESULTS, { max_msgs_per_subject: 256, ...expiring(1) }),
  // Members write here. Each subject is spelt out, so that no member can store more than a fixed number of messages.
  stream(INVENTORY_STREAM, '', {
    subjects: ['head', ...Array(INVENTORY_PARTS).keys()].map((part) => `${INTERNAL}.member.*.*.inventory.${part}`),
    max_msgs_per_subject: 1,
  }),
  // A cache whose entries expire. A missing entry costs extra tasks, never correctness.
  stream(SENT_STREAM, SENT, { max_msgs_per_subject: 1, ...expiring(30) }),
  // The run history, which only people read. Each subject is for one function and one object.
  stream(HISTORY_STREAM, HISTORY, { max_msgs_per_subject: 32, ...expiring(7) }),
];
