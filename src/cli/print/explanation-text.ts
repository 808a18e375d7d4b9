import { changeText } from '../../inspect/explain/changes.js';
import type { Explanation } from '../../inspect/explain/explanation.js';
import type { Finalizer } from '../../inspect/explain/finalizers.js';
import type { FunctionHealth } from '../../inspect/explain/function-health.js';
import type { AnswerEntry, EventEntry, RunEntry } from '../../inspect/explain/timeline.js';
import { blockerOf, UNRESPONSIVE } from '../../inspect/status/functions.js';
import type { Condition } from '../../platform/kube/object.js';
import { counted, formatName } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import { installLines, rolloutLines } from './bundle-text.js';
import { deliveryLines, memberLines } from './whereabouts-text.js';
import { ago, answerText, runText, type Tone, toneOfRun, until, writeText } from './wording.js';

export interface Line {
  label: string;
  text: string;
  tone: Tone;
  details: string[];
}

/** An explanation as text, which both the terminal and the page show. */
export interface ExplanationText {
  title: string;
  summary: string;
  timeline: (Line & { time: string })[];
  sections: { title: string; lines: Line[] }[];
}

const more = (count: number | undefined, noun: string): string[] =>
  count ? [`and ${counted(count, `more ${noun}`)}`] : [];

function entryLine(entry: EventEntry | RunEntry | AnswerEntry, object: Explanation): Line {
  if (entry.type === 'answer') {
    const [text, tone] = answerText(entry);
    return {
      label: 'answer',
      text: `to task ${entry.task.slice(0, 8)} from ${formatName(entry.member)}: ${text}`,
      tone,
      details: [],
    };
  }
  if (entry.type === 'run') {
    const details = [...entry.writes.map((write) => writeText(write, object)), ...more(entry.moreWrites, 'write')];
    return {
      label: 'run',
      text: `${entry.function} ${runText(entry)}`,
      tone: toneOfRun(entry),
      details: [...new Set(details)],
    };
  }
  const { type, changed = [], by, changes = [], moreChanges, afterGap } = entry;
  const details = [...changes.map(changeText), ...more(moreChanges, 'field')];
  const text = `${changed.join(', ')}${by ? `, by ${by}` : ''}${afterGap ? ' (earlier updates are no longer kept)' : ''}`;
  return { label: type, text, tone: 'plain', details };
}

/** Consecutive runs that differ only in their time are shown as one line, with the time of the last. */
function timelineLines(object: Explanation): ExplanationText['timeline'] {
  const lines: ExplanationText['timeline'] = [];
  const signature = (run: RunEntry): string =>
    JSON.stringify([run.function, run.trigger, run.outcome, run.message, entryLine(run, object).details]);
  let series: { signature: string; count: number } | undefined;
  for (const entry of object.timeline) {
    const own = entry.type === 'run' ? signature(entry) : undefined;
    series =
      own === undefined ? undefined : { signature: own, count: series?.signature === own ? series.count + 1 : 1 };
    const line = { time: entry.time, ...entryLine(entry, object) };
    if (series && series.count > 1)
      lines.splice(-1, 1, { ...line, details: [...line.details, `the last of ${series.count} such runs in a row`] });
    else lines.push(line);
  }
  return lines;
}

const STATES: Record<FunctionHealth['state'], [words: string, tone: Tone]> = {
  running: ['running now', 'waiting'],
  queued: ['a run is queued', 'waiting'],
  blocked: ['its run is held up, by itself or by another run in the same worker', 'waiting'],
  lost: ['its worker stopped during a run, which is to be done again', 'bad'],
  refused: ['what it sends is refused', 'bad'],
  failing: ['failing', 'bad'],
  waiting: ['waiting', 'waiting'],
  skipped: ['skipped', 'plain'],
  done: ['up to date', 'good'],
  new: ['no run is on record', 'plain'],
  filtered: ['the object does not pass its filter', 'plain'],
};

function functionLine(health: FunctionHealth, object: Explanation): Line {
  const { name, state, message, failures, nextRun, waitsFor, paused, stalled, replicas, served } = health;
  const [words, tone] = STATES[state];
  if (state === 'filtered') return { label: name, text: words, tone, details: [] };
  const showsMessage = ['failing', 'waiting', 'skipped'].includes(state);
  const { refused, unresponsive, uncalled } = health;
  const hasNoWorker = replicas === 0 && !served && !unresponsive;
  const details = [
    !showsMessage && failures > 0 && `the last run failed: ${message ?? ''}`,
    ...refused.map((each) => clip(each.message, 600)),
    ...waitsFor.map((what) => `waits for ${what}`),
    nextRun && `next ${failures > 0 ? 'retry' : 'run'} ${until(nextRun)}`,
    !nextRun && state === 'failing' && `no retry before a change, or "clusterbus retry ${name} ${formatName(object)}"`,
    paused && `it is paused: nothing runs before "clusterbus resume ${name}"`,
    stalled && `the watcher cannot follow ${stalled}`,
    hasNoWorker && 'no worker runs it: start one',
    unresponsive && UNRESPONSIVE,
    uncalled && 'no dispatcher calls it: start "clusterbus dispatcher"',
    served && !uncalled && replicas === 0 && state === 'queued' && 'it is served: the dispatcher must call it',
  ].filter((detail) => typeof detail === 'string');
  const blocked = blockerOf({ ...health, on: object.kind }) !== undefined || object.watcherProblem !== undefined;
  const text = `${words}${showsMessage && failures > 1 ? `, ${failures} times in a row` : ''}${showsMessage && message ? `: ${message}` : ''}`;
  return {
    label: name,
    text: blocked && state === 'done' ? 'its last run was complete' : text,
    tone: blocked && tone !== 'bad' ? 'waiting' : tone,
    details,
  };
}

function conditionLine(
  { type = '', status, reason, message, observedGeneration }: Partial<Condition>,
  { generation = 0, stale: causes = {} }: Explanation,
): Line {
  const doubt = Object.hasOwn(causes, type) ? causes[type] : undefined;
  const why = [reason, message].filter(Boolean).join(': ');
  const stale = observedGeneration !== undefined && observedGeneration < generation;
  return {
    label: type,
    text: clip(`${doubt ? 'unknown, and was last ' : ''}${status ?? ''}${why && ` (${why})`}`, 1200),
    // For other condition types, it is not known whether True is good.
    tone: !['Provisioned', 'Ready', 'Synced', 'BundlesReady', 'WorkloadsHealthy'].includes(type)
      ? 'plain'
      : status === 'True' && !doubt && !stale
        ? 'good'
        : 'waiting',
    details: [...(stale ? [`as of generation ${observedGeneration}`] : []), ...(doubt ? [doubt] : [])],
  };
}

function finalizerLine(
  { name, function: fn, purpose, registered }: Finalizer,
  { state, functions }: Explanation,
): Line {
  const deleting = state === 'deleting';
  const until = purpose === 'cleanup' ? 'until it has cleaned up' : 'for another object, which needs this one';
  const stuck = deleting && purpose === 'cleanup' && functions.some((each) => each.name === fn && each.failures > 0);
  return {
    label: name,
    text: fn ? `held by ${fn}, ${until}` : 'held by another controller',
    tone: deleting ? 'waiting' : 'plain',
    details: [
      ...(registered === false ? ['no such function is registered: start it, or remove the finalizer'] : []),
      ...(stuck ? ['the annotation clusterbus.io/abandon=true releases it without cleanup'] : []),
    ],
  };
}

/** With `all`, each member gets a line of its own. */
export function explanationText(object: Explanation, all = false): ExplanationText {
  const { kind, state, since, generation, owner, appliedBy, waitingTasks, functions, whereabouts } = object;
  const isSent = whereabouts !== undefined && whereabouts.senders.length > 0;
  const when = since ? ` ${ago(since)}` : '';
  const summary = [
    {
      present: `created${when}`,
      deleting: `its deletion began${when}`,
      deleted: `deleted${when}`,
      delivered: 'for members, and not on the hub',
    }[state],
    generation !== undefined && `generation ${generation}`,
    owner && `owned by ${owner}`,
    appliedBy && `applied by ${appliedBy}`,
    isSent && state !== 'delivered' && "sent to members. Its timeline is the hub's",
  ];
  const plain = (label: string, text: string, tone: Tone): Line => ({ label, text, tone, details: [] });
  const sections = [
    {
      title: isSent ? "Conditions of the hub's own object" : 'Conditions',
      lines: object.conditions.map((each) => conditionLine(each, object)),
    },
    { title: 'Delivery', lines: whereabouts ? deliveryLines(whereabouts) : [] },
    {
      title: 'On members',
      lines:
        whereabouts && (isSent || all || whereabouts.members.some((each) => each.state !== 'excluded'))
          ? memberLines(whereabouts, all)
          : [],
    },
    { title: 'Rollout', lines: rolloutLines(object) },
    object.rollout
      ? { title: 'Members that are not done', lines: installLines(object, 'cluster') }
      : { title: 'Bundles', lines: installLines(object, 'name') },
    { title: 'Finalizers', lines: object.finalizers.map((each) => finalizerLine(each, object)) },
    {
      title: 'Unanswered tasks',
      lines: waitingTasks.map(({ id, member, since, method, uri, count }) =>
        plain(
          id.slice(0, 8),
          `to ${formatName(member)}, sent ${ago(since)}: ${clip(`${method} ${uri}`, 200)}, ${counted(count, 'object')}`,
          'waiting',
        ),
      ),
    },
    {
      title: 'Functions',
      lines: [
        ...functions.map((each) => functionLine(each, object)),
        ...(functions.length === 0 && state !== 'deleted' && !whereabouts
          ? [plain('none', `No function is on ${kind}.`, 'plain')]
          : []),
        ...(object.watcherProblem ? [plain('watcher', object.watcherProblem, 'bad')] : []),
      ],
    },
  ];
  return {
    title: `${kind} ${formatName(object)}`,
    summary: summary.filter(Boolean).join(', '),
    timeline: timelineLines(object),
    sections: sections.filter(({ lines }) => lines.length > 0),
  };
}
