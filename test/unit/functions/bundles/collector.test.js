import fc from 'fast-check';
import { APPLIED, decide, UNUSED_SINCE } from '../../../../dist/functions/bundles/collector/decide.js';
import { holds } from '../../../support/properties.js';

const PERIOD = 3_600_000;
const STEP = PERIOD / 4;

/** Runs the collector after each event, and gives the time of the deletion, if there is one. */
function deletionIn(events, annotations = { [APPLIED]: 'true' }) {
  const content = { metadata: { creationTimestamp: new Date(0).toISOString(), annotations } };
  for (const [index, event] of events.entries()) {
    if (event === 'apply') annotations[APPLIED] = 'true';
    const decision = decide(content, event === 'named', index * STEP, PERIOD);
    if (decision.delete) return index * STEP;
    if (event !== 'named') expect(decision.wait).toBeGreaterThan(0);
    for (const [key, value] of Object.entries(decision.annotate ?? {})) {
      if (value === null) delete annotations[key];
      else annotations[key] = value;
    }
  }
  return undefined;
}

const idle = (count) => Array(count).fill('idle');

test('a content goes within three periods of its last use, and never within one', () => {
  holds(
    fc.array(fc.constantFrom('idle', 'idle', 'idle', 'apply', 'named'), { maxLength: 40, size: 'max' }),
    (history) => {
      const deletion = deletionIn([...history, ...idle(13)]);
      const lastUse =
        STEP *
        Math.max(
          0,
          history.slice(0, deletion / STEP + 1).findLastIndex((event) => event !== 'idle'),
        );
      expect(deletion - lastUse).toBeGreaterThanOrEqual(PERIOD);
      expect(deletion - lastUse).toBeLessThanOrEqual(3 * PERIOD);
    },
  );
});

test('a content that Flux keeps applying stays', () => {
  expect(deletionIn(Array(20).fill(['apply', 'idle']).flat())).toBeUndefined();
});

test('a content that is new or named is not written to', () => {
  const content = { metadata: { creationTimestamp: new Date(0).toISOString() } };
  expect(decide(content, false, 1000, PERIOD)).toEqual({ wait: PERIOD - 1000 });
  expect(decide(content, true, 9 * PERIOD, PERIOD)).toEqual({});
});

test.each(['1969-01-01T00:00:00Z', 'yesterday'])('the time %s, which came with a copy, starts anew', (since) => {
  expect(deletionIn(idle(20), { [UNUSED_SINCE]: since })).toBe(2 * PERIOD);
});
