import { BusyLimit } from '../../platform/async/busy-limit.js';
import { retryForever } from '../../platform/async/retry.js';
import { backoff, sleep } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import { InventoryManager, type ManagerContext } from '../inventory/manager.js';
import { decodeTask, encodeResult, type ItemResult, succeeded } from '../wire/task-encoding.js';
import type { TakenTask, TaskSource } from '../wire/task-queue.js';
import { resultSubject, SMALL_TASK, TaskHeader, UNREPORTED_HEADER } from '../wire/tasks.js';
import { APPLIED_HEADER, formatApplied } from '../wire/verdicts.js';
import { execute, type Target } from './execute.js';
import { probe } from './member-health.js';
import { withFix } from './missing-rights.js';
import { observeTask } from './task-telemetry.js';

/**
 * For all the members of a process. A light task has one small object, for a member with a stored inventory, so it
 * needs no further connection and little memory. The more of those are sent before their responses are read, the sooner
 * a change reaches the fleet. An add-on's task is never light: its health is judged and reported too, and hundreds of
 * those at once would keep the process from renewing its leases.
 */
const limits = { light: new BusyLimit(512), heavy: new BusyLimit(32) };

interface ExecutorContext extends Target, ManagerContext {
  /** Called again whenever the queue is lost. */
  openQueue: () => Promise<TaskSource>;
}

/**
 * Carries out and answers a member's tasks, one at a time. When the signal aborts, the task in progress goes back to
 * the queue.
 */
export async function serveTasks(context: ExecutorContext, signal: AbortSignal): Promise<void> {
  const { settings, log } = context;
  const manager = new InventoryManager(context, signal);
  const maintaining = manager.maintain();
  for (let failures = 1; !signal.aborted; failures++) {
    try {
      const queue = await retryForever(context.openQueue, { what: 'take tasks', log, signal });
      while (!signal.aborted) {
        const task = await queue.next(settings.lease, signal);
        if (task) await handle(context, manager, task, signal);
        failures = 1;
      }
    } catch (error) {
      if (!signal.aborted) log[failures === 5 ? 'warn' : 'debug'](`taking tasks again: ${messageOf(error)}`);
      await sleep(backoff(failures, 50, 3000), signal);
    }
  }
  await maintaining;
}

async function handle(
  context: ExecutorContext,
  manager: InventoryManager,
  task: TakenTask,
  signal: AbortSignal,
): Promise<void> {
  const { bus, member, settings, log, checkLease } = context;
  const observed = observeTask(member, task, context.kube.redactor);
  const extending = setInterval(() => task.extend(), settings.lease / 4);
  try {
    const decoded = decodeTask(task.data);
    if (decoded) {
      const { id, task: content } = decoded;
      const anyKind = task.header(TaskHeader.anyKind) === 'true';
      const isLight =
        !anyKind &&
        content?.bodies.length === 1 &&
        !content.references &&
        task.data.length <= SMALL_TASK &&
        manager.hasStoredEntries;
      const limit = isLight ? limits.light : limits.heavy;
      const outcome = await limit.run(() => execute(context, manager, task, content, { signal, checkLease }), signal);
      const { outdatedReport, applied } = outcome;
      const items = outcome.items.map((item) => withFix(item, member, anyKind));
      // If items failed because the member is unreachable, the task is not answered, and waits for the member to
      // return.
      if (items.some(({ code }) => code === 401 || code >= 500)) {
        const { ready, message } = await probe(context.kube, signal);
        if (!ready) throw new Error(message);
      }
      const answer = answerOf(id, member.name, items, bus.payloadLimit);
      const headers = {
        ...observed.headers,
        ...(outdatedReport && { [UNREPORTED_HEADER]: String(outdatedReport) }),
        ...(applied && { [APPLIED_HEADER]: formatApplied(applied) }),
      };
      // In a burst, other members' tasks go ahead of the answers.
      await limit.drained();
      // The answer is published before the task is acknowledged, so that a sender always finds one of the two.
      await retryForever(() => bus.publish(resultSubject(member), answer, { headers }), {
        what: 'answer a task',
        log,
        signal,
      });
      const failed = items.filter((item) => !succeeded(item));
      const facts = { task: id, items: items.length };
      observed.end(failed[0] ? 'failed' : 'done', { ...facts, error: failed[0]?.message });
      if (failed[0]) log.warn(facts, `${failed.length} of a task's items failed: ${failed[0].message}`);
      else log.debug(facts, 'carried out a task');
    } else {
      observed.end('dropped');
      log.warn({ seq: task.seq }, 'dropped a message that is not a task');
    }
    task.finish();
  } catch (error) {
    observed.end('handed-back', { error: messageOf(error) });
    task.handBack();
    throw error;
  } finally {
    clearInterval(extending);
  }
}

/**
 * Encodes the answer. If it is too large for a message, only the first failure keeps its text, or failing that, only it
 * is listed.
 */
function answerOf(id: string, cluster: string, items: ItemResult[], limit: number): Uint8Array {
  const first = items.find((item) => !succeeded(item));
  const encode = (listed: ItemResult[]): Uint8Array =>
    encodeResult({ id, cluster, timestamp: Math.floor(Date.now() / 1000), code: first ? 207 : 200, items: listed });
  let answer = encode(items);
  if (answer.length > limit) answer = encode(items.map((item) => (item === first ? item : { ...item, message: '' })));
  return answer.length > limit ? encode(first ? [first] : []) : answer;
}
