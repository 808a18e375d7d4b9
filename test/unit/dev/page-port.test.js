import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onPagePort } from '../../../dist/src/dev/page-port.js';

let dir, said;
beforeEach(() => {
  dir = mkdtempSync(join(tmpdir(), 'page-port-'));
  said = [];
});
afterEach(() => rmSync(dir, { recursive: true }));

async function start({ given, taken = [] } = {}) {
  const serve = async (ports) => {
    const port = ports.find((each) => !taken.includes(each));
    if (port === undefined) throw new Error('taken');
    return `http://127.0.0.1:${port}/`;
  };
  return Number(/:(\d+)/.exec(await onPagePort(dir, { given, usual: 7480, say: (line) => said.push(line) }, serve))[1]);
}

test('a page that could not have the usual port stays on its own once that is free', async () => {
  const first = await start({ taken: [7480] });
  expect([await start({ taken: [7480] }), await start(), said]).toEqual([first, first, []]);
});

test('a page whose port is taken moves, says so, and stays there', async () => {
  expect(await start()).toBe(7480);
  const moved = await start({ taken: [7480] });
  expect(await start()).toBe(moved);
  expect(said).toEqual([`Port 7480 is in use by another program, so the page moves to ${moved}.`]);
});

test('a port that is asked for is kept, and no other takes its place', async () => {
  await start();
  expect([await start({ given: 9000 }), await start(), said]).toEqual([9000, 9000, []]);
  await expect(start({ given: 9001, taken: [9001] })).rejects.toThrow('taken');
  expect(await start()).toBe(9000);
});
