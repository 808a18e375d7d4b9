import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { pack, partSchema, unpack } from '../../../dist/src/delivery/wire/inventory-report.js';
import { holds, shortName } from '../../support/properties.js';

test("G11: a member's inventory is read back, and damage or a bomb gives nothing", () => {
  const entry = { sender: 's', fn: 'f', apiVersion: 'v1', kind: 'Namespace' };
  holds(fc.array(shortName), fc.nat(), fc.uint8Array(), (names, cut, junk) => {
    const part = { v: 1, entries: names.map((name) => ({ ...entry, name })) };
    const data = pack(JSON.stringify(part));
    expect(unpack(partSchema, data)).toEqual(part);
    for (const bad of [data.subarray(0, cut % data.length), junk, gzipSync(junk)]) {
      expect(unpack(partSchema, bad)).toBeUndefined();
    }
  });
  expect(unpack(partSchema, gzipSync(`{"v":1,"entries":[]}${' '.repeat(2 ** 24)}`))).toBeUndefined();
});
