import fc from 'fast-check';
import { UsageError } from '../../../../dist/src/platform/errors.js';
import { readSettings } from '../../../../dist/src/platform/process/settings.js';
import { holds, text } from '../../../support/properties.js';

test('any text in a setting gives usable times, or a wrong call that names the setting', () => {
  const setting = fc.constantFrom('CLUSTERBUS_LEASE', 'CLUSTERBUS_SILENCE', 'CLUSTERBUS_BUS_REPLICAS', 'LOG_LEVEL');
  holds(setting, fc.oneof(text, fc.stringMatching(/^-?[0-9.]{0,3}(ms|s|m)?$/)), (key, value) => {
    let settings;
    try {
      settings = readSettings({ [key]: value });
    } catch (error) {
      return error instanceof UsageError && error.message.startsWith(key);
    }
    return settings.lease >= 1000 && settings.silence >= 2000 && [1, 2, 3, 4, 5].includes(settings.bus.replicas ?? 1);
  });
});

test.each(['0', '8', '48', '16384', 'many'])('CLUSTERBUS_SHARDS=%s is refused', (value) => {
  expect(() => readSettings({ CLUSTERBUS_SHARDS: value })).toThrow('CLUSTERBUS_SHARDS: must be a power of two from 16');
});

test("a run's lease is the longer one by default, and CLUSTERBUS_LEASE sets both", () => {
  expect(readSettings({ CLUSTERBUS_LEASE: '' })).toMatchObject({ lease: 8000, runLease: 15_000 });
  expect(readSettings({ CLUSTERBUS_LEASE: '8s' })).toMatchObject({ lease: 8000, runLease: 8000 });
});
