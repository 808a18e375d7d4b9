// The histories run in plain Node, where they are several times as fast as in Jest's sandbox.
import { cp, readFile, symlink, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { scratchFolder } from '../../dist/src/testing/scratch.js';
import { launch, resultOf } from '../support/command.js';

const run = async (...args) => {
  const { stdout, stderr } = await resultOf(launch(process.execPath, ['test/support/rollouts/main.js', ...args]));
  if (stderr) throw new Error(stderr);
  return JSON.parse(stdout);
};

test('G17: 2,000 random histories keep every rule', async () => {
  const { violation, seen } = await run('2000');
  expect(violation).toBeUndefined();
  for (const what of ['Complete', 'Halted', 'RolledBack', 'Paused', 'AwaitingApproval'])
    expect(seen[what]).toBeGreaterThan(200);
}, 300_000);

/** What is wrong, the file, the right code, the wrong code, and the rules that may notice. */
const FAULTS = [
  ['members under way take no place', 'waves', 'limit - inFlight.length', 'limit', /limit/],
  ['a member that a list lacks is forgotten', 'census', 'admission.at + LONGEST_LAG', 'admission.at', /limit/],
  ['a new label frees a place', 'census', 'reached.includes(admission.wave)', 'false', /limit|evidence|failures|soak/],
  ['old health counts', 'members', 'sameRevision(found, goalOf(record))', 'true', /evidence|limit|soak/],
  [
    'one failure too many is allowed',
    'waves',
    'failed.length > wave.maxFailed',
    'failed.length > wave.maxFailed + 1',
    /failures|end/,
  ],
  ['an approval fits any revision', 'policy', '`${wave}.${revision}.', 'wave || `', /approval/],
  ['the soak is skipped', 'decide', 'millisOf(wave.soak)', '0', /soak/],
  ['a pause is ignored', 'decide', 'bundle.spec.rollout.paused ||', '', /pause/],
  ['a halted revision spreads in passed waves', 'target', '!failure && mayCatchUp', 'mayCatchUp', /aborted/],
  ['a rollback leaves its members', 'target', 'aborted ? to(stable, true) : to(own)', 'to(own)', /aborted|end/],
  ['no timer is set for a timeout', 'decide', 'members.map(({ deadline }) => deadline)', '[]', /end/],
];

describe('the histories catch a planted fault', () => {
  let scratch;
  beforeAll(async () => {
    scratch = await scratchFolder();
    await cp('package.json', join(scratch.dir, 'package.json'));
    await cp('dist/functions/bundles', join(scratch.dir, 'dist/functions/bundles'), { recursive: true });
    for (const folder of ['node_modules', 'dist/src']) await symlink(resolve(folder), join(scratch.dir, folder));
  });
  afterAll(() => scratch.remove());

  test.each(FAULTS)('%s', async (_, file, right, wrong, rules) => {
    const folder = join(scratch.dir, 'dist/functions/bundles/rollout/');
    const path = join(folder, `${file}.js`);
    const code = await readFile(path, 'utf8');
    expect(code).toContain(right);
    await writeFile(
      path,
      code.replace(right, () => wrong),
    );
    const { violation } = await run('1000', pathToFileURL(folder).href).finally(() => writeFile(path, code));
    expect(violation?.rule).toMatch(rules);
  });
});
