import { compileExpression } from 'clusterbus';
import fc from 'fast-check';
import { holds } from '../../../support/properties.js';

const run = async (text, self = {}, options) =>
  (await compileExpression(text, { variable: 'self', ...options })).evaluate(self);
const faultOf = (...args) =>
  run(...args).then(
    (value) => ({ value }),
    ({ reason, message }) => `${reason}: ${message}`,
  );

test.each([
  ['self.a + 1', { a: 2 }, 3],
  ['self.a / 2', { a: 7 }, 3],
  ['self.a * 2.0', { a: 0.25 }, 0.5],
  ['self.a > 0.5 && self.b < 1', { a: 1, b: 0.5 }, true],
  ['self.a + 2', { a: 9007199254740991 }, 9007199254740993n],
  ['self.a - 2', { a: 9007199254740993n }, 9007199254740991],
  [
    "[has(self.a[0].b), !has(self.a[1].b), has( (self['a'][0]).b.c ), has(self.a[has(self.a[1].b) ? 0 : 1].b)]",
    { a: [{ b: { c: 1 } }, {}] },
    [true, true, true, false],
  ],
  ['self.namespace', { namespace: 'a' }, 'a'],
  ['self.constructor', { constructor: 'a' }, 'a'],
  ["'toString' in self || has(self.valueOf)", {}, false],
  ["self.?a.?b.orValue('none')", {}, 'none'],
  ["self[?'a/b'].orValue('none')", { 'a/b': 'c' }, 'c'],
  ["{'a': [1, 'b', null], 'c': 2u}", {}, { a: [1, 'b', null], c: 2 }],
  ["self.a == {'b': [1]}", { a: { b: [1] } }, true],
  ["self.list.exists(c, c.type == 'Ready')", { list: [{}, { type: 'Ready' }] }, true],
  ["self.a.split('.').map(part, part + part).join('-')", { a: 'x.y' }, 'xx-yy'],
  ["self.a.matches('(?i)^V1\\\\.3[0-4]') && matches(self.a, '34') && !self.a.matches('^34')", { a: 'v1.34' }, true],
  [
    "[timestamp(self.a) + duration('1h'), duration('90s'), b'a']",
    { a: '2026-01-01T00:00:00Z' },
    ['2026-01-01T01:00:00Z', '90s', 'YQ=='],
  ],
])('%s', async (text, self, expected) => {
  expect(await run(text, self)).toEqual(expected);
});

test('any JSON value comes back as it went in', async () => {
  const identity = await compileExpression('self', { variable: 'self' });
  holds(
    fc.json({ maxDepth: 4 }),
    (json) => JSON.stringify(identity.evaluate(JSON.parse(json))) === JSON.stringify(JSON.parse(json)),
  );
});

test.each([
  ['self.status.ready', {}, 'MissingField: self.status is not set'],
  ['self.list[1]', { list: [0] }, 'MissingField: self.list[1] is not set'],
  ['self.list.all(c, c.ok)', { list: [{}] }, 'MissingField: c.ok is not set'],
  ['self.status.conditions.exists(c, true)', { status: { conditions: null } }, 'Failed'],
  ['self.a + 1', { a: 'b' }, 'Failed: no such overload'],
  ['1 / self.a', { a: 0 }, 'Failed'],
  ['1.0 / 0.0', {}, 'Failed: JSON cannot hold the result'],
  ['int(1e30)', {}, 'Failed: the result is over 64 bits'],
  ['self.?a', {}, 'end an optional with .orValue'],
  ["'a'.matches(self.a)", { a: '(' }, 'Failed: matches() needs an RE2 pattern'],
  ['self.a ==', {}, 'Invalid: Unexpected token'],
  ['europe', {}, 'Invalid: Unknown variable: europe at character 1. The only variable is self'],
  ["1 + 'a'", {}, 'Invalid: no such overload'],
  ["self.a.matches('(?=a)')", {}, 'Invalid: matches() needs an RE2 pattern'],
  [`${'('.repeat(2000)}1${')'.repeat(2000)}`, {}, 'Invalid'],
])('a fault is named: %#', async (text, self, expected) => {
  expect(await faultOf(text, self)).toContain(expected);
});

test('a misspelt field and a result that is not boolean are found as early as they can be', async () => {
  expect(await faultOf('self.lables', {}, { fields: ['labels'] })).toMatch(/^Invalid.*did you mean "labels"/);
  expect(await faultOf("'True'", {}, { boolean: true })).toMatch(/^Invalid/);
  expect(await faultOf('self.a', { a: 'True' }, { boolean: true })).toMatch(/^Failed.*not true or false/);
});

describe('cost', () => {
  const self = { list: Array.from({ length: 1000 }, (_, index) => index), text: 'a'.repeat(50_000) };
  const repeated = (seed, step, end = 'x') =>
    `cel.bind(x, ${seed}, ${`cel.bind(x, ${step}, `.repeat(28)}${end}${')'.repeat(29)}`;
  const loops = 'self.list.all(a, self.list.all(b, self.list.all(c, true)))';

  test.each([
    ['nested loops', loops],
    ['loops whose error is ignored', `${loops} || true`],
    ['loops of errors', 'self.list.exists(a, self.list.exists(b, self.none))'],
    ['a string that doubles', repeated("'aaaaaaaa'", 'x + x', 'size(x)')],
    ['a list that doubles', repeated('[1]', 'x + x', 'size(x)')],
    ['a result that shares its parts', repeated('dyn(1)', 'dyn([x, x])')],
    ['a result that is cheap to make', repeated('1', '[x, x]')],
    ['a comparison of shared parts', repeated('1', '[x, x]', '[x, 1] == [x, 2]')],
    ['a long separator', "size(self.list.map(a, '').join(self.text))"],
    ['searches in a loop', 'self.list.all(a, a in self.list)'],
    ['a duration that backtracks', `duration('${'1'.repeat(3000)}')`],
    ['a large pattern on a long text', "self.text.matches('(a?){900}b')"],
    ['a large result', 'self.text + self.text'],
  ])('is bounded for %s', async (_, text) => {
    expect(await faultOf(text, self)).toMatch(/^TooCostly/);
  });

  test('a pattern that would backtrack gives its answer', async () => {
    expect(await run("self.matches('^(a+)+$')", `${'a'.repeat(200)}!`)).toBe(false);
  });

  test('each evaluation has a budget of its own, in each environment', async () => {
    const expression = await compileExpression('other.all(a, other.all(b, true))', { variable: 'other' });
    for (let round = 0; round < 3; round++) {
      expect(() => expression.evaluate(self.list)).toThrow('more than 100,000 steps');
      expect(expression.evaluate(self.list.slice(0, 150))).toBe(true);
    }
  });
});
