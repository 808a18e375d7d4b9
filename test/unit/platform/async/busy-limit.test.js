import { busyLimit } from '../../../../dist/src/platform/async/busy-limit.js';

test('no more than the limit go on while the process is busy, in the order of their calls', async () => {
  const [limit, begun] = [busyLimit(2), []];
  let [running, most] = [0, 0];
  const action = async (index) => {
    most = Math.max(most, ++running);
    await Promise.resolve(begun.push(index));
    running--;
    return index;
  };
  const indexes = [...Array(10).keys()];
  expect(await Promise.all(indexes.map((index) => limit(() => action(index))))).toEqual(indexes);
  expect([most, begun]).toEqual([2, indexes]);
});

test('G5: actions that hang or fail hold up no other, and a waiting one can be cancelled', async () => {
  const limit = busyLimit(1);
  for (let count = 0; count < 3; count++) void limit(() => new Promise(() => undefined));
  await expect(limit(() => Promise.resolve(), AbortSignal.abort(new Error('cancelled')))).rejects.toThrow('cancelled');
  await expect(limit(() => Promise.reject(new Error('failed')))).rejects.toThrow('failed');
  expect(await limit(() => Promise.resolve('done'))).toBe('done');
});
