import { MemberCluster } from '../../src/api/member-cluster.js';
import { sleep } from '../../src/platform/async/time.js';
import type { Tally } from '../api-counts.js';
import { type Benchmark, OURS, type Outcome, type Trial } from '../benchmark.js';
import { createAll, Fleet } from '../fleet.js';
import type { Rig } from '../rig.js';
import { functionFile } from '../sides.js';
import { sum } from '../statistics.js';
import { until } from '../until.js';

const WRITES = 'hub writes';
const BEFORE = 'memory at the start (MiB)';
const AFTER = 'memory at the end (MiB)';
const NAMESPACE = 'default';
/** One member in this many is imported and reachable. The others wait for their agents. */
const REACHED = 20;

const writesIn = (requests: Tally): number =>
  sum(Object.entries(requests).map(([verb, count]) => (verb === 'GET' || verb === 'LIST' ? 0 : count)));

/** How many clusters have each combination of finalizers and conditions. */
async function census({ hub }: Rig): Promise<Tally> {
  const tally: Tally = {};
  for (const { metadata, status } of await hub.list<MemberCluster>(MemberCluster)) {
    const conditions = (status?.conditions ?? []).map((each) => `${each.type}=${each.status}`);
    const key = [...(metadata.finalizers ?? []), ...conditions].sort().join(' ');
    tally[key] = (tally[key] ?? 0) + 1;
  }
  return tally;
}

/** Waits until each cluster has all its conditions, and the hub has had no write for `calm` milliseconds. */
async function comeToRest(rig: Rig, size: number, calm: number): Promise<void> {
  const kept = (ready: string): string =>
    `Provisioned=True Ready=${ready} Synced=True clusterbus.io/provision clusterbus.io/rest`;
  const reached = Math.ceil(size / REACHED);
  const isDone = async (): Promise<boolean> => {
    await sleep(calm / 10, rig.signal);
    const { [kept('True')]: ready = 0, [kept('False')]: waiting = 0 } = await census(rig);
    return ready === reached && waiting === size - reached;
  };
  const isCalm = async (): Promise<boolean> => {
    const metered = await rig.meter();
    await sleep(calm, rig.signal);
    return writesIn((await metered()).requests) === 0;
  };
  await until('each cluster has its conditions', isDone, rig.signal, 300_000);
  await until('the writes to the hub end', isCalm, rig.signal);
}

async function run({ size, small, rig: open }: Trial): Promise<Outcome> {
  const [rig, member] = await Promise.all([open(), open({ reuse: small })]);
  rig.role(['watcher']);
  rig.role(['courier']);
  rig.role(['worker']);
  rig.role(['worker', functionFile('job')], { env: { BENCH_NAMES: 'rest' } });
  const metadata = { namespace: NAMESPACE, name: 'member' };
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { value: member.stack.hub.kubeconfig } };
  await rig.hub.create(secret);
  await createAll(rig, size, (index) => ({
    apiVersion: MemberCluster.apiVersion,
    kind: MemberCluster.kind,
    metadata: { ...metadata, name: Fleet.nameOf(index) },
    spec: index % REACHED === 0 ? { imported: { kubeconfigSecretRef: { name: metadata.name } } } : { agent: {} },
  }));
  await comeToRest(rig, size, small ? 3000 : 10_000);

  const before = await rig.memory();
  const metered = await rig.meter();
  await sleep(small ? 2000 : 300_000, rig.signal);
  rig.signal.throwIfAborted();
  const cost = await metered();
  const after = await rig.memory();
  return {
    figures: { [WRITES]: writesIn(cost.requests), [BEFORE]: before, [AFTER]: after },
    result: await census(rig),
    cost,
  };
}

export const rest: Benchmark = {
  name: 'rest',
  method: (size) =>
    `${size.toLocaleString('en-US')} MemberClusters are left alone for five minutes, under the watcher, the courier, ` +
    `all built-in functions and one of a user's. One in ${REACHED} is imported and probed, all at one real API server. ` +
    'The others wait for their agents. There is no Propagation. Memory is that of all roles and NATS.',
  sides: [OURS],
  size: { full: 1000, small: 10 },
  concurrent: 'all',
  rows: [
    { title: 'At rest: hub writes', of: { figure: WRITES }, must: { atMost: 0 } },
    {
      title: 'At rest: memory at the end, against the start',
      of: { figure: AFTER },
      against: { figure: BEFORE },
      must: { atMost: 1.05 },
    },
  ],
  run,
};
