import { readFileSync } from 'node:fs';
import { build, buildContext } from '../../support/containers/product-images.js';
import { COLD, useEngine } from '../../support/containers/use-engine.js';

const engine = useEngine();
const IMAGE = 'clusterbus-test:gke';
const run = (args) => engine.shell.sh(`docker run --rm --read-only --network none ${args}`);

beforeAll(async () => build(engine, await buildContext(engine), IMAGE, '--build-arg CLOUDS=gke'), COLD);

test('the image is what the manifests expect: the clusterbus command, as user 65532', async () => {
  expect(await run(IMAGE)).toContain('Usage: clusterbus');
  expect(await run(`--entrypoint id ${IMAGE} -u`)).toBe('65532');
});

test('it holds all of the package but the manual, the SDK of just the cloud that was asked for, and no tool', async () => {
  const { files, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const modules = ['typescript', 'jest', 'eslint', ...Object.keys(peerDependencies)].map((of) => `node_modules/${of}`);
  const list = `for path in ${[...files, ...modules].join(' ')}; do test -r $path || echo $path; done`;
  const absent = await run(`--entrypoint bash ${IMAGE} -c '${list}'`);
  expect(absent.split('\n')).toEqual(['docs', 'CONTRIBUTING.md', ...modules.filter((name) => !/google/.test(name))]);
});
