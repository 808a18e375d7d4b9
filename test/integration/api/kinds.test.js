import { cp, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { defineKind } from 'clusterbus';
import fc from 'fast-check';
import { z } from 'zod';
import { allCrds, crdOf } from '../../../dist/src/api/crds.js';
import { ownEndpoint } from '../../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../../dist/src/platform/kube/kube.js';
import { launch, resultOf } from '../../support/command.js';
import { useStack } from '../../support/stack.js';
import { until } from '../../support/until.js';

const stack = useStack({ propagation: false });
const API = '/apis/clusterbus.io/v1alpha1';
const MEMBERS = `${API}/namespaces/default/memberclusters`;
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

const object = (kind, spec) => ({ apiVersion: 'clusterbus.io/v1alpha1', kind, metadata: { generateName: 'x-' }, spec });
const member = (spec) => stack.hub.post(MEMBERS, object('MemberCluster', spec));
const propagation = (spec) => stack.hub.post(`${API}/propagations`, object('Propagation', spec));

describe('the API server refuses a wrong MemberCluster, and says what to do', () => {
  test.each([
    [undefined, 'Give exactly one driver block: local, imported, agent'],
    [{}, 'no driver is set: add one of local, imported, agent, hosted, gke, aks, custom'],
    [{ local: null }, 'for example "imported: {}"'],
    [{ local: {}, imported: {} }, 'more than one driver is set: keep exactly one of'],
    [{ hosted: { version: 'v1.34.3' } }, 'needs a deletionPolicy: set Delete'],
    [{ gke: {} }, 'spec.gke.project: Required'],
    [{ custom: { driver: 'metal' } }, 'needs a deletionPolicy: set Delete'],
    [{ custom: { driver: 'local' }, deletionPolicy: 'Delete' }, 'use its own block'],
    [{ imported: { kubeconfigSecretRef: { name: 'other/secret' } } }, 'kubeconfigSecretRef.name'],
  ])('%j', async (spec, advice) => {
    await expect(member(spec)).rejects.toThrow(advice);
  });

  test.each([
    [{ local: {} }, { local: null, agent: {} }],
    [{ custom: { driver: 'a' }, deletionPolicy: 'Delete' }, { custom: { driver: 'b' } }],
  ])('a driver changed from %j', async (spec, change) => {
    const path = `${MEMBERS}/${(await member(spec)).metadata.name}`;
    await expect(stack.hub.patch(path, { spec: change })).rejects.toThrow(
      'the driver cannot change: delete this MemberCluster and create another',
    );
    const allowed = { paused: true, deletionPolicy: 'Orphan' };
    expect((await stack.hub.patch(path, { spec: allowed })).spec).toEqual({ ...spec, ...allowed });
  });
});

test('a MemberCluster gets its defaults, and keeps the config of any driver', async () => {
  const { spec } = await member({ imported: { kubeconfigSecretRef: { name: 'a.b' } } });
  expect(spec).toEqual({ imported: { kubeconfigSecretRef: { name: 'a.b', key: 'value' } }, paused: false });
  const block = { custom: { driver: 'metal', config: { racks: [1] } } };
  expect((await member({ ...block, deletionPolicy: 'Orphan' })).spec).toMatchObject(block);
});

test('writers append conditions to a new object without a conflict, and no type is there twice', async () => {
  const path = `${MEMBERS}/${(await member({ agent: {} })).metadata.name}/status?fieldValidation=Strict`;
  const condition = { status: 'True', reason: 'Yes', message: '', lastTransitionTime: '2026-01-01T00:00:00.000Z' };
  const append = (type) =>
    stack.hub.patch(path, [{ op: 'add', path: '/status/conditions/-', value: { type, ...condition } }]);
  await Promise.all(['Ready', 'Synced'].map(append));
  expect((await stack.hub.get(path)).status.conditions.map(({ type }) => type).sort()).toEqual(['Ready', 'Synced']);
  await expect(append('Ready')).rejects.toThrow('Duplicate value');
});

describe('server-side apply, whose body the API server reads as YAML, stores exactly what was given', () => {
  /** A custom driver's config may be any JSON. */
  async function applied(config) {
    const kube = new Kube(ownEndpoint({ kubeconfig: stack.env.KUBECONFIG }));
    const spec = { custom: { driver: 'metal', config }, deletionPolicy: 'Orphan' };
    const manifest = { ...object('MemberCluster', spec), metadata: { name: 'exact', namespace: 'default' } };
    await kube.apply(manifest, { manager: 'test' }).finally(() => kube.close());
    return (await stack.hub.get(`${MEMBERS}/exact`)).spec.custom.config;
  }

  test.each([
    ['U+0085', { text: 'a\u0085b' }],
    ['spaces beside U+2028 and U+2029', { text: 'a \u2028 b \u2029 c' }],
    ['U+007F, U+009F, U+FEFF and U+FFFF', { 'key\u007f': '\u009f\ufeff\uffff' }],
    ['a key of over 1,024 characters', { ['k'.repeat(1100)]: 'v'.repeat(1100), ['\u0085'.repeat(200)]: 1 }],
    ['words and numbers that YAML has other readings of', { '<<': ['no', '~', '0x1f', 1e21, 1.5e-9, 2 ** 53 - 1] }],
  ])('%s', async (_, config) => {
    expect(await applied(config)).toEqual(config);
  });

  test('every character of the basic plane, between spaces', async () => {
    const codes = Array.from({ length: 0x10000 }, (_, code) => code).filter((code) => code < 0xd800 || code > 0xdfff);
    const text = codes.map((code) => String.fromCharCode(code)).join(' ');
    expect((await applied({ text })).text === text).toBe(true);
  });

  test('any text', async () => {
    const text = fc.string({ unit: 'binary' });
    const texts = fc.array(fc.dictionary(text, text, { noNullPrototype: true }), { minLength: 10 });
    const exact = async (list) => expect(await applied({ list })).toEqual({ list });
    await fc.assert(fc.asyncProperty(texts, exact), { seed: 20261231, numRuns: 10 });
  });
});

test('an empty Propagation selects all, adopts nothing and prunes nothing', async () => {
  expect((await propagation({})).spec).toEqual({
    ...{ clusterSelector: {}, clusterNamespaces: [], namespaceSelector: {}, resources: [] },
    ...{ adopt: false, prune: 'None', pruneLimit: 20, onRemoval: 'Orphan', drift: 'Repair' },
  });
});

test('a Propagation takes any legal selector', async () => {
  const selector = {
    matchLabels: { 'example.com/Team_1': '', a: 'B.c' },
    matchExpressions: [
      { key: 'tier', operator: 'NotIn', values: ['edge'] },
      { key: 'kubernetes.io/metadata.name', operator: 'Exists' },
    ],
  };
  const resources = [{ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'RoleBinding', selector }];
  const spec = { clusterSelector: selector, namespaceSelector: selector, clusterNamespaces: ['fleet'], resources };
  expect((await propagation(spec)).spec).toMatchObject(spec);
});

test.each([
  [undefined, 'spec is missing'],
  [{ resources: [{ apiVersion: 'v1', kind: 'ConfigMap' }] }, 'list in clusterNamespaces'],
  [{ clusterSelector: { matchLabels: { 'a b': 'c' } } }, 'must be a label key'],
  [{ clusterSelector: { matchExpressions: [{ key: 'a', operator: 'NotIn' }] } }, 'give values with In and NotIn'],
  [{ namespaceSelector: { matchExpressions: [{ key: 'a', operator: 'Exists', values: ['b'] }] } }, 'none with Exists'],
  [{ pruneLimit: -1 }, 'pruneLimit'],
])('the API server refuses the Propagation %j', async (spec, advice) => {
  await expect(propagation(spec)).rejects.toThrow(advice);
});

test('every field has a description', () => {
  const bare = (schema, path) =>
    Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, field]) => [
      ...(field.description ? [] : [`${path}.${name}`]),
      ...bare(field, `${path}.${name}`),
    ]);
  for (const { spec } of allCrds()) {
    expect(bare(spec.versions[0].schema.openAPIV3Schema, '')).toEqual(['.apiVersion', '.kind', '.metadata']);
  }
});

describe("a user's kind", () => {
  const crd = (spec, more) => crdOf(defineKind({ apiVersion: 'example.com/v1', kind: 'Policy', spec, ...more }));

  test('is enforced by the API server as zod would', async () => {
    const port = z.object({ number: z.int().positive().max(65535) }).meta({ id: 'Port' });
    const cases = {
      ports: [z.array(port).min(1), [{ number: 1 }], [{ number: 0 }], []],
      admin: [port.describe('Used twice.'), { number: 65535 }, {}, { number: 1.5 }],
      ratio: [z.number().min(0).lt(1), 0, 1, -0.1],
      note: [z.string().nullable(), null, 1],
      mode: [z.union([z.literal('a'), z.literal('b')]), 'b', 'c'],
      surge: [z.union([z.int(), z.string()]), '25%', true],
      sizes: [z.record(z.string(), z.int()), { a: 1 }, { a: 'b' }],
      extra: [z.looseObject({ a: z.boolean() }), { a: true, b: [1] }, { a: 1 }],
      any: [z.record(z.string(), z.unknown()), { a: { b: [1] } }, []],
      json: [z.unknown(), [{ a: 1 }]],
      name: [z.string().startsWith('a').regex(/z$/), 'a-z', 'a', 'z'],
      email: [z.email(), 'me@example.com', 'me'],
      when: [z.iso.datetime(), '2026-01-01T00:00:00Z', 'today'],
    };
    const map = (pick) => Object.fromEntries(Object.entries(cases).map(([name, entry]) => [name, pick(entry)]));
    const limits = z.object({ most: z.int().default(3) }).prefault({});
    const schema = z
      .object({ ...map(([field]) => field), limits })
      .meta({ 'x-kubernetes-validations': [{ rule: 'self.limits.most < 10', message: 'lower the limit' }] });
    await stack.hub.post(CRDS, crd(schema, { scope: 'Cluster', status: z.object({ seen: z.int() }) }));

    const create = (spec) =>
      stack.hub.post('/apis/example.com/v1/policies', { ...object('Policy', spec), apiVersion: 'example.com/v1' });
    const good = map(([, value]) => value);
    expect((await until(() => create(good))).spec).toEqual(schema.parse(good));
    for (const [name, [field, , ...wrong]] of Object.entries(cases)) {
      for (const value of wrong) {
        expect(field.safeParse(value).success).toBe(false);
        await expect(create({ ...good, [name]: value })).rejects.toThrow(`spec.${name}`);
      }
    }
    await expect(create({ ...good, limits: { most: 10 } })).rejects.toThrow('lower the limit');
  });

  test('needs no spec if none of its fields is required', () => {
    const { properties } = crd(z.object({ size: z.int().default(1) })).spec.versions[0].schema.openAPIV3Schema;
    expect(properties.spec.default).toEqual({});
  });

  const tree = z.object({ children: z.array(z.lazy(() => tree)) });

  test.each([
    ['cannot hold a date', z.date()],
    ['cannot hold a bigint', z.bigint().optional()],
    ['no tuples', z.tuple([z.string()])],
    ['no intersections', z.object({}).and(z.object({ a: z.string() }))],
    ['has one type', z.union([z.string(), z.boolean()])],
    ['has one type', z.discriminatedUnion('a', [z.object({ a: z.literal(1) }), z.object({ a: z.literal(2) })])],
    ['must all have one type', z.literal(['a', 1])],
    ['cannot run a transform', z.string().transform(Number)],
    ['write a CEL rule', z.string().refine(Boolean)],
    ['write a CEL rule', z.string().trim().optional()],
    ['no lookaround', z.string().regex(/^(?!kube-)/)],
    ['flags', z.string().regex(/a/i)],
    ["record's keys", z.record(z.string().max(3), z.string())],
    ['catchall', z.object({ a: z.string() }).catchall(z.string())],
    ['cannot contain itself', tree],
  ])('is refused, naming the field, where a CRD cannot follow: %s', (why, field) => {
    expect(() => crd(z.object({ list: z.array(z.object({ field })) }))).toThrow(
      new RegExp(`^Policy\\.spec\\.list\\[\\]\\.field\\S*: .*${why}`),
    );
  });

  test('is refused without a schema, a group of its own, or with conditions of its own', () => {
    expect(() => crd(undefined)).toThrow('give defineKind a zod schema');
    expect(() => crd(z.object({}), { apiVersion: 'example.com/*' })).toThrow('one version');
    expect(() => crd(z.object({}), { apiVersion: 'apps/v1' })).toThrow('a group with a dot');
    expect(() => crd(z.object({}), { status: z.object({ conditions: z.string() }) })).toThrow('remove this field');
  });
});

describe('the generated files', () => {
  test('install the same CRDs as the schemas, and the default Propagation', async () => {
    for (const base of ['infra/crds', 'infra/default-propagation']) {
      expect(await stack.kubectl('apply', '--server-side', '--force-conflicts', '-k', base)).toMatchObject({ code: 0 });
    }
    for (const { metadata, spec } of allCrds()) {
      expect(await stack.hub.get(`${CRDS}/${metadata.name}`)).toMatchObject({ metadata: { generation: 1 }, spec });
    }
    expect((await stack.hub.get(`${API}/propagations/namespaces`)).spec.prune).toBe('None');
  });

  test('fail the check when they are stale, until they are generated again', async () => {
    const copy = await mkdtemp(join(tmpdir(), 'clusterbus-'));
    try {
      for (const path of ['scripts', 'infra', 'docs/reference/resources.md', 'package.json', '.prettierrc.json']) {
        await cp(path, join(copy, path), { recursive: true });
      }
      for (const path of ['dist', 'node_modules']) await symlink(resolve(path), join(copy, path));
      const generate = (...args) => resultOf(launch(process.execPath, [join(copy, 'scripts/generate.js'), ...args]));
      const crd = 'infra/crds/memberclusters.clusterbus.io.yaml';
      await writeFile(join(copy, crd), 'edited');

      const { code, stderr } = await generate('--check');
      expect([code, stderr]).toEqual([1, `Stale: ${crd}. Run "npm run generate", and commit the result.\n`]);
      expect((await generate()).code).toBe(0);
      expect(await readFile(join(copy, crd), 'utf8')).toBe(await readFile(crd, 'utf8'));
    } finally {
      await rm(copy, { recursive: true });
    }
  });
});
