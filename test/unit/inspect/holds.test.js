import { groupLines } from '../../../dist/src/cli/control/release.js';
import { findHolds } from '../../../dist/src/inspect/holds.js';

const member = (name, reason = 'OverLimit', status = 'True') => ({
  metadata: { namespace: 'fleet', name },
  status: { heldPropagations: ['shop'], conditions: [{ type: 'DeletionsHeld', status, reason }] },
});
const alike = Array.from({ length: 250 }, (_, index) => member(`edge-${index}`));
const clusters = [
  member('odd'),
  ...alike,
  member('silent'),
  member('busy', 'Releasing'),
  member('calm', 'NothingHeld', 'False'),
];
const propagations = ['shop', 'other'].map((name) => ({ metadata: { name } }));

const hub = { list: async ({ kind }) => (kind === 'Propagation' ? propagations : clusters) };
const previewer = {
  reportOf: async (_, { metadata }) => (metadata.name === 'silent' ? {} : { inventory: {} }),
  preview: {
    async heldOn(_, { metadata }) {
      const names = metadata.name === 'odd' ? ['a'] : ['b', 'a'];
      const objects = names.map((name) => ({ kind: 'ConfigMap', metadata: { namespace: 'shop', name } }));
      return { hold: { objects, cause: 'too many', token: `token-${metadata.name}` }, problems: [] };
    },
  },
};

test('members with equal holds are one group, which names each of them and keeps its own token', async () => {
  const { groups, releasing, unknown } = await findHolds({ hub }, previewer);
  expect(groups.map(({ objects, members }) => [objects.length, members.length])).toEqual([
    [2, 250],
    [1, 1],
  ]);
  expect(groups[0].members).toEqual(alike.map((cluster) => ({ cluster, token: `token-${cluster.metadata.name}` })));
  expect([releasing, unknown]).toMatchObject([
    [{ metadata: { name: 'busy' } }],
    [{ cluster: { metadata: { name: 'silent' } } }],
  ]);
  const lines = groupLines(groups[0]);
  expect(lines.join().match(/fleet\/edge-\d+/g)).toHaveLength(250);
  expect(lines).toHaveLength(54);
});

test("a name leaves out the members that hold only another Propagation's deletions", async () => {
  expect(await findHolds({ hub }, previewer, 'other')).toEqual({ groups: [], releasing: [], unknown: [] });
});
