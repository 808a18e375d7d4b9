// The clock starts as the new processes are spawned, once the old ones have ended on SIGTERM. A label is changed at
// that moment, in the middle of the list, since a side may work through the list in order.
import { LAG } from '../../src/model/decide.js';
import { sleep } from '../../src/platform/async/time.js';
import { scratchFolder } from '../../src/testing/scratch.js';
import { type Benchmark, OURS, type Outcome, type Trial } from '../benchmark.js';
import { type Child, settle } from '../child.js';
import { Fleet } from '../fleet.js';
import { openSide, warmUp } from '../sides.js';
import { sum } from '../statistics.js';
import { survey } from '../survey.js';

const ALL = 'restart of all (s)';
const WORKER = 'restart of the worker (s)';
const RERUNS = 'reruns';
const RIVAL = 'controller-runtime';
/** With this environment a worker logs each run, so that runs can be counted. */
const COUNTED = { LOG_LEVEL: 'debug' };

const saved = new Map<string, string>();

/** A folder with the data of a hub and a bus on which this side has converged. It is removed when this process ends. */
async function savedFor(trial: Trial): Promise<string> {
  const known = saved.get(trial.side);
  if (known) return known;
  const { rig, startWatcher, startJob } = await openSide(trial, {});
  const children = [...startWatcher(), startJob()];
  await warmUp(rig);
  const fleet = await Fleet.open(rig, 'fleet');
  // This part is not timed, so the clusters are created with their finalizers, which saves a write for each.
  await fleet.add(trial.size, ['clusterbus.io/bench']);
  await fleet.caughtUp();
  await settle(children, rig.signal);
  const { dir } = await scratchFolder();
  await rig.save(dir);
  saved.set(trial.side, dir);
  return dir;
}

/** Counts a worker's runs, except those on the cluster that was changed as it started. */
function rerunsOf(worker: Child, changed: number): number {
  const runs = worker.output.split('\n').filter((line) => line.includes('"msg":"ran"'));
  const others = runs.filter((line) => !line.includes(Fleet.nameOf(changed)));
  if (others.length === runs.length) throw new Error('the worker did not log its run, so reruns cannot be counted');
  return others.length;
}

async function run(trial: Trial): Promise<Outcome> {
  // In a small run only our side starts from a copy, which shows that copying works and saves two server starts.
  const copied = !trial.small || trial.side === OURS;
  const { rig, startWatcher, startJob } = await openSide(trial, copied ? { from: await savedFor(trial) } : undefined);
  let [watchers, job] = [startWatcher(), startJob()];
  await warmUp(rig);
  const fleet = await Fleet.open(rig, 'fleet');
  if (!copied) await fleet.grow(trial.size);
  const middle = Math.floor(trial.size / 2);
  await settle([...watchers, job], rig.signal);

  await Promise.all([...watchers, job].map((child) => child.stop()));
  const metered = await rig.meter();
  const served = fleet.change(middle);
  [watchers, job] = [startWatcher(), startJob(undefined, COUNTED)];
  const figures: Outcome['figures'] = { [ALL]: (await served) / 1000 };
  await settle([...watchers, job], rig.signal);
  const cost = await metered();

  if (trial.side === OURS) {
    await job.says(/"msg":"ran"/);
    await job.stop();
    const servedAgain = fleet.change(middle - 1);
    const next = startJob(undefined, COUNTED);
    figures[WORKER] = (await servedAgain) / 1000;
    await next.says(/"msg":"ran"/);
    // The watcher may hold a run back this long.
    if (!trial.small) await sleep(LAG, rig.signal);
    await settle([...watchers, next], rig.signal);
    figures[RERUNS] = sum([rerunsOf(job, middle), rerunsOf(next, middle - 1)]);
  } else {
    await fleet.change(middle - 1);
  }
  return { figures, result: await survey(fleet), cost };
}

const faster = { against: { figure: ALL, side: RIVAL }, speedup: true, must: { atLeast: 1 }, aim: { atLeast: 5 } };

export const restart: Benchmark = {
  name: 'restart',
  method: (size) =>
    `Each side converges ${size.toLocaleString('en-US')} MemberClusters once, and each round starts fresh servers on ` +
    'a copy of that data. The side is started, settles and is ended by SIGTERM. The clock runs from its next start ' +
    'until a label changed at that moment is served. controller-runtime meets that change in its first list, so its ' +
    'priority queue does not put it first. The costs are of the restart of all, until the side is idle.',
  sides: [OURS, RIVAL],
  size: { full: 10_000, small: 20 },
  rows: [
    { title: 'Restart of watcher and worker, against controller-runtime', of: { figure: ALL }, ...faster },
    { title: 'Restart of the worker, against controller-runtime', of: { figure: WORKER }, ...faster },
    { title: 'Restart: reruns', of: { figure: RERUNS }, must: { atMost: 0 } },
  ],
  run,
};
