import { RESULTS_STREAM, TASKS_STREAM } from '../../bus/streams.js';
import { backoff, CLOCK_TOLERANCE } from '../../platform/async/time.js';
import type { Bus, Stored } from '../../platform/nats/bus.js';
import { messagesOf } from '../../platform/nats/stored-messages.js';
import { followHealth } from '../health/follow-reports.js';
import { awaitsVerdicts, NO_SESSION } from '../health/tally.js';
import { afterTask, lastToken, wasDisplaced } from '../wire/history.js';
import type { Report } from '../wire/inventory-report.js';
import { EXECUTOR_LEVEL } from '../wire/object-rules.js';
import { decodeResult } from '../wire/task-encoding.js';
import { isQueued, resultSubject, TaskHeader, UNREPORTED_HEADER, withdrawTasks } from '../wire/tasks.js';
import { type Applied, APPLIED_HEADER, parseApplied } from '../wire/verdicts.js';
import {
  advance,
  type DeliveryState,
  rebuiltState,
  recordAnswer,
  retryable,
  type SentTask,
  takeBack,
} from './delivery-state.js';
import { compareWithInventory } from './inventory.js';
import { forLevel, type ObjectSet } from './object-set.js';
import { publishTasks } from './publish-tasks.js';
import { considerQuarantine, quarantined } from './quarantine.js';
import type { Recipient, SendScope } from './scope.js';
import { storeIndex, transitionFrom } from './set-index.js';

/**
 * A member is late after 2 s. A change to a very large fleet takes longer than that, and calling its members late would
 * load the hub just then. So the time grows with the fleet.
 */
export const lateAfter = (fleetSize = 0): number => Math.min(30_000, Math.max(2000, 5 * fleetSize));

/**
 * An add-on's objects are often refused until its own webhook is up, while a rollout's time runs. So their backoff stays
 * within 5 s, or this share of the time for which they have been failing: 30 s after ten minutes.
 */
const [QUICK_RETRY, RETRY_SHARE] = [5000, 1 / 20];

/**
 * One `ctx.send`: reads the member's answers, and sends what the member still lacks. It modifies `previous`.
 *
 * A member that is at a known set gets the step from that set to this one, which usually costs one message and no read.
 * Any other member has its waiting tasks withdrawn, and gets the difference from its inventory.
 *
 * `readReport` gives the member's inventory report: always if told to, and otherwise only if it may be new. The report
 * is read before the answers. In the other order, a task could be answered and the member rebuilt between the two
 * reads. The comparison would skip that task's objects, and the next run would take the answer as proof of them.
 */
export async function sendRound(
  scope: SendScope,
  recipient: Recipient,
  set: ObjectSet,
  readReport: (always: boolean) => Promise<Report | undefined>,
  previous?: DeliveryState,
): Promise<DeliveryState> {
  const { bus, call, definition, hubHistory } = scope;
  const { member, sender } = recipient;
  const setChanged = previous?.set !== set.id;
  const transition = previous && setChanged ? await transitionFrom(bus, previous.set, set) : undefined;
  const known = previous?.uid === member.uid && (!setChanged || transition !== undefined);
  const state = known ? previous : rebuiltState(member.uid, set.id);
  if (!known) {
    if (previous?.uid === member.uid) {
      const { lineage, level, quarantineEnds } = previous;
      Object.assign(state, { lineage, level, quarantineEnds });
    }
    await withdrawTasks(bus, member, (task) => {
      call.checkLease();
      return task.header(TaskHeader.sender) === sender;
    });
  }

  const wasLevel0 = state.level === 0;
  // The report that covers an answer may have come before it.
  const needsReport = !wasLevel0 && awaitsVerdicts(state.health);
  const report = await readReport(state.report === undefined || state.level === undefined || needsReport);
  if (report) state.level = report.header ? (report.header.level ?? 0) : (state.level ?? EXECUTOR_LEVEL);
  const sent = forLevel(set, state.level);
  if (report && report.seq !== state.outdatedReport) [state.outdatedReport, state.unreported] = [undefined, new Set()];
  const [unanswered, wasAnswered] = [state.tasks.length, state.rebuilt === 'answered'];
  const applied = !known || unanswered > 0 ? await readAnswers(bus, recipient, state) : undefined;
  const progressed = state.tasks.length < unanswered;
  for (const task of known && transition ? advance(state, set.id, transition) : []) {
    if (!(await isQueued(bus, task))) continue;
    call.checkLease();
    await bus.remove(TASKS_STREAM, task.seq);
  }
  // If neither an answer nor a change explains this run, the member may have just come back, and its tasks may have
  // been lost.
  const lost = isDue(state.check) || (!progressed && !setChanged) ? await findLost(bus, recipient, state) : [];
  takeBack(state, lost);
  // A new revision of an add-on gets the quick retries anew.
  if (setChanged && set.anyKind) state.retry = undefined;
  for (const position of isDue(state.retry) ? retryable(state) : []) state.unsent.add(position);
  const isNewSession = report?.header?.session !== state.compared?.session;
  const reported = isNewSession ? report?.header?.lineages?.[definition.name] : undefined;
  if (reported) considerQuarantine(scope, state, reported);
  const displaced = reported && state.lineage && wasDisplaced(reported, state.lineage, await hubHistory.read());
  // A copy that was given the bus's data finds the same. Only the original has the process that took the last step.
  const original = displaced && hubHistory.took(lastToken(state.lineage?.seen ?? ''));
  // Any object will do to carry a step. A copy of the hub makes itself known by it, and the original answers.
  if (reported && (original || !state.lineage) && set.entries[0]) state.unsent.add(0);
  if (report) await compareWithInventory(bus, recipient, state, sent, report, { rebuilding: !known, wasAnswered });
  const upgraded = wasLevel0 && state.level !== 0;
  await followHealth(bus, recipient, state, set, { report, lastAnswer: known ? undefined : applied, upgraded });

  if (state.unsent.size > 0) state.unsentSince ??= Date.now();
  const heldBack = quarantined(state, sent);
  for (const position of heldBack) state.unsent.delete(position);
  if (state.unsent.size > 0) {
    // A change takes its step even if the backlog has no room for it yet.
    const isChange = setChanged || !state.lineage;
    const history = await (displaced
      ? hubHistory.advance()
      : isChange
        ? hubHistory.advanceFor(set)
        : hubHistory.read());
    if (history) state.lineage = afterTask(state.lineage, history) ?? state.lineage;
    const headers = { [TaskHeader.history]: history, ...(original && { [TaskHeader.original]: 'true' }) };
    await publishTasks(scope, recipient, state, sent, headers);
  }
  for (const position of heldBack) state.unsent.add(position);
  if (state.unsent.size === 0) state.unsentSince = undefined;
  if (setChanged || !known) await storeIndex(bus, set);
  schedule(scope, recipient, state, progressed || lost.length > 0);
  return state;
}

/** Returns what the member's last answer says that it has applied. */
async function readAnswers(bus: Bus, { member }: Recipient, state: DeliveryState): Promise<Applied | undefined> {
  const unanswered = state.tasks.length;
  const record = (message: Stored): void => {
    const result = state.tasks.length > 0 ? decodeResult(message.data) : undefined;
    const outdatedReport = /^\d{1,15}$/.exec(message.header(UNREPORTED_HEADER));
    if (result) recordAnswer(state, result, outdatedReport ? Number(outdatedReport[0]) : undefined);
  };
  const last = await bus.last(RESULTS_STREAM, resultSubject(member));
  if (last) record(last);
  if (last && last.seq !== state.read && state.tasks.length > 0) {
    // If the sequence has gone back, the stream was deleted and created again.
    const after = last.seq < state.read ? 0 : state.read;
    for await (const message of messagesOf(bus, RESULTS_STREAM, resultSubject(member), after)) {
      record(message);
      if (message.seq >= last.seq || state.tasks.length === 0) break;
    }
  }
  state.read = last?.seq ?? 0;
  const applied = last && parseApplied(last.header(APPLIED_HEADER));
  if (state.health && state.tasks.length < unanswered) state.health.answered = applied ?? NO_SESSION;
  return applied;
}

/**
 * The tasks that are neither on the bus nor answered, as after the bus was emptied. Tasks leave the bus oldest first,
 * so the search ends at the first that is still there.
 */
async function findLost(bus: Bus, recipient: Recipient, state: DeliveryState): Promise<SentTask[]> {
  const gone: SentTask[] = [];
  for (const task of state.tasks) {
    if (await isQueued(bus, task)) break;
    gone.push(task);
  }
  // A task is answered before it leaves the bus, so the answer may have come just now.
  if (gone.length > 0) await readAnswers(bus, recipient, state);
  return state.tasks.filter((task) => gone.includes(task));
}

const isDue = (timer: DeliveryState['retry']): boolean => (timer?.due ?? Infinity) <= Date.now() + CLOCK_TOLERANCE;

/** Sets the two timers, each of which backs off while nothing improves. */
function schedule(
  { settings, fleetSize }: SendScope,
  { away, anyKind }: Recipient,
  state: DeliveryState,
  progressed: boolean,
): void {
  const { first, most } = settings.backoff;
  const next = (timer: DeliveryState['retry'], start: number, longest = most): DeliveryState['retry'] => {
    const count = (timer?.count ?? 0) + 1;
    return timer?.due === undefined || isDue(timer)
      ? { count, due: Date.now() + backoff(count, start, longest) }
      : timer;
  };
  const { count = 0, since = Date.now() } = state.retry ?? {};
  const longest = anyKind ? Math.min(most, Math.max(QUICK_RETRY, (Date.now() - since) * RETRY_SHARE)) : most;
  if (state.failed.size === 0) state.retry = undefined;
  else state.retry = { count, ...(retryable(state).length > 0 && next(state.retry, first, longest)), since };
  if (progressed || state.tasks.length === 0) state.check = undefined;
  // A member that comes back reports its inventory, which causes a check anyway.
  if (state.tasks.length > 0)
    state.check = next(state.check, away ? most : Math.max(settings.lease / 2, lateAfter(fleetSize)));
}
