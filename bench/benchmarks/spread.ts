// A change is timed from just before its create on the hub until it reaches each member. Its costs are counted for
// longer: until each member has answered, and what follows an answer is done.
import { sleep } from '../../src/platform/async/time.js';
import { digest } from '../../src/platform/text/json.js';
import { type Benchmark, OURS, type Outcome, type Row, type Trial } from '../benchmark.js';
import { type Child, settle } from '../child.js';
import { AFTERMATH, namespaceOf, startFanOut } from '../members/fan-out.js';
import { type Simulated, simulate } from '../members/simulated.js';
import { DIRECT, spreadDirectly, type Spreader, spreadWith } from '../members/spreaders.js';
import { type Cost, meanCost } from '../meter.js';
import type { Rig } from '../rig.js';
import { mean, median, percentile, sum } from '../statistics.js';

const P99 = 'p99 (ms)';
const CPU = 'CPU for each member (ms)';
const BUS_CPU = "NATS's CPU for each member (ms)";
const HUB_REQUESTS = 'hub requests';
const WRITES = 'writes at each member';
const COLD_P99 = 'after a long rest, p99 (ms)';
const COLD_REQUESTS = 'after a long rest, hub requests';
const REST_CPU = 'courier at rest (% of a core)';
const REST_MEMORY = "courier's memory for each member (MiB)";

/** Milliseconds in which a worker drops its shared lists, and a courier gives back the memory of the last change. */
const LONG_REST = 25_000;
/** Milliseconds for which the rest after that is measured. Each watch is renewed, and each member probed, in that time. */
const REST_WINDOW = 40_000;

interface Variant {
  name: string;
  size: Benchmark['size'];
  sides: string[];
  changes: number;
  /** Whether the courier is measured at rest too. That is done in the first round only. */
  atRest?: boolean;
  /** The number of nodes and replicas, if the bus is a cluster. */
  nodes?: number;
  rows: Row[];
}

interface Change {
  /** For each reachable member, the milliseconds until it had the namespace. */
  times: number[];
  cost: Cost;
  requests: number;
  writes: number;
}

const cpuOf = ({ processes }: Cost): number => sum(Object.values(processes).map(({ cpu }) => cpu));
const hubRequestsOf = ({ requests }: Cost): number => sum(Object.values(requests));
const p99Of = ({ times }: Change): number => percentile(times, 0.99);

/** Returns a function that creates one more namespace, and resolves when all is at rest again. */
function changer({ side: name, small, say, inTurn }: Trial, rig: Rig, tag: string, members: Simulated, side: Spreader) {
  const { hub, signal } = rig;
  let sent = 0;
  const change = async (what: string): Promise<Change> => {
    const namespace = namespaceOf(tag, sent++);
    const [before, metered] = [await members.served(), await rig.meter()];
    const began = Number(process.hrtime.bigint()) / 1e6;
    const [arrivals] = await Promise.all([
      members.arrivals(namespace.metadata.name),
      hub.create(namespace, { signal }),
    ]);
    await side.answered();
    if (!small) {
      await sleep(side.aftermath, signal);
      await settle(side.idleAtRest, signal);
    }
    const [cost, after] = [await metered(), await members.served()];
    const times = arrivals.map((time) => time - began);
    const made = { times, cost, requests: after.requests - before.requests, writes: after.writes - before.writes };
    const counts = `${hubRequestsOf(cost)} hub requests, ${made.writes} writes at members`;
    say(`  ${name}, ${what}: p99 ${Math.round(p99Of(made))} ms, ${cpuOf(cost).toFixed(2)} s of CPU, ${counts}`);
    return made;
  };
  return (what: string): Promise<Change> => inTurn(() => change(what));
}

function figuresOf(changes: Change[], cost: Cost, { kubeconfigs, reachable }: Simulated): Outcome['figures'] {
  const forEachMember = (seconds: number): number => (1000 * seconds) / kubeconfigs.length;
  const bus = cost.processes['nats-server'];
  return {
    'p50 (ms)': median(changes.map(({ times }) => percentile(times, 0.5))),
    [P99]: median(changes.map(p99Of)),
    'p99 of the slowest change (ms)': Math.max(...changes.map(p99Of)),
    [CPU]: forEachMember(cpuOf(cost)),
    ...(bus && { [BUS_CPU]: forEachMember(bus.cpu) }),
    [HUB_REQUESTS]: hubRequestsOf(cost),
    [WRITES]: mean(changes.map(({ writes }) => writes)) / reachable,
    'requests at each member, with probes': mean(changes.map(({ requests }) => requests)) / reachable,
  };
}

/** `empty` is the courier's resident MiB when it had no members. */
async function restOf({ size, small }: Trial, rig: Rig, courier: Child, empty: number): Promise<Outcome['figures']> {
  const window = small ? 200 : REST_WINDOW;
  const [cost, memory] = await rig.profiled('rest', async () => {
    const metered = await rig.meter();
    await sleep(window, rig.signal);
    return [await metered(), courier.usage.memory] as const;
  });
  const percent = (seconds = NaN): number => (100_000 * seconds) / window;
  return {
    [REST_CPU]: percent(cost.processes.courier?.cpu),
    [REST_MEMORY]: (memory - empty) / size,
    'all roles and NATS at rest (% of a core)': percent(cpuOf(cost)),
    'hub requests in 40 s of rest': hubRequestsOf(cost),
  };
}

async function run(trial: Trial, variant: Variant): Promise<Outcome> {
  const { size, small, round } = trial;
  const rig = await trial.rig({ reuse: small });
  const tag = `spread-${trial.side}-${Date.now()}`;
  const rest = (): Promise<void> => sleep(small ? 0 : LONG_REST, rig.signal);
  if (variant.nodes) await rig.useBusCluster(variant.nodes);
  const [members, roles] = await Promise.all([
    simulate(rig, size),
    trial.side === OURS ? startFanOut(rig, tag) : undefined,
  ]);
  const resting = variant.atRest && round === 1 ? roles?.courier : undefined;
  // A process gives back the memory of its start only after some idleness.
  if (resting) await rest();
  const empty = resting?.usage.memory ?? NaN;
  const side = await (roles ? spreadWith(roles, rig, members) : spreadDirectly(rig, members));
  const change = changer(trial, rig, tag, members, side);

  await members.startOutage();
  // These open the connections, and let the side find out which members have gone.
  if (!small) {
    await change('warm-up');
    await side.reported({ outage: true });
    await change('warm-up');
  }
  const changes: Change[] = [];
  await rig.profiled('timed', async () => {
    while (changes.length < (small ? 1 : variant.changes)) changes.push(await change('timed'));
  });
  const cost = meanCost(changes.map((each) => each.cost));
  const figures = figuresOf(changes, cost, members);

  await rest();
  if (resting) Object.assign(figures, await restOf(trial, rig, resting, empty));
  const cold = await change('after a long rest');
  Object.assign(figures, { [COLD_P99]: p99Of(cold), [COLD_REQUESTS]: hubRequestsOf(cold.cost) });

  await side.reported({ outage: !small });
  const held = (await members.namespaces()).filter((line) => line.includes(tag)).map((line) => line.replace(tag, ''));
  return { figures, result: { copies: held.length, digest: digest(held) }, cost };
}

function spread(variant: Variant): Benchmark {
  const { name, size, sides, rows, changes, nodes } = variant;
  const method = (count: number): string =>
    `${count.toLocaleString('en-US')} members are simulated by one process, which answers at once over HTTPS on ` +
    'loopback. They are imported with every built-in function running, and then a twentieth of them hang and a ' +
    `twentieth refuse. ${changes} namespaces are created on the hub, each from rest, and timed until they reach each ` +
    'member that answers. Times are medians over these changes. Costs are means for one change, counted until ' +
    `${AFTERMATH / 1000} s after the last answer, and hub requests leave out watches.` +
    (nodes ? ` The bus has ${nodes} nodes, and as many replicas.` : '') +
    (sides.includes(DIRECT)
      ? ' The direct side watches the hub, posts to all members at once over open connections, and keeps no record. ' +
        'It has a hub and members of its own, and the sides make their changes in turn.'
      : '');
  return { name, method, sides, size, rounds: 1, concurrent: 'sides', rows, run: (trial) => run(trial, variant) };
}

const againstDirect = (figure: string) => ({ of: { figure }, against: { figure, side: DIRECT } });
const against = (figure: string, benchmark: string) => ({ of: { figure }, against: { figure, benchmark } });

const timeRows = (members: string): Row[] => [
  {
    title: `One namespace to ${members} simulated members, p99, against writing directly`,
    ...againstDirect(P99),
    must: { atMost: 5 },
    aim: { atMost: 2.5 },
  },
  { title: `The same to ${members} members after a long rest`, ...againstDirect(COLD_P99) },
];

export const spreads = [
  spread({
    name: 'spread-100',
    size: { full: 100, small: 10 },
    sides: [OURS, DIRECT],
    changes: 9,
    rows: timeRows('100'),
  }),
  spread({
    name: 'spread-1000',
    size: { full: 1000, small: 20 },
    sides: [OURS, DIRECT],
    changes: 9,
    atRest: true,
    rows: [
      ...timeRows('1,000'),
      {
        title: 'Hub requests for one change to 1,000 members',
        of: { figure: HUB_REQUESTS },
        must: { atMost: 20 },
        aim: { atMost: 5 },
      },
      { title: 'Hub requests for one change after a long rest', of: { figure: COLD_REQUESTS } },
      {
        title: 'Writes at each member for one change',
        of: { figure: WRITES },
        must: { atMost: 2 },
        aim: { atMost: 1 },
      },
      {
        title: 'A courier at rest with 1,000 members: CPU',
        of: { figure: REST_CPU },
        must: { atMost: 8 },
        aim: { atMost: 3 },
      },
      { title: 'A courier at rest: memory for each member', of: { figure: REST_MEMORY }, must: { atMost: 0.3 } },
    ],
  }),
  spread({
    name: 'spread-5000',
    size: { full: 5000, small: 40 },
    sides: [OURS],
    changes: 5,
    rows: [
      {
        title: 'CPU for each member: 5,000 simulated members against 1,000',
        ...against(CPU, 'spread-1000'),
        must: { atMost: 1.3 },
        aim: { atMost: 1 },
      },
    ],
  }),
  spread({
    name: 'spread-cluster',
    size: { full: 1000, small: 20 },
    sides: [OURS],
    changes: 9,
    nodes: 3,
    rows: [
      { title: 'A bus of three nodes against one: p99', ...against(P99, 'spread-1000') },
      { title: "A bus of three nodes against one: NATS's CPU for each member", ...against(BUS_CPU, 'spread-1000') },
    ],
  }),
];
