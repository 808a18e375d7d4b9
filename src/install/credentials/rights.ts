import { GATE } from '../../bus/consumer-gate.js';
import { presentSubject, rollCallSubject } from '../../bus/replicas.js';
import {
  EVENTS_STREAM,
  INVENTORY_STREAM,
  RESULTS_STREAM,
  SENT,
  SENT_STREAM,
  STATE_STREAM,
  STREAMS,
  TASKS_STREAM,
  WORK_STREAM,
} from '../../bus/streams.js';
import { laneName } from '../../bus/work-queue.js';
import { READ_SUBJECTS, readSubject } from '../../delivery/wire/read-calls.js';
import { RECORDS, RUN_REQUESTS } from '../../model/record.js';
import { EVENTS, HISTORY, INTERNAL, RESULTS, STATE, TASKS, WORK } from '../../model/subjects.js';
import { LANES } from '../../model/work.js';
import type { FunctionDefinition } from '../../sdk/function.js';

/** The streams are in the account `product`. The other accounts reach only the subjects that they import from it. */
export type AccountName = 'product' | 'functions' | 'senders' | 'subscribers';

/** A user of the bus. Without `rights` it may do anything in its account. */
export interface BusUser {
  name: string;
  account: AccountName;
  rights?: Rights;
}

interface Rights {
  publish: { allow: string[] };
  subscribe: { allow: string[] };
}

/** The start of a role's reply subjects. */
export const inboxOf = (user: string): string => `_INBOX_clusterbus.${user}`;

/** The subjects on which NATS carries replies to a caller in another account. */
const REPLIES = '_R_.>';

const api = (verbs: string[], ...targets: string[]): string[] =>
  verbs.flatMap((verb) => targets.map((target) => `$JS.API.${verb}.${target}`));

/** Pulling and acknowledging, in both forms of the subject. See `agentRights` for the count of wildcards. */
const pullSubjects = (stream: string, consumer: string): string[] => [
  ...api(['CONSUMER.MSG.NEXT'], `${stream}.${consumer}`),
  `$JS.ACK.${stream}.${consumer}.>`,
  `$JS.ACK.*.*.${stream}.${consumer}.*.*.*.*.>`,
];

const manageSubjects = (stream: string): string[] => [
  ...api(['CONSUMER.CREATE'], stream, `${stream}.>`),
  ...api(['CONSUMER.DURABLE.CREATE', 'CONSUMER.INFO', 'CONSUMER.DELETE'], `${stream}.*`),
];

const followSubjects = (stream: string): string[] => [
  ...manageSubjects(stream),
  ...api(['CONSUMER.MSG.NEXT'], `${stream}.*`),
];

/** The subjects that a function publishes to. With `*` as the name and the consumer, those of all functions. */
export function functionSubjects(fn: string, lanes: string[]): string[] {
  return [
    ...api(['STREAM.INFO'], WORK_STREAM),
    ...api(['STREAM.MSG.GET'], STATE_STREAM, INVENTORY_STREAM),
    ...lanes.flatMap((lane) => pullSubjects(WORK_STREAM, lane)),
    // The client asks for this after it has reconnected.
    ...api(['CONSUMER.INFO'], ...lanes.map((lane) => `${WORK_STREAM}.${lane}`)),
    `${RECORDS}.${fn}.>`,
    `${RUN_REQUESTS}.${fn}.>`,
    `${HISTORY}.${fn}.>`,
    `${presentSubject(fn)}.*`,
  ];
}

/** What `ctx.send` publishes to. */
export const SENDER_SUBJECTS = [
  `${TASKS}.*.*`,
  `${SENT}.>`,
  ...api(['STREAM.MSG.GET'], TASKS_STREAM, RESULTS_STREAM, SENT_STREAM),
  ...api(['STREAM.MSG.DELETE'], TASKS_STREAM),
];

/**
 * The subjects that a subscriber publishes to, apart from those that create consumers. It cannot list consumers, so it
 * cannot learn the random names of the roles' own.
 */
export const SUBSCRIBER_SUBJECTS = [
  '$JS.API.INFO',
  '$JS.API.STREAM.NAMES',
  ...api(['STREAM.INFO', 'STREAM.MSG.GET'], EVENTS_STREAM),
  ...api(['CONSUMER.INFO', 'CONSUMER.DELETE'], `${EVENTS_STREAM}.*`),
  ...pullSubjects(EVENTS_STREAM, '*'),
];

export const PUBLIC_SUBJECTS = 'clusterbus.>';

function user(name: string, account: AccountName, publish: string[], subscribe: string[] = []): BusUser {
  const rights = {
    publish: { allow: [...new Set(publish)] },
    subscribe: { allow: [`${inboxOf(name)}.>`, ...subscribe] },
  };
  return { name, account, rights };
}

const ALL_STREAMS = STREAMS.map(({ name }) => name);

export const ADMIN_USER: BusUser = { name: 'admin', account: 'product' };

export const WATCHER_USER = user(
  'watcher',
  'product',
  [
    `${EVENTS}.>`,
    `${WORK}.>`,
    `${STATE}.watcher`,
    REPLIES,
    ...api(['STREAM.INFO', 'STREAM.CREATE', 'STREAM.UPDATE'], ...ALL_STREAMS),
    ...api(['STREAM.PURGE'], EVENTS_STREAM, WORK_STREAM, TASKS_STREAM),
    ...api(['STREAM.MSG.GET', 'STREAM.MSG.DELETE'], STATE_STREAM),
    ...api(['STREAM.MSG.GET'], EVENTS_STREAM),
    ...[EVENTS_STREAM, STATE_STREAM, RESULTS_STREAM, INVENTORY_STREAM].flatMap(followSubjects),
    ...manageSubjects(WORK_STREAM),
    ...api(['CONSUMER.LIST'], WORK_STREAM),
  ],
  [`${GATE}.>`],
);

export const COURIER_USER = user(
  'courier',
  'product',
  [
    `${RESULTS}.*.*`,
    `${STATE}.courier.*`,
    `${INTERNAL}.couriers`,
    `${INTERNAL}.member.*.*.inventory.*`,
    `${INTERNAL}.inbox.>`,
    // The replies to `ctx.member`, for a function in the courier's own account.
    `${inboxOf('*')}.>`,
    '_INBOX.>',
    REPLIES,
    ...api(['STREAM.INFO', 'STREAM.MSG.DELETE', 'CONSUMER.LIST'], TASKS_STREAM),
    ...api(['STREAM.MSG.GET'], TASKS_STREAM, STATE_STREAM, SENT_STREAM),
    ...api(['STREAM.PURGE'], TASKS_STREAM, RESULTS_STREAM, INVENTORY_STREAM),
    ...manageSubjects(TASKS_STREAM),
    // A courier of an earlier release pulls from consumers, and gets these rights during an upgrade.
    ...pullSubjects(TASKS_STREAM, '*'),
  ],
  [
    `${INTERNAL}.couriers`,
    READ_SUBJECTS,
    ...['agent', 'secrets', 'body', 'reads'].map((call) => `${INTERNAL}.member.*.*.${call}`),
  ],
);

export const DISPATCHER_USER = user(
  'dispatcher',
  'product',
  [
    `${STATE}.dispatcher.*`,
    ...api(['STREAM.INFO'], WORK_STREAM, EVENTS_STREAM),
    ...api(['STREAM.MSG.GET'], STATE_STREAM),
    ...api(['CONSUMER.INFO'], `${WORK_STREAM}.*`),
    ...followSubjects(EVENTS_STREAM),
  ],
  [`${WORK}.>`],
);

/** What `ctx.member` publishes to: one subject for each kind in `reads`. */
export const readerSubjects = ({ name, reads = [] }: Pick<FunctionDefinition, 'name' | 'reads'>): string[] =>
  reads.map((kind) => readSubject(name, kind));

/** The user of a process that runs these functions. `reads` are their `readerSubjects`. */
export function functionUser(name: string, functions: string[], sends: boolean, reads: string[] = []): BusUser {
  const lanesOf = (fn: string): string[] => LANES.map((lane) => laneName(fn, lane));
  return user(
    name,
    sends ? 'senders' : 'functions',
    [
      ...functions.flatMap((fn) => [...functionSubjects(fn, lanesOf(fn)), rollCallSubject(fn)]),
      `${inboxOf(name)}.>`,
      ...(sends ? SENDER_SUBJECTS : []),
      ...reads,
    ],
    functions.flatMap((fn) => [rollCallSubject(fn), `${presentSubject(fn)}.*`]),
  );
}

/** A subscriber's user. It has the default inbox prefix, so that any NATS client works without options. */
export function subscriberUser(name: string): BusUser {
  const allow = [...new Set([...SUBSCRIBER_SUBJECTS, ...manageSubjects(EVENTS_STREAM)])];
  const rights = { publish: { allow }, subscribe: { allow: [PUBLIC_SUBJECTS, '_INBOX.>'] } };
  return { name: `subscriber ${name}`, account: 'subscribers', rights };
}
