import { hasEnded, type RolloutView } from '../../inspect/bundles/follow.js';
import type { BundleStatus, WaveStatus } from '../../model/rollout-progress.js';
import { counted } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import { paint } from './paint.js';
import { table } from './table.js';
import { ago, span, type Tone, until } from './wording.js';

/** A sentence about a rollout. It may hold a member's text, so it must go through `paint` or `printable`. */
export interface Note {
  text: string;
  tone: Tone;
}

export const WAVE_PHASES: Record<WaveStatus['phase'], [words: string, tone: Tone]> = {
  Pending: ['pending', 'plain'],
  AwaitingApproval: ['needs approval', 'waiting'],
  Progressing: ['under way', 'waiting'],
  Soaking: ['soaking', 'waiting'],
  Passed: ['passed', 'good'],
  Failed: ['failed', 'bad'],
};

export const toneOfWave = ({ phase }: WaveStatus): Tone => WAVE_PHASES[phase][1];

export const TONES = { waiting: 'waiting', succeeded: 'good', failed: 'bad' } as const;

const otherCounts = (wave: WaveStatus): string[] =>
  (['failed', 'progressing', 'waiting', 'offline'] as const).flatMap((key) => (wave[key] ? `${wave[key]} ${key}` : []));

/** Such as `under way, 3 of 10 healthy, 2 progressing, 5 waiting`. */
export const waveText = (wave: WaveStatus): string =>
  [WAVE_PHASES[wave.phase][0], `${wave.healthy} of ${wave.members} healthy`, ...otherCounts(wave)].join(', ');

export const waveLine = (wave: WaveStatus): string => `Wave ${wave.name}: ${waveText(wave)}`;

export function titleOf({ bundle, progress: { status } }: RolloutView): string | undefined {
  if (status?.revision === undefined) return undefined;
  const title = `${bundle.metadata.name}, revision ${status.revision}`;
  return status.phase === 'RolledBack' ? `${title}, counted back at revision ${status.stableRevision}` : title;
}

/** The waves show the counts already, and a sentence that held them would be printed again for each member. */
const withoutCounts = (message: string): string =>
  message
    .replace(/(, where)? \d+ of \d+ members? healthy,[^.]*\./, (_, where) => (where ? '.' : ''))
    .replace(/^[^:]*:$/, '');

/** What there is to say beside the waves. */
export function notesOf({ progress, warning }: Omit<RolloutView, 'bundle'>): Note[] {
  const { state, reason, message, command, status: { failures = [], failed = 0, held = 0 } = {} } = progress;
  // These two messages are made of counts, and perhaps one member's words.
  const isCounting = reason === 'Progressing' || (reason === 'RolledBack' && !hasEnded({ progress }));
  const notes: [Tone, string | false | undefined][] = [
    ...failures.map(({ cluster, message }): [Tone, string] => ['bad', `${cluster}: ${clip(message, 500)}`]),
    ['bad', failures.length > 0 && failed > failures.length && `And ${failed - failures.length} more have failed.`],
    [TONES[state], clip(isCounting ? withoutCounts(message) : message, 1000)],
    ['plain', command && `To go on, run: ${command}`],
    ['waiting', held > 0 && `Deletions are held on ${counted(held, 'member')}: "clusterbus release" shows them.`],
    ['bad', warning],
  ];
  return notes.flatMap(([tone, text]) => (text ? { tone, text } : []));
}

/** Each share that is not nothing gets at least one cell, and only a wave that is all healthy gets a full bar. */
function bar({ members, healthy, failed, progressing }: WaveStatus, width: number): string {
  const cells = (count: number): number => (count > 0 ? Math.max(1, Math.floor((count / members) * width)) : 0);
  const [bad, busy] = [cells(failed), cells(progressing)];
  const good = Math.max(0, Math.min(cells(healthy), width - bad - busy));
  const rest = '.'.repeat(Math.max(0, width - good - bad - busy));
  const parts = [paint('good', '#'.repeat(good)), paint('bad', 'x'.repeat(bad)), paint('waiting', '>'.repeat(busy))];
  return `[${parts.join('')}${paint('faint', rest)}]`;
}

/** One row for each wave, none wider than `columns`. Of more waves than `height`, the earliest that have passed are left out. */
export function waveRows(all: WaveStatus[], columns: number, height: number): string[] {
  const active = all.findIndex(({ phase }) => phase !== 'Passed');
  const from = Math.max(0, Math.min(active < 0 ? Infinity : active, all.length - height));
  const waves = all.slice(from, from + Math.max(1, height));
  const widest = (text: (wave: WaveStatus) => string): number => Math.max(0, ...waves.map((wave) => text(wave).length));
  const share = ({ healthy, members }: WaveStatus): string => `${healthy}/${members}`;
  const [shareWidth, nameWidth] = [
    widest(share),
    Math.min(
      widest(({ name }) => name),
      Math.ceil(columns / 4),
    ),
  ];
  const barWidth = Math.min(20, columns - nameWidth - shareWidth - 40);
  return waves.map((wave) => {
    const [words, tone] = WAVE_PHASES[wave.phase];
    const soak = wave.phase === 'Soaking' && wave.soakUntil ? [`passes ${until(wave.soakUntil)}`] : [];
    const name = clip(wave.name, nameWidth).padEnd(nameWidth);
    const room = columns - nameWidth - shareWidth - 4 - (barWidth >= 5 ? barWidth + 4 : 0);
    const text = room > 0 ? clip([words, ...soak, ...otherCounts(wave)].join(', '), room) : '';
    const middle = barWidth >= 5 ? [bar(wave, barWidth)] : [];
    return [paint('plain', name), ...middle, share(wave).padStart(shareWidth), paint(tone, text)].join('  ');
  });
}

export function historyText({ history = [], revision: newest, stableRevision, phase }: BundleStatus): string {
  const rows = history.map(({ revision, digest, startedAt, endedAt, outcome, undoes, message }) => [
    revision,
    digest.slice(0, 8),
    ago(startedAt),
    endedAt ? span(Date.parse(endedAt) - Date.parse(startedAt)) : '-',
    outcome ?? (revision === newest ? phase : undefined) ?? '-',
    [revision === stableRevision && 'Stable.', undoes && `Undo to revision ${undoes}.`, message && clip(message, 300)]
      .filter(Boolean)
      .join(' '),
  ]);
  return table([['REVISION', 'TEMPLATE', 'STARTED', 'TOOK', 'OUTCOME', 'NOTE'], ...rows]);
}
