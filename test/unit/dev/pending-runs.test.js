import { pendingRuns } from '../../../dist/src/dev/convergence/pending-runs.js';
import { Snapshot } from '../../../dist/src/dev/convergence/snapshot.js';

const on = { apiVersion: 'example.com/v1', kind: 'Widget' };

/** `resource` is what the hub's discovery says of the kind, which has no objects. */
function pendingWith(filter, resource) {
  const hub = { discovery: { find: async () => resource }, list: async () => [] };
  const snapshot = new Snapshot(hub, new AbortController().signal, new Map());
  return pendingRuns({ name: 'widgets', spec: { on, filter, owns: [], watches: [] } }, snapshot, false);
}

test('a function that filters a cluster-scoped kind by namespace is failing', async () => {
  expect(await pendingWith({ namespaces: ['default'] }, { namespaced: false })).toEqual([
    { what: 'widgets', why: expect.stringContaining('filter.namespaces: Widget is cluster-scoped'), state: 'failing' },
  ]);
});

test.each([
  ['namespaces on a namespaced kind', { namespaces: ['default'] }, { namespaced: true }],
  ['namespaces on a kind that is not installed yet', { namespaces: ['default'] }, undefined],
  ['a selector on a cluster-scoped kind', { selector: { matchLabels: { a: 'b' } } }, { namespaced: false }],
])('a filter with %s leaves nothing pending', async (_, filter, resource) => {
  expect(await pendingWith(filter, resource)).toEqual([]);
});
