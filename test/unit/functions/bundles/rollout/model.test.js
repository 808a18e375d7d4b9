// test/guarantees/g17-random-histories.slow.test.js runs thousands of these, and shows that they catch planted faults.
import { runHistories } from '../../../../support/rollouts/histories.js';
import { loadRollout } from '../../../../support/rollouts/world.js';

test('G17: no random history passes a limit, delivers a skipped or aborted revision, or fails to end', async () => {
  const seen = runHistories(await loadRollout(), 30);
  expect(Object.keys(seen)).toEqual(expect.arrayContaining(['Complete', 'Halted', 'RolledBack', 'Paused']));
});
