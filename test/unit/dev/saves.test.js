import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { watchSaves } from '../../../dist/src/dev/saves.js';

const dir = mkdtempSync(join(tmpdir(), 'saves-'));
afterAll(() => rmSync(dir, { recursive: true }));

test('a file that is saved right after the watch has begun is reported as saved, until the signal aborts', async () => {
  const [file, lifetime, seen] = [join(dir, 'function.js'), new AbortController(), []];
  writeFileSync(file, 'export default 1;');
  const saves = await watchSaves([file], lifetime.signal);
  writeFileSync(`${file}~`, 'export default 22;');
  renameSync(`${file}~`, file);
  for await (const [saved] of saves) {
    seen.push(saved);
    if (saved) lifetime.abort();
  }
  expect(seen).toEqual([undefined, file]);
});
