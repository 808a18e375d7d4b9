// The three forms of `rollout status`: live on a terminal, plain lines for a log, and JSON.
import { hasEnded, type RolloutView } from '../../inspect/bundles/follow.js';
import { jsonText } from '../print/output.js';
import { paint } from '../print/paint.js';
import { type Note, notesOf, titleOf, waveLine, waveRows } from '../print/rollout-text.js';

export interface Display {
  show(view: RolloutView): void;
  close(): void;
}

/** Standard output, or a stand-in. */
type Screen = Pick<NodeJS.WriteStream, 'write' | 'columns' | 'rows'>;

export function openDisplay({ output, once }: { output?: string; once?: boolean }): Display {
  const { stdout, env } = process;
  if (output) return jsonDisplay(stdout, once ? 2 : undefined);
  // Some CI systems give a job a terminal, and keep all that is written to it.
  return stdout.isTTY && env.TERM !== 'dumb' && !env.CI ? liveDisplay(stdout) : plainDisplay(stdout);
}

/** Returns a function that gives those of its lines that it was not given the last time. */
function newLines(): (lines: string[]) => string {
  let last = new Set<string>();
  return (lines) => {
    const added = lines.filter((line) => !last.has(line));
    last = new Set(lines);
    return added.map((line) => `${line}\n`).join('');
  };
}

const noteText = ({ tone, text }: Note): string => paint(tone, text);

function jsonDisplay(screen: Screen, indent: number | undefined): Display {
  const changed = newLines();
  return {
    show({ bundle: { metadata }, progress, warning }) {
      const { name, generation } = metadata;
      screen.write(changed([jsonText({ name, generation, ...progress, warning }, indent)]));
    },
    close: () => undefined,
  };
}

/** One line for each change. */
export function plainDisplay(screen: Screen): Display {
  const changed = newLines();
  let title: string | undefined;
  return {
    show(view) {
      const next = titleOf(view);
      // The waves of a new revision are all shown again, even if their counts are the same.
      if (next !== undefined && next !== title) screen.write(changed([]) + `${paint('strong', (title = next))}\n`);
      const waves = view.progress.status?.waves ?? [];
      screen.write(changed([...waves.map((wave) => paint('plain', waveLine(wave))), ...notesOf(view).map(noteText)]));
    },
    close: () => undefined,
  };
}

/**
 * Redraws a table of the waves in place. Sentences scroll above it and wrap as the terminal sees fit, so that none is cut,
 * and a command can be copied. The table's rows are cut at the edge, so that their number on the screen is known.
 */
export function liveDisplay(screen: Screen): Display {
  const changed = newLines();
  let current: RolloutView | undefined;
  let drawn = 0;
  const draw = (view: RolloutView): void => {
    const title = titleOf(view);
    const waves = waveRows(view.progress.status?.waves ?? [], screen.columns || 80, (screen.rows || 24) - 2);
    const rows = title === undefined ? [] : [paint('strong', title), ...waves];
    const table = `\u001b[?7l${rows.map((row) => `${row}\n`).join('')}\u001b[?7h`;
    const erase = drawn > 0 ? `\u001b[${drawn}F\u001b[J` : '';
    const notes = changed(notesOf(view).map(noteText));
    screen.write(erase + (hasEnded(view) ? table + notes : notes + table));
    drawn = hasEnded(view) ? 0 : rows.length;
  };
  // A soak counts down without any change on the hub.
  const timer = setInterval(() => current?.progress.reason === 'Soaking' && draw(current), 1000);
  return { show: (view) => draw((current = view)), close: () => clearInterval(timer) };
}
