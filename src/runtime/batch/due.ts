import { feedMemberOf } from '../../model/batch.js';
import { describeChange } from '../../model/decide.js';
import { causeOf, type Work } from '../../model/work.js';
import { CLOCK_TOLERANCE } from '../../platform/async/time.js';

export const isRequested = ({ batch, record }: Work): boolean => (batch?.request ?? 0) > (record?.served ?? 0);

/**
 * The objects of a batch that its work concerns, each with its trigger, by name tokens. A change to something that they
 * all may have read, such as a list, concerns them all.
 */
export function dueIn(work: Work, now: number): Map<string, string> {
  const { record, changes, batch, version } = work;
  const feeds = new Map(changes.map((change) => [feedMemberOf(change), describeChange(change, 0)]));
  const unfinished = record?.outcome !== 'done' || record.version !== version || causeOf(work) === 'lease-lost';
  const forAll = unfinished || isRequested(work) ? work.trigger : feeds.get(undefined);
  const due = new Map<string, string>();
  for (const [name, [fingerprint]] of Object.entries(batch?.objects ?? {})) {
    const last = record?.objects?.[name];
    let trigger = forAll ?? feeds.get(name);
    if (!last) trigger = forAll ?? 'added';
    else if (last.seen !== fingerprint) trigger = 'changed';
    else if ((last.due ?? Infinity) <= now + CLOCK_TOLERANCE)
      trigger ??= last.outcome === 'failed' ? 'retry' : last.outcome === 'requeued' ? 'requeue' : 'timer';
    if (trigger !== undefined) due.set(name, trigger);
  }
  return due;
}
