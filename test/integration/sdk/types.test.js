import { ROOT, succeed } from '../../support/checkout.js';

// The compiler fails on a line under `@ts-expect-error` that has no error.
test('the files in test/types and the examples compile, with exactly the errors that they expect', async () => {
  expect(await succeed(ROOT, [process.execPath, 'node_modules/typescript/bin/tsc', '-p', 'test/types'])).toBe('');
});
