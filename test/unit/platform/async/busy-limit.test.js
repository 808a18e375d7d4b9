import { setImmediate } from 'node:timers/promises';
import { BusyLimit } from '../../../../dist/src/platform/async/busy-limit.js';

test('no more than the limit go on while the process is busy, in the order of their calls', async () => {
  const [limit, begun] = [new BusyLimit(2), []];
  let [running, most] = [0, 0];
  const action = async (index) => {
    most = Math.max(most, ++running);
    await Promise.resolve(begun.push(index));
    running--;
    return index;
  };
  const indexes = [...Array(10).keys()];
  expect(await Promise.all(indexes.map((index) => limit.run(() => action(index))))).toEqual(indexes);
  expect([most, begun]).toEqual([2, indexes]);
});

test('G5: actions that hang or fail hold up no other, and a waiting one can be cancelled', async () => {
  const limit = new BusyLimit(1);
  for (let count = 0; count < 3; count++) void limit.run(() => new Promise(() => undefined));
  await expect(limit.run(() => Promise.resolve(), AbortSignal.abort(new Error('cancelled')))).rejects.toThrow(
    'cancelled',
  );
  await expect(limit.run(() => Promise.reject(new Error('failed')))).rejects.toThrow('failed');
  expect(await limit.run(() => Promise.resolve('done'))).toBe('done');
});

test('a process that is never idle takes on only a few more actions in each iteration', async () => {
  const limit = new BusyLimit(100);
  let begun = 0;
  let end;
  const hanging = new Promise((resolve) => (end = resolve));
  const all = Array.from({ length: 300 }, () =>
    limit.run(() => {
      begun++;
      return hanging;
    }),
  );
  while (begun <= 100) await setImmediate();
  expect(begun).toBeLessThan(150);
  end();
  await Promise.all(all);
});

test('what is less urgent waits for a queue of actions, and not for a single one', async () => {
  const limit = new BusyLimit(2);
  let ended = 0;
  const action = () => limit.run(() => Promise.resolve().then(() => ended++));
  const alone = action();
  expect(limit.drained()).toBeUndefined();
  await alone;
  for (let count = 0; count < 9; count++) void action();
  await limit.drained();
  expect(ended).toBe(10);
});
