import fc from 'fast-check';
import { yamlOf } from '../../../../dist/src/install/yaml.js';
import { stringifyJson } from '../../../../dist/src/platform/text/exact-json.js';
import { readYaml } from '../../../../dist/src/platform/yaml/read-yaml.js';
import { utf16 } from '../../../fixtures/saved-files.js';

const read = (source) => [...readYaml(source)].map(({ value }) => value);
const seeded = { seed: 17, numRuns: 200 };

function faultOf(source) {
  try {
    read(source);
  } catch (error) {
    expect(error.name).toBe('YamlError');
    return `${error.line}: ${error.message}`;
  }
  return 'none';
}

test('any JSON objects are read back, however they are laid out, joined and saved', () => {
  const objects = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3, stringUnit: 'binary' })), {
    maxLength: 3,
  });
  const indents = fc.constantFrom(0, 2, '\t');
  const joints = fc.constantFrom('', ' ', '\r\n', '\n---\n');
  const encodings = fc.constantFrom(Buffer.from, utf16);
  const property = fc.property(objects, indents, joints, encodings, (all, indent, joint, encode) => {
    const texts = all.map((each) => JSON.stringify(each, null, indent));
    expect(stringifyJson(read(encode(texts.join(joint))))).toBe(JSON.stringify(all));
  });
  fc.assert(property, seeded);
});

test('text that clusterbus prints as YAML is read back as text', () => {
  const words = fc.string({ unit: fc.constantFrom(...'0178_.+-:eExXoObBynN~<'), maxLength: 4 });
  const property = fc.property(fc.array(words, { minLength: 20, maxLength: 40 }), (all) => {
    expect(read(yamlOf(all))).toEqual([all]);
  });
  fc.assert(property, seeded);
});

test('an integer of 64 bits keeps its value, and a larger one is a float', () => {
  const source =
    '[9007199254740993, -9_223_372_036_854_775_808, 0x7fffffffffffffff, !!int +9007199254740993, -0x0, 12]';
  expect(read(source)).toEqual([[2n ** 53n + 1n, -(2n ** 63n), 2n ** 63n - 1n, 2n ** 53n + 1n, 0, 12]]);
  expect(read('[9007199254740991, 9223372036854775808]')).toEqual([[2 ** 53 - 1, 2 ** 63]]);
});

test('a key named __proto__ is a field like any other', () => {
  const [value] = read('<<: {__proto__: {a: 1}}');
  expect([JSON.stringify(value), value.a]).toEqual(['{"__proto__":{"a":1}}', undefined]);
});

test.each([
  ['a:\n\tb: hunter2', '2: a tab is used to indent: use spaces'],
  ['a: 1\nb: "hunter2\nc: 1\nd: 1\n', 'a quote opens at line 2'],
  ['a: 1\nb: "hunter2\nc: 1\nd: "x"\n', 'a quote opens at line 2'],
  ['a: 1\nb: [hunter2\nc: 1\nd: 1\n', 'a bracket opens at line 2'],
  ['a: "\\hunter2"', '1: a backslash in double quotes'],
  ['a: |hunter2\n', '1: something is out of place'],
  ['a:\n  b: *hunter2', '2: an alias has no complete anchor'],
  ['a: &x 1\n---\nb: *x', '3: an alias has no complete anchor'],
  ['a: &x 1\nb: &x [*x]', '2: an alias has no complete anchor'],
  ['hunter2: 1\n"hunter2": 2', '2: a map has the same key twice'],
  ['yes: 1\non: 2', '2: a map has the same key twice'],
  ['{"a": 1,\n"a": 2}', '2: a map has the same key twice'],
  ['{"a": 1}\n{"a": 1}\n{"a": 1 "b": 2}', '3: a comma or a closing bracket is missing'],
  ['a: {{ .Values.hunter2 }}', '1: a key is empty, a map or a list, as in a template'],
  ['a:\n  <<: hunter2', '2: << takes a map'],
  ['a: .inf', '1: Kubernetes has no .inf'],
  ['a: !!int hunter2', '1: a value does not fit its tag'],
  [']', '1: something is out of place'],
  [Buffer.from('a: hunter2', 'utf16le'), '1: it has NUL characters: save it as UTF-8'],
])('G10: %j is refused with its line and cause, and is not quoted', (source, fault) => {
  expect(faultOf(source)).toContain(fault);
  expect(faultOf(source)).not.toContain('hunter2');
});
