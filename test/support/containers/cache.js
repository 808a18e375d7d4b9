import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { withLock } from '../../../dist/src/dev/folder/lock.js';
import { cacheDir } from '../../../dist/src/dev/programs/programs.js';

export const CACHE = join(cacheDir(), 'containers');

/** A folder in the cache, which `fill(folder)` fills the first time. It is complete or absent. */
export async function cached(name, fill) {
  const folder = join(CACHE, name);
  await withLock(`${folder}.lock`, { signal: AbortSignal.timeout(3_600_000) }, async () => {
    if (existsSync(folder)) return;
    const unfinished = `${folder}.unfinished`;
    await rm(unfinished, { recursive: true, force: true });
    await mkdir(unfinished);
    await fill(unfinished);
    await rename(unfinished, folder);
  });
  return folder;
}
