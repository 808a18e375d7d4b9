import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const MODULE = new URL('../../../../dist/src/platform/process/idle-collection.js', import.meta.url);

// It allocates nothing while it waits, so V8 has no reason of its own to collect.
const BURST = `
  import { getHeapStatistics } from 'node:v8';
  import { collectWhenIdle } from ${JSON.stringify(MODULE.href)};
  const mib = () => getHeapStatistics().total_heap_size / 2 ** 20;
  collectWhenIdle(10);
  globalThis.burst = Array.from({ length: 1500 }, () => Array(10_000).fill(0.5));
  const peak = mib();
  globalThis.burst = undefined;
  const waiting = setInterval(() => {
    if (mib() > peak / 4) return;
    clearInterval(waiting);
    console.log(JSON.stringify({ peak, atRest: mib() }));
  }, 50);
`;

test('a process that has come to rest gives back the memory of its burst', async () => {
  const args = ['--no-memory-reducer', '--input-type=module', '--eval', BURST];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 60_000 });
  const { peak, atRest } = JSON.parse(stdout);
  expect(peak).toBeGreaterThan(100);
  expect(atRest).toBeLessThan(25);
});
