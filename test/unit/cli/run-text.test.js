import { runText } from '../../../dist/src/cli/print/wording.js';

test.each([
  [{ outcome: 'requeued', wait: 30_000, message: 'no quota' }, 'requeued for 30s (the run took 102ms): no quota'],
  [{ outcome: 'skipped', step: 'Paged' }, 'skipped (the run took 102ms) in step Paged'],
  [{ outcome: 'done', wait: 30_000 }, 'done in 102ms'],
])("a run's duration cannot be taken for its wait: %j", (run, text) => {
  expect(runText({ trigger: 'added', ms: 102, ...run })).toBe(`(added): ${text}`);
});
