import type { NamedRun, Write } from '../../bus/run-history.js';
import { type ItemResult, succeeded } from '../../delivery/wire/task-encoding.js';
import type { NamespacedName } from '../../platform/kube/object.js';
import { counted, formatName, some } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';

// Phrases that the commands and the page share. Pass them through `printable` before they reach a terminal.

/** How much attention something deserves. */
export type Tone = 'plain' | 'good' | 'waiting' | 'bad';

/** A length of time, in at most two units. */
export function span(millis: number): string {
  if (millis < 999.5) return `${Math.max(0, Math.round(millis))}ms`;
  if (millis < 9950) return `${Number((millis / 1000).toFixed(1))}s`;
  const seconds = Math.round(millis / 1000);
  const parts = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ] as const;
  const first = parts.findIndex(([count]) => count > 0);
  return parts
    .slice(first, first + 2)
    .flatMap(([count, unit]) => (count > 0 ? `${count}${unit}` : []))
    .join('');
}

/** Rounds to whole seconds, because this machine's clock and the bus's differ. */
const roughly = (millis: number): string => span(Math.max(1, Math.round(millis / 1000)) * 1000);

export const ago = (time: string): string => `${roughly(Date.now() - Date.parse(time))} ago`;

export function until(time: string): string {
  const left = Date.parse(time) - Date.now();
  return left > 0 ? `in ${roughly(left)}` : 'now';
}

/** The local time of day. */
export const clock = (time: string): string => new Date(time).toTimeString().slice(0, 8);

/** The local date, as 2026-12-25. */
export const day = (time: string): string => new Date(time).toLocaleDateString('sv');

type RunSummary = Pick<NamedRun, 'outcome' | 'ms' | 'message' | 'step' | 'mapped' | 'trigger' | 'function' | 'wait'>;

const OUTCOMES: Record<RunSummary['outcome'], [words: string, tone: Tone]> = {
  done: ['done in', 'good'],
  skipped: ['skipped', 'plain'],
  requeued: ['requeued', 'waiting'],
  failed: ['failed after', 'bad'],
  refused: ['failed permanently after', 'bad'],
  interrupted: ['handed back after', 'waiting'],
  aborted: ['aborted after', 'bad'],
};

export const toneOfRun = ({ outcome }: RunSummary): Tone => OUTCOMES[outcome][1];

/** How a run ended, and how long it took. For a run that chose to wait, a bare time would be read as that wait. */
function endingText({ outcome, ms, mapped, wait }: RunSummary): string {
  const [words] = OUTCOMES[outcome];
  if (mapped !== undefined && outcome === 'done') return `mapped to ${counted(mapped, 'object')} in ${span(ms)}`;
  if (outcome === 'requeued' && wait !== undefined) return `${words} for ${span(wait)} (the run took ${span(ms)})`;
  if (outcome === 'requeued' || outcome === 'skipped') return `${words} (the run took ${span(ms)})`;
  return `${words} ${span(ms)}`;
}

/** Such as `(retry): failed after 12ms: no quota`. */
export function runText(run: RunSummary): string {
  const { trigger, step, message } = run;
  return `(${trigger}): ${endingText(run)}${step ? ` in step ${step}` : ''}${message ? `: ${message}` : ''}`;
}

const VERBS = new Map(Object.entries({ apply: 'applied', create: 'created', patch: 'patched', delete: 'deleted' }));

/** `own` is the object that the run was for. */
export function writeText(write: Write, own: NamespacedName & { kind: string }): string {
  const { verb, kind = '', fields = [], task } = write;
  if (task) {
    const what = `${task.method === 'DELETE' ? 'delete' : 'apply'} ${kind} ${some(task.first, 4, task.count)}`;
    return `sent task ${task.id.slice(0, 8)} to ${formatName(write)}: ${what}`;
  }
  const did = VERBS.get(verb);
  if (!did) return `called ${verb} ${write.name}`;
  if (kind === 'Event' && verb === 'create') return 'recorded an Event';
  if (kind === own.kind && formatName(write) === formatName(own) && fields.length > 0)
    return `wrote its ${fields.join(', ')}`;
  return `${did} ${kind} ${formatName(write)}${verb === 'patch' && fields.length > 0 ? ` (${fields.join(', ')})` : ''}`;
}

export function answerText({ code, items }: { code: number; items: ItemResult[] }): [text: string, tone: Tone] {
  const failed = items.filter((item) => !succeeded(item));
  if (items.length === 0 && code !== 200) return [`status ${code}`, 'bad'];
  const failures = failed[0] ? `, ${failed.length} failed: ${clip(failed[0].message, 200)}` : '';
  return [`${items.length - failed.length} ok${failures}`, failed[0] ? 'bad' : 'good'];
}
