import { jest } from '@jest/globals';
import { blockedNote, blockedStopwatch, monitorEventLoop } from '../../../../dist/src/platform/async/event-loop.js';

afterEach(() => jest.restoreAllMocks());

test('a block counts for what began before it, even before a timer has fired, and not for what began after', () => {
  const clock = jest.spyOn(performance, 'now').mockReturnValue(0);
  const stop = new AbortController();
  monitorEventLoop(stop.signal, () => undefined);
  const earlier = blockedStopwatch();
  clock.mockReturnValue(1500);
  expect(blockedNote(earlier())).toBe('');
  clock.mockReturnValue(9000);
  expect([earlier(), blockedStopwatch()()]).toEqual([8000, 0]);
  expect(blockedNote(earlier())).toMatch(/blocked for 8 s or more, perhaps by another run/);
  stop.abort();
});
