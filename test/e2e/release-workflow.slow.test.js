// What can be checked of the release workflow without GitHub or a registry.
import { cpSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { parse } from 'yaml';
import { scratchFolder } from '../../dist/src/testing/scratch.js';
import { launch, resultOf } from '../support/command.js';
import { CHART, helmEnv } from '../support/helm.js';
import { succeeds } from '../support/install.js';
import { tool } from '../support/tools.js';

const WORKFLOW = '.github/workflows/release.yml';
const { jobs } = parse(readFileSync(WORKFLOW, 'utf8'));
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
let scratch, actionlint, helm;

beforeAll(async () => {
  [scratch, actionlint, helm] = await Promise.all([scratchFolder(), tool('actionlint'), tool('helm')]);
}, 600_000);
afterAll(() => scratch.remove());

/** Runs a step's script in bash, with the options that GitHub gives it. */
function runStep(job, id, { cwd, env }) {
  const { run } = jobs[job].steps.find((step) => step.id === id);
  const PATH = [dirname(helm), process.env.PATH].join(delimiter);
  return resultOf(
    launch('bash', ['-eo', 'pipefail', '-c', run], { cwd, env: { PATH, ...helmEnv(scratch.dir), ...env } }),
  );
}

test('actionlint finds nothing', async () => {
  expect(await resultOf(launch(actionlint, [WORKFLOW]))).toEqual({ code: 0, stdout: '', stderr: '' });
});

test("the names come from the repository, and the tag must be the package's version", async () => {
  const env = { GITHUB_REPOSITORY: 'Example/Fleet', GITHUB_OUTPUT: join(scratch.dir, 'output') };
  const refused = await runStep('check', 'names', { env: { ...env, GITHUB_REF_NAME: 'v0.0.0' } });
  expect(refused).toMatchObject({ code: 1, stdout: expect.stringContaining(`Push the tag v${version}`) });

  await succeeds(runStep('check', 'names', { env: { ...env, GITHUB_REF_NAME: `v${version}` } }));
  expect(readFileSync(env.GITHUB_OUTPUT, 'utf8').trim().split('\n')).toEqual([
    `version=${version}`,
    `channel=${version.includes('-') ? 'next' : 'latest'}`,
    'image=ghcr.io/example/fleet',
    'charts=oci://ghcr.io/example/charts',
  ]);
});

test('the packaged chart uses the published image', async () => {
  cpSync(CHART, join(scratch.dir, CHART), { recursive: true });
  await succeeds(runStep('chart', 'package', { cwd: scratch.dir, env: { IMAGE: 'ghcr.io/example/fleet' } }));
  const args = ['template', join(scratch.dir, `clusterbus-${version}.tgz`), '--namespace', 'clusterbus-system'];
  const rendered = await succeeds(resultOf(launch(helm, args, { env: helmEnv(scratch.dir) })));
  expect(new Set(rendered.match(/(?<= image: ")(?!nats:)[^"]+/g))).toEqual(
    new Set([`ghcr.io/example/fleet:${version}`]),
  );
});
