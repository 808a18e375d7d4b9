import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { copyCheckout, ROOT, succeed } from '../checkout.js';
import { nodeImage } from './base-images.js';

// Knative does not ask a registry about names in dev.local.
export const IMAGE = 'dev.local/clusterbus:working-tree';

export const extractCommit = (commit, folder) =>
  succeed(ROOT, ['bash', '-eo', 'pipefail', '-c', `git archive ${commit} | tar -xC ${folder}`]);

/** Gives a folder with a copy of the working tree, or of a commit, in which `docker build` works. */
export async function buildContext(engine, commit) {
  const folder = join(engine.shell.dir, commit ?? 'working-tree');
  mkdirSync(folder);
  if (commit) await extractCommit(commit, folder);
  else copyCheckout(folder);
  await engine.provide('node:22-slim', () => nodeImage(folder));
  return folder;
}

/**
 * Builds the image of a folder from `buildContext`. It goes through Compose, as compose.test.js does, because
 * `docker build` would not share that build's cache.
 */
export const build = (engine, cwd, name, flags = '') =>
  engine.shell.sh(`docker compose -p clusterbus-build build ${flags}; docker tag clusterbus-build:compose ${name}`, {
    cwd,
  });

/** Builds the image of the working tree, and gives its name. */
export async function buildImage(engine) {
  await build(engine, await buildContext(engine), IMAGE);
  return IMAGE;
}

/** Builds the image of a released commit, and gives its name. */
export async function buildReleaseImage(engine, commit) {
  const name = `dev.local/clusterbus:${commit.slice(0, 7)}`;
  await engine.shell.sh(`docker build --tag ${name} .`, { cwd: await buildContext(engine, commit) });
  return name;
}
