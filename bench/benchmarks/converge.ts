// The clock starts at the first create, on a side that runs and has converged one cluster, and stops when a watch
// has seen the last status. So it covers no side's start, and for all sides it covers the creates themselves.
import { sleep } from '../../src/platform/async/time.js';
import { type Benchmark, OURS, type Outcome, type Trial } from '../benchmark.js';
import { settle } from '../child.js';
import { Fleet } from '../fleet.js';
import { openSide, warmUp } from '../sides.js';
import { percentile } from '../statistics.js';
import { proveRepair, survey } from '../survey.js';

export const TIME = 'time (s)';
export const WORKER_PEAK = "worker's peak (MiB)";
const P50 = 'one change, p50 (ms)';
const P99 = 'one change, p99 (ms)';
const RIVAL = 'controller-runtime';
const CHANGES = 500;
/** Milliseconds between two changes, in which a side finishes what follows its last write. */
const PAUSE = 5;

async function oneChangeAtATime(fleet: Fleet, count: number): Promise<Outcome['figures']> {
  const times = [];
  const warming = count / 10;
  for (let done = 0; done < warming + count; done++) {
    times.push(await fleet.change(done % fleet.teams.size));
    await sleep(PAUSE);
  }
  return { [P50]: percentile(times.slice(warming), 0.5), [P99]: percentile(times.slice(warming), 0.99) };
}

/** Converges a fleet, and then makes this many single changes in it. */
export async function convergeFleet(trial: Trial, changes: number): Promise<Outcome> {
  const { rig, startWatcher, startJob } = await openSide(trial);
  const children = [...startWatcher(), startJob()];
  const warm = await warmUp(rig);
  const fleet = await Fleet.open(rig, 'fleet');
  await settle(children, rig.signal);

  const metered = await rig.meter();
  const figures: Outcome['figures'] = { [TIME]: (await fleet.grow(trial.size)) / 1000 };
  await settle(children, rig.signal);
  const cost = await metered();
  if (cost.processes.worker) figures[WORKER_PEAK] = cost.processes.worker.peak;
  const result = await survey(fleet);

  if (changes > 0) {
    Object.assign(figures, await oneChangeAtATime(fleet, changes));
    await survey(fleet);
  }
  await proveRepair(warm);
  return { figures, result, cost };
}

const against = (figure: string, side: string) => ({ of: { figure }, against: { figure, side } });

export const converge: Benchmark = {
  name: 'converge',
  method: (size) =>
    `${size.toLocaleString('en-US')} MemberClusters are created, 32 at a time, while the side runs. Each gets a ` +
    'finalizer, a ConfigMap and a status. The clock runs from the first create until a watch has seen the last ' +
    'status, and the costs are of that part. Then single labels are changed in turn, each timed until its status follows.',
  sides: [OURS, RIVAL, 'kopf', 'pepr'],
  size: { full: 2000, small: 20 },
  rows: [
    {
      title: 'Converge, against controller-runtime',
      ...against(TIME, RIVAL),
      must: { atMost: 1.3 },
      aim: { atMost: 1 },
    },
    { title: 'Converge, against Kopf', ...against(TIME, 'kopf'), must: { below: 1 } },
    { title: 'Converge, against Pepr', ...against(TIME, 'pepr'), must: { below: 1 } },
    {
      title: 'One change, p50, against controller-runtime',
      ...against(P50, RIVAL),
      must: { atMost: 2 },
      aim: { atMost: 1.2 },
    },
    {
      title: 'One change, p99, against controller-runtime',
      ...against(P99, RIVAL),
      must: { atMost: 2 },
      aim: { atMost: 1.2 },
    },
  ],
  run(trial) {
    if (![OURS, RIVAL].includes(trial.side)) return convergeFleet(trial, 0);
    return convergeFleet(trial, trial.small ? 10 : CHANGES);
  },
};
