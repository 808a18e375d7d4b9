import { sendingRuleOf, noteOf } from '../../../../dist/functions/fan-out/sending-rules.js';
import { keyOf } from '../../../../dist/functions/fan-out/selection.js';
import { pruningVerdict } from '../../../../dist/functions/fan-out/verdict.js';

const propagation = ({ uid = 'first', ...spec } = {}) => ({
  metadata: { name: 'p', uid },
  spec: {
    namespaceSelector: {},
    resources: [{ apiVersion: 'v1', kind: 'ConfigMap', selector: {} }],
    prune: 'All',
    pruneLimit: 2,
    ...spec,
  },
});
const noteFrom = (spec) => noteOf([sendingRuleOf(propagation(spec), 'ConfigMap')]);
const copy = (name, fields) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'shop', labels: {} },
  id: name,
  origin: 'created',
  note: noteFrom(),
  inherited: false,
  ...fields,
});

/** The verdict on a member with one copy that is not sent any more, unless the arguments say otherwise. */
const verdictOn = ({ objects = [copy('a')], deletions = 0, released, ...facts } = {}) =>
  pruningVerdict({
    propagations: [propagation()],
    wanted: new Set(),
    unserved: new Set(),
    heldBefore: false,
    inventory: { objects, deletions, released },
    ...facts,
  });

test('deletions go ahead up to the limit, which counts those of the last hour', () => {
  const going = { action: 'delete', limit: 2, released: false, suspended: [] };
  expect(verdictOn({ objects: [copy('a'), copy('b')] })).toMatchObject({
    ...going,
    objects: [{ id: 'a' }, { id: 'b' }],
  });
  expect(verdictOn({ deletions: 1 })).toMatchObject(going);
});

const edit = { propagations: [propagation({ namespaceSelector: { matchLabels: { tier: 'gold' } } })] };
const inherited = { objects: [copy('a', { inherited: true })] };

describe.each([
  ['an edited selector', edit, 'PropagationEdited'],
  ['a recreated Propagation', { propagations: [propagation({ uid: 'second' })] }, 'PropagationEdited'],
  [
    'pruning that was just turned on',
    { objects: [copy('a', { note: noteFrom({ prune: 'None' }) })] },
    'PropagationEdited',
  ],
  ['a recreated MemberCluster', inherited, 'MemberRecreated'],
  ['one object too many', { objects: ['a', 'b', 'c'].map((name) => copy(name)) }, 'OverLimit'],
  ['a limit that is used up', { deletions: 2 }, 'OverLimit'],
  ['a limit that was just raised', { deletions: 2, propagations: [propagation({ pruneLimit: 9 })] }, 'OverLimit'],
  ['a limit that was just lowered', { propagations: [propagation({ pruneLimit: 0 })] }, 'OverLimit'],
  ['an earlier hold', { heldBefore: true }, 'HeldBefore'],
  ['all causes at once', { ...edit, ...inherited, deletions: 2, heldBefore: true }, 'PropagationEdited'],
  ['all causes but an edit', { ...inherited, deletions: 2, heldBefore: true }, 'MemberRecreated'],
  ['an earlier hold and the limit', { deletions: 2, heldBefore: true }, 'OverLimit'],
])('with %s', (_, facts, reason) => {
  test(`deletions are held as ${reason}`, () => {
    const edited = reason === 'PropagationEdited' ? ['p'] : [];
    expect(verdictOn(facts)).toMatchObject({ action: 'hold', reason, edited });
  });

  test("only the hold's own token releases them", () => {
    const { token } = verdictOn(facts);
    expect(verdictOn({ ...facts, release: token })).toMatchObject({ action: 'delete', released: true, token });
    expect(verdictOn({ ...facts, release: 'wrong' })).toMatchObject({ action: 'hold', token });
  });
});

test("another Propagation's suspended deletions hold nothing, and stay suspended", () => {
  const note = noteOf([sendingRuleOf({ ...propagation(), metadata: { name: 'gone', uid: 'u' } }, 'ConfigMap')]);
  const objects = [copy('a'), copy('b', { note })];
  expect(verdictOn({ objects, heldBefore: ['gone'] })).toMatchObject({ action: 'delete', suspended: ['gone'] });
  expect(verdictOn({ objects, heldBefore: ['p'] })).toMatchObject({ reason: 'HeldBefore', suspended: [] });
});

test('a token does not depend on the order of the inventory', () => {
  const tokenOf = (...names) => verdictOn({ objects: names.map((name) => copy(name)), heldBefore: true }).token;
  expect(tokenOf('a', 'b')).toBe(tokenOf('b', 'a'));
  expect(tokenOf('a', 'b')).not.toBe(tokenOf('a', 'c'));
});

test.each([
  ['is still wanted', { wanted: new Set([keyOf(copy('a'))]), heldBefore: true }, false],
  ['was adopted', { objects: [copy('a', { origin: 'adopted' })] }, false],
  ['another function sends too', { objects: [copy('a'), copy('a', { origin: 'shared', note: undefined })] }, false],
  ['has an unreadable note', { objects: [copy('a', { note: '{' })] }, false],
  ['has lost its Propagation', { propagations: [] }, false],
  ['has lost its Propagation during a hold', { propagations: [], heldBefore: true }, true],
  ['is not pruned any more during a hold', { propagations: [propagation({ prune: 'None' })], heldBefore: true }, true],
  [
    'is left over after a release',
    { propagations: [], heldBefore: true, release: 't', released: { token: 't', ids: ['b'] } },
    false,
  ],
  ['is of a kind that the hub does not serve', { unserved: new Set(['ConfigMap']) }, true],
])('an object that %s stays', (_, facts, suspended) => {
  expect(verdictOn(facts)).toEqual({ action: 'none', suspended: suspended ? ['p'] : [], blocked: expect.any(Array) });
});
