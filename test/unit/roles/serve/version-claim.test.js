import { jest } from '@jest/globals';
import { readSettings } from '../../../../dist/src/platform/process/settings.js';
import { VersionClaim } from '../../../../dist/src/roles/serve/version-claim.js';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test.each([
  ['only started', {}, 16],
  ['was called', { calls: [1] }, 5],
  ['registered, and the route has not come', { registers: 1 }, 97],
  ['registered long after its start', { registers: 30 }, 16],
  ['registered, and got its first call late', { registers: 1, calls: [60] }, 76],
  ['registered because of a call', { registers: 2, calls: [1] }, 18],
  ['registered, and is still being called', { registers: 1, calls: [2, 40] }, 44],
])('G6: a replica that %s (%j) keeps its version registered until second %i', (_, { registers, calls = [] }, until) => {
  const registration = { writtenAt: -Infinity };
  const claim = new VersionClaim({ registration, settings: readSettings({}) });
  let lastInUse;
  for (let second = 0; second < 200; second++, jest.advanceTimersByTime(1000)) {
    if (second === registers) registration.writtenAt = performance.now();
    if (calls.includes(second)) claim.called();
    if (claim.inUse) lastInUse = second;
  }
  expect(lastInUse + 1).toBe(until);
});
