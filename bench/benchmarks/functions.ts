import { sleep } from '../../src/platform/async/time.js';
import { type Benchmark, OURS, type Outcome, type Trial } from '../benchmark.js';
import { settle } from '../child.js';
import { Fleet } from '../fleet.js';
import { openSide, warmUp } from '../sides.js';
import { median, sum } from '../statistics.js';
import { survey } from '../survey.js';
import { until } from '../until.js';

const WATCHES = 'watches of MemberClusters';
const MEMORY = 'peak memory (MiB)';
const APART = `${OURS}-apart`;
const RIVAL = 'controller-runtime';
const NAMES = ['bench', ...Array.from({ length: 9 }, (_, index) => `bench-${index + 2}`)];

async function run(trial: Trial): Promise<Outcome> {
  const { rig, startWatcher, startJob } = await openSide(trial);
  const names = trial.small ? NAMES.slice(0, 3) : NAMES;
  const groups = trial.side === OURS ? [names] : names.map((name) => [name]);
  const children = [...startWatcher(), ...groups.map((group) => startJob(group))];
  // Only the first function writes a status, so the others' progress has to be read from the hub.
  const allDone = async (fleet: Fleet): Promise<void> => {
    const isRight = () => survey(fleet, names).then(Boolean, () => sleep(300).then(Boolean));
    await until('all are done', isRight, rig.signal).catch(() => survey(fleet, names));
    await settle(children, rig.signal);
  };
  await allDone(await warmUp(rig));

  const fleet = await Fleet.open(rig, 'fleet');
  const metered = await rig.meter();
  await fleet.grow(trial.size);
  await settle(children, rig.signal);
  await allDone(fleet);
  const cost = await metered();
  // Take three readings, because one may fall between the end of a watch and its renewal.
  const watches = [];
  while (watches.length < 3) watches.push((await rig.counts()).watches.memberclusters ?? 0);
  const memory = sum(Object.values(cost.processes).map(({ peak }) => peak));
  return { figures: { [WATCHES]: median(watches), [MEMORY]: memory }, result: await survey(fleet, names), cost };
}

export const functions: Benchmark = {
  name: 'functions',
  method: (size) =>
    `Ten controllers each give ${size} MemberClusters a finalizer and a ConfigMap: as ten functions in one worker, ` +
    'in a worker each (`apart`), and as ten controller-runtime processes. Watches are as the API server counts them.',
  sides: [OURS, APART, RIVAL],
  size: { full: 50, small: 3 },
  rows: [
    { title: 'Ten functions in one worker: watches on the hub', of: { figure: WATCHES }, must: { atMost: 1 } },
    {
      title: 'Ten functions in ten workers: watches on the hub',
      of: { figure: WATCHES, side: APART },
      must: { atMost: 1 },
    },
    {
      title: 'Ten functions, against ten controller-runtimes: watches',
      of: { figure: WATCHES },
      against: { figure: WATCHES, side: RIVAL },
    },
    { title: 'Ten functions in one worker: memory', of: { figure: MEMORY }, against: { figure: MEMORY, side: RIVAL } },
    {
      title: 'Ten functions in ten workers: memory',
      of: { figure: MEMORY, side: APART },
      against: { figure: MEMORY, side: RIVAL },
    },
  ],
  run,
};
