import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { readManifests } from '../../../../dist/src/platform/kube/manifest-files.js';
import { MANIFESTS } from '../../../fixtures/saved-files.js';

const dir = mkdtempSync(join(tmpdir(), 'manifests-'));
afterAll(() => rmSync(dir, { recursive: true }));

function read(content) {
  writeFileSync(join(dir, 'in.yaml'), content);
  return readManifests(join(dir, 'in.yaml')).map(({ manifest }) => manifest);
}
const object = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
const yaml = (name) => `apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ${name}\n`;
const both = `${yaml('a')}---\n${yaml('b')}`;
const list = { apiVersion: 'v1', kind: 'List', items: [object('a'), object('b')] };

test.each([
  ['empty documents and comments', `# top\n---\n---\n${yaml('a')}--- # next\n# nothing\n---\n${yaml('b')}...\n---\n`],
  ['CRLF and a BOM', `\uFEFF${both.replaceAll('\n', '\r\n')}`],
  ['files with BOMs, joined', `\uFEFF${yaml('a')}---\n\uFEFF${yaml('b')}`],
  ['UTF-16', Buffer.from(`\uFEFF${both}`, 'utf16le')],
  ['a List in JSON with tabs', JSON.stringify(list, null, '\t')],
  ['what kubectl get saves', `${yaml('a')}  uid: x\n  resourceVersion: "7"\n  managedFields: []\n---\n${yaml('b')}`],
])('manifests are read as people save them: %s', (_, content) => {
  expect(read(content)).toEqual([object('a'), object('b')]);
});

test.each(MANIFESTS)('a file is read as kubectl reads it: %s', (_, content, objects) => {
  expect(read(content)).toEqual(objects);
});

test('a folder stands for the YAML and JSON files directly in it', () => {
  const folder = join(dir, 'app');
  mkdirSync(join(folder, 'inner.yaml'), { recursive: true });
  expect(() => readManifests(folder)).toThrow('app holds no objects: only the .yaml, .yml and .json files');
  for (const name of ['b.yml', 'a.json', 'c.txt', 'inner.yaml/d.yaml']) writeFileSync(join(folder, name), yaml(name));
  writeFileSync(join(folder, 'empty.yaml'), '');
  const found = readManifests(folder, join(folder, 'empty.yaml'), join(folder, 'c.txt'));
  expect(found.map(({ where }) => where)).toEqual(['a.json:1', 'b.yml:1', 'c.txt:1'].map((at) => join(folder, at)));
});

test('values mean what they mean to kubectl', () => {
  const [{ spec }] = read(
    `${yaml('a')}spec: { <<: { a: yes }, b: 0644, c: 2026-01-02, d: 12:30, e: "no", f: e1, g: . }`,
  );
  expect(spec).toEqual({ a: true, b: 420, c: '2026-01-02', d: '12:30', e: 'no', f: 'e1', g: '.' });
});

test.each([
  [`${both}  name: c\n`, 'in.yaml:10: not valid YAML or JSON: a map has the same key twice'],
  [`${yaml('a')}---\nkind: Namespace\n`, 'in.yaml:6: apiVersion is missing'],
  [`${yaml('a')}  labels:\n    tier: 1\n`, 'in.yaml:6: metadata.labels.tier must be text: put it in quotes'],
  ['kind: List\nitems:\n  - hello\n', 'in.yaml:3: this is not a Kubernetes object'],
  [`${yaml('a')}spec: &self [*self]\n`, 'in.yaml:5: not valid YAML or JSON: an alias'],
  ['# nothing\n', 'in.yaml holds no objects'],
  [Buffer.from(yaml('é'), 'latin1'), 'in.yaml:4: not valid YAML or JSON: a value is not UTF-8 text'],
  [Buffer.from(`${yaml('a')}data: { é: x }`, 'latin1'), 'in.yaml:5: not valid YAML or JSON: a value is not UTF-8'],
  [`${yaml('a')}data: { logo: !!binary iVBORw== }`, 'in.yaml:5: not valid YAML or JSON: a !!binary value is not'],
  [Buffer.from(yaml('a'), 'utf16le'), 'in.yaml:1: not valid YAML or JSON: it has NUL characters: save it as UTF-8'],
])('a broken file is named with its line: %#', (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test('any damage to a file gives objects or a message that names it', () => {
  const damage = fc.tuple(fc.nat(both.length), fc.nat(5), fc.string({ maxLength: 6 }));
  const holds = ([at, length, text]) => {
    try {
      return read(both.slice(0, at) + text + both.slice(at + length)).every(({ metadata }) => metadata.name !== '');
    } catch (error) {
      return error.name === 'UsageError' && error.message.startsWith(join(dir, 'in.yaml'));
    }
  };
  fc.assert(fc.property(damage, holds), { seed: 1, numRuns: 500 });
});

test('plan reads standard input for -f -', () => {
  const cli = fileURLToPath(new URL('../../../../dist/src/cli/main.js', import.meta.url));
  const { status, stderr } = spawnSync(process.execPath, [cli, 'plan', '-f', '-'], { input: both, encoding: 'utf8' });
  expect([status, stderr]).toEqual([2, expect.stringContaining('there is no Propagation in -')]);
});
