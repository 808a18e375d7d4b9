import { jest } from '@jest/globals';
import { KeptRead } from '../../../../dist/src/cli/ui/kept-read.js';

let now;
beforeEach(() => {
  now = 1_000_000;
  jest.spyOn(Date, 'now').mockImplementation(() => now);
});
afterEach(() => jest.restoreAllMocks());

/** Each read does the next of these. */
const keptRead = (...reads) => new KeptRead(async () => reads.shift()(), 500);
const fail = () => Promise.reject(new Error('away'));

test('requests share a read until its pause is over', async () => {
  const kept = keptRead(
    () => 1,
    () => 2,
  );
  expect(await Promise.all([kept.get(), kept.get()])).toMatchObject([{ value: 1 }, { value: 1 }]);
  now += 400;
  expect(await kept.get()).toMatchObject({ value: 1, age: 400, stale: false });
  now += 200;
  expect(await kept.get()).toMatchObject({ value: 2, age: 0, stale: false });
});

test('after a failed read the last value stays, and is stale until a read succeeds', async () => {
  const kept = keptRead(
    fail,
    () => 1,
    fail,
    () => 2,
  );
  await expect(kept.get()).rejects.toThrow('away');
  for (const expected of [
    { value: 1, stale: false },
    { value: 1, stale: true, age: 600 },
    { value: 2, stale: false },
  ]) {
    now += 600;
    expect(await kept.get()).toMatchObject(expected);
  }
});

test('a read that hangs holds up no request, and makes the last value stale', async () => {
  const kept = keptRead(
    () => 1,
    () => new Promise(() => undefined),
  );
  await kept.get();
  now += 6000;
  expect(await kept.get()).toMatchObject({ value: 1, age: 6000, stale: true });
});
