import fc from 'fast-check';
import { divideRoom } from '../../../dist/src/bus/stream-sizes.js';
import { STREAMS } from '../../../dist/src/bus/streams.js';
import { holds } from '../../support/properties.js';

const MIB = 2 ** 20;
const empty = STREAMS.map(({ name }) => ({ name, bytes: 0, limit: Infinity, fixed: false }));
const sum = (numbers) => [...numbers].reduce((a, b) => a + b, 0);
const rooms = fc.integer({ min: 8, max: 20_000 }).map((count) => count * MIB);
const fractions = fc.array(fc.integer({ min: 0, max: 100 }), { minLength: empty.length, maxLength: empty.length });

test('no limit is below what its stream holds, and together they fit in the room', () =>
  holds(rooms, fractions, fc.integer({ min: 0, max: 97 }), (room, weights, percentFull) => {
    const unit = (room * percentFull) / 100 / Math.max(1, sum(weights));
    const streams = empty.map((stream, index) => ({ ...stream, bytes: Math.floor(weights[index] * unit) }));
    const limits = divideRoom(room, streams);
    for (const { name, bytes } of streams) expect(limits.get(name)).toBeGreaterThan(bytes);
    expect(sum(limits.values())).toBeLessThan(room);
  }));

test('whichever other streams keep filling up, leases and work keep their room', () =>
  holds(
    rooms,
    fc.subarray(STREAMS.map(({ name }) => name).filter((name) => !/STATE|WORK/.test(name))),
    (room, greedy) => {
      const first = divideRoom(room, empty);
      let limits = first;
      for (let round = 0; round < 20; round++) {
        const filled = ({ name }) => ({
          name,
          limit: limits.get(name),
          bytes: greedy.includes(name) ? limits.get(name) : 0,
        });
        limits = divideRoom(room, empty.map(filled));
      }
      expect(sum(limits.values())).toBeLessThan(room);
      for (const name of ['CLUSTERBUS_STATE', 'CLUSTERBUS_WORK']) expect(limits.get(name)).toBe(first.get(name));
      expect(limits.get('CLUSTERBUS_TASKS')).toBeLessThanOrEqual(first.get('CLUSTERBUS_TASKS'));
    },
  ));

test("a large fleet's events get the room that they need, and an operator's limit stays", () => {
  const changes = { CLUSTERBUS_EVENTS: { bytes: 3000 * MIB }, CLUSTERBUS_TASKS: { limit: 5 * MIB, fixed: true } };
  const limits = divideRoom(
    20_000 * MIB,
    empty.map((stream) => ({ ...stream, ...changes[stream.name] })),
  );
  expect(Object.fromEntries(limits)).toMatchObject({ CLUSTERBUS_EVENTS: 8192 * MIB, CLUSTERBUS_TASKS: 5 * MIB });
});
