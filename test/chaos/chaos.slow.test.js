import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cleanEnv, launch, resultOf } from '../support/command.js';
import { processesIn } from '../support/processes.js';
import { until } from '../support/until.js';

const MAIN = fileURLToPath(new URL('main.js', import.meta.url));
const started = [];

/** Starts a run. It keeps all its files under `dir`, and its processes have that folder in their command lines. */
function chaos(...args) {
  const dir = mkdtempSync(join(tmpdir(), 'chaos-'));
  const run = launch(process.execPath, [MAIN, ...args], { env: { ...cleanEnv(), TMPDIR: dir } });
  started.push({ run, dir });
  return { run, dir };
}

afterEach(async () => {
  for (const { run, dir } of started.splice(0)) {
    await run.stop();
    // The logs of a violation stay.
    if (existsSync(dir) && readdirSync(dir).length === 0) rmSync(dir, { recursive: true });
  }
});

test('a minute of random changes and faults breaks no guarantee', async () => {
  const { run, dir } = chaos('--seed', '1', '--minutes', '1');
  const { code, stdout, stderr } = await resultOf(run);
  if (code !== 0) throw new Error(`it ended with ${code}:\n${stdout}${stderr}`);
  expect(stdout).toMatch(/\n\| 1 \| 1 \| [1-9]\d* \| [1-9]\d* \| \d+ \| \d+ \| 0 \|\n$/);
  for (const fault of ['etcd restored', 'filled with tasks', 'filled by another'])
    expect(stdout).toMatch(new RegExp(`\\n +[1-9]\\d*  \\w+ server: ${fault}`));
  // How many later revisions and values arrive before the next replaces them depends on timing.
  expect(stdout).toMatch(/ [1-9]\d* good ones reached all members/);
  expect(stdout).toMatch(/the couriers delivered [1-9]\d* values of a Secret, and the agents [1-9]\d*\n/);
  expect(processesIn(dir)).toEqual([]);
  expect(readdirSync(dir)).toEqual([]);
}, 900_000);

test('an interrupted run leaves nothing behind, not even a frozen role', async () => {
  const { run, dir } = chaos('--seed', '1', '--minutes', '5', '--faults', 'SIGSTOP');
  await until(() => run.stdout.includes('Round 1'), { timeout: 300_000 });
  expect(processesIn(dir).length).toBeGreaterThan(7);
  process.kill(run.pid, 'SIGINT');
  expect(await run.exited).toBe(130);
  expect(processesIn(dir)).toEqual([]);
  expect(readdirSync(dir)).toEqual([]);
}, 400_000);

test.each([
  [['--seed', '1.5'], /--seed.*whole number/],
  [['--minutes', '0'], /--minutes.*above 0/],
  [['--minutes', 'five'], /--minutes.*above 0/],
  [['--faults', 'meteor'], /No fault has "meteor".*bus server: emptied/s],
  [['--minuts', '1'], /Did you mean --minutes/],
  [['5'], /too many arguments/],
])('%j is refused with the reason', async (args, reason) => {
  expect(await resultOf(chaos(...args).run)).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(reason) });
});
