import { bundlesRollout, revisionName, templateDigest } from '../../../../../dist/functions/bundles/rollout/index.js';
import { FleetBundle } from '../../../../../dist/src/api/fleet-bundle.js';

test('a BundleRevision that a lagging list lacks is not pruned', async () => {
  const spec = FleetBundle.spec.parse({ clusterNamespaces: ['fleet'], template: { manifests: [] } });
  const first = { revision: 1, digest: '1'.repeat(16) };
  const history = [{ ...first, startedAt: new Date().toISOString(), outcome: 'Complete' }];
  const rollout = {
    metadata: { name: 'app', ownerReferences: [{ uid: 'bundle' }] },
    spec: { format: 1, current: first, stable: first, specDigest: first.digest, history },
  };
  const kept = [];
  const ignored = ['apply', 'patch', 'status', 'flush', 'event', 'remember'].map((name) => [name, async () => {}]);
  await bundlesRollout.reconcile(
    { metadata: { name: 'app', uid: 'bundle', generation: 2 }, spec },
    {
      ...Object.fromEntries(ignored),
      get: async () => rollout,
      list: async () => [],
      keep: ({ kind }, name) => kind === 'BundleRevision' && kept.push(name),
    },
  );
  expect(kept).toEqual([first.digest, templateDigest(spec.template)].map((digest) => revisionName('app', digest)));
});
