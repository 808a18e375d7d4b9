// Runs the manual's code samples against a real stack. tutorial.slow.test.js follows the tutorial.
import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMap } from 'clusterbus';
import { startStack } from 'clusterbus/testing';
import { parseAllDocuments } from 'yaml';
import { parseUnpacked } from '../../../dist/src/install/pack/bundle-spec.js';
import { ownEndpoint } from '../../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../../dist/src/platform/kube/kube.js';
import { scratchFolder } from '../../../dist/src/testing/scratch.js';
import { ROOT, succeed, userEnv } from '../../support/checkout.js';
import { launch } from '../../support/command.js';
import { blocksOf, PAGES } from '../../support/markdown.js';
import { until } from '../../support/until.js';

const blocks = PAGES.flatMap(blocksOf);
const samples = blocks
  .filter(({ language }) => language === 'ts')
  .map((block) => ({ ...block, file: `${block.where.replace(/\W/g, '-')}.ts` }));
const samplesWith = (text) => samples.filter((sample) => sample.text.includes(text));
let scratch, stack;

beforeAll(async () => {
  scratch = await scratchFolder();
  mkdirSync(join(scratch.dir, 'node_modules'));
  symlinkSync(ROOT, join(scratch.dir, 'node_modules/clusterbus'));
  for (const name of ['zod', '@types'])
    symlinkSync(join(ROOT, 'node_modules', name), join(scratch.dir, 'node_modules', name));
  writeFileSync(join(scratch.dir, 'package.json'), '{ "type": "module" }');
  for (const { file, text } of samples) writeFileSync(join(scratch.dir, file), text);
  const files = samplesWith('export default define').map(({ file }) => join(scratch.dir, file));
  stack = await startStack({ functions: ['provision', ...files] });
}, 180_000);
afterAll(() => Promise.all([stack?.stop(), scratch.remove()]));

test('every TypeScript sample type-checks', async () => {
  const flags = '--noEmit --strict --skipLibCheck --module nodenext --target es2023 --types node'.split(' ');
  const tsc = [process.execPath, join(ROOT, 'node_modules/typescript/bin/tsc'), ...flags];
  expect(await succeed(scratch.dir, [...tsc, ...samples.map(({ file }) => file)])).toBe('');
});

test('every function converges on a real member, and a second run writes nothing', async () => {
  const metadata = { name: 'edge', labels: { team: 'blue', tier: 'production' } };
  await stack.apply({ apiVersion: 'clusterbus.io/v1alpha1', kind: 'MemberCluster', metadata, spec: { local: {} } });
  await stack.assertIdempotent();
  expect((await stack.list(ConfigMap)).map((each) => each.metadata.name)).toEqual([
    'edge-billing',
    'edge-pager',
    'edge-team',
    'edge-welcome',
  ]);
}, 180_000);

test.each(samplesWith('subscribe('))('the subscriber at $where prints the fleet', async ({ file, text }) => {
  writeFileSync(join(scratch.dir, `${file}.js`), text);
  const subscriber = launch(process.execPath, [`${file}.js`], {
    cwd: scratch.dir,
    env: { ...userEnv(), ...stack.env },
  });
  await until(() => expect(subscriber.logs).toContain('default/edge Ready')).finally(() => subscriber.kill());
});

test('the hub accepts every object of a YAML sample', async () => {
  const objects = blocks
    .filter(({ language }) => language === 'yaml')
    .flatMap(({ text, where }) => parseAllDocuments(text).map((document) => ({ where, object: document.toJS() })))
    .filter(({ object }) => object?.apiVersion && object.metadata?.name);
  expect(objects.length).toBeGreaterThan(5);
  const hub = new Kube(ownEndpoint({ kubeconfig: stack.env.KUBECONFIG }));
  const refusals = [];
  for (const { where, object } of objects) {
    const manifest = { ...object, metadata: { ...object.metadata, namespace: 'default' } };
    if (object.spec?.template?.manifests?.some((entry) => !entry.object && !entry.content)) {
      // This one is for `clusterbus pack`.
      await parseUnpacked({ manifest, where }).catch(({ message }) => refusals.push(message));
      continue;
    }
    await hub
      .apply(manifest, { manager: 'test', strict: true, dryRun: true })
      .catch(({ message }) => refusals.push(`${where}: ${message}`));
  }
  hub.close();
  expect(refusals).toEqual([]);
});

test("the sample of a test passes under Node's own runner", async () => {
  const [{ text }] = blocksOf('docs/guides/testing.md');
  writeFileSync(join(scratch.dir, 'welcome.test.js'), text);
  copyFileSync('examples/functions/welcome.ts', join(scratch.dir, 'welcome.ts'));
  const output = await succeed(scratch.dir, [process.execPath, '--test', '--test-reporter=tap', 'welcome.test.js']);
  expect(output).toContain('# pass 1\n');
});
