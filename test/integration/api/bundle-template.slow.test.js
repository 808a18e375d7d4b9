import { parseBundle } from '../../../dist/src/install/pack/bundle-spec.js';
import { useStack } from '../../support/stack.js';

const stack = useStack({ propagation: false });

const bundleOf = (template) => ({
  apiVersion: 'clusterbus.io/v1alpha1',
  kind: 'FleetBundle',
  metadata: { name: 'x' },
  spec: { clusterNamespaces: ['fleet'], template },
});
const tryOnHub = (template) =>
  stack.hub.post('/apis/clusterbus.io/v1alpha1/fleetbundles?dryRun=All&fieldValidation=Strict', bundleOf(template));
const tryWithoutHub = (template) => parseBundle({ manifest: bundleOf(template), where: 'x.yaml:1' });

const core = (kind, metadata, rest) => ({ apiVersion: 'v1', kind, metadata, ...rest });
const objects = (...all) => ({ manifests: all.map((object) => ({ object })) });
const patch = (operation) => ({ rules: [{ target: { kind: 'ConfigMap' }, patch: [operation] }] });
const map = core('ConfigMap', { name: 'a', namespace: 'b' });
const secret = core('Secret', { name: 'a' }, { stringData: { password: 'hunter2' } });
const reference = { from: 'a', namespace: 'b', name: 'c' };

test.each([
  ['an entry with nothing', { manifests: [{}] }, 'give either object or content'],
  ['an object without a kind', objects({ apiVersion: 'v1', metadata: { name: 'a' } }), 'object.kind'],
  ['an object without a name', objects(core('ConfigMap', {})), 'needs metadata.name'],
  ['our namespace', objects(core('Namespace', { name: 'clusterbus-system' })), 'is reserved'],
  ['an object in our namespace', objects(core('Pod', { name: 'a', namespace: 'clusterbus-system' })), 'is reserved'],
  ['a Secret for our namespace', { secrets: [{ ...reference, namespace: 'clusterbus-system' }] }, 'is reserved'],
  ['a Secret with stringData', objects(secret), 'name it in secrets'],
  ['a Secret with data', objects(core('Secret', { name: 'a' }, { data: { a: 'hunter2' } })), 'name it in secrets'],
  ['a Secret in a List', objects(core('List', {}, { items: [map, secret] })), 'name it in secrets'],
  ['a Secret twice', { secrets: [reference, { ...reference, from: 'other' }] }, 'same namespace and name'],
  ['add without a value', patch({ op: 'add', path: '/a' }), 'either value or expression'],
  ['a value and an expression', patch({ op: 'add', path: '/a', value: 1, expression: '1' }), 'either value or'],
  ['remove with a value', patch({ op: 'remove', path: '/a', value: {} }), 'either value or expression'],
  ['copy without from', patch({ op: 'copy', path: '/a' }), 'give from'],
  ['a new name', patch({ op: 'replace', path: '/metadata/name', value: 'b' }), 'cannot change'],
  ['a kind that is moved away', patch({ op: 'move', from: '/kind', path: '/a' }), 'cannot change'],
  ['a recreated claim', { rules: [{ target: { kind: 'PersistentVolumeClaim' }, recreate: true }] }, 'never recreated'],
])('the API server refuses %s, and so does a command that has no hub', async (_, template, advice) => {
  for (const attempt of [tryOnHub, tryWithoutHub]) {
    const { message } = await attempt(template).catch((error) => error);
    expect(message).toContain(advice);
    expect(message).not.toContain('hunter2');
  }
});

const named = (count) => Array.from({ length: count }, (_, index) => core('ConfigMap', { name: `a${index}` }));

test.each([
  ['a Secret without data', objects(core('Secret', { name: 'a' }, { type: 'Opaque' }))],
  ['any data in a custom kind', objects({ ...secret, apiVersion: 'example.com/v1', data: [1, { a: 'b' }] })],
  [
    'a value of any type',
    { rules: [false, 0, '', [], {}].flatMap((value) => patch({ op: 'add', path: '/a', value }).rules) },
  ],
  ['a test of the name', patch({ op: 'test', path: '/metadata/name', expression: 'cluster.name' })],
  [
    'a custom kind named Namespace',
    { rules: [{ target: { kind: 'Namespace', group: 'example.com' }, recreate: true }] },
  ],
  ['the most objects', objects(...named(255), core('List', {}, { items: named(256) }))],
])('both take %s, and the hub stores it as it is', async (_, template) => {
  expect((await tryOnHub(template)).spec.template).toMatchObject(template);
  expect((await tryWithoutHub(template)).template).toMatchObject(template);
});
