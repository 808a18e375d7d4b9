import { join } from 'node:path';
import { BUNDLES, configMap, fleetBundle } from '../../support/bundles.js';
import { useDev } from '../../support/dev.js';
import { useProject } from '../../support/project.js';

const dev = useDev();
const project = useProject();

test('dev --once packs a bundle, and ends once it is Ready on a local member', async () => {
  const member = {
    apiVersion: 'clusterbus.io/v1alpha1',
    kind: 'MemberCluster',
    metadata: { name: 'edge' },
    spec: { local: {} },
  };
  project.write({
    'fleet.yaml': [member, fleetBundle('site', [], { manifests: [{ file: 'site/map.yaml' }] })],
    'site/map.yaml': configMap('site', 'settings', { a: 'b' }),
  });
  const once = dev.start(['--once', '--apply', join(project.dir, 'fleet.yaml')]);
  expect(await once.exited).toBe(0);

  // With no role running, the status is the one at which `--once` ended.
  const bare = dev.start(['--bare']);
  await dev.printed(bare, 'Ctrl-C stops everything');
  expect((await dev.client().get(`${BUNDLES}/site`)).status).toMatchObject({
    phase: 'Complete',
    members: 1,
    healthy: 1,
  });
  await bare.stop();
}, 180_000);
