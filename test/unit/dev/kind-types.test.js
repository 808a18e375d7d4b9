import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import ts from 'typescript';
import { parse } from 'yaml';
import { chooseKinds, isCrd, kindsOfCrds } from '../../../dist/src/dev/kind-types/crd-kinds.js';
import { moduleOf } from '../../../dist/src/dev/kind-types/module.js';
import { manifestsIn } from '../../../dist/src/platform/kube/manifest-files.js';
import { utf16 } from '../../fixtures/saved-files.js';
import { holds } from '../../support/properties.js';

const SAMPLE = readFileSync('test/fixtures/typed-crds.yaml', 'utf8');
const kindsIn = (source) => kindsOfCrds(manifestsIn('crds.yaml', source).filter(isCrd));
const kindsOf = (...crds) => kindsOfCrds(crds.map((manifest, line) => ({ manifest, where: `crds.yaml:${line + 1}` })));
const exportsOf = (code) => [...code.matchAll(/^export const (\w+)/gm)].map(([, name]) => name);

const crd = (kind, group, openAPIV3Schema, versions = ['v1']) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: {
    group,
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: versions.map((name) => ({ name, served: true, schema: { openAPIV3Schema } })),
  },
});

test.each([
  ['as it is', SAMPLE],
  ['with a BOM and CRLF', `\ufeff${SAMPLE.replaceAll('\n', '\r\n')}`],
  ['in UTF-16', utf16(SAMPLE)],
  ['in a List', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [parse(SAMPLE)] })],
  [
    'twice, among other objects',
    `${SAMPLE}---\n{ apiVersion: v1, kind: Namespace, metadata: { name: a } }\n---\n${SAMPLE}`,
  ],
])('the sample %s gives the module that the type test compiles', (_, source) => {
  expect(`${moduleOf(kindsIn(source))}\n`).toBe(readFileSync('test/types/generated.ts', 'utf8'));
});

test('no description, field name or value changes the structure of the code', () => {
  const pieces = [
    '*/',
    '/*',
    '*',
    '/',
    '\n',
    '\r',
    '\u2028',
    '"',
    "'",
    '`',
    '\\',
    '${',
    '}',
    '@ts-ignore',
    '\x1b',
    'a',
  ];
  const hostile = fc.oneof(fc.string({ unit: fc.constantFrom(...pieces) }), fc.constant('__proto__'));
  const read = (description, name, value) => {
    const field = { type: 'string', description, enum: [value] };
    const code = moduleOf(kindsOf(crd('A', 'a.io', { type: 'object', description, properties: { [name]: field } })));
    const file = ts.createSourceFile('kinds.ts', code, ts.ScriptTarget.Latest);
    const { members } = file.statements[1].type;
    return {
      counts: [file.statements.length, members.length],
      faults: [...file.parseDiagnostics, ...(file.commentDirectives ?? []), ...(code.match(/[^\P{Cc}\n]/gu) ?? [])],
      field: [members[3].name.text, members[3].type.literal.text],
    };
  };
  holds(hostile, hostile, hostile, (description, name, value) => {
    expect(read(description, name, value)).toEqual({ counts: [3, 4], faults: [], field: [name, value] });
  });
});

test('every kind and version gets a name of its own', () => {
  const kinds = kindsOf(
    crd('Cluster', 'a.io', {}, ['v1', 'v2']),
    crd('Cluster', 'b.x-k8s.io', {}),
    crd('KubeObject', 'c.io', {}),
    crd('Pool', 'd.io', {}, ['v1', 'v2']),
    crd('PoolV2', 'd.io', {}),
    crd('class', 'e.io', {}),
  );
  expect(exportsOf(moduleOf(kinds)).sort()).toEqual(
    ['Class', 'ClusterAIo', 'ClusterAIoV2', 'ClusterBXK8sIo', 'KubeObject_', 'Pool', 'PoolV2', 'PoolV2_'].sort(),
  );
});

test('a CRD of v1beta1 has one schema for all versions, or none', () => {
  const old = (validation) => {
    const { spec, ...rest } = crd('Old', 'a.io');
    return moduleOf(kindsOf({ ...rest, spec: { ...spec, versions: undefined, version: 'v1alpha1', validation } }));
  };
  expect(old({ openAPIV3Schema: { properties: { size: { type: 'integer' } } } })).toContain('size?: number;');
  expect(old(undefined)).toMatch(/apiVersion: "a.io\/v1alpha1";.*\[field: string\]: unknown;/s);
});

test.each([
  [[crd('A"', 'a.io', {})], /crds.yaml:1: .*spec.names.kind: must be a kind/],
  [[crd('A', 'a.io', {}, [])], /spec.versions is missing/],
  [[crd('A', 'a.io', { properties: { size: { type: 'int' } } })], /as.a.io: v1.size: type is wrong/],
  [[crd('A', 'a.io', {}), crd('A', 'a.io', {}, ['v2'])], /crds.yaml:2: as.a.io differs from crds.yaml:1/],
])('a wrong CRD is refused, with its place (%#)', (crds, message) => {
  expect(() => moduleOf(kindsOf(...crds))).toThrow(message);
});

test('kinds are chosen by CRD, kind or group, and a name that matches none is refused', () => {
  const kinds = kindsOf(crd('Pool', 'a.io', {}), crd('Team', 'a.io', {}), crd('Team', 'b.io', {}));
  const chosen = (...names) => chooseKinds(kinds, names, 'here').map(({ name }) => name);
  expect(chosen('teams.b.io', 'pool')).toEqual(['pools.a.io', 'teams.b.io']);
  expect(chosen('a.io')).toEqual(['pools.a.io', 'teams.a.io']);
  expect(() => chosen('Pool', 'Tean')).toThrow('there is no CRD "Tean" here (did you mean "Team"');
});
