import { map, maps, Rig } from './rig.js';

const WEBHOOK = 'ValidatingWebhookConfiguration';
const webhook = (name) => ({ apiVersion: 'admissionregistration.k8s.io/v1', kind: WEBHOOK, metadata: { name } });
const RECREATE = { rules: [{ target: { kind: 'ConfigMap', name: 'a' }, recreate: true }] };

/** Each takes the member back to the objects of revision 1, after revision 2 has failed. */
const WAYS_BACK = [
  ['a rollback', (rig) => rig.rollBack('app')],
  [
    'a revert after a halt',
    (rig, objects) => {
      const { history } = rig.hub.BundleRollout.get('app').spec;
      history[1] = { ...history[1], outcome: 'Halted' };
      return rig.apply('app', objects);
    },
  ],
];

describe.each(WAYS_BACK)('%s', (_, goBack) => {
  test('deletes a webhook of the failed revision before it is healthy, and other objects after', async () => {
    const first = [map('a'), webhook('old')];
    const rig = await new Rig().apply('app', first).settle();
    await rig.apply('app', [...first, map('b'), webhook('new')]).settle();
    rig.faults.set('a', { refused: 500 });
    await goBack(rig, first).settle(60_000);
    expect([rig.deleted, rig.entry('app').phase]).toEqual([['new'], 'Progressing']);
    rig.faults.clear();
    await rig.settle(60_000);
    expect([rig.deleted, rig.names(WEBHOOK), rig.entry('app').phase]).toEqual([['new', 'b'], ['old'], 'Healthy']);
  });

  test('recreates what the failed revision was allowed to recreate', async () => {
    const rig = await new Rig().apply('app', maps('a', 'b')).settle();
    await rig.apply('app', [map('a', 'shop', { v: '2' }), map('b')], RECREATE).settle();
    await goBack(rig, maps('a', 'b')).settle();
    const [before, { objects, rules }] = rig.sends.slice(-2);
    expect(objects).toContainEqual(map('a'));
    expect(maps('a', 'b').map((object) => rules(object).recreate)).toEqual([{ limit: 20 }, undefined]);
    expect(objects).toBe(before.objects);
  });
});

test('a new template keeps the webhook that it drops until it is healthy', async () => {
  const rig = await new Rig().apply('app', [map('a'), webhook('old')]).settle();
  rig.faults.set('b', { progressing: 'starting' });
  expect((await rig.apply('app', maps('b')).settle(60_000)).deleted).toEqual([]);
});
