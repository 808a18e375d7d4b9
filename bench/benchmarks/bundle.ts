// A FleetBundle is timed from just before its create on the hub until the last member has its last object. Its costs
// and the bus's storage are counted until the hub says that it is Ready.
import { type ContentManifest, writeBundleContent } from '../../src/api/bundle-content-format.js';
import { FleetBundle } from '../../src/api/fleet-bundle.js';
import { MemberCluster } from '../../src/api/member-cluster.js';
import { findStreams } from '../../src/bus/topology.js';
import { inParallel } from '../../src/platform/async/parallel.js';
import { sleep } from '../../src/platform/async/time.js';
import { MIB } from '../../src/platform/kube/limits.js';
import type { Manifest } from '../../src/platform/kube/object.js';
import type { LabelSelector } from '../../src/platform/kube/selector.js';
import { Bus } from '../../src/platform/nats/bus.js';
import { readSettings } from '../../src/platform/process/settings.js';
import { digest } from '../../src/platform/text/json.js';
import { type Benchmark, OURS, type Outcome, type Trial } from '../benchmark.js';
import { settle } from '../child.js';
import { addOn } from '../members/add-on.js';
import { addMember, hasCondition, MEMBERS_NAMESPACE, startFanOut } from '../members/fan-out.js';
import { type Simulated, simulate } from '../members/simulated.js';
import { DIRECT, memberName, spreadDirectly, spreadWith } from '../members/spreaders.js';
import type { Rig } from '../rig.js';
import { sum } from '../statistics.js';
import { until } from '../until.js';

const TIME = 'time (s)';
const STORAGE = "the bus's peak growth (MiB)";
const STORAGE_OFFLINE = 'the same with as many members offline (MiB)';

/** The label of the members that go offline. The first bundle does not select them. */
const SPARE = 'spare';
const SAMPLE_INTERVAL = 200;

async function contentsOf(objects: Manifest[]): Promise<ContentManifest[]> {
  const content = await writeBundleContent(objects);
  if (content) return [content];
  if (objects.length === 1) throw new Error('an object does not fit in a BundleContent');
  const half = Math.ceil(objects.length / 2);
  return [...(await contentsOf(objects.slice(0, half))), ...(await contentsOf(objects.slice(half)))];
}

/** Puts an add-on's contents on the hub. Returns a function that delivers it, and gives the seconds that that took. */
async function prepare({ hub, signal }: Rig, members: Simulated, name: string, clusterSelector: LabelSelector) {
  const objects = addOn(name);
  const contents = await contentsOf(objects);
  for (const content of contents) await hub.create(content, { signal });
  const template = { manifests: contents.map(({ metadata }) => ({ content: metadata.name })) };
  const spec = { clusterNamespaces: [MEMBERS_NAMESPACE], clusterSelector, template };
  const bundle = { apiVersion: FleetBundle.apiVersion, kind: FleetBundle.kind, metadata: { name }, spec };
  return async (): Promise<number> => {
    const began = Number(process.hrtime.bigint()) / 1e6;
    const [arrivals] = await Promise.all([members.arrivals(name, objects.length), hub.create(bundle, { signal })]);
    return (arrivals.reduce((latest, time) => Math.max(latest, time)) - began) / 1000;
  };
}

async function untilComplete({ hub, signal }: Rig, name: string): Promise<void> {
  const isComplete = async (): Promise<boolean> => {
    await sleep(SAMPLE_INTERVAL, signal);
    const bundle = await hub.get<FleetBundle>({ ...FleetBundle, metadata: { name } }, { signal });
    return bundle?.status?.phase === 'Complete';
  };
  await until(`the bundle ${name} is Complete`, isComplete, signal);
}

async function untilMembers({ hub, signal }: Rig, count: number, ready: 'True' | 'False'): Promise<void> {
  const areThere = async (): Promise<boolean> => {
    await sleep(5 * SAMPLE_INTERVAL, signal);
    const listed = await hub.list<MemberCluster>(MemberCluster, { signal });
    return listed.filter((member) => hasCondition(member, 'Ready', ready)).length === count;
  };
  await until(`Ready is ${ready} for ${count} members`, areThere, signal);
}

/** The most MiB by which all streams together have grown at any moment of `work`. */
async function peakGrowth(bus: Bus, work: () => Promise<void>): Promise<number> {
  const stored = async (): Promise<number> => sum((await findStreams(bus)).map((info) => info?.state.bytes ?? 0));
  const samples = [await stored()];
  const sampling = setInterval(
    () =>
      void stored().then(
        (bytes) => samples.push(bytes),
        () => undefined,
      ),
    SAMPLE_INTERVAL,
  );
  await work().finally(() => clearInterval(sampling));
  return (Math.max(...samples, await stored()) - (samples[0] ?? 0)) / MIB;
}

async function resultOf(members: Simulated, name: string): Promise<Outcome['result']> {
  const held = await members.objects(name);
  return { copies: held.length, digest: digest(held) };
}

async function runDirect({ size, inTurn, rig: open }: Trial): Promise<Outcome> {
  const rig = await open();
  const members = await simulate(rig, size, () => 'answering');
  await spreadDirectly(rig, members, 'direct-bundle.js');
  const deliver = await prepare(rig, members, 'first', {});
  const [time, cost] = await inTurn(async () => {
    const metered = await rig.meter();
    return [await deliver(), await metered()] as const;
  });
  return { figures: { [TIME]: time }, result: await resultOf(members, 'first'), cost };
}

async function runOurs({ size, inTurn, say, rig: open }: Trial): Promise<Outcome> {
  const rig = await open();
  const { signal } = rig;
  const [members, roles] = await Promise.all([
    simulate(rig, 2 * size, (index) => (index < size ? 'answering' : 'refusing')),
    startFanOut(rig, 'none'),
  ]);
  const { idleAtRest } = await spreadWith(roles, rig, { ...members, kubeconfigs: members.kubeconfigs.slice(0, size) });
  const deliver = await prepare(rig, members, 'first', {
    matchExpressions: [{ key: SPARE, operator: 'DoesNotExist' }],
  });
  const bus = await Bus.connect(readSettings(rig.env), 'bench');
  rig.defer(() => bus.close());
  await settle(idleAtRest, signal);

  const figures: Outcome['figures'] = {};
  const cost = await inTurn(() =>
    rig.profiled('timed', async () => {
      const metered = await rig.meter();
      figures[STORAGE] = await peakGrowth(bus, async () => {
        const began = performance.now();
        figures[TIME] = await deliver();
        await untilComplete(rig, 'first');
        figures['until the hub says Complete (s)'] = (performance.now() - began) / 1000;
      });
      const used = await metered();
      say(`  ${OURS}: ${JSON.stringify({ ...figures, ...used })}`);
      return used;
    }),
  );

  await inParallel([...members.kubeconfigs.entries()].slice(size), ([index, kubeconfig]) =>
    addMember(rig, memberName(index), kubeconfig, { [SPARE]: 'true' }),
  );
  await untilMembers(rig, 2 * size, 'True');
  await members.startOutage();
  await untilMembers(rig, size, 'False');
  const deliverToAll = await prepare(rig, members, 'other', {});
  await settle(idleAtRest, signal);
  figures[STORAGE_OFFLINE] = await peakGrowth(bus, async () => {
    await deliverToAll();
    await untilComplete(rig, 'other');
  });
  return { figures, result: await resultOf(members, 'first'), cost };
}

export const bundle: Benchmark = {
  name: 'bundle',
  method: (size) =>
    `A FleetBundle of 4 MB (131 objects, with a CRD of 500 kB) is created on the hub, and timed until ${size} ` +
    'simulated members have all of it. The direct side watches the hub, and posts the objects to all members at once ' +
    'over open connections. A second such bundle then selects as many members again, which are offline. The bytes in ' +
    `all streams are read every ${SAMPLE_INTERVAL} ms, until the hub says that a bundle is Complete.`,
  sides: [OURS, DIRECT],
  size: { full: 100, small: 2 },
  rounds: 1,
  concurrent: 'sides',
  rows: [
    {
      title: 'A bundle of 4 MB to 100 simulated members, against writing directly',
      of: { figure: TIME },
      against: { figure: TIME, side: DIRECT },
      must: { atMost: 3 },
    },
    {
      title: "The bus's peak storage for it with 100 more members offline, against none",
      of: { figure: STORAGE_OFFLINE },
      against: { figure: STORAGE },
      must: { atMost: 1.1 },
    },
  ],
  run: (trial) => (trial.side === OURS ? runOurs(trial) : runDirect(trial)),
};
