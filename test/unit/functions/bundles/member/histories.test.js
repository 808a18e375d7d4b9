import fc from 'fast-check';
import { holdsAsync } from '../../../../support/properties.js';
import { map, Rig } from './rig.js';

const BUNDLES = ['p', 'q', 'r'];
const bundle = fc.constantFrom(...BUNDLES);
const object = fc.constantFrom(...'abcdef');
const step = (action, fields = {}) => fc.record({ action: fc.constant(action), ...fields });

const apply = step('apply', {
  name: bundle,
  objects: fc.uniqueArray(object, { maxLength: 4 }),
  admit: fc.constantFrom(true, true, false),
  onRemoval: fc.constantFrom('Delete', 'Orphan'),
  pruneLimit: fc.constantFrom(1, 100),
  dependsOn: fc.oneof(fc.constant([]), fc.uniqueArray(bundle, { maxLength: 1 })),
});
const anyStep = fc.oneof(
  { arbitrary: apply, weight: 5 },
  step('delete', { name: bundle }),
  step('toggleHealth', { name: object }),
  step('drift', { name: object }),
  step('togglePause'),
  step('forget'),
  step('release'),
);
const history = fc.array(fc.tuple(anyStep, fc.constantFrom(0, 500, 5000)), { minLength: 5, maxLength: 14 });

const ACTIONS = {
  apply(rig, { name, objects, ...spec }) {
    if (rig.bundle(name)?.metadata.deletionTimestamp) return;
    rig.apply(
      name,
      objects.map((each) => map(each, 'shop', { from: name })),
      spec,
    );
  },
  delete: (rig, { name }) => rig.bundle(name) && rig.delete(name),
  toggleHealth: (rig, { name }) => rig.faults.delete(name) || rig.faults.set(name, { failed: 'broken' }),
  drift: (rig, { name }) => rig.objects.delete(`ConfigMap/shop/${name}`),
  togglePause: (rig) => (rig.cluster.spec.paused = !rig.cluster.spec.paused),
  forget: (rig) => (rig.memory = undefined),
  release: (rig) => rig.release(...BUNDLES.filter((name) => rig.entry(name)?.heldMessage?.includes('deletions='))),
};

const namesIn = ({ manifests }) => manifests.map((each) => each.object.metadata.name);
const live = (rig) => [...rig.hub.FleetBundle.values()].filter(({ metadata }) => !metadata.deletionTimestamp);

test('whatever happens, nothing wanted is deleted, Healthy is true, and the runs come to rest', async () => {
  const reached = { deletions: 0, healthy: 0, held: 0, conflicts: 0 };
  await holdsAsync(60, history, async (steps) => {
    const rig = new Rig();
    for (const [each, millis] of steps) {
      const [deleted, sends, wasPaused] = [rig.deleted.length, rig.sends.length, rig.cluster.spec.paused];
      const { action, ...fields } = each;
      await ACTIONS[action](rig, fields);
      await rig.settle(millis);

      const wanted = new Map(live(rig).map(({ metadata, spec }) => [metadata.name, namesIn(spec.template)]));
      const isAdmitted = (name) => {
        const { digest } = rig.hub.BundleRollout.get(name)?.spec.current ?? {};
        return (
          namesIn(rig.hub.BundleRevision.get(`${name}-${digest}`)?.spec.template ?? { manifests: [] }).join() ===
          wanted.get(name).join()
        );
      };
      const kept = [...wanted].flatMap(([name, objects]) => (isAdmitted(name) ? objects : []));
      expect(rig.deleted.slice(deleted).filter((name) => kept.includes(name))).toEqual([]);
      if (wasPaused && rig.cluster.spec.paused)
        expect(rig.sends.slice(sends).filter(({ objects, remove }) => objects.length > 0 || remove)).toEqual([]);
      for (const name of BUNDLES) if (rig.entry(name)?.phase === 'Removed') rig.delete(name, { force: true });
    }

    await rig.settle(900_000);
    const writes = rig.writes.length;
    rig.memory = undefined;
    expect([await rig.run(), rig.writes.length]).toEqual([Infinity, writes]);

    for (const { name, digest, phase, held } of rig.cluster.status.bundles ?? []) {
      reached.held += held ? 1 : 0;
      reached.conflicts += phase === 'Conflict' ? 1 : 0;
      if (phase !== 'Healthy') continue;
      reached.healthy++;
      for (const each of namesIn(rig.hub.BundleRevision.get(`${name}-${digest}`).spec.template))
        expect([rig.find(map(each))?.object.data.from, rig.faults.get(each)]).toEqual([name, undefined]);
    }
    reached.deletions += rig.deleted.length;
  });
  expect(Object.entries(reached).filter(([, count]) => count === 0)).toEqual([]);
});
