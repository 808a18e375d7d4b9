import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratchFolder } from '../../dist/src/testing/scratch.js';
import { helmEnv } from './helm.js';
import { tool } from './tools.js';

/** A folder of a user's files, for the enclosing file or `describe`. */
export function useProject() {
  let scratch;
  const project = {
    dir: '',
    /** Writes files by their paths. An object is written as JSON. */
    write(files) {
      for (const [path, content] of Object.entries(files)) {
        mkdirSync(dirname(join(project.dir, path)), { recursive: true });
        const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
        writeFileSync(join(project.dir, path), isRaw ? content : JSON.stringify(content));
      }
    },
    /** The variables under which these real tools, and no others, are on PATH. `helm-3` is there as `helm`. */
    async envWith(...tools) {
      const PATH = join(project.dir, `bin-${tools.join('-')}`);
      if (mkdirSync(PATH, { recursive: true })) {
        for (const name of tools) {
          const file = name.replace(/-\d+$/, '');
          symlinkSync(await tool(name, file), join(PATH, file));
        }
      }
      return { ...helmEnv(project.dir), PATH };
    },
  };
  beforeAll(async () => {
    scratch = await scratchFolder();
    project.dir = scratch.dir;
  });
  afterAll(() => scratch.remove());
  return project;
}
