import { runFor } from '../../../../../dist/functions/bundles/member/run.js';
import { crd, DELETE, map, maps, Rig } from './rig.js';

const text = expect.stringContaining;
const REGION = [
  { target: { kind: 'ConfigMap' }, patch: [{ op: 'add', path: '/data/region', expression: 'cluster.labels.region' }] },
];
const phasesOf = ({ writes }) => writes.map(({ bundles }) => `${bundles[0].revision} ${bundles[0].phase}`);

describe('writes to the hub', () => {
  test('a member that no bundle has reached is sent nothing, and gets no status', async () => {
    const rig = await new Rig().apply('other', maps('a'), { clusterNamespaces: ['elsewhere'] }).settle();
    expect([rig.sends, rig.writes, rig.memory]).toEqual([[], [], undefined]);
    await rig.apply('unadmitted', maps('a'), { admit: false }).settle();
    expect([rig.names(), rig.writes]).toEqual([[], []]);
  });

  test('a revision that is healthy within two seconds costs one write, and rest costs none', async () => {
    const rig = new Rig().apply('app', maps('a'));
    rig.faults.set('a', { progressing: 'starting' });
    await rig.settle(1500);
    rig.faults.clear();
    await rig.settle(3_600_000);
    expect(phasesOf(rig)).toEqual(['1 Healthy']);
    expect(await rig.run()).toBe(Infinity);
    expect(rig.memory).toEqual({ idle: true });
  });

  test('a slow revision costs three writes, however often its reason changes', async () => {
    const rig = new Rig().apply('app', maps('a'));
    for (let ready = 0; ready < 60; ready++) {
      rig.faults.set('a', { progressing: `${ready} of 60 are ready` });
      await rig.settle(5000);
    }
    rig.faults.clear();
    await rig.settle();
    expect(phasesOf(rig)).toEqual(['1 Progressing', '1 Progressing', '1 Healthy']);
  });

  test('workloads that come up slowly, one after another, cost three writes', async () => {
    const names = ['a', 'b', 'c', 'd'];
    const rig = new Rig().apply('app', maps(...names));
    for (const name of names) {
      for (const progressing of ['not all of its pods are updated', 'not all of its pods are available']) {
        rig.faults = new Map([[name, { progressing }]]);
        await rig.settle(40_000);
      }
    }
    rig.faults.clear();
    expect(phasesOf(await rig.settle())).toEqual(['1 Progressing', '1 Progressing', '1 Healthy']);
  });

  test.each(['10m', '5s'])('each cause that comes or goes shows within 10 s, with a timeout of %s', async (timeout) => {
    const rig = new Rig().apply('app', maps('a'), { rollout: { timeout } });
    const waiting = 'not all of its pods are available';
    for (const progressing of [waiting, 'no node can take it', waiting, 'its image cannot be pulled', waiting]) {
      rig.faults.set('a', { progressing });
      expect((await rig.settle(10_100)).entry('app').message).toBe(`ConfigMap shop/a: ${progressing}.`);
    }
  });

  test('a new cause shows although its numbers keep changing, and these then cause no writes', async () => {
    const rig = new Rig().apply('app', maps('a'));
    for (const progressing of ['unscheduled', 'starting']) {
      rig.faults.set('a', { progressing });
      await rig.settle();
    }
    for (let port = 40_000; port < 40_050; port++) {
      rig.faults.set('a', { progressing: `the connection from port ${port} was reset` });
      await rig.settle(4000);
    }
    expect([rig.entry('app').message, rig.writes.length]).toEqual([text('was reset'), 3]);
  });
});

describe('health', () => {
  test("the last revision's health never passes for the next", async () => {
    const rig = await new Rig().apply('app', maps('a')).settle();
    rig.faults.set('b', { slow: true });
    await rig.apply('app', maps('a', 'b')).settle();
    expect(phasesOf(rig)).toEqual(['1 Healthy', '2 Progressing']);
    expect(rig.condition()).toMatchObject({ status: 'False', reason: 'Progressing' });
  });

  test.each([
    [{ failed: 'its image cannot be pulled' }, 1, 'its image cannot be pulled'],
    [{ refused: 422 }, 13_000, 'no'],
    [{ refused: 500 }, 63_000, 'no'],
    [{ progressing: 'starting' }, 63_000, 'starting'],
  ])('%j has failed after %d ms, says why, and ends with its cause', async (fault, millis, why) => {
    const rig = new Rig().apply('app', maps('a'), { rollout: { timeout: '1m' } });
    rig.faults.set('a', fault);
    if (millis > 2000) expect((await rig.settle(millis - 2000)).entry('app').phase).toBe('Progressing');
    await rig.settle(2000);
    expect(rig.entry('app')).toMatchObject({ phase: 'Failed', message: `ConfigMap shop/a: ${why}.` });
    rig.faults.clear();
    expect((await rig.settle()).entry('app').phase).toBe('Healthy');
  });

  test("an object of the member's own is not delivered without adopt, but its Namespace will do", async () => {
    const rig = new Rig();
    rig.objects.set('Namespace//shop', {
      object: { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } },
      origin: 'theirs',
    });
    rig.objects.set('ConfigMap/shop/b', { object: map('b'), origin: 'theirs' });
    expect((await rig.apply('app', maps('a')).settle()).entry('app').phase).toBe('Healthy');
    await rig.apply('app', maps('a', 'b')).settle();
    expect(rig.entry('app')).toMatchObject({ phase: 'Conflict', message: text('adopt: true') });
    await rig.apply('app', maps('a', 'b'), { adopt: true }).settle();
    expect(rig.entry('app').phase).toBe('Healthy');
    expect(rig.objects.get('Namespace//shop').origin).toBe('theirs');
  });
});

describe('a member that cannot be seen', () => {
  test('gets nothing queued, loses what waits for it, and is not called healthy', async () => {
    const rig = await new Rig().apply('app', maps('a')).settle();
    rig.faults.set('b', { slow: true });
    await rig.apply('app', maps('a', 'b')).settle(100);
    rig.cluster.spec.paused = true;
    rig.sends = [];
    await rig.settle();
    await rig.apply('app', maps('c')).settle();
    expect(rig.sends.map(({ objects }) => objects)).toEqual([[]]);
    expect(rig.entry('app')).toMatchObject({ revision: 2, phase: 'Unknown', message: 'The member is paused.' });
    expect(rig.condition().status).toBe('Unknown');

    rig.cluster.spec.paused = false;
    expect((await rig.settle()).entry('app')).toMatchObject({ revision: 3, phase: 'Healthy' });
  });

  test('after the bus was emptied, is sent nothing until it has reported', async () => {
    const rig = await new Rig().apply('app', maps('a')).settle();
    [rig.report, rig.memory, rig.sends, rig.writes] = [undefined, undefined, [], []];
    await rig.settle(10_000);
    expect([rig.sends, rig.writes]).toEqual([[], []]);
    expect((await rig.settle(60_000)).entry('app').phase).toBe('Unknown');
  });
});

test('deletions that finish settling during a run get another run', async () => {
  const rig = await new Rig().apply('app', maps('a', 'b')).settle();
  await rig.apply('app', maps('a')).settle(1000);
  rig.now += (await rig.run()) - 1;
  rig.sendTime = 5;
  expect(await rig.run()).toBe(1);
  await rig.run();
  expect(rig.names()).toEqual(['a']);
});

test('a member that waits for its turn keeps what it has of the newest revision', async () => {
  const rig = await new Rig().apply('app', maps('a')).settle();
  const earlier = structuredClone([...rig.objects]);
  await rig.apply('app', maps('a', 'b')).settle();
  // The marker and the hub go back to before the member's admission.
  for (const [key, entry] of earlier) rig.objects.set(key, entry);
  const { metadata, spec } = rig.hub.BundleRollout.get('app');
  rig.hub.BundleRollout.set('app', { metadata, spec: { ...spec, stable: spec.history[0] } });
  await rig.settle();
  expect([rig.entry('app').revision, rig.names()]).toEqual([1, ['a', 'b']]);
});

test('after a second failed run, no bundle is called healthy', async () => {
  const rig = await new Rig().apply('app', maps('a')).settle();
  const [written, error] = [[], new Error('the bus is full')];
  const ctx = { list: () => Promise.reject(error), status: (fields) => written.push(fields) };
  await expect(runFor(rig.cluster, ctx)).rejects.toBe(error);
  expect(written).toEqual([]);
  Object.assign(rig.condition(), { status: 'False', reason: 'Failed', message: error.message });
  await expect(runFor(rig.cluster, ctx)).rejects.toBe(error);
  expect(written).toMatchObject([{ bundles: [{ name: 'app', revision: 1, phase: 'Unknown' }] }]);
});

describe('which revision is sent', () => {
  test('a list that lags hands out no revision that has been rolled back', async () => {
    const rig = await new Rig().apply('app', maps('a')).settle();
    rig.lagging = rig.apply('app', maps('bad')).snapshot();
    await rig.rollBack('app').settle();
    expect(rig.sends.flatMap(({ objects }) => objects)).not.toContainEqual(map('bad'));
    expect(rig.entry('app')).toMatchObject({ revision: 1, phase: 'Healthy' });
  });

  test('a report that lags does not take the member back', async () => {
    const rig = await new Rig().apply('app', maps('a')).settle();
    const old = rig.inventory();
    await rig.apply('app', maps('b')).run();
    const { metadata, spec } = rig.hub.BundleRollout.get('app');
    const current = { revision: 3, digest: '3'.repeat(16) };
    rig.hub.BundleRollout.set('app', {
      metadata,
      spec: { current, stable: spec.history[0], history: [...spec.history, current] },
    });
    await rig.run(old);
    expect(rig.sends.at(-1).objects).toContainEqual(map('b'));
  });

  test('with onRemoval: Delete, nothing is sent before the finalizer is there, and the entry comes with it', async () => {
    const rig = new Rig().apply('app', maps('a'), DELETE);
    rig.faults.set('a', { progressing: 'starting' });
    rig.bundle('app').metadata.finalizers = undefined;
    expect([(await rig.settle()).objects.size, rig.entry('app').phase]).toEqual([0, 'Waiting']);
    await rig.apply('next', maps('a'), DELETE).run();
    expect([rig.names(), rig.entry('next').phase]).toEqual([['a'], 'Progressing']);
  });

  test('a rollback neither downgrades nor deletes a CRD, also once the rollout has moved on', async () => {
    const all = { prune: 'All' };
    const rig = await new Rig().apply('app', [crd('Gizmo'), map('a')], all).settle();
    await rig.apply('app', [crd('Gizmo', 'v2'), crd('Widget'), map('b')], all).settle();
    await rig.rollBack('app').settle();
    delete rig.hub.BundleRollout.get('app').spec.failure;
    rig.memory = undefined;
    await rig.settle();
    expect(rig.entry('app')).toMatchObject({ revision: 1, phase: 'Healthy' });
    expect(rig.find(crd('Gizmo')).object).toEqual(crd('Gizmo', 'v2'));
    expect([rig.names(), rig.names('CustomResourceDefinition').length]).toEqual([['a'], 2]);
  });

  test('members that get the same share one frozen array, and its functions', async () => {
    const rig = await new Rig().apply('app', maps('a')).settle();
    const [first, last] = [rig.sends[0], rig.sends.at(-1)];
    expect([rig.sends.length > 1, Object.isFrozen(first.objects)]).toEqual([true, true]);
    for (const field of ['objects', 'adopt', 'note', 'rules', 'stage']) expect(last[field]).toBe(first[field]);
  });
});

describe('a bundle that cannot be rendered', () => {
  test('leaves the member at its revision, which is still repaired, and touches no other bundle', async () => {
    const rig = await new Rig().apply('app', maps('a')).apply('other', maps('x', 'y')).settle();
    rig.objects.delete('ConfigMap/shop/a');
    await rig.apply('app', maps('b'), { rules: REGION }).apply('other', maps('x')).settle();
    expect(rig.entry('app')).toMatchObject({
      revision: 2,
      phase: 'Failed',
      message: text('region'),
      staysAt: { revision: 1 },
    });
    expect([rig.names(), rig.entry('other').phase]).toEqual([['a', 'x'], 'Healthy']);
  });

  test.each([
    ['a label goes', (rig) => (rig.cluster.metadata.labels = {}), 'region'],
    ['its BundleRevision goes', (rig) => rig.hub.BundleRevision.clear(), 'no BundleRevision app-'],
  ])('changes and prunes nothing when %s', async (_, breakIt, why) => {
    const rig = new Rig();
    rig.cluster.metadata.labels = { region: 'eu' };
    await rig.apply('app', maps('a', 'b'), { rules: REGION, prune: 'All' }).settle();
    const before = rig.inventory();
    breakIt(rig);
    await rig.settle();
    expect(rig.entry('app')).toMatchObject({ phase: 'Failed', message: text(why) });
    expect(rig.inventory()).toEqual(before);
  });

  test('names the BundleContent that is missing', async () => {
    const content = `sha256-${'0'.repeat(64)}`;
    const rig = await new Rig().apply('app', maps('a')).settle();
    await rig.apply('app', [], { manifests: [{ content }] }).settle();
    expect([rig.entry('app').message, rig.names()]).toEqual([text(content), ['a']]);
  });
});

describe('a hub that has lost its past', () => {
  test('leaves a later revision as it is, and holds what its next one drops even after another release', async () => {
    const rig = await new Rig().apply('app', maps('a')).settle();
    const [backup, status] = [rig.snapshot(), rig.cluster.status];
    await rig.apply('app', maps('a', 'b')).settle();
    Object.assign(rig, { hub: backup, memory: undefined, report: { deletions: 0, hubRestored: true } });
    rig.cluster.status = status;
    const before = rig.inventory();
    await rig.settle();
    expect(rig.entry('app')).toMatchObject({ revision: 2, phase: 'Unknown' });
    expect(rig.inventory()).toEqual(before);

    rig.report.hubRestored = undefined;
    await rig.apply('app', maps('c')).apply('app', maps('a', 'c')).settle();
    expect([rig.entry('app').held, rig.names()]).toEqual([true, ['a', 'b', 'c']]);
  });

  test('finds that the member has a bundle that is applied anew, and waits for no dependency', async () => {
    const rig = await new Rig().apply('app', maps('old')).apply('app', maps('a')).settle();
    await rig.delete('app').settle();
    expect([rig.entry('app'), rig.condition().reason, rig.names()]).toEqual([undefined, 'NoBundles', ['a']]);
    await rig.apply('app', maps('a'), { dependsOn: ['later'] }).settle();
    expect(rig.entry('app')).toMatchObject({ revision: 1, phase: 'Healthy' });
  });
});
