import { pendingRuns } from '../../../../dist/src/dev/convergence/pending-runs.js';
import { Snapshot } from '../../../../dist/src/dev/convergence/snapshot.js';
import { ownEndpoint } from '../../../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../../../dist/src/platform/kube/kube.js';
import { Bus } from '../../../../dist/src/platform/nats/bus.js';
import { readSettings } from '../../../../dist/src/platform/process/settings.js';
import { CORE, GENERATIONS, LABEL, pathOf, workspace } from '../../../support/cluster-api.js';
import { useStack } from '../../../support/stack.js';
import { until } from '../../../support/until.js';

const SIZE = Number(process.env.CLUSTERBUS_TEST_CLUSTERS ?? 200);
const api = GENERATIONS.v1beta2;
const stack = useStack({ crds: api.crds() });

/** The hub's own count of requests, by `VERB resource`. A borrowed hub has counted those of earlier suites too. */
async function countRequests() {
  const counts = {};
  const line = /^apiserver_request_total\{.*,resource="(\w+)".*,verb="(\w+)".*\} (\d+)$/gm;
  for (const [, resource, verb, count] of (await stack.hub.get('/metrics')).matchAll(line)) {
    counts[`${verb} ${resource}`] = (counts[`${verb} ${resource}`] ?? 0) + Number(count);
  }
  return counts;
}

let atStart;
beforeAll(async () => {
  atStart = await countRequests();
});

/** Returns a function that gives the number of requests that this suite has caused so far. */
async function requests() {
  const counts = await countRequests();
  return (key) => (counts[key] ?? 0) - (atStart[key] ?? 0);
}

/**
 * Waits until there has been no run for two seconds and none is pending. A queue of maps or a stalled role would also
 * be quiet.
 */
async function atRest() {
  const { spec } = await stack.hub.get('/apis/clusterbus.io/v1alpha1/functionregistrations/owner-references');
  const hub = new Kube(ownEndpoint({ kubeconfig: stack.env.KUBECONFIG }));
  const bus = await Bus.connect(readSettings(stack.env), 'test');
  let last;
  try {
    await until(
      async () => {
        const earlier = last;
        last = (await requests())('GET clusters');
        expect(last).toBe(earlier);
        const snapshot = await Snapshot.take(hub, bus, AbortSignal.timeout(30_000));
        expect(await pendingRuns({ name: 'owner-references', spec }, snapshot, false)).toEqual([]);
      },
      { timeout: 180_000, interval: 2000 },
    );
  } finally {
    hub.close();
    await bus.close();
  }
}

test('in a namespace full of Clusters, each part is written once, and a pool runs its own Cluster alone', async () => {
  const here = await workspace(stack.hub);
  const fleet = await Promise.all(
    Array.from({ length: SIZE }, async (_, index) => {
      const infra = await here.create(api.infra(`c${index}`));
      const pool = await here.create(api.pool(`p${index}`, `c${index}`));
      return {
        pool,
        cluster: await here.create(api.cluster(`c${index}`, { infrastructureRef: api.reference(infra) })),
      };
    }),
  );
  stack.role(['watcher']);
  stack.role(['worker', 'owner-references']);
  await until(async () => (await requests())('PATCH machinepools') >= SIZE, { timeout: 500_000, interval: 1000 });
  await atRest();

  const before = await requests();
  const unowned = `/apis/${CORE}/v1beta2/machinepools?labelSelector=!${LABEL}`;
  expect((await stack.hub.get(unowned)).items).toEqual([]);
  expect([before('PATCH machinepools'), before('PATCH azureclusters'), before('PATCH clusters')]).toEqual([
    SIZE,
    SIZE,
    0,
  ]);

  const [{ pool, cluster }] = fleet;
  await stack.hub.patch(pathOf(pool), { metadata: { ownerReferences: null } });
  await here.owned(pool, cluster);
  await atRest();
  expect((await requests())('GET clusters') - before('GET clusters')).toBeLessThanOrEqual(6);
  expect(before('LIST machinepools')).toBeLessThan(SIZE / 2);
}, 600_000);
