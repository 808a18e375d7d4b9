import { hash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { render } from '../../../../dist/functions/bundles/render/index.js';
import { writeBundleContent } from '../../../../dist/src/api/bundle-content-format.js';
import { configMap, inline, load, member, object, objectsFor, renderedFor, where } from './templates.js';

const RBAC = 'rbac.authorization.k8s.io/v1';
const crd = (kind, scope) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${kind.toLowerCase()}s.example.com`, undefined, {
    spec: { group: 'example.com', scope, names: { kind } },
  });
const many = (count, make) => Array.from({ length: count }, (_, index) => make(`n${index}`));

test('an aggregated ClusterRole comes after the roles that feed it, so that it goes before them', async () => {
  const aggregated = { ...object(RBAC, 'ClusterRole', 'all'), aggregationRule: { clusterRoleSelectors: [{}] } };
  const rendered = await renderedFor({ manifests: inline(aggregated, object(RBAC, 'ClusterRole', 'part')) });
  expect(rendered.map(({ stage, object }) => `${stage} ${object.metadata.name}`)).toEqual(['20 part', '21 all']);
});

test('objects come in stages, after the namespaces that they need', async () => {
  const template = {
    manifests: inline(
      object('example.com/v1', 'Deployment', 'custom', 'kube-system'),
      object('apiregistration.k8s.io/v1', 'APIService', 'api'),
      object('apps/v1', 'Deployment', 'web', 'shop'),
      object('v1', 'Service', 'web', 'own'),
      object(RBAC, 'ClusterRole', 'system:reader'),
      object('v1', 'Namespace', 'own'),
      crd('Widget', 'Cluster'),
    ),
    secrets: [{ from: 'wildcard', namespace: 'edge', name: 'tls' }],
  };
  const rendered = await renderedFor(template);
  expect(rendered.map(({ stage, object, implied }) => `${stage} ${object.metadata.name}${implied ? '?' : ''}`)).toEqual(
    [
      ...['10 shop?', '10 edge?', '10 own', '10 widgets.example.com', '20 system:reader', '20 tls'],
      ...['30 web', '30 web', '40 api', '50 custom'],
    ],
  );
  expect(rendered[5]).toEqual({
    object: object('v1', 'Secret', 'tls', 'edge'),
    stage: 20,
    rules: { health: {}, secret: { namespace: 'clusterbus-system', name: 'wildcard' } },
  });
  expect((await load({ manifests: inline(configMap('a', {}, 'shop')) })).kinds).toEqual(['ConfigMap', 'Namespace']);
});

test('a manifest as tools save it gives the same object as a clean one', async () => {
  const metadata = {
    ...{ name: 'a', namespace: '', labels: null, creationTimestamp: null, uid: 'x', resourceVersion: '7' },
    annotations: { empty: null, 'kubectl.kubernetes.io/last-applied-configuration': '{}' },
  };
  const saved = { apiVersion: 'v1', kind: 'SecretList', items: [{ metadata, data: null, status: {} }] };
  const list = { apiVersion: 'v1', kind: 'List', items: [saved, { apiVersion: 'v1', kind: 'List', items: null }] };
  expect(await objectsFor({ manifests: inline(list) })).toEqual([
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a', namespace: 'default', annotations: { empty: '' } } },
  ]);
});

test('scope follows Kubernetes and the CRDs of the template, and is otherwise taken as written', async () => {
  const custom = (kind, namespace) => object('example.com/v1', kind, 'a', namespace);
  const objects = await objectsFor({
    manifests: inline(
      ...[object(RBAC, 'ClusterRole', 'a', 'stray'), custom('Global', 'stray'), custom('Local'), custom('Unknown')],
      ...[crd('Global', 'Cluster'), crd('Local', 'Namespaced')],
    ),
  });
  expect(objects.slice(2)).toEqual([
    object(RBAC, 'ClusterRole', 'a'),
    custom('Global'),
    custom('Local', 'default'),
    custom('Unknown'),
  ]);
});

test.each([
  ['our namespace', [object('v1', 'Namespace', 'clusterbus-system')], 'is reserved'],
  ['an object in it', [configMap('a', {}, 'clusterbus-system')], 'manifests[0]: ConfigMap clusterbus-system/a'],
  ['a Secret with data', [object('v1', 'Secret', 'a', 'b', { stringData: { a: 'hunter2' } })], 'Secret b/a has data'],
  ['an object twice', [configMap('a'), object('v1', 'ConfigMap', 'a')], 'in both manifests[0] and manifests[1]'],
  ['two versions of one object', ['v1', 'v2'].map((v) => object(`autoscaling/${v}`, 'A', 'a')), 'in both'],
  ['no name', [{ ...configMap('a'), metadata: { generateName: 'a' } }], 'needs a metadata.name'],
  ['a misspelt field', [{ ...configMap('a'), metadata: { name: 'a', lables: {} } }], 'has no field "lables"'],
  ['a number as a label', [{ ...configMap('a'), metadata: { name: 'a', labels: { v: 1 } } }], 'put it in quotes'],
  ['a huge object', [configMap('a', { a: 'x'.repeat(1.6e6) })], 'larger than 1.5 MiB'],
  ['too many objects', many(2001, configMap), 'more than 2000 objects'],
  ['too many kinds', many(101, (name) => object(`${name}.example.com/v1`, 'A', 'a')), 'more than 100 kinds'],
  ['too many bytes', many(12, (name) => configMap(name, { a: 'x'.repeat(1.5e6) })), 'more than 16 MiB'],
])('a template with %s is wrong for every member', async (_, objects, expected) => {
  const error = await load({ manifests: inline(...objects) }).catch((thrown) => thrown);
  expect(error).toMatchObject({ name: 'TemplateError', message: expect.stringContaining(expected) });
  expect(error.message).not.toContain('hunter2');
});

test('an object in two entries fails only the members that both select', async () => {
  const manifests = [
    { object: configMap('a', { size: 'large' }), ...where({ size: 'large' }) },
    { object: configMap('a', { region: 'eu' }, 'default'), ...where({ region: 'eu' }) },
  ];
  expect(await objectsFor({ manifests }, {})).toEqual([]);
  expect(await objectsFor({ manifests }, { region: 'eu' })).toEqual([manifests[1].object]);
  await expect(objectsFor({ manifests }, { region: 'eu', size: 'large' })).rejects.toMatchObject({
    name: 'RenderError',
    message: expect.stringContaining('which both select this member'),
  });
});

describe('a BundleContent', () => {
  const naming = ({ metadata }) => ({ manifests: [{ content: metadata.name }] });
  const holding = (gzip) => ({
    metadata: { name: `sha256-${hash('sha256', gzip)}` },
    spec: { data: gzip.toString('base64') },
  });

  test('gives every value exactly', async () => {
    const spec = {
      large: 9007199254740993n,
      text: '{{ a }} ${b} \u0000 \u{1f600}',
      none: null,
      ...JSON.parse('{"__proto__":1}'),
    };
    const written = object('example.com/v1', 'Widget', 'a', undefined, { spec });
    const content = await writeBundleContent([written]);
    const [{ object: read }] = render(await load(naming(content), content), member()).objects;
    expect(Object.entries(read.spec).sort()).toEqual(Object.entries(spec).sort());
  });

  test('has the same bytes on every machine and in every release, whatever the order of keys', async () => {
    const { metadata } = await writeBundleContent([{ kind: 'A', apiVersion: 'v1', data: 'abc'.repeat(1000) }]);
    expect(metadata.name).toBe('sha256-07fe14a578b6beebff4a16181c9ce9f9e9e23af96b41813dc9dbfc0a013525f6');
  });

  test('that is missing fails the template until it is there', async () => {
    const content = await writeBundleContent([configMap('late')]);
    await expect(load(naming(content))).rejects.toMatchObject({ reason: 'ContentMissing' });
    expect((await load(naming(content), content)).kinds).toEqual(['ConfigMap']);
  });

  test.each([
    ['is not the digest', { ...holding(gzipSync('[]')), spec: holding(gzipSync('[ ]')).spec }],
    ['is not gzip', holding(Buffer.from('[]'))],
    ['inflates to more than 4 MiB', holding(gzipSync(Buffer.alloc(5e6)))],
    ['too many values', holding(gzipSync(`[${'0,'.repeat(300_000)}0]`))],
    ['nested too deeply', holding(gzipSync('['.repeat(5000) + ']'.repeat(5000)))],
    ['is not a JSON array', holding(gzipSync('{"hunter2'))],
    ['not a Kubernetes object', holding(gzipSync('[null]'))],
  ])('is refused: %s', async (expected, content) => {
    await expect(load(naming(content), content)).rejects.toThrow(expected);
  });
});
