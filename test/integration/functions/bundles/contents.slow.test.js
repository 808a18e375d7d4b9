import { join, resolve } from 'node:path';
import { CONTENT_LIMITS } from '../../../../dist/src/api/bundle-content-format.js';
import { contentsOf } from '../../../../dist/src/install/pack/contents.js';
import { BUNDLES, configMap, CONTENTS, fleetBundle, REVISIONS } from '../../../support/bundles.js';
import { useProject } from '../../../support/project.js';
import { useStack } from '../../../support/stack.js';
import { until } from '../../../support/until.js';

const stack = useStack({ propagation: false });
const project = useProject();

const contentOf = async (name, data) => (await contentsOf([configMap('a', name, data)]))[0];
const pathOf = ({ metadata }) => `${CONTENTS}/${metadata.name}`;
const kubectlApply = async (object) =>
  expect(await stack.kubectl('apply', '-f', '-', { input: JSON.stringify(object) })).toMatchObject({ code: 0 });

test('the largest content passes a plain kubectl apply', async () => {
  const content = await contentOf('padded');
  content.spec.data = content.spec.data.padEnd(CONTENT_LIMITS.data, 'A');
  await kubectlApply(content);
});

test('applying a content again puts back the annotation that keeps it from being collected', async () => {
  const content = await contentOf('again');
  await kubectlApply(content);
  await stack.hub.patch(pathOf(content), { metadata: { annotations: { 'clusterbus.io/applied': null } } });
  await kubectlApply(content);
  expect((await stack.hub.get(pathOf(content))).metadata.annotations['clusterbus.io/applied']).toBe('true');
});

test('a content is collected only once no bundle and no revision names it', async () => {
  const [inBundle, inRevision, unused] = await Promise.all(['a', 'b', 'c'].map((name) => contentOf(name)));
  const naming = ({ metadata }) => [{ content: metadata.name }];
  await stack.hub.post(BUNDLES, fleetBundle('current', [], { manifests: naming(inBundle) }));
  await stack.hub.post(REVISIONS, {
    apiVersion: 'clusterbus.io/v1alpha1',
    kind: 'BundleRevision',
    metadata: { name: 'earlier' },
    spec: {
      format: 1,
      bundle: 'current',
      digest: '0'.repeat(16),
      kinds: [],
      template: { manifests: naming(inRevision) },
    },
  });
  const stored = [];
  for (const content of [inBundle, inRevision, unused]) stored.push(await stack.hub.post(CONTENTS, content));

  const module = JSON.stringify(resolve('dist/functions/bundles/collector/index.js'));
  project.write({ 'quick.mjs': `import { collector } from ${module};\nexport default collector(500);\n` });
  stack.role(['watcher']);
  stack.role(['worker', join(project.dir, 'quick.mjs')]);
  const gone = (content) => until(async () => !(await stack.hub.get(pathOf(content))));

  await gone(unused);
  expect(await stack.hub.get(pathOf(inRevision))).toEqual(stored[1]);
  await stack.hub.delete(`${REVISIONS}/earlier`);
  await gone(inRevision);
  expect(await stack.hub.get(pathOf(inBundle))).toEqual(stored[0]);
});
