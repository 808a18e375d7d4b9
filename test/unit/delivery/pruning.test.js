import fc from 'fast-check';
import { Pruner } from '../../../dist/src/delivery/sender/pruner.js';
import {
  afterIncompleteRun,
  afterSendWithoutPrune,
  checkPruneOptions,
  judgePruning,
} from '../../../dist/src/delivery/sender/pruning.js';
import { holds } from '../../support/properties.js';

const item = (name, fields, namespace = 'shop') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace, name },
  id: name,
  origin: 'created',
  inherited: false,
  ...fields,
});
const namespace = (name) => ({ ...item(name), kind: 'Namespace', metadata: { name } });
const judge = (present, { inventory, ...facts } = {}) =>
  judgePruning({
    fn: 'f',
    sender: 's',
    objects: [],
    options: { prune: true, pruneLimit: 2 },
    inventory: { objects: present, deletions: 0, ...inventory },
    away: false,
    tokens: [],
    last: {},
    now: 0,
    ...facts,
  });
/** The verdict of a second run, 2 s after the first. */
const settled = (present, facts) => judge(present, { ...facts, last: judge(present, facts).next, now: 2000 });
const removed = ({ remove }) => remove?.objects.map(({ id }) => id) ?? [];
const THREE = ['a', 'b', 'c'].map((name) => item(name));

test('deletions wait until they have been the same for 2 s', () => {
  const first = judge([item('a')]);
  expect(first).toMatchObject({ wait: 2000, progress: { state: 'Waiting', objects: 1 } });
  expect(removed(first)).toEqual([]);
  expect(removed(judge([item('a'), item('b')], { last: first.next, now: 2000 }))).toEqual([]);
  expect(settled([item('a')]).remove).toMatchObject({ limit: 2, release: undefined, objects: [{ id: 'a' }] });
});

test.each([
  ['no record', undefined, 'Held'],
  ['a record that was unsure', { unsure: true }, 'Held'],
  ['a hold', judge(THREE).next, 'Held'],
  ['a record of no hold', {}, 'Waiting'],
])('G9: a send without prune forgets no hold: after %s', async (_, last, state) => {
  const previous = { pruning: afterSendWithoutPrune(last) };
  const inventory = { objects: [item('a')], deletions: 0 };
  const send = { fn: 'f', sender: 's', target: {}, objects: [], options: { prune: true }, inventory, previous };
  const { pruning } = await new Pruner().send('default.m', send, async () => ({ delivery: {}, state: previous }));
  expect(pruning.state).toBe(state);
});

test('an incomplete run that sends the objects again ends their wait, and changes no hold', () => {
  const present = [item('a')];
  const { next: settling } = judge(present);
  const afterRun = (last, objects) => afterIncompleteRun(last, judge(present, { last, objects, now: 1000 }));
  expect(removed(judge(present, { last: afterRun(settling, []), now: 2000 }))).toEqual(['a']);
  expect(removed(judge(present, { last: afterRun(settling, present), now: 2000 }))).toEqual([]);
  expect(afterRun({}, [])).toEqual({});
  const { next: held } = judge(present, { last: { unsure: true } });
  expect(afterRun(held, present)).toEqual(held);
});

test('G8: an object that is sent with its namespace missing, or with one too many, is not deleted', () => {
  const role = { ...namespace('reader'), apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' };
  const present = [item('a'), role, item('moved')];
  const objects = [
    { ...item('a'), metadata: { name: 'a' } },
    { ...role, metadata: { name: 'reader', namespace: 'shop' } },
    item('moved', {}, 'elsewhere'),
  ];
  expect(removed(settled(present, { objects }))).toEqual(['moved']);
});

test('G8: without a release, only unsent objects that it created are deleted, and never more than the limit', () => {
  const anyItem = fc.record({
    name: fc.constantFrom(...'abcdef'),
    origin: fc.constantFrom('created', 'created', 'adopted', 'theirs', 'shared'),
    sent: fc.boolean(),
  });
  holds(fc.uniqueArray(anyItem, { selector: ({ name }) => name }), fc.nat(3), (items, deletions) => {
    const present = items.map(({ name, origin }) => item(name, { origin }));
    const objects = items.filter(({ sent }) => sent).map(({ name }) => item(name));
    const due = items.filter(({ origin, sent }) => origin === 'created' && !sent).map(({ name }) => name);
    const verdict = settled(present, { objects, inventory: { deletions } });
    expect(removed(verdict)).toEqual(due.length + deletions <= 2 ? due : []);
  });
});

test("a Namespace is deleted only with 'All', and not while it has something that stays; a CRD never is", () => {
  const crd = { ...namespace('crd'), apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
  const present = [crd, namespace('shop'), namespace('empty'), namespace('needed'), item('a', { origin: 'adopted' })];
  const objects = [item('new', {}, 'needed')];
  expect(removed(settled(present, { objects }))).toEqual([]);
  expect(removed(settled(present, { objects, options: { prune: 'All' } }))).toEqual(['empty']);
});

test.each([
  ['restored from a backup', [item('a')], { inventory: { hubRestored: true } }],
  ['an earlier MemberCluster', [item('a', { inherited: true })], {}],
  ['exceed the pruneLimit of 2', THREE, {}],
  ['no record says', [item('a')], { last: { unsure: true } }],
])('G15: deletions are held, and the cause is named: %s', (cause, present, facts) => {
  const verdict = judge(present, facts);
  expect(verdict.progress).toMatchObject({ state: 'Held', message: expect.stringContaining(cause) });
  expect(removed(settled(present, facts))).toEqual([]);
});

test('a hold outlasts a higher limit and an unknown inventory, and ends when the objects are sent again', () => {
  const { next: last } = judge(THREE);
  expect(judge(THREE, { last, options: { prune: true, pruneLimit: 99 } }).progress.state).toBe('Held');
  expect(judge(THREE, { last, inventory: { problem: 'no room' } }).next.held).toEqual(last.held);
  expect(judge(THREE, { last, objects: THREE })).toEqual({ next: {} });
});

test('a token releases exactly its own hold, also when part of it is done', () => {
  const { next: last } = judge(THREE);
  const { token } = last.held;
  const tokens = ['another', token];
  expect(judge(THREE, { last, tokens }).remove).toMatchObject({ release: token, objects: THREE });
  const released = { token, ids: ['a'] };
  expect(removed(judge(THREE.slice(1), { last, tokens, inventory: { released } }))).toEqual(['b', 'c']);
  expect(removed(judge([...THREE, item('d')], { last, tokens }))).toEqual([]);
  expect(removed(judge(THREE, { last: judge(THREE, { now: 5 }).next, tokens }))).toEqual([]);
  expect(removed(judge(THREE, { last, tokens, away: true }))).toEqual([]);
});

test.each([
  [{ prune: 'yes' }, "prune must be true, false or 'All'"],
  [{ prune: true, pruneLimit: 1.5 }, 'whole number'],
  [{ pruneLimit: 5 }, 'without prune'],
  [{ prune: true, remove: { objects: [], limit: 1 } }, 'either prune or remove'],
  [{ prune: true, letGo: [item('a')] }, 'either prune or letGo'],
])('%j is refused', (options, message) => {
  expect(() => checkPruneOptions(options)).toThrow(message);
});
