import { admitRules } from '../../../dist/src/delivery/executor/admit.js';
import { withKeptFields } from '../../../dist/src/delivery/executor/kept-fields.js';
import { forLevel, setOf } from '../../../dist/src/delivery/sender/object-set.js';

const gizmo = (spec) => ({ apiVersion: 'example.com/v1', kind: 'Gizmo', metadata: { name: 'a' }, spec });
const setWith = (rules, spec = { size: 1 }) => setOf([gizmo(spec)], { rules: () => rules });

test('wrong rules are refused by name, by the sender and by the executor', () => {
  expect(() => setWith({ keep: ['spec.size'] })).toThrow('Gizmo a: keep 0 must be a JSON pointer');
  expect(() => setWith({ kept: [] })).toThrow('"kept"');
  expect(admitRules(Buffer.from('{"drift":"Loose"}'))).toMatchObject({ code: 400 });
});

test('a change of rules sends the object again, and a change of what the hub filled in does not', () => {
  expect(setWith({ drift: 'Exact' }).id).not.toBe(setWith().id);
  expect(setWith({ filled: [{ path: '/spec/count', value: 4 }] }).id).toBe(setWith().id);
});

test('an executor from before rules gets the whole object, or nothing if it would break a rule', () => {
  const entryWith = (rules) => forLevel(setWith(rules), 0).entries[0];
  const filled = [{ path: '/spec/count', value: 4 }];
  const whole = setWith(undefined, { size: 1, count: 4 }).entries[0];
  expect(entryWith({ filled, keep: ['/spec/count'], sourceUid: 'u' })).toEqual(whole);
  expect(entryWith({ keep: ['/spec/size'] }).refusal).toContain('too old to follow keep');
  expect(entryWith({ drift: 'Exact' }).refusal).toContain('too old to follow drift: Exact');
});

describe('what is applied to an object that exists', () => {
  const item = (name, fields) => ({ [`k:{"name":"${name}"}`]: { '.': {}, 'f:name': {}, ...fields } });
  const sent = (wanted, rules, live, own, all = own) =>
    withKeptFields(gizmo(wanted), rules, gizmo(live), { own: { 'f:spec': own }, all: { 'f:spec': all } }).spec;

  test("a kept field in a list that is owned as a whole has the member's value", () => {
    const keep = ['/spec/hooks/*/ca'];
    const [wanted, live] = [[{ url: 'new', ca: '' }, { ca: '' }], [{ url: 'old', ca: 'theirs' }]];
    expect(sent({ hooks: wanted }, { keep }, { hooks: live }, {}, { 'f:hooks': {} }).hooks).toEqual([
      { url: 'new', ca: 'theirs' },
      { ca: '' },
    ]);
  });

  test('a filled value is sent again only if it was sent before, and the hub still has it', () => {
    const filled = [
      { path: '/spec/same', value: 1 },
      { path: '/spec/reset', value: 30 },
      { path: '/spec/never', value: 1 },
      { path: '/spec/parts/0', value: { name: 'new' } },
      { path: '/spec/parts/1', value: { name: 'injected' } },
    ];
    const live = { same: 1, reset: 5, never: 1, parts: [{ name: 'injected' }, { name: 'app' }] };
    const own = { 'f:same': {}, 'f:reset': {}, 'f:parts': { ...item('injected'), ...item('app') } };
    expect(sent({ parts: [{ name: 'app' }] }, { filled }, live, own)).toEqual({ same: 1, parts: live.parts });
  });
});
