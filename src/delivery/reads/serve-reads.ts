// The agent's side of `ctx.member`.
import { abortable, childOf, ENDED } from '../../platform/async/signals.js';
import { backoff, sleep } from '../../platform/async/time.js';
import type { Endpoint } from '../../platform/kube/endpoint.js';
import type { Bus } from '../../platform/nats/bus.js';
import type { Settings } from '../../platform/process/settings.js';
import { callAboutReads } from '../wire/agent-reads.js';
import { partSize } from '../wire/read-calls.js';
import type { Member } from '../wire/tasks.js';
import { failureOf, type Query } from './query.js';
import { readMember } from './read-member.js';
import { ResultBuffer } from './result.js';

/** Long enough for a part to cross a slow link. */
const PART_TIMEOUT = 20_000;

interface AgentContext {
  bus: Bus;
  member: Member;
  endpoint: Endpoint;
  settings: Pick<Settings, 'silence'>;
  /** The milliseconds of the courier's agent lease. It replies to a poll within half of that. */
  lease: number;
}

/** Carries out the reads that the member's courier hands out, until the signal aborts. */
export async function serveReads(context: AgentContext, signal: AbortSignal): Promise<void> {
  const { bus, member, lease } = context;
  const reading = new Map<string, AbortController>();
  for (let failures = 0; !signal.aborted;) {
    try {
      const poll = { type: 'poll' as const, uid: member.uid, reading: [...reading.keys()] };
      const { start, stop } = await abortable(callAboutReads(bus, member, poll, lease / 2 + 2000), signal);
      failures = 0;
      for (const id of stop) {
        reading.get(id)?.abort(ENDED);
        reading.delete(id);
      }
      for (const { id, query } of start) {
        const lifetime = childOf(signal);
        reading.set(id, lifetime);
        void answer(context, id, query, lifetime.signal).finally(() => {
          lifetime.abort(ENDED);
          reading.delete(id);
        });
      }
    } catch {
      // The heartbeat reports a missing courier. One from before reads never answers.
      await sleep(backoff(++failures, 250, 2000), signal);
    }
  }
}

async function answer(context: AgentContext, id: string, query: Query, signal: AbortSignal): Promise<void> {
  const { bus, member, endpoint, settings } = context;
  const result = new ResultBuffer(member);
  try {
    await readMember({ endpoint, silence: settings.silence }, query, result, signal);
    for (let offset = 0; offset < result.size && !signal.aborted;) {
      const part = result.part(offset, partSize(bus));
      const last = offset + part.length >= result.size;
      const call = { type: 'part' as const, id, offset, part: part.toString('base64'), last };
      if ((await callAboutReads(bus, member, call, PART_TIMEOUT)).stop.length > 0) return;
      offset += part.length;
    }
  } catch (error) {
    if (signal.aborted) return;
    const call = { type: 'failed' as const, id, failure: failureOf(error) };
    await callAboutReads(bus, member, call, PART_TIMEOUT).catch(() => undefined);
  } finally {
    result.clear();
  }
}
