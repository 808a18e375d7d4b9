import { Collection, filterOf } from '../../../dist/bench/members/collection.js';

const named = (name, labels, rest) => ({ metadata: { name, labels }, ...rest });
const refusal = (code) => expect.objectContaining({ code });

test.each([
  ['', 'abc'],
  ['team', 'ab'],
  ['!team', 'c'],
  ['team=x', 'a'],
  ['team!=x', 'bc'],
  ['team in (x,y),team notin (x,z)', 'b'],
])('a simulated member lists by the selector "%s"', (selector, names) => {
  const collection = new Collection();
  for (const object of [named('a', { team: 'x' }), named('b', { team: 'y' }), named('c')]) collection.create(object);
  expect(collection.list(filterOf(undefined, selector)).map(({ metadata }) => metadata.name)).toEqual([...names]);
});

test('a simulated member merges patches, and refuses a taken name, a stale version and a missing object', () => {
  const collection = new Collection();
  const { metadata } = collection.create(named('a', {}, { data: { kept: '1', gone: '2' } }));
  expect(() => collection.create(named('a'))).toThrow(refusal(409));
  const patched = collection.patch({ metadata, data: { gone: null, added: '3' } });
  expect(patched.data).toEqual({ kept: '1', added: '3' });
  expect(collection.patch(patched)).toBe(patched);
  expect(() => collection.patch({ metadata })).toThrow(refusal(409));
  expect(() => collection.patch(named('b'))).toThrow(refusal(404));
});

test('a watch of a simulated member sees objects enter and leave its selector', () => {
  const collection = new Collection();
  const seen = [];
  collection.watch(filterOf(undefined, 'team'), 0, (type) => seen.push(type));
  collection.create(named('a'));
  for (const team of ['x', 'y', null]) collection.patch(named('a', { team }));
  expect(seen).toEqual(['ADDED', 'MODIFIED', 'DELETED']);
});
