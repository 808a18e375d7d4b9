import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { waveRows } from '../../../../dist/src/cli/print/rollout-text.js';
import { liveDisplay, plainDisplay } from '../../../../dist/src/cli/rollout/display.js';
import { viewOf } from '../../../../dist/src/inspect/bundles/follow.js';
import { bundleWith, STATUSES, wave } from '../../../support/bundle-statuses.js';

/** All that a display writes for these statuses. */
function written(open, names, size = { columns: 80, rows: 24 }) {
  let text = '';
  const display = open({ ...size, write: (chunk) => (text += chunk) });
  for (const name of names) display.show(viewOf(bundleWith(STATUSES[name])));
  display.close();
  return text;
}

/** The lines that are left on a terminal, given the one way in which the live display erases. */
function onScreen(text) {
  const lines = [];
  for (const part of text.split('\u001b[')) {
    const [, up, rest] = /^(?:(\d+)F|J|\?7[lh])?(.*)$/s.exec(part);
    if (up) lines.splice(-Number(up));
    lines.push(...rest.split('\n').slice(0, -1));
  }
  return lines;
}

test('a log gets one line for each change, and no escape', () => {
  expect(written(plainDisplay, ['progressing', 'progressing', 'awaiting', 'complete']).split('\n')).toEqual([
    'ingress, revision 2',
    'Wave canary: under way, 0 of 1 healthy, 1 progressing',
    'Wave rest: pending, 0 of 2 healthy, 2 waiting',
    'It is Progressing.',
    'Wave canary: passed, 1 of 1 healthy',
    'Wave rest: needs approval, 0 of 2 healthy, 2 waiting',
    'Wave rest of revision 2 waits for approval.',
    'To go on, run: clusterbus rollout approve ingress --revision 2 --wave rest',
    'Wave rest: passed, 2 of 2 healthy',
    'It is Complete.',
    '',
  ]);
});

test('a narrow terminal ends with one table, and with the whole command above it', () => {
  const lines = onScreen(written(liveDisplay, ['progressing', 'awaiting', 'complete'], { columns: 30, rows: 24 }));
  expect(lines.slice(2)).toEqual([
    'To go on, run: clusterbus rollout approve ingress --revision 2 --wave rest',
    'ingress, revision 2',
    'canary  1/1  passed',
    'rest    2/2  passed',
    'It is Complete.',
  ]);
});

test.each([plainDisplay, liveDisplay])(
  "a member's message can neither drive the terminal nor add a line: %p",
  (open) => {
    expect(written(open, ['halted'])).toContain('fleet/a: no image\\u001b[2J\\u000aerror: forged\n');
  },
);

test('the table fits any terminal, shows the wave that is under way, and has a full bar only for full health', () => {
  const count = fc.nat(3000);
  const counts = fc.record({ healthy: count, failed: fc.nat(2), progressing: fc.nat(2), waiting: fc.nat(2) });
  const waves = fc.array(fc.tuple(fc.stringMatching(/^[a-z]{1,63}$/), counts), { minLength: 1, maxLength: 16 });
  fc.assert(
    fc.property(
      waves,
      fc.nat(15),
      fc.integer({ min: 20, max: 200 }),
      fc.integer({ min: 1, max: 30 }),
      (given, at, columns, height) => {
        const phaseOf = (index) => ['Passed', 'Progressing', 'Pending'][Math.sign(index - (at % given.length)) + 1];
        const all = given.map(([name, own], index) => wave(name, phaseOf(index), own));
        const rows = waveRows(all, columns, height).map(stripVTControlCharacters);
        expect(rows).toHaveLength(Math.min(height, all.length));
        for (const row of rows) {
          expect(row.length).toBeLessThanOrEqual(columns);
          const [, healthy, members] = /(\d+)\/(\d+)/.exec(row);
          if (/\[#+\]/.test(row)) expect(healthy).toBe(members);
        }
        if (columns >= 40) expect(rows.filter((row) => /\d {2}under way/.test(row))).toHaveLength(1);
      },
    ),
    { seed: 19, numRuns: 200 },
  );
});
