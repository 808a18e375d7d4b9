// The functions' cards and the event feed.
import type { Activity } from '../../inspect/activity.js';
import { byCause } from '../../inspect/status/fleet.js';
import { type FunctionStatus, noteOf } from '../../inspect/status/functions.js';
import { topicOf, type Traffic } from '../../inspect/traffic.js';
import { formatName, some } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import { describe } from '../print/traffic-text.js';
import type { FeedItem, FunctionCard } from './answers.js';

const MAX_CAUSES = 3;

export function feedItemOf(traffic: Traffic): FeedItem {
  const { kind, group, ...namespacedName } = topicOf(traffic);
  return {
    time: traffic.time,
    target: `${kind}${group && `.${group}`}/${formatName(namespacedName)}`,
    ...describe(traffic),
  };
}

/** One sentence for each fault that functions have, since only one view has their cards. Holds have their own notice. */
export function functionProblems(functions: FunctionStatus[]): string[] {
  const names = new Map<string, string[]>();
  for (const status of functions) {
    const note = noteOf({ ...status, held: [] });
    if (note?.fault) names.set(note.text, [...(names.get(note.text) ?? []), status.name]);
  }
  return [...names].map(
    ([text, those]) => `Function${those.length > 1 ? 's' : ''} ${some(those, 6)}: ${clip(text, 240)}`,
  );
}

export function functionCard(status: FunctionStatus, activity: Activity<FeedItem>): FunctionCard {
  const { name, on, replicas, queued, failing } = status;
  const note = noteOf(status);
  return {
    name,
    replicas,
    queued,
    failing: failing.length,
    obstacle: note?.fault ? clip(note.text, 240) : undefined,
    causes: byCause(failing)
      .slice(0, MAX_CAUSES)
      .map(([first, ...others]) => ({
        object: formatName(first),
        target: first.mapped || first.batch ? undefined : `${on}/${formatName(first)}`,
        others: others.length,
        message: clip(first.message, 240),
      })),
    plots: activity.plotsOf(name),
  };
}
