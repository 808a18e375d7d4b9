import fc from 'fast-check';
import { backoff, toMillis, toTime } from '../../../../dist/src/platform/async/time.js';
import { holds, text } from '../../../support/properties.js';

test('a duration is the sum of its parts', () => {
  holds(
    fc.nat(99),
    fc.nat(99),
    fc.nat(999),
    (h, m, ms) => toMillis(`${h}h${m}m${ms}ms`) === h * 3_600_000 + m * 60_000 + ms,
  );
});

test('any other text is refused as a duration', () => {
  holds(fc.oneof(text, fc.stringMatching(/^[0-9.msdh -]{0,6}$/)), (value) => {
    if (/^(\d+(\.\d+)?(ms|[smhd]))+$/.test(value)) expect(toMillis(value)).toBeGreaterThanOrEqual(0);
    else expect(() => toMillis(value)).toThrow(/is not a duration/);
  });
});

test('G5: by default the first retry comes within a second, and none later than five minutes', () => {
  holds(fc.integer({ min: 1, max: 1e6 }), (failures) => {
    const wait = backoff(failures, 500, 300_000);
    return wait >= 375 && wait <= (failures === 1 ? 500 : 300_000);
  });
});

test('a time is a Date, milliseconds or text with a zone', () => {
  for (const time of [new Date(1000), 1000, '1970-01-01T00:00:01Z', '1970-01-01T01:00:01.000+01:00'])
    expect(toTime(time)).toBe(1000);
  for (const time of [undefined, null, NaN, Infinity, new Date('no'), '5m', '1', '2030-01-01T09:00:00'])
    expect(() => toTime(time)).toThrow(/is not a time/);
});
