import { Turns } from '../../../dist/bench/turns.js';

test('sides work one after another in their order, and none goes on before the last has finished', async () => {
  const turns = new Turns(['a', 'b']);
  const seen = [];
  const play = async (side) => {
    const work = async () => {
      seen.push(`${side} begins`);
      await new Promise(setImmediate);
      seen.push(`${side} ends`);
      return side;
    };
    seen.push(`${await turns.take(side, work)} goes on`);
  };
  await Promise.all([play('b'), play('a')]);
  expect(seen).toEqual(['a begins', 'a ends', 'b begins', 'b ends', 'a goes on', 'b goes on']);
});

test('a side that fails or leaves holds up no other', async () => {
  const turns = new Turns(['a', 'b', 'c']);
  const failed = turns.take('a', () => Promise.reject(new Error('broken')));
  const done = turns.take('b', () => Promise.resolve('done'));
  turns.leave('c');
  await expect(failed).rejects.toThrow('broken');
  expect(await done).toBe('done');
});
