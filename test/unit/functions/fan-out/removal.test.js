import { blockedStatusOf } from '../../../../dist/functions/fan-out/blocked.js';
import { awaitedRemovals, removalsAfter, removalsOf } from '../../../../dist/functions/fan-out/removal.js';
import { FINALIZER, scopeOf } from '../../../../dist/functions/fan-out/scope.js';
import { keyOf } from '../../../../dist/functions/fan-out/selection.js';
import { noteOf, sendingRuleOf } from '../../../../dist/functions/fan-out/sending-rules.js';
import { pruningVerdict, shareOf } from '../../../../dist/functions/fan-out/verdict.js';
import { deletionHolds } from '../../../../dist/src/sdk/deletion-holds.js';

const NOON = '2026-01-01T12:00:00Z';

const propagation = (name, spec, metadata) => ({
  metadata: { name, uid: name, finalizers: [FINALIZER], ...metadata },
  spec: {
    clusterSelector: { matchLabels: { env: 'prod' } },
    clusterNamespaces: ['fleet'],
    namespaceSelector: {},
    resources: [{ apiVersion: 'v1', kind: 'ConfigMap', selector: {} }],
    prune: 'None',
    pruneLimit: 5,
    onRemoval: 'Delete',
    ...spec,
  },
});
const deleted = (name, spec, metadata) => propagation(name, spec, { deletionTimestamp: NOON, ...metadata });
const p = propagation('p');

/** A ready member, on which the last run found the Propagations `before` while the member was in prod. */
function member(env, before = [p]) {
  const metadata = {
    name: 'edge',
    namespace: 'fleet',
    labels: { env: 'prod' },
    creationTimestamp: '2025-01-01T00:00:00Z',
  };
  const removals = removalsOf(scopeOf({ metadata }, before));
  const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: metadata.creationTimestamp }];
  return { metadata: { ...metadata, labels: { env } }, spec: {}, status: { removals, conditions } };
}

function item(name, senders = [p], fields = {}) {
  const kind = name ? 'ConfigMap' : 'Namespace';
  const metadata = { ...(name ? { name, namespace: 'shop' } : { name: 'shop' }), labels: {} };
  const note = noteOf(senders.map((each) => sendingRuleOf(each, kind)));
  return { apiVersion: 'v1', kind, metadata, id: name || 'shop', origin: 'created', note, ...fields };
}

function verdictOn(cluster, all, objects = [item(''), item('a')], { inventory, ...facts } = {}) {
  const defaults = { wanted: new Set(), unserved: new Set(), heldBefore: false };
  return pruningVerdict({
    ...scopeOf(cluster, all),
    ...defaults,
    inventory: { objects, deletions: 0, ...inventory },
    ...facts,
  });
}
const outcomeOf = ({ action, reason, objects = [] }) => [reason ?? action, ...objects.map(({ id }) => id)].join(' ');

const all = propagation('p', { prune: 'All' });
const orphan = propagation('p', { onRemoval: 'Orphan' });
const elsewhere = { clusterSelector: { matchLabels: { env: 'other' } } };

test.each([
  ['nothing has changed', member('prod'), p, 'none'],
  ['the Propagation is deleted', member('prod'), deleted('p'), 'delete a'],
  ['it is deleted before a run has recorded it', member('prod', []), deleted('p'), 'delete a'],
  ['the member is relabelled', member('staging'), p, 'delete a'],
  ['clusterSelector is edited', member('prod'), propagation('p', elsewhere), 'PropagationEdited a'],
  [
    'clusterNamespaces is edited',
    member('prod'),
    propagation('p', { clusterNamespaces: ['x'] }),
    'PropagationEdited a',
  ],
  ['it is edited and then deleted', member('prod'), deleted('p', elsewhere), 'PropagationEdited a'],
  [
    'an earlier one of its name sent the objects',
    member('prod', []),
    deleted('p', {}, { uid: 'new' }),
    'PropagationEdited a',
  ],
  ['All is turned on at the last moment', member('prod'), deleted('p', { prune: 'All' }), 'PropagationEdited shop a'],
  ['the limit is exceeded', member('prod'), deleted('p', { pruneLimit: 0 }), 'OverLimit a'],
  ['the member left before onRemoval was turned on', member('staging', [orphan]), p, 'none'],
  ['onRemoval is turned off during the deletion', member('prod'), deleted('p', { onRemoval: 'Orphan' }), 'none'],
  [
    'the deletion is abandoned',
    member('prod'),
    deleted('p', {}, { annotations: { 'clusterbus.io/abandon': 'true' } }),
    'none',
  ],
  ["only another controller's finalizer is left", member('prod'), deleted('p', {}, { finalizers: ['a/b'] }), 'none'],
  ['the hub lacks the Propagation', member('prod'), propagation('q', elsewhere), 'none'],
])('when %s', (_, cluster, now, outcome) => {
  expect(outcomeOf(verdictOn(cluster, [now]))).toBe(outcome);
});

test('a namespace goes under All, and a restored hub holds it', () => {
  const objects = [item('', [all]), item('a', [all])];
  const under = (inventory) => outcomeOf(verdictOn(member('staging'), [all], objects, { inventory }));
  expect([under(), under({ hubRestored: true })]).toEqual(['delete shop a', 'HubRestored shop a']);
});

test('a note of the first release is enough for a removal', () => {
  const note = '{"v":1,"claims":[{"name":"p","uid":"p","rule":"0123456789abcdef"}]}';
  expect(outcomeOf(verdictOn(member('prod'), [deleted('p')], [item('a', [], { note })]))).toBe('delete a');
});

describe('with a second Propagation', () => {
  const q = propagation('q');
  const both = member('prod', [p, q]);

  test('what it selects is handed over, and what both leave goes', () => {
    const objects = [item('a', [p, q])];
    const wanted = new Set(objects.map(keyOf));
    expect(verdictOn(both, [deleted('p'), q], objects, { wanted })).toMatchObject({ action: 'none', blocked: [] });
    expect(outcomeOf(verdictOn(both, [deleted('p'), deleted('q')], objects))).toBe('delete a');
  });

  test("a release of one's share leaves the other's held, with the namespace that holds it", () => {
    const now = [deleted('p', { prune: 'All', pruneLimit: 0 }), deleted('q')];
    const objects = [item('', [all]), item('a', [all]), item('b', [all]), item('c', [q])];
    const release = deletionHolds.tokenOf(shareOf(verdictOn(both, now, objects).objects, 'p'), 'p');
    const after = (...ids) => {
      const rest = objects.filter(({ id }) => !ids.includes(id));
      return verdictOn(both, now, rest, { release, inventory: { released: { token: release, ids } } });
    };
    expect([after(), after('a'), after('a', 'b')].map(outcomeOf)).toEqual([
      'delete a b',
      'delete b',
      'OverLimit shop c',
    ]);
    expect([after().suspended, after('a', 'b').tokenUsed]).toEqual([['p', 'q'], true]);
  });
});

describe('a blocked deletion has its cause', () => {
  const keeping = propagation('q', { onRemoval: 'Orphan' });
  const namespace = item('', [all]);

  test.each([
    [
      [all, keeping],
      [item('a', [all, keeping])],
      'ConfigMap shop/a: the Propagation q selected it too, and does not prune it.',
    ],
    [[all, keeping], [item('a', [all])], 'ConfigMap shop/a: the Propagation q selected it too'],
    [[all], [item('a', [all, keeping])], 'ConfigMap shop/a: the Propagation q sent it too, and is gone'],
    [[all], [item('a', [all], { origin: 'adopted' })], 'ConfigMap shop/a: it was adopted'],
    [
      [all],
      [item('a', [all]), item('a', [], { origin: 'shared' })],
      'ConfigMap shop/a: another function sends it too.',
    ],
    [
      [all],
      [namespace, item('a', [keeping], { origin: 'adopted' })],
      'Namespace shop: it holds ConfigMap shop/a, which was adopted.',
    ],
    [[all], [namespace, item('a', [keeping])], 'Namespace shop: it holds ConfigMap shop/a, which is not pruned.'],
    [
      [all],
      [namespace, item('a', [], { origin: 'shared' })],
      'Namespace shop: it holds ConfigMap shop/a, which another function',
    ],
    [
      [all],
      [item('a', [all])],
      'ConfigMap shop/a: the hub does not serve ConfigMap',
      { unserved: new Set(['ConfigMap']) },
    ],
  ])('%#', (now, objects, cause, facts = {}) => {
    const { action, blocked } = verdictOn(member('prod'), now, objects, facts);
    const message = expect.stringContaining(`1 deletion blocked. ${cause}`);
    expect([action, blockedStatusOf(member('prod'), blocked)]).toMatchObject([
      'none',
      { blockedDeletions: [{ propagation: 'p', message }], conditions: [{ status: 'True', message }] },
    ]);
  });

  test('and what no Propagation would delete is not reported', () => {
    const { blocked } = verdictOn(member('prod'), [p], [item(''), item('a'), item('b', [p], { origin: 'adopted' })]);
    expect(blockedStatusOf(member('prod'), blocked)).toEqual({ blockedDeletions: undefined, conditions: [] });
  });
});

describe('a removal with nothing left in the inventory', () => {
  const start = Date.parse(NOON);
  const nothing = { state: 'judged', verdict: { action: 'none', suspended: [], blocked: [] } };

  /** The member after a run at the start, and another this much later. */
  function after(millis, { cluster = member('prod'), now = deleted('p'), pruning = nothing, delivery } = {}) {
    for (const time of [start, start + millis]) {
      const progress = { pruning, delivery: { pending: 0, ...delivery } };
      cluster.status.removals = removalsAfter(cluster, scopeOf(cluster, [now]), progress, time).removals;
    }
    return cluster;
  }
  const awaited = (cluster) => awaitedRemovals(deleted('p'), [cluster]).map(({ message }) => message);
  const justBack = () => {
    const cluster = member('prod');
    cluster.status.conditions[0].lastTransitionTime = '2026-01-01T12:00:59Z';
    return cluster;
  };
  const unserved = { ...nothing.verdict, blocked: [{ propagations: ['p'], cause: 'no such kind', passing: true }] };

  test('is done once it has settled', () => {
    expect([awaited(member('prod')), awaited(after(1999)), awaited(after(2000))]).toEqual([
      [expect.stringContaining('has not run')],
      [expect.stringContaining('under way')],
      [],
    ]);
  });

  test.each([
    ['the report is outdated', { pruning: { ...nothing, outdated: true } }, 'under way'],
    ['there is no report', { pruning: { state: 'unknown', why: 'no inventory' } }, 'no inventory'],
    ['a task is unanswered', { delivery: { pending: 1, late: true } }, 'is late'],
    ['the member is paused', { cluster: { ...member('prod'), spec: { paused: true } } }, 'is paused'],
    ['the member has just come back', { cluster: justBack() }, 'under way'],
    ['the hub lacks a kind', { pruning: { state: 'judged', verdict: unserved } }, 'no such kind'],
  ])('waits while %s', (_, given, cause) => {
    expect(awaited(after(60_000, given))).toEqual([expect.stringContaining(cause)]);
  });

  test('leaves no record on a relabelled member, unless a deletion is blocked', () => {
    const verdict = { ...nothing.verdict, blocked: [{ propagations: ['p'], cause: 'adopted' }] };
    const recordWith = (pruning) => after(2000, { cluster: member('staging'), now: p, pruning }).status.removals;
    expect([recordWith(nothing), recordWith({ state: 'judged', verdict })]).toMatchObject([
      undefined,
      [{ state: 'Removed' }],
    ]);
  });

  test('is not awaited on a member that it never selected, or that is newer than the deletion', () => {
    const newer = member('prod', []);
    newer.metadata.creationTimestamp = '2026-01-02T00:00:00Z';
    expect([awaited(member('staging', [])), awaited(newer)]).toEqual([[], []]);
  });
});
