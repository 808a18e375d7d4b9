import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { stableHash } from '../../../dist/src/sdk/stable-hash.js';

test('it is the SHA-256 of JSON with sorted keys, in every release: a change would restart pods', () => {
  const text = '{"a":[1,null,{"x":"é","y":true}],"b":9007199254740993}';
  expect(stableHash({ b: 9007199254740993n, c: undefined, a: [1, null, { y: true, x: 'é' }] })).toBe(
    createHash('sha256').update(text).digest('hex').slice(0, 32),
  );
});

test('the order of keys does not matter, and every value does', () => {
  const data = fc.dictionary(fc.string(), fc.string(), { minKeys: 1 });
  const property = fc.property(data, (value) => {
    const entries = Object.entries(value);
    expect(stableHash(Object.fromEntries(entries.toReversed()))).toBe(stableHash(value));
    expect(stableHash({ ...value, [entries[0][0]]: `${entries[0][1]}!` })).not.toBe(stableHash(value));
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  [[Promise.resolve()], /\["0"\] is of type Promise: await it/],
  [{ a: new Map([[1, 2]]) }, /\["a"\] is of type Map/],
  [new Set([1]), /the value is of type Set/],
  [() => 1, /is of type Function/],
])('what JSON would drop is refused: %#', (value, message) => {
  expect(() => stableHash(value)).toThrow(message);
});
