import { NAMESPACES, propagation, PROPAGATIONS } from '../../../support/fleet.js';
import { useStack } from '../../../support/stack.js';
import { conditionOf, declareMember, namespace } from '../../../support/tasks.js';
import { until } from '../../../support/until.js';

const stack = useStack({ propagation: false, env: { CLUSTERBUS_LEASE: '4s' } });

test('G13: 2,000 namespaces with 1 kB of annotations each reach a new member', async () => {
  for (const args of [['watcher'], ['worker', 'fan-out'], ['courier']]) stack.role(args);
  const member = await stack.startMember('new');
  const metadata = { labels: { bulk: 'yes' }, annotations: { note: 'x'.repeat(1024) } };
  for (let batch = 0; batch < 20; batch++) {
    const names = Array.from({ length: 100 }, (_, index) => `bulk-${batch}-${index}`);
    await Promise.all(names.map((name) => stack.hub.post(NAMESPACES, namespace(name, metadata))));
  }
  const spec = {
    clusterSelector: { matchLabels: { site: 'new' } },
    namespaceSelector: { matchLabels: metadata.labels },
  };
  await stack.hub.post(PROPAGATIONS, propagation('bulk', spec));
  await declareMember(stack, 'new', member.kubeconfig, { site: 'new' });
  const synced = { status: 'True', reason: 'Synced' };
  await until(async () => expect(await conditionOf(stack, 'new', 'Synced')).toMatchObject(synced), {
    timeout: 120_000,
  });
  const { items } = await member.api.get(`${NAMESPACES}?labelSelector=bulk`);
  expect(items.filter((item) => item.metadata.annotations.note === metadata.annotations.note)).toHaveLength(2000);
}, 180_000);
