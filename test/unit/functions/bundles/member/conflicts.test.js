import { DELETE, map, maps, Rig, space } from './rig.js';

const from = (bundle) => map('shared', 'shop', { from: bundle });
const ALL = { ...DELETE, prune: 'All' };
const MISSING = { content: `sha256-${'0'.repeat(64)}` };

test('the holder keeps an object, even against an older bundle, and hands it over when it lets go', async () => {
  const rig = await new Rig().apply('older', maps('o')).settle();
  await rig.apply('holder', [from('holder'), map('h')]).settle();
  const { id } = rig.find(from());
  await rig.apply('older', [map('o'), from('older')]).settle();
  expect(rig.entry('older')).toMatchObject({
    phase: 'Conflict',
    message: 'ConfigMap shop/shared belongs to the FleetBundle holder.',
  });
  expect([rig.entry('holder').phase, rig.find(from()).object]).toEqual(['Healthy', from('holder')]);

  await rig.apply('holder', maps('h')).settle();
  expect(rig.find(from())).toMatchObject({ id, object: from('older') });
  expect([rig.entry('older').phase, rig.deleted]).toEqual(['Healthy', []]);
});

test('until the member has reported, the bundle that was sent first is the holder', async () => {
  const rig = await new Rig().apply('older', [from('older')], { admit: false }).settle();
  const empty = rig.inventory();
  await rig.apply('quicker', [from('quicker')]).run(empty);
  rig.admit('older');
  for (let run = 0; run < 2; run++) {
    rig.now += 10;
    await rig.run(empty);
    expect(rig.find(from()).object).toEqual(from('quicker'));
  }
});

test('a holder that cannot be rendered keeps what it has', async () => {
  const rig = await new Rig().apply('holder', [from('holder')]).settle();
  rig.hub.BundleRevision.clear();
  await rig.apply('other', [from('other')]).settle();
  expect([rig.entry('other').phase, rig.find(from()).object]).toEqual(['Conflict', from('holder')]);
  expect(rig.sends.at(-1).letGo(from())).toBe(false);
});

test.each([
  ['has arrived', {}],
  ['has not been admitted', { admit: false }],
  ['waits for a dependency', { dependsOn: ['later'] }],
  ['has a wrong rule', { admit: false, rules: [{ target: { kind: 'Typo' }, omit: true }] }],
  ['has an object twice', { admit: false, manifests: maps('a', 'y').map((object) => ({ object })) }],
  ['lacks one of its contents', { admit: false, manifests: [MISSING] }],
])('renaming or splitting a bundle deletes nothing, if the new one %s', async (_, spec) => {
  const rig = await new Rig().apply('old', maps('a', 'b'), ALL).apply('whole', maps('x', 'y'), ALL).settle();
  rig.delete('old').apply('whole', maps('x'), ALL);
  await rig.apply('new', maps('a', 'b'), spec).apply('part', maps('y'), spec).settle();
  expect([rig.entry('old').phase, rig.deleted]).toEqual(['Removed', []]);
  await rig.delete('old', { force: true }).apply('new', maps('a', 'b')).apply('part', maps('y')).settle();
  expect([rig.condition().status, rig.names()]).toEqual(['True', ['a', 'b', 'x', 'y']]);
});

test('a removal is held while a new bundle cannot be read, since that may be the same under another name', async () => {
  const rig = await new Rig().apply('old', maps('a', 'b'), DELETE).settle();
  await rig
    .apply('new', [], { admit: false, manifests: [MISSING] })
    .delete('old')
    .settle();
  expect([rig.entry('old').heldReason, rig.deleted]).toEqual(['PossibleRename', []]);
  await rig.apply('new', maps('a', 'b')).settle();
  expect([rig.entry('old').phase, rig.entry('new').phase, rig.deleted]).toEqual(['Removed', 'Healthy', []]);
});

test('bundles share a Namespace, and only a label on which they disagree is a conflict', async () => {
  const rig = await new Rig().apply('first', [space('shop', { tier: 'gold' })]).settle();
  await rig
    .apply('second', [space('shop', { mesh: 'on' })])
    .apply('tenant', maps('a'))
    .settle();
  const labels = () => rig.find(space('shop')).object.metadata.labels;
  expect([labels(), rig.condition().status]).toEqual([{ tier: 'gold', mesh: 'on' }, 'True']);
  await rig.apply('second', [space('shop', { mesh: 'on', tier: 'tin' })]).settle();
  expect(rig.entry('second')).toMatchObject({
    phase: 'Conflict',
    message: expect.stringContaining('tier from the FleetBundle first'),
  });
  expect(labels()).toEqual({ tier: 'gold', mesh: 'on' });
});

test("a bundle says so if its labels are not set on a Namespace that is the member's own", async () => {
  const rig = new Rig();
  rig.objects.set('Namespace//shop', { object: space('shop'), origin: 'theirs' });
  expect((await rig.apply('app', [space('shop')]).settle()).entry('app').message).toBeUndefined();
  const labelled = [space('shop', { mesh: 'on' })];
  await rig.apply('app', labelled).apply('tenant', maps('a')).settle();
  expect(rig.entry('app')).toMatchObject({ phase: 'Healthy', message: expect.stringContaining('adopt: true') });
  expect(rig.entry('tenant').message).toBeUndefined();
  expect((await rig.apply('app', labelled, { adopt: true }).settle()).entry('app').message).toBeUndefined();
});

test('a Namespace keeps the labels of a bundle that cannot be rendered, or that has left it as an orphan', async () => {
  const rig = await new Rig().apply('first', [space('shop', { tier: 'gold' })]).settle();
  rig.hub.BundleRevision.clear();
  await rig
    .apply('second', [space('shop', { mesh: 'on' })])
    .apply('tenant', maps('a'))
    .settle();
  await rig.delete('first').delete('second').settle();
  expect(rig.find(space('shop')).object.metadata.labels).toEqual({ tier: 'gold', mesh: 'on' });
});
