import { existsSync } from 'node:fs';
import { mkdir, readdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { sleep } from '../../platform/async/time.js';
import { messageOf, UsageError } from '../../platform/errors.js';
import { layoutOf } from './layout.js';
import { type Release, tryLock } from './lock.js';
import { readRecord, writePrivate, writeRecord } from './records.js';

/** `seeded`: the default Propagation has been created, so one that is missing now was deleted on purpose. */
const schema = z.object({ seeded: z.boolean() });

export interface Folder extends z.infer<typeof schema> {
  /** An absolute path without symbolic links, so that every spelling of it gives the same process markers. */
  dir: string;
  release: Release;
}

async function lockOf(dir: string): Promise<Release> {
  // Two processes that try at the same moment both fail, so one failure does not prove that the folder is in use.
  for (let tries = 1; ; tries++) {
    const lock = await tryLock(layoutOf(dir).lock);
    if (typeof lock !== 'number') return lock;
    if (tries === 6) {
      throw new Error(`"clusterbus dev" already runs in ${dir} (process ${lock}): stop it, or choose another --dir`);
    }
    await sleep(Math.random() * 150);
  }
}

/** Makes the folder of a stack or opens it again, and keeps other stacks out until `release`. */
export async function claimFolder(path: string): Promise<Folder> {
  if (path === '' || /\p{Cc}/u.test(path)) {
    throw new UsageError(`${JSON.stringify(path)} cannot be the stack's folder: choose another --dir`);
  }
  await mkdir(path, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw new UsageError(`cannot make the stack's folder (${messageOf(error)}): choose another --dir`);
  });
  const dir = await realpath(path);
  const { record, lock, ...parts } = layoutOf(dir);
  const release = await lockOf(dir);
  try {
    const stored = await readRecord(record, schema);
    if (stored) return { ...stored, dir, release };
    const foreign = Object.values(parts).find((part) => existsSync(part));
    if (foreign) throw new UsageError(`${foreign} is in the way, and clusterbus did not make it: choose another --dir`);
    const empty = (await readdir(dir)).every((name) => join(dir, name) === lock);
    await writeRecord(record, { seeded: false });
    if (empty) await writePrivate(join(dir, '.gitignore'), '*\n');
    return { seeded: false, dir, release };
  } catch (error) {
    await release();
    throw error;
  }
}
