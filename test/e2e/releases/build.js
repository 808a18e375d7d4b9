import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { ROOT, succeed, userEnv } from '../../support/checkout.js';
import { RELEASES } from './list.js';

const BUILD_TIMEOUT = 600_000;

/** The folder in which a release is built. It is in the same cache as the server binaries. */
function folderOf(commit) {
  const { CLUSTERBUS_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  const cache = CLUSTERBUS_CACHE_DIR || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'clusterbus');
  return resolve(cache, `${process.platform}-${process.arch}`, 'releases', commit);
}

/** Why this checkout cannot be expected to have the commit. In a full clone, a missing commit fails the build. */
export function reasonToSkip(commit) {
  if (!existsSync(join(ROOT, '.git'))) return 'this copy has no git history';
  const git = (...args) => spawnSync('git', args, { cwd: ROOT, env: userEnv(), encoding: 'utf8' });
  const shallow = git('rev-parse', '--is-shallow-repository').stdout?.trim() === 'true';
  if (shallow && git('cat-file', '-e', commit).status !== 0)
    return 'this clone is shallow, so run "git fetch --unshallow"';
  return undefined;
}

/**
 * Builds in a temporary folder and renames it, so that `dir` is complete or absent even if a build is killed or two run
 * at once.
 */
async function build(commit, dir) {
  if (existsSync(dir)) return;
  await mkdir(join(dir, '..'), { recursive: true });
  const unfinished = await mkdtemp(`${dir}.unfinished-`);
  try {
    await succeed(ROOT, ['git', 'archive', '--output', join(unfinished, 'source.tar'), commit]);
    await succeed(unfinished, ['tar', '-xf', 'source.tar']);
    await succeed(unfinished, ['npm', 'ci', '--include=dev', '--no-audit', '--no-fund']);
    await succeed(unfinished, ['npm', 'run', 'build']);
    await rename(unfinished, dir).catch((error) => {
      if (!existsSync(dir)) throw error;
    });
  } finally {
    await rm(unfinished, { recursive: true, force: true });
  }
}

/**
 * Makes a `describe` for each release. `define` gets the release's entry in list.js, and the `dir` in which it is
 * built.
 */
export function describeReleases(define) {
  for (const release of RELEASES) {
    const title = `release ${release.commit.slice(0, 7)}`;
    const reason = reasonToSkip(release.commit);
    if (reason) {
      // Jest prints the names of skipped tests only with --verbose.
      process.stderr.write(`Skipping the tests of ${title}: ${reason}.\n`);
      test.skip(`${title}: ${reason}`, () => undefined);
      continue;
    }
    describe(title, () => {
      const dir = folderOf(release.commit);
      beforeAll(() => build(release.commit, dir), BUILD_TIMEOUT);
      define({ ...release, dir });
    });
  }
}
