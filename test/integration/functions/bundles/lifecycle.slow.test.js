import { configMap, useBundles } from '../../../support/bundles.js';
import { useStack } from '../../../support/stack.js';

const stack = useStack({ propagation: false, env: { CLUSTERBUS_LEASE: '3s' } });
const fleet = useBundles(stack, { dialled: ['dialled'] });

const maps = (namespace, ...names) => names.map((name) => configMap(namespace, name));

test('a bundle is installed, and what its next revision drops is pruned', async () => {
  await fleet.apply('site', maps('site', 'a', 'b'));
  await fleet.holds('site', ['a', 'b']);
  await fleet.shows('site', { revision: 1, phase: 'Healthy' });
  await fleet.is('BundlesReady', { status: 'True', reason: 'Healthy' });
  await fleet.ready('site');

  await fleet.apply('site', maps('site', 'b', 'c'));
  await fleet.shows('site', { revision: 2, phase: 'Healthy' });
  await fleet.holds('site', ['b', 'c']);
});
