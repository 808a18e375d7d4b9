import { DELETE, map, maps, Rig } from './rig.js';

const after = (...dependsOn) => ({ dependsOn });

test('an install waits until its dependency is healthy on the member', async () => {
  const rig = new Rig().apply('cni', maps('cni')).apply('app', maps('a'), after('cni'));
  rig.faults.set('cni', { progressing: 'starting' });
  await rig.settle();
  expect(rig.entry('app')).toMatchObject({
    phase: 'Waiting',
    message: 'It waits for cni to be healthy on this member.',
    staysAt: {},
  });
  expect(rig.names()).toEqual(['cni']);
  rig.faults.clear();
  await rig.settle();
  expect([rig.names(), rig.entry('app').phase, rig.entry('app').staysAt]).toEqual([['a', 'cni'], 'Healthy', undefined]);
});

test('when both are upgraded at once, the health of the old revision does not count', async () => {
  const rig = await new Rig().apply('cni', maps('cni')).apply('app', maps('a'), after('cni')).settle();
  rig.faults.set('cni-2', { progressing: 'starting' });
  await rig.apply('cni', maps('cni-2')).apply('app', maps('b'), after('cni')).settle();
  expect(rig.entry('app')).toMatchObject({ revision: 2, phase: 'Waiting', staysAt: { revision: 1 } });
  expect(rig.names()).toEqual(['a', 'cni', 'cni-2']);
});

test('a rebuilt member gets its bundles in order again, whatever its status says', async () => {
  const rig = await new Rig().apply('cni', maps('cni')).apply('app', maps('a'), after('cni')).settle();
  rig.objects.clear();
  rig.faults.set('cni', { progressing: 'starting' });
  expect((await rig.settle()).names()).toEqual(['cni']);
});

test('repair and rollback do not wait', async () => {
  const rig = await new Rig().apply('cni', maps('cni')).apply('app', maps('a'), after('cni')).settle();
  await rig.apply('app', maps('b'), after('cni')).settle();
  rig.faults.set('cni', { failed: 'broken' });
  rig.objects.delete('ConfigMap/shop/b');
  expect((await rig.settle()).find(map('b'))).toBeDefined();
  await rig.rollBack('app').settle();
  expect([rig.entry('app').revision, rig.names()]).toEqual([1, ['a', 'cni']]);
});

test('what is missing, is for other members or is in a cycle is named', async () => {
  const rig = new Rig().apply('far', maps('far'), { clusterNamespaces: ['elsewhere'] });
  rig.apply('app', maps('a'), after('none', 'far')).apply('self', maps('s'), after('self'));
  await rig.apply('hen', maps('h'), after('egg')).apply('egg', maps('e'), after('hen')).settle();
  expect(['app', 'self', 'hen'].map((name) => rig.entry(name).message)).toEqual([
    'It waits for none, which does not exist, and for far, which does not select this member.',
    expect.stringContaining('cycle: self → self.'),
    expect.stringContaining('cycle: hen → egg → hen.'),
  ]);
  expect(rig.objects.size).toBe(0);
});

test('a bundle leaves only after those that depend on it', async () => {
  const rig = new Rig()
    .apply('a-cni', maps('cni'), DELETE)
    .apply('mesh', maps('mesh'), { ...DELETE, ...after('a-cni') });
  await rig.apply('app', maps('app'), { ...DELETE, ...after('mesh'), pruneLimit: 0 }).settle();
  await rig.delete('a-cni').delete('mesh').delete('app').settle();
  expect([rig.deleted, rig.entry('mesh').message]).toEqual([
    [],
    'It waits for the removal of app, which depends on it.',
  ]);
  expect((await rig.release('app')).deleted).toEqual(['app', 'mesh', 'cni']);
});

test('a cycle does not stop a removal', async () => {
  const rig = await new Rig()
    .apply('hen', maps('h'), DELETE)
    .apply('egg', maps('e'), { ...DELETE, ...after('hen') })
    .settle();
  await rig
    .apply('hen', maps('h'), { ...DELETE, ...after('egg') })
    .delete('hen')
    .delete('egg')
    .settle();
  expect(rig.names()).toEqual([]);
});
