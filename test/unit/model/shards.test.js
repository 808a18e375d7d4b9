import fc from 'fast-check';
import { assignedShards, shardOf } from '../../../dist/src/model/shards.js';
import { SHARD_COUNTS } from '../../../dist/src/platform/process/settings.js';
import { digest } from '../../../dist/src/platform/text/json.js';
import { holds, text } from '../../support/properties.js';

const fleetOf = (length, shards) => Array.from({ length }, (_, index) => ({ id: `c${index}`, state: 'able', shards }));
const divide = (couriers) =>
  couriers.map(
    (own) =>
      assignedShards(
        own,
        couriers.filter((each) => each !== own),
      ).indexes,
  );
const courier = fc.record({
  id: fc.uuid(),
  state: fc.constantFrom('able', 'blind'),
  shards: fc.constantFrom(16, 32, 128),
});

test('a shard lies within one base shard, whatever their number', () => {
  holds(text, fc.constantFrom(...SHARD_COUNTS), (key, count) => shardOf(key, count) % 16 === shardOf(key));
});

test('couriers divide the least number of shards that any is set to, each shard going to exactly one', () => {
  holds(fc.uniqueArray(courier, { selector: ({ id }) => id, minLength: 1, maxLength: 5 }), (couriers) => {
    const count = Math.min(...couriers.map(({ shards }) => shards));
    expect(
      divide(couriers)
        .flat()
        .sort((a, b) => a - b),
    ).toEqual([...Array(count).keys()]);
  });
});

test('a shard goes to the courier that earlier releases pick, which is the one of the lowest rank', () => {
  const couriers = fleetOf(3, 16);
  for (const [position, indexes] of divide(couriers).entries()) {
    for (const index of indexes) {
      const ranks = couriers.map(({ id }) => digest([index, id]));
      expect(ranks[position]).toBe(ranks.toSorted()[0]);
    }
  }
});

test('a courier that cannot see the hub gets no shard while another can', () => {
  const [able, other] = fleetOf(2, 16);
  expect(divide([able, { ...other, state: 'blind' }]).map(({ length }) => length)).toEqual([16, 0]);
});

test('64 couriers all get some of 512 shards, and when one leaves, the others keep theirs', () => {
  const couriers = fleetOf(64, 512);
  const before = divide(couriers);
  expect(before).not.toContainEqual([]);
  for (const [position, indexes] of divide(couriers.slice(0, -1)).entries())
    expect(indexes).toEqual(expect.arrayContaining(before[position]));
});
