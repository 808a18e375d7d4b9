import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { launchPlanOf } from '../../../dist/src/dev/processes/launch-plan.js';
import { readManifests } from '../../../dist/src/platform/kube/manifest-files.js';
import { CLI, launch, resultOf } from '../../support/command.js';

const cwd = mkdtempSync(join(tmpdir(), 'new with spaces '));
const scaffold = (...args) => resultOf(launch(process.execPath, [CLI, 'new', ...args], { cwd }));
afterAll(() => rmSync(cwd, { recursive: true }));

test.each([
  ['7', [], 'MemberCluster', []],
  ['quota', ['--kind', 'Null.fleet.example'], 'Null', ['nulls.fleet.example']],
])('the function %s loads, and its sample is of its kind', async (name, flags, kind, crds) => {
  expect(await scaffold(name, ...flags)).toMatchObject({ code: 0, stdout: expect.stringContaining(`cd ${name}\n`) });
  const launchPlan = await launchPlanOf([join(cwd, name, `${name}.ts`)]);
  const [{ manifest }] = readManifests(join(cwd, name, 'sample.yaml'));
  expect(launchPlan.workers[0].functions).toMatchObject([
    { name, spec: { on: { kind, apiVersion: manifest.apiVersion } } },
  ]);
  expect(launchPlan.workers[0].rights.strict).toBe(true);
  expect([manifest.kind, launchPlan.crds.map(({ metadata }) => metadata.name)]).toEqual([kind, crds]);
  const { devDependencies } = JSON.parse(readFileSync(join(cwd, name, 'package.json'), 'utf8'));
  expect(resolve(cwd, name, devDependencies.clusterbus.replace(/^file:/, ''))).toBe(resolve('.'));
});

test.each([
  [['../out'], /lower-case letters/],
  [['fan-out-status'], /built-in function/],
  [['a', '--kind', "Team'"], /CamelCase word/],
  [['a', '--kind', 'Team.nodot'], /the group "nodot" has no dot/],
  [['a', '--kind', 'Team.Example.com'], /the group "Example.com" is no domain: .*lower-case/],
  [
    ['a', '--kind', 'Foo.samplecontroller.k8s.io'],
    /"samplecontroller.k8s.io" is reserved: .*approved.*Foo.example.com/,
  ],
  [['a', '--kind', 'Team.clusterbus.io'], /reserved for clusterbus/],
])('%j is refused, and nothing is written', async (args, message) => {
  expect(await scaffold(...args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(existsSync(join(cwd, args[0]))).toBe(false);
});

test('a folder with files in it is left as it is', async () => {
  mkdirSync(join(cwd, 'taken'));
  writeFileSync(join(cwd, 'taken', 'package.json'), '{}');
  expect(await scaffold('taken')).toMatchObject({ code: 2, stderr: expect.stringContaining('--dir') });
  expect(readdirSync(join(cwd, 'taken'))).toEqual(['package.json']);
});
