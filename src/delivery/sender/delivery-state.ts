import { z } from 'zod';
import { clip } from '../../platform/text/text.js';
import type { Delivery, SendOptions } from '../../sdk/delivery.js';
import { moveTally, storedTally, tallySchema } from '../health/tally.js';
import { lineageSchema } from '../wire/history.js';
import { IMMUTABLE, type ItemResult, LEFT_ALONE, type Result, succeeded } from '../wire/task-encoding.js';
import type { ObjectSet, Transition } from './object-set.js';
import { ascending, lengthsOf, positions } from './positions.js';
import { pruningSchema } from './pruning-state.js';

/** Once this many small tasks are unanswered, they are withdrawn and sent again as fewer, larger ones. */
const MOST_SMALL_TASKS = 8;
/** The messages of this many failures are kept for each group of objects, and of `MOST_FAILURES` in all. */
const NAMED_FAILURES = 3;
const MOST_FAILURES = 15;

/** Times in a state are milliseconds since 1970. */
const timer = z.object({ count: z.number(), due: z.number().optional(), since: z.number().optional() }).optional();

const taskSchema = z.object({
  id: z.string(),
  seq: z.number(),
  /** Its items are in the order of their positions. */
  items: positions,
  /** Those that a later task carries too. Only that task's answer counts for them. */
  superseded: positions,
  small: z.boolean(),
  bytes: z.number().default(0),
  /** When its objects began to wait, perhaps in an earlier task. */
  since: z.number().default(0),
  /** Tasks of one group have the same kind and options. */
  group: z.string().default(''),
});

export const deliveryStateSchema = z.object({
  v: z.literal([1, 2]),
  /** The MemberCluster's UID. */
  uid: z.string(),
  /** The id of the `ObjectSet`. The member has confirmed every position in it that is not listed below. */
  set: z.string(),
  /** The sequence of the last answer that was read. */
  read: z.number(),
  /** Unanswered, oldest first. */
  tasks: z.array(taskSchema),
  /** What waits until the member has answered enough of its tasks, and since when. */
  unsent: positions,
  unsentSince: z.number().optional(),
  skipped: positions,
  /** Positions stay in `failed` while they are retried, so that the reported status does not flap. */
  failed: positions,
  /** The failed positions that are not retried, because only a change on the hub or on the member can help. */
  stuck: positions,
  failures: z.array(
    z.object({
      at: z.number(),
      code: z.number(),
      reason: z.string().default(''),
      message: z.string(),
      group: z.string().optional(),
    }),
  ),
  /** The sequence of the last inventory report that was read, and the cluster that it came from. */
  report: z.object({ seq: z.number(), cluster: z.string().optional() }).optional(),
  /** The `EXECUTOR_LEVEL` of the member's last report. Until there is one, it is taken to be ours. */
  level: z.number().optional(),
  /** The session of the member's inventory that was last compared, and its last finding of drift that was acted on. */
  compared: z.object({ session: z.string(), drift: z.number() }).optional(),
  /** What the member has confirmed, but does not show in the report with the sequence `outdatedReport`. */
  unreported: positions,
  outdatedReport: z.number().optional(),
  /**
   * Set in a state that was rebuilt from the inventory. A forgotten task may still land, so each report is compared in
   * full, until one comes after an answer to this state's own tasks.
   */
  rebuilt: z.enum(['unanswered', 'answered']).optional(),
  /** The lineage that the tasks give the member. It stands in for that of an executor that keeps none. */
  lineage: lineageSchema.optional(),
  /** See quarantine.ts. It stays set when it has passed. */
  quarantineEnds: z.number().optional(),
  /** The last report showed a sender that waits for an object which another holds. */
  contested: z.boolean().optional(),
  /** Set if any object needs a verdict on its health. */
  health: tallySchema.optional(),
  /** Set by the option `prune`. A state without it is taken to be `unsure`. */
  pruning: pruningSchema.optional(),
  /** When to send what failed again. */
  retry: timer,
  /** When to check whether the unanswered tasks are still on the bus. */
  check: timer,
});

/** What one sender knows about one member. It lists only what is unconfirmed, so it stays small. */
export type DeliveryState = z.output<typeof deliveryStateSchema>;
export type SentTask = z.output<typeof taskSchema>;

const SETS = ['unsent', 'skipped', 'failed', 'stuck', 'unreported'] as const;

export const rebuiltState = (uid: string, set: string): DeliveryState =>
  deliveryStateSchema.parse({ v: 2, uid, set, read: 0, tasks: [], failures: [], rebuilt: 'unanswered' });

/** The state as a run record keeps it. */
export function storedState(state: DeliveryState): z.input<typeof deliveryStateSchema> {
  const stored = (all: Set<number>): number[] | undefined => (all.size > 0 ? lengthsOf(all) : undefined);
  const tasks = state.tasks.map((task) => ({
    ...task,
    items: stored(task.items),
    superseded: stored(task.superseded),
  }));
  const [unsent, skipped, failed, stuck, unreported] = SETS.map((name) => stored(state[name]));
  return {
    ...state,
    v: 2,
    tasks,
    unsent,
    skipped,
    failed,
    stuck,
    unreported,
    health: state.health && storedTally(state.health),
  };
}

/** The positions for which these tasks' answers count. */
export const positionsIn = (tasks: readonly SentTask[]): number[] =>
  tasks.flatMap(({ items, superseded }) => [...items].filter((position) => !superseded.has(position)));

export function recordTask(state: DeliveryState, task: SentTask): void {
  for (const earlier of state.tasks)
    for (const position of task.items) if (earlier.items.has(position)) earlier.superseded.add(position);
  state.tasks.push(task);
}

/**
 * Records an answer, if it belongs to one of the state's unanswered tasks. Answers may be recorded in any order.
 * `outdatedReport` is the sequence of a report that the answer says it is not in.
 */
export function recordAnswer(state: DeliveryState, { id, code, items }: Result, outdatedReport?: number): void {
  const task = state.tasks.find((each) => each.id === id);
  if (!task) return;
  state.tasks = state.tasks.filter((each) => each !== task);
  state.rebuilt &&= 'answered';
  if (outdatedReport !== undefined && outdatedReport > (state.outdatedReport ?? -1)) {
    state.outdatedReport = outdatedReport;
    state.unreported.clear();
  }
  const listed = new Map(items?.map((item) => [item.index, item]));
  // Another executor may list only the items that failed, or none.
  const explained = code === 200 || (code === 207 && items?.some((item) => !succeeded(item)));
  const unlisted = { code, reason: '', message: `the task was answered with status ${code}` };
  state.failures = state.failures.filter(({ at }) => !task.items.has(at) || task.superseded.has(at));
  for (const [index, position] of ascending(task.items).entries()) {
    if (task.superseded.has(position)) continue;
    const item = listed.get(index);
    for (const each of [state.failed, state.stuck, state.skipped]) each.delete(position);
    if (outdatedReport !== undefined && outdatedReport === state.outdatedReport) state.unreported.add(position);
    if (item?.reason === IMMUTABLE && !succeeded(item)) state.stuck.add(position);
    if (item ? !succeeded(item) : !explained) recordFailure(state, position, item ?? unlisted, task.group);
    else if (item?.reason === LEFT_ALONE) state.skipped.add(position);
  }
}

export function recordFailure(
  state: DeliveryState,
  at: number,
  { code, reason, message }: Omit<ItemResult, 'index'>,
  group: string,
): void {
  state.failed.add(at);
  const all = [
    ...state.failures.filter((each) => each.at !== at),
    { at, code, reason: clip(reason, 64), message: clip(message, 400), group },
  ];
  const surplus = all.sort((a, b) => a.at - b.at).filter((each) => each.group === group)[NAMED_FAILURES];
  state.failures = all.filter((each) => each !== surplus).slice(0, MOST_FAILURES);
}

/**
 * Moves the state on to a new set of objects, whose new and changed objects become `unsent`. Returns the tasks to
 * withdraw: those that contain an outdated object, and the small ones if there are too many.
 */
export function advance(state: DeliveryState, set: string, { moved, arrived }: Transition): SentTask[] {
  const move = (all: Set<number>): Set<number> =>
    new Set([...all].map((position) => moved[position] ?? -1).filter((position) => position >= 0));
  const tooManySmall = state.tasks.filter(({ small }) => small).length >= MOST_SMALL_TASKS;
  const withdrawn = state.tasks.filter((task) => {
    const { size } = task.items;
    [task.items, task.superseded] = [move(task.items), move(task.superseded)];
    return task.items.size < size || (tooManySmall && task.small);
  });
  state.set = set;
  for (const name of SETS) state[name] = move(state[name]);
  state.failures = state.failures.map((each) => ({ ...each, at: moved[each.at] ?? -1 })).filter(({ at }) => at >= 0);
  if (state.health) moveTally(state.health, moved);
  for (const position of arrived) state.unsent.add(position);
  takeBack(state, withdrawn);
  return withdrawn;
}

/** Forgets these tasks, and makes what they carry `unsent` again. */
export function takeBack(state: DeliveryState, tasks: readonly SentTask[]): void {
  state.tasks = state.tasks.filter((task) => !tasks.includes(task));
  for (const position of positionsIn(tasks)) state.unsent.add(position);
  for (const { since } of tasks) state.unsentSince = Math.min(since, state.unsentSince ?? since);
}

/** What failed, is worth trying again, and is not being tried now. */
export function retryable({ failed, stuck, tasks, unsent }: DeliveryState): number[] {
  const isTried = (position: number): boolean => unsent.has(position) || tasks.some(({ items }) => items.has(position));
  return [...failed].filter((position) => !stuck.has(position) && !isTried(position));
}

/** Since when the oldest unanswered object has waited, or `Infinity`. */
export const waitingSince = ({ tasks, unsentSince = Infinity }: DeliveryState): number =>
  Math.min(unsentSince, ...tasks.map(({ since }) => since));

/** The first few skipped objects of each group. An add-on does not mind a namespace that is the member's own. */
export function leftAloneOf(
  { skipped }: DeliveryState,
  { entries }: ObjectSet,
  groupsOf: NonNullable<SendOptions['groups']>,
): NonNullable<Delivery['leftAlone']> {
  const groups: NonNullable<Delivery['leftAlone']> = new Map();
  for (const position of ascending(skipped)) {
    const { object, method } = entries[position] ?? {};
    if (!object || method !== 'POST' || object.kind === 'Namespace') continue;
    const { name, namespace } = object.metadata;
    const named = { kind: object.kind, ...(namespace && { namespace }), name };
    for (const group of groupsOf(object))
      groups.set(group, [...(groups.get(group) ?? []), named].slice(0, NAMED_FAILURES));
  }
  return groups;
}

export function deliveryOf(state: DeliveryState, { entries }: ObjectSet, groupsOf: SendOptions['groups']): Delivery {
  const { tasks, unsent, skipped, failed } = state;
  const pending = [...new Set([...positionsIn(tasks), ...unsent])].filter((position) => !failed.has(position));
  const delivery: Delivery = { pending: 0, skipped: skipped.size, failed: 0, failures: [] };
  const groups = new Map<string, Pick<Delivery, 'pending' | 'failed' | 'failures'>>();
  const failures = new Map(state.failures.map((each) => [each.at, each]));
  for (const position of [...pending, ...ascending(failed)]) {
    const object = entries[position]?.object;
    if (!object) continue;
    const own = (groupsOf?.(object) ?? []).map((name) => {
      const group = groups.get(name) ?? { pending: 0, failed: 0, failures: [] };
      groups.set(name, group);
      return group;
    });
    const [failure, { name, namespace }] = [failures.get(position), object.metadata];
    for (const progress of [delivery, ...own]) {
      progress[failed.has(position) ? 'failed' : 'pending']++;
      if (!failure || progress.failures.length === NAMED_FAILURES) continue;
      const { code, reason, message } = failure;
      progress.failures.push({ kind: object.kind, ...(namespace && { namespace }), name, code, reason, message });
    }
  }
  return groupsOf ? { ...delivery, groups } : delivery;
}
