import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launchPlanOf } from '../../../dist/src/dev/processes/launch-plan.js';
import { builtInsThat } from '../../../dist/src/runtime/loading/built-ins.js';
import { loadPreview } from '../../../dist/src/runtime/loading/load.js';
import { cleanEnv, launch, resultOf } from '../../support/command.js';

const DRIVER = 'test/fixtures/counting-driver.js';
const folder = mkdtempSync(join(tmpdir(), 'loading-'));
afterAll(() => rmSync(folder, { recursive: true }));

function functionFile(name, fields = {}) {
  const file = join(folder, `${name}.js`);
  const definition = `{ ...${JSON.stringify({ name, ...fields })}, on: MemberCluster, reconcile() {} }`;
  writeFileSync(file, `import { MemberCluster } from 'clusterbus';\nexport default ${definition};`);
  return file;
}

/** Loads sources in a new process. Gives each function's drivers, and the built-in functions that were imported. */
async function load(...sources) {
  const program = `
    import { loadFunctions } from './dist/src/runtime/loading/load.js';
    const loaded = await loadFunctions(${JSON.stringify(sources)});
    const drivers = loaded.map((each) => [each.definition.name, each.fileDrivers?.map(({ name }) => name) ?? []]);
    console.log(JSON.stringify(Object.fromEntries(drivers)));`;
  const args = ['--import', './test/fixtures/log-imports.js', '--input-type=module', '--eval', program];
  const { stdout } = await resultOf(launch(process.execPath, args, { env: cleanEnv() }));
  return {
    drivers: JSON.parse(stdout.split('\n').find((line) => line.startsWith('{'))),
    imported: [...stdout.matchAll(/dist\/functions\/([^/]+)\/index\.js/g)].map(([, name]) => name),
  };
}

test('the built-in functions are found by what they declare', () => {
  expect(['usesDrivers', 'provisionsMembers', 'deliversPropagations'].map(builtInsThat)).toEqual([
    ['provision'],
    ['provision'],
    ['fan-out'],
  ]);
});

test("a driver's file brings the built-in function that uses drivers, and imports no other", async () => {
  expect(await load(DRIVER, functionFile('plain'))).toEqual({
    drivers: { plain: [], provision: ['counting'] },
    imported: ['provision'],
  });
});

test.each([
  ['declares usesDrivers', 'mine', { usesDrivers: true }],
  ['has the name of the built-in function that does', 'provision', {}],
])("a user's function gets the drivers if it %s", async (_, name, fields) => {
  const file = functionFile(name, fields);
  expect(await load(file, DRIVER)).toEqual({ drivers: { [name]: ['counting'] }, imported: [] });
  const { workers } = await launchPlanOf([file, DRIVER]);
  expect(workers).toMatchObject([{ name: `worker-${name}`, sources: [file, DRIVER] }]);
});

test("in dev, a driver's file shares the worker of the built-in functions", async () => {
  const file = functionFile('plain');
  expect((await launchPlanOf([file, DRIVER, 'broker'])).workers).toMatchObject([
    { name: 'worker', sources: [DRIVER, 'broker'] },
    { name: 'worker-plain', sources: [file] },
  ]);
});

test('the function that delivers Propagations exports the preview that plan needs', async () => {
  const { name, preview } = await loadPreview('deliversPropagations');
  expect(name).toBe('fan-out');
  for (const each of ['selectsMember', 'isLeaving', 'forMember', 'heldOn', 'gaps'])
    expect(preview[each]).toEqual(expect.any(Function));
  await expect(loadPreview('usesDrivers')).rejects.toThrow('provision exports no "preview"');
});
