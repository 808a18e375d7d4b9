import fc from 'fast-check';
import { parseSelector } from '../../../../dist/src/cli/arguments.js';
import { memberList } from '../../../../dist/src/cli/ui/member-list.js';
import { parseSearch } from '../../../../dist/src/cli/ui/search.js';
import { selectorWords } from '../../../../dist/src/cli/ui/selector-words.js';
import { selects, selectorText } from '../../../../dist/src/platform/kube/selector.js';

const member = (name, labels, more) => ({
  name,
  labels,
  message: '',
  cells: [],
  state: 'ready',
  tone: 'good',
  ...more,
});
const FLEET = [
  member('fleet/store-1', { ring: '1', team: 'in' }),
  member('fleet/store-10', { ring: '10', canary: '' }),
  member('lab/canary-box', { ring: '1' }, { message: 'No Quota left', cells: ['gke'] }),
  member('lab/in-house', undefined),
];
const found = (text) => FLEET.filter(parseSearch(text).matches).map(({ name }) => name.split('/')[1]);

test.each([
  ['', ['store-1', 'store-10', 'canary-box', 'in-house']],
  ['ring=1', ['store-1', 'canary-box']],
  [' ring == 1 ', ['store-1', 'canary-box']],
  ['ring != 1', ['store-10', 'in-house']],
  ['"ring in (1, 10),!canary"', ['store-1', 'canary-box']],
  ['team in (in)', ['store-1']],
  ['ring , canary', ['store-10']],
  ['STORE', ['store-1', 'store-10']],
  ['lab in-house', ['in-house']],
  ['store ring=1', ['store-1']],
  ['store !canary', ['store-1']],
  ['lab ring notin (1)', ['in-house']],
  ['canary', ['store-10', 'canary-box']],
  ['-l canary', ['store-10']],
  ["lab -l 'ring'", ['canary-box']],
  ['why:quota', ['canary-box']],
  ['why:gke', ['canary-box']],
  ['constructor', []],
])('the search %j finds %j', (text, names) => expect(found(text)).toEqual(names));

test.each(['ring in (1', 'ring=1 store', 'ring>1', '=1', 'ring=1,'])('%j is refused, and lists nobody', (q) => {
  expect(memberList(FLEET, [], { q })).toMatchObject({
    search: { valid: false, text: expect.stringContaining('is no label selector') },
    rows: [],
  });
});

test('a selector finds what it selects in `status -l`, and so do the words in which the page shows it', () => {
  const [key, value] = [fc.constantFrom('ring', 'in', 'a.io/b'), fc.constantFrom('1', '10', 'notin')];
  const expression = fc.oneof(
    fc.record({ key, operator: fc.constantFrom('In', 'NotIn'), values: fc.array(value, { minLength: 1 }) }),
    fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
  );
  fc.assert(
    fc.property(fc.array(expression, { minLength: 1 }), fc.dictionary(key, value), (matchExpressions, labels) => {
      const text = selectorText({ matchExpressions });
      for (const typed of [text, `-l ${text}`, selectorWords({ matchExpressions })])
        expect(parseSearch(typed).matches(member('x/y', labels))).toBe(selects(parseSelector(text), labels));
    }),
    { seed: 1 },
  );
});

describe('a list of members', () => {
  const many = Array.from({ length: 5000 }, (_, index) =>
    member(`fleet/store-${index}`, {}, index % 1000 === 999 && { state: 'failing', tone: 'bad' }),
  );

  test('has one page of rows with the worst first, and counts all', () => {
    const { rows, states, page } = memberList(many, [], {});
    expect(rows.slice(4, 6).map(({ name }) => name)).toEqual(['fleet/store-4999', 'fleet/store-0']);
    expect(states).toMatchObject([{ count: 5 }, { count: 4995 }]);
    expect(page).toEqual({ number: 1, last: 250, from: 1, to: 20, of: 5000 });
  });

  test('still counts the other states when one is chosen', () => {
    const { rows, states } = memberList(many, [], { state: 'failing' });
    expect([rows.length, states.length]).toEqual([5, 2]);
  });

  test.each([
    ['2', 2],
    ['9999', 250],
    ['-1', 1],
    ['two', 1],
  ])('page %s is page %d', (page, number) => expect(memberList(many, [], { page }).page.number).toBe(number));
});
