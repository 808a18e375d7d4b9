import { MemberCluster } from '../../src/api/member-cluster.js';
import { digest } from '../../src/platform/text/json.js';
import type { Benchmark, Outcome, Trial } from '../benchmark.js';
import { settle } from '../child.js';
import { Fleet } from '../fleet.js';
import { functionFile, warmUp } from '../sides.js';

const TIME = 'time (s)';
const [FOUR, ONE] = ['four-replicas', 'one-replica'];
const SLOTS = 8;

async function run({ side, size, small, rig: open }: Trial): Promise<Outcome> {
  const rig = await open({ reuse: small });
  const watcher = rig.role(['watcher']);
  const workers = Array.from({ length: side === FOUR ? 4 : 1 }, () =>
    rig.role(['worker', functionFile('wait'), '--concurrency', String(SLOTS)]),
  );
  for (const worker of workers) await worker.says(/taking work/);
  await warmUp(rig, workers.length * SLOTS);
  const fleet = await Fleet.open(rig, 'fleet');
  await settle(workers, rig.signal);
  // The workers are suspended during the creates, which would add the same time to both sides and blur the comparison.
  const resumers = workers.map((worker) => worker.suspend());
  await fleet.add(size);
  await settle([watcher], rig.signal);

  const metered = await rig.meter();
  const began = performance.now();
  for (const resume of resumers) resume();
  await fleet.caughtUp();
  const time = performance.now() - began;
  const cost = await metered();
  const clusters = await rig.hub.list<MemberCluster>(MemberCluster, { namespace: fleet.namespace });
  const result = {
    clusters: clusters.length,
    digest: digest(
      clusters.map(({ status }) => status),
      12,
    ),
  };
  return { figures: { [TIME]: time / 1000 }, result, cost };
}

export const replicas: Benchmark = {
  name: 'replicas',
  method: (size) =>
    `${size} MemberClusters each get a run that waits 500 ms and writes a status, ${SLOTS} at a time in each replica. ` +
    'The workers are held while the clusters are created. The clock runs from their release until a watch has seen the last status.',
  sides: [FOUR, ONE],
  size: { full: 320, small: 16 },
  rows: [
    {
      title: 'Runs that wait: four replicas against one',
      of: { figure: TIME },
      against: { figure: TIME, side: ONE },
      speedup: true,
      must: { atLeast: 3.5 },
      aim: { atLeast: 3.9 },
    },
  ],
  run,
};
