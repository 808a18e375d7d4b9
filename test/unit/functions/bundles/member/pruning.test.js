import { awaitedRemovals } from '../../../../../dist/functions/bundles/member/removal.js';
import { claim, crd, DELETE, gizmo, map, maps, RELEASE, Rig, space } from './rig.js';

const text = expect.stringContaining;
const IN_PROD = { clusterSelector: { matchLabels: { env: 'prod' } } };
const withSecret = (name) => ({ secrets: [{ from: name, namespace: 'shop', name }] });
const awaited = (rig, name) => awaitedRemovals(rig.bundle(name), [rig.cluster]).map(({ message }) => message);

describe('what a revision drops', () => {
  test('goes only once that revision is healthy', async () => {
    const rig = await new Rig().apply('app', maps('a')).settle();
    rig.faults.set('b', { progressing: 'starting' });
    expect((await rig.apply('app', maps('b')).settle(60_000)).deleted).toEqual([]);
    rig.faults.clear();
    expect((await rig.settle()).deleted).toEqual(['a']);
    expect(rig.writes).toHaveLength(3);
  });

  test.each([
    ['None', []],
    ['Resources', ['g', 'a']],
    ['All', ['g', 'a', 'data', 'gizmos.example.com', 'old']],
  ])('under %s is %j, in reverse order', async (prune, deleted) => {
    const rig = await new Rig()
      .apply('app', [crd('Gizmo'), space('old'), map('a'), claim('data'), gizmo('g'), map('b')], { prune })
      .settle();
    expect((await rig.apply('app', maps('b'), { prune }).settle()).deleted).toEqual(deleted);
  });

  test("spares a Namespace or a CRD that would take another's objects with it, and what was adopted", async () => {
    const spec = { prune: 'All', adopt: true };
    const rig = new Rig();
    rig.objects.set('ConfigMap/old/found', { object: map('found', 'old'), origin: 'theirs' });
    await rig
      .apply('app', [crd('Gizmo'), crd('Widget'), map('found', 'old'), map('a')], spec)
      .apply('user', [gizmo('g')])
      .settle();
    expect((await rig.apply('app', maps('a'), spec).settle()).deleted).toEqual(['widgets.example.com']);
  });

  test.each([
    ['NetworkAttachmentDefinition', 'network-attachment-definitions'],
    ['Person', 'people'],
  ])("spares the CRD of another's %s, though its plural is %s", async (kind, plural) => {
    const definition = { ...crd(kind), metadata: { name: `${plural}.example.com` } };
    const rig = new Rig().apply('app', [definition, map('a')], { prune: 'All' });
    await rig.apply('user', [{ ...gizmo('g'), kind }]).settle();
    expect((await rig.apply('app', maps('a'), { prune: 'All' }).settle()).deleted).toEqual([]);
  });

  test('goes without a hold if the bundle has only ever had Secrets', async () => {
    const rig = await new Rig().apply('app', [], withSecret('old')).settle();
    expect((await rig.apply('app', [], withSecret('new')).settle()).deleted).toEqual(['old']);
  });

  test('is not deleted on the word of a list that lags', async () => {
    const rig = await new Rig().apply('app', maps('a', 'b')).settle();
    await rig.apply('app', maps('a')).settle(500);
    rig.lagging = rig.snapshot();
    expect((await rig.apply('heir', maps('b'), { admit: false }).settle()).deleted).toEqual([]);
  });
});

describe('holds', () => {
  const inherit = (rig) => rig.objects.forEach((item) => (item.inherited = true));
  test.each([
    ['OverLimit', (rig) => rig.apply('app', maps('a'), { pruneLimit: 1 })],
    ['OverLimit', (rig) => (rig.apply('app', maps('a')).report.deletions = 19)],
    ['EmptyTemplate', (rig) => rig.apply('app', [])],
    ['EmptyTemplate', (rig) => rig.apply('app', [], withSecret('tls'))],
    ['HubRestored', (rig) => (rig.apply('app', maps('a')).report.hubRestored = true)],
    ['MemberRecreated', (rig) => inherit(rig.apply('app', maps('a')))],
    ['BundleRecreated', (rig) => rig.delete('app').apply('app', maps('z')).apply('app', maps('a'))],
  ])('%s holds the deletions, through the loss of the bus, until they are released', async (reason, change) => {
    const rig = await new Rig().apply('app', maps('a', 'b', 'c')).settle();
    change(rig);
    await rig.settle();
    rig.memory = undefined;
    await rig.settle();
    expect(rig.entry('app')).toMatchObject({
      phase: 'Healthy',
      held: true,
      heldReason: reason,
      heldMessage: text('shop/b'),
    });
    expect([rig.deleted, rig.condition().message]).toEqual([[], text('Deletions of app are held')]);
    await rig.release('app');
    expect(rig.deleted).toEqual(expect.arrayContaining(['b', 'c']));
    expect([rig.entry('app').held, rig.entry('app').heldReason, rig.cluster.metadata.annotations]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test('a hold outlasts its cause, a spell of bad health and of prune: None, and ends when the objects are wanted again', async () => {
    const rig = await new Rig().apply('app', maps('a', 'b')).settle();
    await rig.apply('app', maps('a'), { pruneLimit: 0 }).settle();
    rig.faults.set('a', { failed: 'broken' });
    await rig.settle();
    rig.faults.clear();
    await rig.apply('app', maps('a'), { prune: 'None' }).settle();
    await rig.apply('app', maps('a')).settle();
    expect([rig.entry('app').heldReason, rig.deleted]).toEqual(['HeldBefore', []]);
    expect((await rig.apply('app', maps('a', 'b')).settle()).entry('app').heldReason).toBeUndefined();
  });

  test("the limit is the member's, a hold is one bundle's, and several can be released at once", async () => {
    const limit = { pruneLimit: 2 };
    const rig = new Rig();
    for (const name of ['p', 'q', 'r']) rig.apply(name, maps(name, `${name}1`, `${name}2`), limit);
    await rig.settle();
    for (const name of ['p', 'q', 'r']) rig.apply(name, maps(name), limit);
    expect((await rig.settle()).deleted).toEqual(['p1', 'p2']);
    expect((await rig.release('q', 'r')).names()).toEqual(['p', 'q', 'r']);
  });

  test('a release for a member that is away is carried out once the bundle is healthy there again', async () => {
    const rig = await new Rig().apply('app', maps('a', 'b')).settle();
    await rig.apply('app', maps('a'), { pruneLimit: 0 }).settle();
    rig.cluster.spec.paused = true;
    await (await rig.settle()).release('app');
    rig.cluster.spec.paused = false;
    rig.faults.set('a', { progressing: 'starting' });
    expect((await rig.settle()).deleted).toEqual([]);
    rig.faults.clear();
    expect((await rig.settle()).deleted).toEqual(['b']);
  });

  test('a token releases nothing once more is held, and is taken off', async () => {
    const rig = await new Rig().apply('app', maps('a', 'b', 'c'), { pruneLimit: 0 }).settle();
    await rig.apply('app', maps('a', 'b'), { pruneLimit: 0 }).settle();
    await rig.apply('app', maps('a'), { pruneLimit: 0 }).release('app');
    expect([rig.deleted, rig.events, rig.cluster.metadata.annotations?.[RELEASE]]).toEqual([
      [],
      ['ReleaseRefused'],
      undefined,
    ]);
  });

  test('an object that must be recreated over the limit is held, though its revision is not healthy', async () => {
    const spec = { pruneLimit: 0, rules: [{ target: { kind: 'ConfigMap' }, recreate: true }] };
    const rig = await new Rig().apply('app', maps('a'), spec).settle();
    expect(rig.sends[0].rules(map('a'))).toMatchObject({ recreate: { limit: 0 }, exclusive: true });
    rig.find(map('a')).obsolete = 'recreate';
    rig.faults.set('a', { refused: 429 });
    await rig.apply('app', [map('a', 'shop', { v: '2' })], spec).settle();
    expect(rig.entry('app')).toMatchObject({ phase: 'Progressing', held: true });
    expect((await rig.release('app')).deleted).toEqual(['a']);
  });
});

describe('removal', () => {
  const inProd = async (spec) => {
    const rig = new Rig();
    rig.cluster.metadata.labels = { env: 'prod' };
    return rig.apply('app', maps('a', 'b'), { ...IN_PROD, ...spec }).settle();
  };

  test('a deleted bundle takes its objects and then its marker, which counts against no limit', async () => {
    const rig = await inProd({ ...DELETE, prune: 'None', pruneLimit: 2 });
    expect(awaited(rig.delete('app'), 'app')).toHaveLength(1);
    await rig.settle();
    expect([rig.names(), rig.markers(), rig.names('Namespace'), awaited(rig, 'app')]).toEqual([[], [], ['shop'], []]);
    await rig.delete('app', { force: true }).settle();
    expect([rig.cluster.status.bundles, rig.condition().reason]).toEqual([undefined, 'NoBundles']);
  });

  test('a member that is relabelled loses the objects, but an edit of the selector is held', async () => {
    const relabelled = await inProd(DELETE);
    relabelled.cluster.metadata.labels = {};
    await relabelled.settle();
    expect([relabelled.names(), relabelled.markers(), relabelled.entry('app')]).toEqual([[], [], undefined]);

    const rig = await inProd(DELETE);
    await rig.apply('app', maps('a', 'b'), { ...DELETE, clusterNamespaces: ['typo'] }).settle();
    expect(rig.entry('app')).toMatchObject({ phase: 'Removing', held: true, heldReason: 'SelectorEdited' });
    await rig.apply('app', maps('a', 'b'), { ...DELETE, ...IN_PROD }).settle();
    expect([rig.entry('app').phase, rig.entry('app').held, rig.deleted]).toEqual(['Healthy', undefined, []]);
  });

  test.each([
    ['Orphan', {}, (rig) => rig.delete('app')],
    ['Orphan and a relabelled member', {}, (rig) => (rig.cluster.metadata.labels = {})],
    ['a FleetBundle that is just missing', DELETE, (rig) => rig.delete('app', { force: true })],
    [
      'abandon',
      DELETE,
      (rig) => (rig.delete('app').bundle('app').metadata.annotations = { 'clusterbus.io/abandon': 'true' }),
    ],
  ])('%s leaves all in place, for others to take', async (_, spec, change) => {
    const rig = await inProd({ ...spec, prune: 'All' });
    const before = rig.inventory();
    change(rig);
    await rig.settle();
    expect([rig.inventory(), rig.entry('app'), rig.sends.at(-1).letGo(map('a'))]).toEqual([before, undefined, true]);
  });

  test('a deleted bundle waits for a member that is away, unless that never had it or is deleted itself', async () => {
    const rig = await inProd(DELETE);
    rig.cluster.status.conditions[0].status = 'False';
    await rig.apply('later', maps('c'), DELETE).settle();
    await rig.delete('app').delete('later').settle();
    expect([awaited(rig, 'app'), awaited(rig, 'later'), rig.deleted]).toEqual([['The member is not Ready.'], [], []]);
    rig.cluster.metadata.deletionTimestamp = 'now';
    expect(awaited(rig, 'app')).toEqual([]);
  });

  test('a deleted bundle does not wait for a member that is away, if it has only waited there', async () => {
    const waiting = { ...DELETE, dependsOn: ['later'] };
    const rig = await new Rig().apply('upgrade', maps('a'), DELETE).settle();
    await rig.apply('upgrade', maps('b'), waiting).apply('install', maps('c'), waiting).settle();
    rig.cluster.spec.paused = true;
    await (await rig.settle()).delete('upgrade').delete('install').settle();
    expect([awaited(rig, 'upgrade'), awaited(rig, 'install')]).toEqual([['The member is paused.'], []]);
  });

  test('a Namespace that two leaving bundles are in goes with the last of their objects', async () => {
    const all = { ...DELETE, prune: 'All' };
    const rig = await new Rig()
      .apply('first', [space('shop'), map('a')], all)
      .apply('second', maps('b'), all)
      .settle();
    expect((await rig.delete('first').delete('second').settle()).objects.size).toBe(0);
    expect(rig.deleted.at(-1)).toBe('shop');
  });
});
