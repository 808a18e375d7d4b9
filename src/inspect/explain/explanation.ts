import { MemberCluster } from '../../api/member-cluster.js';
import type { NamedRun } from '../../bus/run-history.js';
import { FUNCTION_LABEL } from '../../model/owner-labels.js';
import { OWN_KIND } from '../../model/record.js';
import { kindToken, toNameTokens } from '../../model/subjects.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { Condition, KubeObject, NamespacedName } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import { readBlindSpots } from '../status/blind-spots.js';
import { answersOf, busTime, eventsOf, runsOf, stateOf, type Timed, waitingTasksOf } from '../stored-history.js';
import { unlessForbidden } from '../whereabouts/delivered-kinds.js';
import { followObject, type Surroundings } from '../whereabouts/follow-object.js';
import type { Whereabouts } from '../whereabouts/types.js';
import { type BundleFacts, bundleFactsOf } from './bundles.js';
import { type Copies, copiesOf } from './copies.js';
import { type Finalizer, finalizersOf } from './finalizers.js';
import { type FunctionHealth, functionHealthOf, withFilter } from './function-health.js';
import { staleConditions } from './stale-conditions.js';
import { type AnswerEntry, type Entry, timelineOf } from './timeline.js';

const MAX_MEMBERS = 20;
const MAX_WAITING_TASKS = 50;

interface WaitingTask {
  id: string;
  member: NamespacedName;
  /** ISO 8601. */
  since: string;
  method: string;
  uri: string;
  count: number;
}

/** All that clusterbus knows about one object. Of the object's content, it includes only what its events carry. */
export interface Explanation extends KindName, NamespacedName, BundleFacts {
  /** `delivered`: it is an object for members, and has never been on the hub. */
  state: 'present' | 'deleting' | 'deleted' | 'delivered';
  /** ISO 8601: when it came into that state. */
  since?: string;
  generation?: number;
  labels?: Record<string, string>;
  /** Its controlling owner as `Kind/name`, and the function that applies it. */
  owner?: string;
  appliedBy?: string;
  /** Those of the hub's object, which say nothing about its copies on members. */
  conditions: Partial<Condition>[];
  /** The conditions that nothing keeps current, by type, each with the cause. */
  stale?: Record<string, string>;
  /** Set if anything sends objects of its kind to members. */
  whereabouts?: Whereabouts;
  /** Set if Propagations send it in their `resources`. */
  copies?: Copies;
  finalizers: Finalizer[];
  watcherActive: boolean;
  /** Why no change causes a run. A watcher may be active, and yet cut off from the hub. */
  watcherProblem?: string;
  functions: FunctionHealth[];
  waitingTasks: WaitingTask[];
  timeline: Entry[];
}

/** For a MemberCluster, its answers and waiting tasks. For any other object, those of the tasks that its runs sent. */
async function tasksOf(bus: Bus, member: NamespacedName | undefined, runs: NamedRun[]) {
  const sends = runs.flatMap(({ writes }) => writes.filter(({ task }) => task)).reverse();
  const sent = new Set(sends.map(({ task }) => task?.id));
  const members = [...(member ? [member] : []), ...sends.map(({ namespace, name }) => ({ namespace, name }))];
  const answers: Timed<AnswerEntry>[] = [];
  const waiting: WaitingTask[] = [];
  for (const [key, member] of [...new Map(members.map((each) => [toNameTokens(each), each]))].slice(0, MAX_MEMBERS)) {
    // A task is answered before it leaves the bus. Reading tasks before answers therefore misses none.
    const tasks = await waitingTasksOf(bus, member, MAX_WAITING_TASKS);
    const results = await answersOf(bus, member);
    for (const { time, ...message } of [...tasks, ...results]) {
      const { id } = message;
      if (!sent.has(id) && !(member && key === toNameTokens(member))) continue;
      if (message.type === 'result') {
        answers.push({
          time,
          type: 'answer',
          member,
          task: id,
          code: message.code,
          items: message.items,
        });
      } else if (!results.some((result) => result.id === id)) {
        const { method, uri, items } = message;
        waiting.push({
          id,
          member,
          since: new Date(time).toISOString(),
          method,
          uri,
          count: items.length,
        });
      }
    }
  }
  return { answers, waiting };
}

/** An object's conditions. Any kind may have anything in its status, so malformed entries are dropped. */
function conditionsOf(object: KubeObject | undefined): Partial<Condition>[] {
  const { conditions } = (object as { status?: { conditions?: unknown } | null } | undefined)?.status ?? {};
  return (Array.isArray(conditions) ? (conditions as (Partial<Condition> | null)[]) : []).filter(
    (each): each is Partial<Condition> => typeof each?.type === 'string' && typeof each.status === 'string',
  );
}

/** Collects an object's state and timeline. Returns `undefined` if neither the hub, the bus nor a member has a trace of it. */
export async function explainObject(
  given: Omit<Surroundings, 'blindSpots'>,
  { apiVersion, kind }: KindName,
  namespacedName: NamespacedName,
): Promise<Explanation | undefined> {
  const { hub, bus, registrations } = given;
  const id = kindId({ apiVersion, kind });
  const token = kindToken({ apiVersion, kind });
  const tokens = toNameTokens(namespacedName);
  const { blindSpots, availabilities, roles } = await readBlindSpots(bus, registrations);
  const now = await busTime(bus);
  // The functions' current state is read before the history, so that the timeline has every run that led to it.
  const functions = await Promise.all(
    availabilities
      .filter(({ on }) => on === id)
      .map(async (each) => {
        const job = await stateOf(bus, { fn: each.name, routeKey: OWN_KIND, nameTokens: tokens });
        return functionHealthOf(each, namespacedName, job, now);
      }),
  );
  const reference = { apiVersion, kind, metadata: namespacedName };
  const object = (await hub.discovery.find(reference)) && (await hub.get(reference));
  const [events, runs] = await Promise.all([eventsOf(bus, token, tokens), runsOf(bus, token, tokens)]);
  const whereabouts = await unlessForbidden(followObject({ ...given, blindSpots }, reference, object));
  const wasOnHub = object !== undefined || events.length + runs.length > 0;
  const isForMembers = whereabouts?.senders[0] ?? whereabouts?.members.find(({ state }) => state !== 'excluded');
  if (!wasOnHub && !isForMembers) return undefined;
  const { answers, waiting } = await tasksOf(bus, id === kindId(MemberCluster) ? namespacedName : undefined, runs);
  const timeline = timelineOf({ kind, ...namespacedName }, { events, runs, answers });

  const { deletionTimestamp, creationTimestamp, generation, labels, ownerReferences } = object?.metadata ?? {};
  const conditions = conditionsOf(object);
  const owner = ownerReferences?.find(({ controller }) => controller);
  const filterOf = (fn: string) => registrations.find(({ metadata }) => metadata.name === fn)?.spec.filter;
  const lastEvent = timeline.findLast(({ type }) => type !== 'run' && type !== 'answer');
  return {
    apiVersion,
    kind,
    ...namespacedName,
    state: object ? (deletionTimestamp ? 'deleting' : 'present') : wasOnHub ? 'deleted' : 'delivered',
    since: deletionTimestamp ?? creationTimestamp ?? (lastEvent?.type === 'deleted' ? lastEvent.time : undefined),
    generation,
    labels,
    owner: owner && `${owner.kind}/${owner.name}`,
    appliedBy: labels?.[FUNCTION_LABEL],
    conditions,
    stale:
      object &&
      staleConditions(
        object,
        conditions.flatMap(({ type }) => type ?? []),
        { blindSpots, functions: functions.map(({ name }) => name) },
      ),
    whereabouts,
    copies: whereabouts && namespacedName.namespace ? copiesOf(whereabouts) : undefined,
    finalizers: object
      ? finalizersOf(
          object.metadata,
          registrations.map(({ metadata }) => metadata.name),
        )
      : [],
    ...(await bundleFactsOf({ hub, blindSpots }, object)),
    watcherActive: roles.watcher !== undefined,
    watcherProblem: blindSpots.watcher,
    // After an object is gone, a function may still have to release the objects that it held for it.
    functions: functions
      .map((each) => withFilter(each, filterOf(each.name), object?.metadata))
      .filter(({ state }) => object ?? ['failing', 'running', 'blocked', 'queued'].includes(state)),
    waitingTasks: waiting,
    timeline,
  };
}
