import { forOlderHub } from '../../../dist/src/install/join/push.js';

test('for a hub that looks after no token, a rotation revokes at once, and no token may expire', () => {
  expect(forOlderHub({ rotate: true }).revoke).toBe(true);
  expect(forOlderHub({}).revoke).toBeUndefined();
  expect(() => forOlderHub({ lifetime: 600 })).toThrow('add --expires never');
});
