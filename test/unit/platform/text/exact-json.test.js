import fc from 'fast-check';
import { parseJson, stringifyJson } from '../../../../dist/src/platform/text/exact-json.js';
import { digest } from '../../../../dist/src/platform/text/json.js';
import { holds } from '../../../support/properties.js';

test('G16: each integer of 64 bits keeps its digits, and text that looks like one stays text', () => {
  holds(
    fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
    fc.string({ unit: fc.constantFrom(...'"\\:, 9') }),
    (integer, text) => {
      const json = `{"a":[${integer},${JSON.stringify(`${text}${integer}`)}],"__proto__":${integer}}`;
      const parsed = parseJson(json);
      expect(parsed.a).toEqual([
        Number.isSafeInteger(Number(integer)) ? Number(integer) : integer,
        `${text}${integer}`,
      ]);
      expect(stringifyJson(parsed)).toBe(json);
    },
  );
});

test.each(['0.12345678901234567', '12345678901234567.5', '12345678901234567e3', '9223372036854775808'])(
  '%s is a float',
  (text) => expect(parseJson(`[${text}]`)).toEqual([Number(text)]),
);

test('a change in the last digit changes the digest', () => {
  expect(digest(parseJson('[9007199254740993]'))).not.toBe(digest(parseJson('[9007199254740992]')));
});

test("a function's own JSON.stringify gives the nearest number, and does not throw", () => {
  expect(JSON.stringify(parseJson('{"a":9007199254740993}'))).toBe('{"a":9007199254740992}');
});
