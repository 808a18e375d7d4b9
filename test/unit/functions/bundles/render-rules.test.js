import fc from 'fast-check';
import { BoundedCache } from '../../../../dist/functions/bundles/render/bounded-cache.js';
import { render } from '../../../../dist/functions/bundles/render/index.js';
import { holds } from '../../../support/properties.js';
import { configMap, inline, load, member, object, objectsFor, renderedFor, where } from './templates.js';

const target = { kind: 'Widget' };
const widget = (spec) => object('example.com/v1', 'Widget', 'w', 'default', { spec });
const patching = (spec, ...patch) => ({ manifests: inline(widget(spec)), rules: [{ target, patch }] });
const add = (path, value) => ({ op: 'add', path, value });
const computed = (path, expression) => ({ op: 'add', path, expression });

test('an expression reads the member', async () => {
  const loaded = await load(patching({}, computed('/spec', 'cluster')));
  const { metadata } = member({ region: 'eu' });
  const { objects } = render(loaded, { metadata: { ...metadata, uid: 'x' }, status: { version: 'v1.34.3' } });
  expect(objects[0].object.spec).toEqual({ ...metadata, annotations: {}, version: 'v1.34.3' });
});

test('every operation works, in order, and keeps large integers', async () => {
  const large = 9007199254740993n;
  const template = patching(
    { list: ['a', 'c'], nested: { large }, gone: 1, 'a/b~': 1 },
    ...[add('/spec/list/1', 'b'), add('/spec/list/-', 'd'), { op: 'remove', path: '/spec/gone' }],
    ...[
      { op: 'copy', from: '/spec/nested', path: '/spec/copy' },
      { op: 'move', from: '/spec/nested', path: '/spec/moved' },
    ],
    ...[{ op: 'test', path: '/spec/copy', value: { large } }, add('/spec/copy/constructor', false)],
    { op: 'replace', path: '/spec/a~1b~0', expression: 'null' },
  );
  expect((await objectsFor(template))[0].spec).toEqual({
    list: ['a', 'b', 'c', 'd'],
    copy: { large, constructor: false },
    moved: { large },
    'a/b~': null,
  });
});

test.each([
  [add('/spec/none/a', 1), 'rules[0].patch[0] on Widget default/w: there is no /spec/none: add that first'],
  [add('/spec/list/5', 1), 'give an index up to 1'],
  [add('/spec/list/', 1), 'give an index up to 1'],
  [add('/spec/list/0/a', 1), 'is not a map or a list'],
  [{ op: 'remove', path: '/spec/toString' }, 'there is no /spec/toString'],
  [{ op: 'replace', path: '/spec/list/length', value: 0 }, 'there is no /spec/list/length'],
  [{ op: 'test', path: '/spec/list', value: [] }, 'has another value'],
  [{ op: 'move', from: '/spec', path: '/spec/a' }, 'into itself'],
  [{ op: 'add', path: '/spec/a' }, 'needs either value or expression'],
  [add('/metadata/namespace', 'other'), 'cannot change'],
  [add('/metadata', { name: 'other', namespace: 'default' }), 'cannot change'],
  [add('/metadata/finalizers', []), 'only labels and annotations'],
  [add('/metadata/labels', { a: 1 }), 'must be text'],
  [add('/__proto__/polluted', 1), 'cannot have the key __proto__'],
  [add('/constructor/prototype/polluted', 1), 'there is no /constructor/prototype'],
  [computed('/spec/a', 'cluster.lables'), 'rules[0].patch[0].expression: cluster has no field lables'],
])('a patch that is wrong for every member fails the template: %j', async (operation, expected) => {
  await expect(load(patching({ list: [1] }, operation))).rejects.toMatchObject({
    name: 'TemplateError',
    message: expect.stringContaining(expected),
  });
  expect({}.polluted).toBeUndefined();
});

test('copies cannot grow an object without bound', async () => {
  const copies = Array.from({ length: 64 }, (_, index) => ({ op: 'copy', from: '/spec', path: `/spec/a${index}` }));
  await expect(load(patching({ a: 'x'.repeat(1000) }, ...copies))).rejects.toThrow('add more than 1.5 MiB');
});

test.each([
  [{ target: { kind: 'Job' } }, 'rules[0]: its target matches no object. The manifests have no Job'],
  [{ target: { ...target, name: 'other' } }, 'The manifests have Widget default/w'],
  [{ target: { ...target, group: '' } }, 'matches no object'],
  [{ target: { ...target, namespace: 'other' } }, 'matches no object'],
  [{ target: { ...target, selector: { matchLabels: { a: 'b' } } } }, 'matches no object'],
  [{ target: { kind: 'PersistentVolumeClaim' }, recreate: true }, 'is never recreated'],
  [{ target, healthy: 'self.status ==' }, 'rules[0].healthy'],
  [{ target, failed: 'status.failed' }, 'rules[0].failed: Unknown variable'],
  [{ target: { kind: 'Secret' }, patch: [add('/stringData', { a: 'b' })] }, 'Secret a/b has data'],
])('a wrong rule fails the template: %j', async (rule, expected) => {
  const manifests = inline(widget({}), object('v1', 'PersistentVolumeClaim', 'data'));
  const secrets = [{ from: 'a', namespace: 'a', name: 'b' }];
  await expect(load({ manifests, secrets, rules: [rule] })).rejects.toThrow(expected);
});

test('an expression cannot put data into a Secret, or rename an object', async () => {
  const secrets = [{ from: 'a', namespace: 'a', name: 'b' }];
  const withPatch = (...patch) => objectsFor({ secrets, rules: [{ target: { kind: 'Secret' }, patch }] });
  await expect(withPatch(computed('/data', "{'a': cluster.name}"))).rejects.toThrow('has data');
  await expect(withPatch(computed('/metadata', "{'name': 'b', 'namespace': 'c'}"))).rejects.toThrow('cannot change');
});

test('an error in an expression fails only the members that need its value', async () => {
  const template = patching({}, computed('/spec/region', 'cluster.labels.region'));
  template.rules.push({ target, omit: true, ...where({ size: 'small' }) });
  expect(await objectsFor(template, { region: 'eu' })).toEqual([widget({ region: 'eu' })]);
  expect(await objectsFor(template, { size: 'small' })).toEqual([]);
  await expect(objectsFor(template, {})).rejects.toMatchObject({
    name: 'RenderError',
    message: 'rules[0].patch[0].expression: cluster.labels.region is not set',
  });
});

test('a later rule overrides an earlier one, and the paths of keep add up', async () => {
  const template = {
    manifests: inline(object('example.com/v1', 'Widget', 'w', 'shop')),
    rules: [
      { target, omit: true, keep: ['/a'], recreate: true, drift: 'Exact', healthy: 'true', failed: 'false', stage: 5 },
      { target, omit: false, keep: ['/a', '/b'], healthy: 'self.ok', ...where({ wanted: 'yes' }) },
      { target, recreate: false, drift: 'Repair', stage: 60, ...where({ careful: 'yes' }) },
    ],
  };
  const rules = { keep: ['/a', '/b'], health: { healthy: 'self.ok', failed: 'false' } };
  expect(await renderedFor(template, {})).toEqual([]);
  const [namespace, early] = await renderedFor(template, { wanted: 'yes' });
  expect([namespace.stage, early.stage, early.rules]).toEqual([5, 5, { ...rules, recreate: true, drift: 'Exact' }]);
  const [, late] = await renderedFor(template, { wanted: 'yes', careful: 'yes' });
  expect([late.stage, late.rules]).toEqual([60, rules]);
});

test('members get the very same frozen value exactly if their results are equal', async () => {
  const template = {
    manifests: [...inline(configMap('plain'), configMap('site')), { object: widget({}), ...where({ a: 'x' }) }],
    rules: [
      { target: { kind: 'ConfigMap', name: 'site' }, patch: [computed('/data/b', "cluster.labels.?b.orValue('x')")] },
      { target: { kind: 'ConfigMap', name: 'site' }, patch: [add('/data/b', 'y')], ...where({ c: 'x' }) },
      { target, patch: [computed('/spec/c', "cluster.labels.?c.orValue('')")] },
    ],
  };
  const loaded = await load(template);
  expect(await load(JSON.parse(JSON.stringify(template)))).toBe(loaded);
  expect(Object.isFrozen(template.manifests[0].object.data)).toBe(false);
  const labels = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('x', 'y'));
  holds(labels, labels, (one, other) => {
    const [first, second] = [render(loaded, member(one, 'one')), render(loaded, member(other, 'other'))];
    expect(first === second).toBe(JSON.stringify(first) === JSON.stringify(second));
    expect(first.objects[0]).toBe(second.objects[0]);
    expect([first.objects, first.objects[1].object.data, first.objects[1].rules].every(Object.isFrozen)).toBe(true);
  });
});

test('templates that differ only past 53 bits are not taken for each other', async () => {
  for (const large of [9007199254740992n, 9007199254740993n])
    expect(await objectsFor({ manifests: inline(widget({ large })) })).toEqual([widget({ large })]);
});

test('a cache drops what was used longest ago, once it is over its weight', () => {
  const cache = new BoundedCache(10);
  for (const key of ['a', 'b', 'a', 'c']) cache.intern(key, key, 4);
  expect(['a', 'b', 'c'].map((key) => cache.get(key))).toEqual(['a', undefined, 'c']);
});
