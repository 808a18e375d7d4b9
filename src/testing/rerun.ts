import { historySubject, type NamedRun, parseRun } from '../bus/run-history.js';
import { HISTORY_STREAM } from '../bus/streams.js';
import type { StackClients } from '../dev/convergence/pending.js';
import type { DeclaredFunction } from '../dev/processes/launch-plan.js';
import { runRequestSubject } from '../model/record.js';
import { runRequestHeaders } from '../model/run-request.js';
import { HISTORY, kindToken, toNameTokens } from '../model/subjects.js';
import { aborted, childOf } from '../platform/async/signals.js';
import type { Stored } from '../platform/nats/bus.js';
import { follow } from '../platform/nats/follow.js';
import { named } from '../platform/text/phrases.js';
import { isEventCount } from '../runtime/context/events.js';
import { passes } from '../sdk/filter.js';

function linesOf(run: NamedRun, kind: string): string[] {
  const writes = run.writes.filter((write) => !isEventCount(write));
  return writes.map(({ verb, fields, ...target }) => {
    const what = `${verb} ${named(target.kind ?? '', target).trim()}${fields?.length ? ` (${fields.join(', ')})` : ''}`;
    return `${run.function} on ${named(kind, run)}: ${what}`;
  });
}

/** Runs each function once on each of its objects. Gives a line for each write of those runs, as their history has it. */
export async function writesOfRerun(
  clients: StackClients,
  functions: DeclaredFunction[],
  timeout: number,
): Promise<string[]> {
  const { hub, bus } = clients;
  const waiting = childOf(clients.signal);
  const { signal } = waiting;
  const timer = setTimeout(() => waiting.abort(), timeout);
  /** The kind of each object that has not run yet, by the subject of its history. */
  const remaining = new Map<string, string>();
  const runRequests: string[] = [];
  const lines: string[] = [];
  try {
    for (const { name, spec } of functions) {
      const objects = (await hub.discovery.find(spec.on, { signal })) ? await hub.list(spec.on, { signal }) : [];
      for (const { kind, metadata } of objects) {
        if (metadata.deletionTimestamp || !passes(spec.filter, metadata)) continue;
        remaining.set(historySubject(name, kindToken(spec.on), toNameTokens(metadata)), kind);
        runRequests.push(runRequestSubject(name, metadata));
      }
    }
    if (remaining.size === 0) throw new Error('there is no object to run a second time: apply one first');
    const onMessage = (message: Stored): void => {
      const run = parseRun(message);
      const kind = remaining.get(message.subject);
      if (!run || !kind) return;
      lines.push(...linesOf(run, kind));
      remaining.delete(message.subject);
      if (remaining.size === 0) waiting.abort();
    };
    await follow(bus, { stream: HISTORY_STREAM, filter: `${HISTORY}.>`, from: 'now', onMessage, signal });
    for (const subject of runRequests)
      await bus.publish(subject, 'a test asked for a second run', { headers: runRequestHeaders('requested') });
    await aborted(signal);
    if (remaining.size > 0)
      throw new Error(`${remaining.size} objects did not run a second time within ${timeout / 1000} s`);
    return lines.sort();
  } finally {
    clearTimeout(timer);
    waiting.abort();
  }
}
