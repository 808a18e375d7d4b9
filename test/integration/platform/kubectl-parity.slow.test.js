// The real kubectl reads the sample files as the unit tests expect clusterbus to.
import { execFile } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { readManifests } from '../../../dist/src/platform/kube/manifest-files.js';
import { scratchFolder } from '../../../dist/src/testing/scratch.js';
import { KUBECONFIGS, MANIFESTS, OWN_KUBECONFIGS } from '../../fixtures/saved-files.js';
import { tool } from '../../support/tools.js';

let scratch, program;
beforeAll(async () => ([scratch, program] = await Promise.all([scratchFolder(), tool('kubectl')])), 600_000);
afterAll(() => scratch.remove());

async function save(name, content) {
  await writeFile(join(scratch.dir, name), content);
  return join(scratch.dir, name);
}

const kubectl = async (...args) => (await promisify(execFile)(program, args, { env: { HOME: scratch.dir } })).stdout;

async function objectsAt(path) {
  const stdout = await kubectl('patch', '--local', '-f', path, '--type=merge', '-p', '{}', '-o', 'json');
  return stdout.split(/^(?=\{)/m).map((text) => JSON.parse(text));
}

test.each(MANIFESTS)('manifests: %s', async (_, content, objects) => {
  expect(await objectsAt(await save('in.yaml', content))).toEqual(objects);
});

test('a folder', async () => {
  await mkdir(join(scratch.dir, 'app/inner'), { recursive: true });
  for (const name of ['b.yml', 'a.json', 'Z.yaml', '.hidden.yaml', 'c.txt', 'd.YAML', 'inner/e.yaml'])
    await save(`app/${name}`, JSON.stringify({ apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name } }));
  await save('app/empty.yaml', '');
  const folder = join(scratch.dir, 'app');
  expect(readManifests(folder).map(({ manifest }) => manifest)).toEqual(await objectsAt(folder));
});

test.each([...KUBECONFIGS, ...OWN_KUBECONFIGS])('a kubeconfig: %s', async (_, content, login) => {
  const file = await save('config', content);
  const view = await kubectl('config', 'view', '--kubeconfig', file, '--raw', '--minify', '-o', 'json');
  const { clusters, users } = JSON.parse(view);
  const { server, 'insecure-skip-tls-verify': insecure = false } = clusters[0].cluster;
  expect({ server, insecure, token: users[0].user.token }).toEqual(login);
});
