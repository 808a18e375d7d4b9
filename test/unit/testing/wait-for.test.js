import { waiting } from '../../../dist/src/testing/wait-for.js';

const target = { apiVersion: 'v1', kind: 'Thing', metadata: { name: 'a' } };
const over = (object) => waiting({ get: async () => object }, new AbortController().signal, async () => ['more']);
const having = (condition) => ({ metadata: { generation: 2 }, status: { conditions: [condition] } });
const ready = { type: 'Ready', status: 'True', reason: 'Fine', observedGeneration: 2 };
const timeout = 1;

test('a check is repeated through errors and falsy values, and its value is returned', async () => {
  const steps = [() => Promise.reject(new Error('no')), () => 0, () => 'yes'];
  expect(await over().waitFor(() => steps.shift()())).toBe('yes');
});

test.each([
  [() => false, 'Last seen: it returned false\nmore'],
  [() => undefined, 'must end with "return true"'],
  [() => Promise.reject(new Error('1 is not 2')), 'Last seen: 1 is not 2'],
  [() => new Promise(() => undefined), 'the check has not returned'],
])('a timeout says what the check last did: %s', async (check, message) => {
  await expect(over().waitFor(check, { timeout })).rejects.toThrow(message);
});

test.each([
  [undefined, {}, 'there is no such object'],
  [having({ ...ready, type: 'Synced' }), {}, 'its conditions are: Synced'],
  [having({ ...ready, status: 'False', message: 'why' }), {}, 'Ready is False (Fine): why'],
  [having({ ...ready, observedGeneration: 1 }), {}, 'but from before generation 2'],
  [having(ready), { reason: 'Other' }, 'Ready=True (Other) on Thing a'],
])('a timeout says why a condition does not count: %#', async (object, options, message) => {
  await expect(over(object).waitForCondition(target, 'Ready', { ...options, timeout })).rejects.toThrow(message);
});
