// Packing without helm or kustomize. test/integration/install/pack.slow.test.js runs those.
import { hash } from 'node:crypto';
import { join } from 'node:path';
import { readBundleContent } from 'clusterbus';
import { contentsOf } from '../../../dist/src/install/pack/contents.js';
import { packBundles } from '../../../dist/src/install/pack/pack.js';
import { readManifests } from '../../../dist/src/platform/kube/manifest-files.js';
import { configMap, fleetBundle } from '../../support/bundles.js';
import { useProject } from '../../support/project.js';

const project = useProject();
const hook = (name, events) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, annotations: { 'helm.sh/hook': events, 'helm.sh/hook-weight': '1' } },
});
const noise = (seed, bytes) =>
  Array.from({ length: bytes / 32 }, (_, index) => hash('sha256', `${seed}/${index}`, 'base64')).join('');

beforeAll(() =>
  project.write({
    'app/maps/b.yaml': configMap('shop', 'b'),
    'app/maps/a.json': [configMap('shop', 'a')],
    'app/maps/nested/c.yaml': configMap('shop', 'c'),
    'app/secret.yaml': 'apiVersion: v1\nkind: Secret\nmetadata: { name: db }\nstringData: { password: hunter2 }\n',
    'app/hooks.yaml': [hook('migrate', 'pre-install, pre-upgrade'), hook('wipe', 'pre-delete'), hook('probe', 'test')],
    'app/base/kustomization.yaml': {},
  }),
);

async function pack(manifests, spec) {
  project.write({ 'app/bundle.yaml': fleetBundle('shop', [], { manifests, ...spec }) });
  const warnings = [];
  const all = await packBundles(readManifests(join(project.dir, 'app/bundle.yaml')), {
    warn: (text) => warnings.push(text),
  });
  const contents = all.map(({ manifest }) => manifest);
  const bundle = contents.pop();
  return { bundle, contents, warnings, objects: contents.flatMap(readBundleContent) };
}

test('an entry becomes contents that keep its selector, and all else stays as it was written', async () => {
  const clusterSelector = { matchLabels: { size: 'large' } };
  const inline = { object: configMap('shop', 'inline') };
  const { bundle, contents, objects, warnings } = await pack([{ file: 'maps', clusterSelector }, inline]);
  expect(objects).toEqual([configMap('shop', 'a'), configMap('shop', 'b')]);
  const manifests = [{ content: contents[0].metadata.name, clusterSelector }, inline];
  expect(bundle).toEqual(fleetBundle('shop', [], { manifests }));
  expect(warnings).toEqual([expect.stringMatching(/manifests\[0\]: the folders in .* are not read: nested/)]);

  const packed = [...contents, bundle].map((manifest) => ({ manifest, where: 'packed.yaml:1' }));
  expect(await packBundles(packed, { warn: () => undefined })).toEqual(packed);
});

test.each([
  [[{ files: 'maps' }], {}, 'there is no field spec.template.manifests.0.files (did you mean "file"?)'],
  [[{ helm: { chart: 'a' }, values: {} }], {}, 'indent it under helm'],
  [[{ helm: { chart: 'a', version: 1.1 } }], {}, 'manifests[0].helm.version: must be text: put it in quotes'],
  [[{ helm: { chart: 'a', repo: 'https://charts.invalid', version: '^1.0.0' } }], {}, 'give an exact version'],
  [[{ helm: { chart: 'bitnami/nginx' } }], {}, 'give repo and version'],
  [[{ file: 'maps', kustomize: 'base' }], {}, 'give exactly one of'],
  [[{ file: null }], {}, 'give exactly one of'],
  [[{ file: 'none.yaml' }], {}, "A path starts from the folder of the bundle's file"],
  [[{ file: 'https://example.invalid/a.yaml' }], {}, 'download it first'],
  [[{ file: 'base' }], {}, 'write kustomize in place of file'],
  [[{ kustomize: 'maps' }], {}, 'not a folder with a kustomization.yaml'],
  [[{ file: 'maps' }, { file: 'maps/a.json' }], {}, 'ConfigMap shop/a is in both manifests[0] and manifests[1]'],
  [[{ file: 'maps' }], { rules: [{ target: { kind: 'Job' } }] }, 'matches no object'],
  [[{ file: 'maps' }], { clusterNamespaces: null }, 'spec.clusterNamespaces: is missing'],
  [[{ file: 'maps' }], { rollout: { waves: [{ name: 'a', clusterSelector: {} }] } }, 'the last wave takes all'],
])('%j %j is refused with the cause', async (manifests, spec, expected) => {
  await expect(pack(manifests, spec)).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringContaining(expected),
  });
});

test('a Secret with data is refused without its data, and the entry that is offered takes its place', async () => {
  const { message } = await pack([{ file: 'secret.yaml' }]).catch((error) => error);
  expect(message).toMatch(
    /secret.yaml:1: Secret default\/db has data.*\n {2}- { from: db, namespace: default, name: db }$/,
  );
  expect(message).not.toContain('hunter2');
  const secrets = [{ from: 'db', namespace: 'default', name: 'db' }];
  const { bundle, contents } = await pack([{ file: 'secret.yaml' }], { secrets });
  expect([contents, bundle.spec.template]).toEqual([[], { manifests: [], secrets }]);
});

test('hooks need a choice, and only those for install and upgrade are ever delivered', async () => {
  await expect(pack([{ file: 'hooks.yaml' }])).rejects.toThrow('at their moments: Job migrate, Job wipe. Turn');
  expect((await pack([{ file: 'hooks.yaml', hooks: 'Omit' }])).objects).toEqual([]);
  const { objects, warnings } = await pack([{ file: 'hooks.yaml', hooks: 'Deliver' }]);
  expect(objects).toEqual([{ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'migrate' } }]);
  expect(warnings).toEqual([expect.stringContaining('never delivered: Job wipe')]);
});

test('a bundle whose content is only on the hub is not passed off as checked', async () => {
  const { warnings } = await pack([{ content: `sha256-${'0'.repeat(64)}` }]);
  expect(warnings).toEqual([expect.stringContaining('its template is not checked')]);
});

test('contents keep the order of the objects, and a small edit replaces few of them', async () => {
  const objects = Array.from({ length: 100 }, (_, index) => configMap('a', `n${index}`, { a: 'x'.repeat(12_000) }));
  const before = await contentsOf(objects);
  expect(before.length).toBeGreaterThan(5);
  expect(before.flatMap(readBundleContent)).toEqual(objects);
  const names = before.map(({ metadata }) => metadata.name);
  for (const edited of [
    objects.slice(1),
    objects.with(50, configMap('a', 'n50')),
    objects.toSpliced(20, 0, configMap('a', 'new')),
  ]) {
    const added = (await contentsOf(edited)).filter(({ metadata }) => !names.includes(metadata.name));
    expect([1, 2]).toContain(added.length);
  }
});

test('objects that do not compress are divided further, and one that cannot fit is named', async () => {
  const dense = (name, bytes) => configMap('a', name, { a: noise(name, bytes) });
  expect(await contentsOf([dense('a', 92_000), dense('b', 92_000)])).toHaveLength(2);
  await expect(contentsOf([dense('c', 190_000)])).rejects.toThrow('ConfigMap a/c does not fit in a BundleContent');
});
