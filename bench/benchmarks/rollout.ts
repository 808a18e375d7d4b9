// A revision is timed from just before the edit of its FleetBundle until the bundle is Ready at that generation.
import { FleetBundle } from '../../src/api/fleet-bundle.js';
import { MemberCluster } from '../../src/api/member-cluster.js';
import { inParallel } from '../../src/platform/async/parallel.js';
import { sleep } from '../../src/platform/async/time.js';
import { type Benchmark, OURS, type Outcome, type Trial } from '../benchmark.js';
import { settle } from '../child.js';
import { addMember, AFTERMATH, hasCondition, MEMBERS_NAMESPACE } from '../members/fan-out.js';
import { simulate } from '../members/simulated.js';
import type { Rig } from '../rig.js';
import { mean, median, sum } from '../statistics.js';
import { until } from '../until.js';

const ONE_WAVE = 'one wave (s)';
const FOUR_WAVES = 'four waves (s)';
const WRITES = 'four waves, hub writes for each member';

/** The share of the fleet that has the revision after each wave but the last. */
const SHARES = [0.01, 0.1, 0.4];
const WAVES = [
  ...SHARES.map((_, ring) => ({ name: `ring-${ring}`, clusterSelector: { matchLabels: { ring: String(ring) } } })),
  { name: 'rest' },
];
const REPEATS = 3;
const NAME = 'rolled-out';

/** `writes` and `requests` are the hub's, for each member. */
interface Release {
  seconds: number;
  writes: number;
  requests: number;
}

function bundleOf(version: number, waves: object[] | undefined) {
  const metadata = { name: 'app', namespace: NAME };
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { version: String(version) } };
  const spec = { clusterNamespaces: [MEMBERS_NAMESPACE], template: { manifests: [{ object }] }, rollout: { waves } };
  return { apiVersion: FleetBundle.apiVersion, kind: FleetBundle.kind, metadata: { name: NAME }, spec };
}

async function importMembers(rig: Rig, kubeconfigs: string[], timeout: number): Promise<void> {
  const { hub, signal } = rig;
  await inParallel([...kubeconfigs.entries()], ([index, kubeconfig]) => {
    const ring = SHARES.findIndex((share) => index < share * kubeconfigs.length);
    return addMember(rig, `member-${index}`, kubeconfig, ring < 0 ? undefined : { ring: String(ring) });
  });
  const allReady = async (): Promise<boolean> => {
    await sleep(kubeconfigs.length, signal);
    const members = await hub.list<MemberCluster>(MemberCluster, { signal });
    return members.every((member) => hasCondition(member, 'Ready') && hasCondition(member, 'Provisioned'));
  };
  await until('all members are Provisioned and Ready', allReady, signal, timeout);
}

/** Applies the bundle, and returns the seconds until all members are healthy at it. */
async function rollOut({ hub, signal }: Rig, bundle: ReturnType<typeof bundleOf>, size: number): Promise<number> {
  const began = performance.now();
  const { metadata } = await hub.apply(bundle, { manager: 'bench', signal });
  for await (const changes of hub.watch<FleetBundle>(FleetBundle, metadata.resourceVersion, { signal })) {
    for (const { status } of changes.map(({ object }) => object)) {
      if (status?.observedGeneration !== metadata.generation) continue;
      if (status?.phase === 'Complete' && status.healthy === size) return (performance.now() - began) / 1000;
      const stalled = status?.conditions?.find((each) => each.type === 'Stalled' && each.status === 'True');
      if (stalled) throw new Error(stalled.message);
    }
  }
  throw new Error('the watch ended before the rollout did');
}

async function run({ size, small, say, rig: open }: Trial): Promise<Outcome> {
  const rig = await open();
  const [watcher, worker] = [rig.role(['watcher']), rig.role(['worker']), rig.role(['courier'])];
  const [members] = await Promise.all([simulate(rig, size), worker.says(/taking work/)]);
  await importMembers(rig, members.kubeconfigs, members.timeout);
  say(`  ${size} members are ready`);

  let version = 0;
  const release = async (waves?: object[]): Promise<Release> => {
    const metered = await rig.meter();
    const seconds = await rollOut(rig, bundleOf(++version, waves), size);
    if (!small) {
      await sleep(AFTERMATH, rig.signal);
      await settle([watcher, worker], rig.signal);
    }
    const { GET = 0, LIST = 0, ...changing } = (await metered()).requests;
    const writes = sum(Object.values(changing));
    say(
      `  ${waves?.length ?? 1} waves: ${seconds.toFixed(2)} s, ${writes} hub writes, ${GET} gets, ${LIST} list pages`,
    );
    return { seconds, writes: writes / size, requests: (writes + GET + LIST) / size };
  };
  // The first revision also creates the namespace, and opens the connections.
  await release();
  const atOnce: Release[] = [];
  const inWaves: Release[] = [];
  while (atOnce.length < (small ? 1 : REPEATS)) {
    atOnce.push(await release());
    inWaves.push(await release(WAVES));
  }

  const figures = {
    [ONE_WAVE]: median(atOnce.map(({ seconds }) => seconds)),
    [FOUR_WAVES]: median(inWaves.map(({ seconds }) => seconds)),
    'one wave, hub writes for each member': Math.max(...atOnce.map(({ writes }) => writes)),
    [WRITES]: Math.max(...inWaves.map(({ writes }) => writes)),
    'four waves, hub requests for each member': mean(inWaves.map(({ requests }) => requests)),
  };
  const clusters = await rig.hub.list<MemberCluster>(MemberCluster, { signal: rig.signal });
  const done = clusters.filter(({ status }) => status?.bundles?.[0]?.revision === version).length;
  if (done !== size) throw new Error(`only ${done} of ${size} members have revision ${version}`);
  return { figures, result: { members: done } };
}

export const rollout: Benchmark = {
  name: 'rollout',
  method: (size) =>
    `${size.toLocaleString('en-US')} simulated members have a bundle of one ConfigMap. ${2 * REPEATS} new revisions ` +
    'follow, each from rest, in turn to all at once and in four waves of 1%, 9%, 30% and 60% with no soak. Each is ' +
    'timed from the edit until the bundle is Complete with every member healthy. Times are medians. Writes are all ' +
    `that the hub got until ${AFTERMATH / 1000} s after that, in the worst of the rollouts.`,
  sides: [OURS],
  size: { full: 1000, small: 20 },
  rounds: 1,
  rows: [
    {
      title: 'A rollout to 1,000 simulated members in four waves, against one wave',
      of: { figure: FOUR_WAVES },
      against: { figure: ONE_WAVE },
      must: { atMost: 2 },
    },
    { title: 'Hub writes for each member in a rollout', of: { figure: WRITES }, must: { atMost: 3 } },
  ],
  run,
};
