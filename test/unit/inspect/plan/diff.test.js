import { applyPatch } from 'diff';
import fc from 'fast-check';
import { parse } from 'yaml';
import { planText } from '../../../../dist/src/cli/print/plan-text.js';
import { grouped } from '../../../../dist/src/inspect/plan/bundles.js';
import { Differ } from '../../../../dist/src/inspect/plan/diff.js';
import { diffsOn } from '../../../../dist/src/inspect/plan/member-diffs.js';

const object = (data, kind = 'ConfigMap') => ({ apiVersion: 'v1', kind, metadata: { name: 'a' }, data });
const diffOf = (before, after) => new Differ().between(after, 'live', before, after);

test('a diff turns the old object into the new one, and is empty if they are equal', () => {
  const data = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('1', 'no', 'x\ny', '+z'), {
    noNullPrototype: true,
  });
  fc.assert(
    fc.property(data, data, (before, after) => {
      const old = `${diffOf(undefined, object(before))
        .diff.replace(/^@@.*\n/, '')
        .replace(/^\+/gm, '')}\n`;
      const { diff } = diffOf(object(before), object(after));
      expect(parse(diff ? applyPatch(old, `${diff}\n`) : old, { version: '1.1' })).toEqual(object(after));
      expect(diffOf(object(before), object({ ...before })).diff).toBe('');
    }),
    { seed: 18, numRuns: 50 },
  );
});

test('a Secret is neither read nor shown, whatever happens to it', async () => {
  const read = [];
  const secret = object({ key: 'planted' }, 'Secret');
  const changes = ['create', 'change', 'adopt'].map((effect) => ({ effect, object: secret }));
  const kube = { get: (target) => read.push(target) };
  const diffs = await diffsOn(changes, [secret], { differ: new Differ(), fn: 'f', kube, before: [{ object: secret }] });
  expect([diffs.map(({ diff }) => diff), read]).toEqual([['', '', '', ''], []]);
});

test('members are one group if the changed lines are equal, and their text cannot drive a terminal', () => {
  const member = (cluster, own, level) => ({
    cluster,
    changes: {
      basis: 'member',
      unchanged: 0,
      change: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'a' }],
      conflicts: [],
      notes: ['\u001b[2J'],
      diffs: [diffOf(object({ own, level: 'old' }), object({ own, level }))],
    },
  });
  const groups = grouped([member('f/a', 'x', 'other'), member('f/b', 'y', 'new'), member('f/c', 'z', 'new')]);
  expect(groups.map(({ clusters }) => clusters)).toEqual([['f/b', 'f/c'], ['f/a']]);
  const bundles = [{ name: 'b', revision: 1, waves: [{ name: 'all', members: 3, groups }], leaving: [], notes: [] }];
  const text = planText({ clusters: [], bundles, warnings: [], notes: [] }, false);
  expect(text).toContain('f/b, f/c: 0 to create, 1 to change');
  expect(text).not.toContain('\u001b');
});
