import { useStack } from '../../../support/stack.js';
import { declareMember } from '../../../support/tasks.js';
import { until } from '../../../support/until.js';

const stack = useStack({ propagation: false });

test('in a fleet without bundles, the function reads little, and writes and sends nothing', async () => {
  const names = Array.from({ length: 200 }, (_, index) => `edge-${index}`);
  await Promise.all(names.map((name) => declareMember(stack, name)));
  const [hub, tasks] = [await stack.hubProxy(), stack.nats.subscribe('clusterbus.tasks.>')];
  stack.role(['watcher']);
  stack.role(['worker', 'bundles'], hub.env);
  for (const name of [names[0], names.at(-1)])
    await until(async () =>
      (await stack.cli(['explain', `cluster/${name}`])).stdout.includes('no FleetBundle selects it'),
    );

  const requests = hub.requests.filter(({ path }) => /\/v1alpha1\/(?!functionregistrations)/.test(path));
  expect(requests.filter(({ method }) => method !== 'GET')).toEqual([]);
  expect(new Set(requests.map(({ path }) => /memberclusters|\w+$/.exec(path)[0]))).toEqual(
    new Set(['memberclusters', 'fleetbundles']),
  );
  expect(requests.length).toBeLessThan(names.length / 10);
  expect(tasks.getReceived()).toBe(0);
});
