import { preview } from '../../../dist/functions/fan-out/preview.js';
import { noteOf, selectionDigest, sendersOf } from '../../../dist/functions/fan-out/sending-rules.js';
import { bundleMembers } from '../../../dist/src/inspect/deliveries/bundle-members.js';
import { Evidence } from '../../../dist/src/inspect/deliveries/evidence.js';
import { fleetHolds } from '../../../dist/src/inspect/deliveries/fleet-holds.js';
import { summarizePropagations } from '../../../dist/src/inspect/deliveries/propagations.js';
import { NO_BLIND_SPOTS } from '../../../dist/src/inspect/status/blind-spots.js';
import { summarize } from '../../../dist/src/inspect/status/fleet.js';

const SHOP = { metadata: { name: 'shop', uid: 'u', generation: 1 }, spec: { clusterNamespaces: ['fleet'] } };
const SEEING = new Evidence(NO_BLIND_SPOTS, undefined);
const condition = (type, status, reason = '', message = '') => ({ type, status, reason, message });
const HELD = condition('DeletionsHeld', 'True', 'Limit', '2 deletions held, because of a.b. To release them, run it.');

const cluster = ({ conditions = [], namespace = 'fleet', paused, ...status } = {}) => ({
  metadata: { namespace, name: 'edge' },
  spec: { paused },
  status: {
    selection: selectionDigest([SHOP]),
    conditions: [...conditions, condition('Ready', 'True'), condition('Synced', 'True')],
    ...status,
  },
});
const summaryOf = (clusters, evidence = SEEING) => summarizePropagations([SHOP], clusters, { preview, evidence })[0];
const own = (fields) => [{ propagation: 'shop', message: 'why', ...fields }];

test.each([
  ['synced', 'ready', {}],
  ['pending', 'pending', { selection: 'of an earlier generation' }],
  ['offline', 'pending', { conditions: [condition('Ready', 'False')] }],
  ['failed', 'failing', { conditions: [condition('Synced', 'False')], unsynced: own({ reason: 'Failed' }) }],
  ['synced', 'ready', { conditions: [condition('Synced', 'False')], unsynced: [{ propagation: 'another' }] }],
  ['unhealthy', 'failing', { unhealthy: own({ reason: 'Failed' }) }],
  ['unknown', 'unknown', { unhealthy: own({ reason: 'Unknown' }) }],
  ['held', 'pending', { conditions: [HELD], heldPropagations: ['shop'] }],
  ['held', 'pending', { conditions: [HELD], heldPropagations: ['shop'], namespace: 'deselected' }],
  ['synced', 'ready', { conditions: [HELD], heldPropagations: ['another'] }],
  ['removing', 'pending', { removals: own({ state: 'Removing' }), namespace: 'deselected' }],
  ['paused', 'paused', { paused: true }],
])('a member is %s, and its Propagation %s, with %j', (state, health, status) => {
  expect(summaryOf([cluster(status)])).toMatchObject({ health, members: [{ state }] });
});

test('a Propagation that selects no member is not ready', () => {
  expect(summaryOf([cluster({ namespace: 'other' })])).toMatchObject({ health: 'pending', members: [] });
});

test.each([
  new Evidence(NO_BLIND_SPOTS, 'It has stopped.'),
  new Evidence({ ...NO_BLIND_SPOTS, courier: () => 'It has stopped.' }, undefined),
])('without evidence a synced member is unknown, and a failed one stays failed (%#)', (evidence) => {
  const unknown = { message: expect.stringContaining('It has stopped.') };
  expect(summaryOf([cluster()], evidence)).toMatchObject({
    health: 'unknown',
    members: [{ state: 'unknown', ...unknown }],
  });
  expect(summaryOf([cluster({ unhealthy: own({ reason: 'Failed' }) })], evidence).health).toBe('failing');
});

test('a bundle lists a member that it no longer selects while deletions are held there', () => {
  const held = cluster({ bundles: [{ uid: 'b', phase: 'Removing', held: true, heldMessage: HELD.message }] });
  const gone = cluster({ bundles: [{ uid: 'b', phase: 'Removed' }] });
  expect(bundleMembers({ metadata: { uid: 'b' } }, [held, gone], [], SEEING)).toMatchObject([
    { state: 'held', message: '2 deletions held, because of a.b.' },
  ]);
});

test('holds are counted for each owner, without those that are released', () => {
  const holds = fleetHolds(
    summarize([
      cluster({ conditions: [HELD], heldPropagations: ['shop'], bundles: [{ name: 'shop', held: true }] }),
      cluster({ conditions: [HELD], heldPropagations: ['shop'] }),
      cluster({ conditions: [{ ...HELD, reason: 'Releasing' }], heldPropagations: ['shop'] }),
      cluster({ conditions: [HELD] }),
    ]),
  );
  expect(holds.map(({ owner, members }) => [owner?.kind, members])).toEqual([
    ['Propagation', 2],
    ['FleetBundle', 1],
    [undefined, 1],
  ]);
});

test.each(['shop; reboot', '--yes', 'a\nb'])('%j, which a member reports as a name, ends in no command', (name) => {
  const notes = ['shop', name].map((each) => ({ note: noteOf([{ name: each, uid: 'u', rule: 'r' }]) }));
  expect(sendersOf(notes)).toEqual(['shop']);
  const clusters = summarize([
    cluster({ conditions: [HELD], heldPropagations: [name], bundles: [{ name, held: true }] }),
  ]);
  expect(clusters[0].held.map(({ command }) => command)).toEqual(['clusterbus release', 'clusterbus release']);
  expect(fleetHolds(clusters).map(({ owner }) => owner)).toEqual([undefined]);
});
