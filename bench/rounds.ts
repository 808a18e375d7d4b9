import { isDeepStrictEqual } from 'node:util';
import { childOf } from '../src/platform/async/signals.js';
import { messageOf } from '../src/platform/errors.js';
import { clip } from '../src/platform/text/text.js';
import type { Benchmark } from './benchmark.js';
import type { Measured } from './results.js';
import { Rig, type RigOptions } from './rig.js';

export interface Plan {
  sides: string[];
  rounds: number;
  size: number;
  small: boolean;
  profile?: string;
  signal: AbortSignal;
  say: (message: string) => void;
  versions: Record<string, string>;
  /** Called after each trial, with all the trials so far. */
  measured: (trials: Measured[]) => void;
}

async function runTrial(benchmark: Benchmark, side: string, round: number, plan: Plan): Promise<Measured> {
  const { size, small, say, versions } = plan;
  const controller = childOf(plan.signal);
  const { signal } = controller;
  const profile =
    plan.profile === undefined ? undefined : { dir: plan.profile, prefix: `${benchmark.name}-${side}-${round}` };
  const rigs: Rig[] = [];
  const rig = async (options: RigOptions = {}): Promise<Rig> => {
    const opened = await Rig.open(options, { signal, profile });
    rigs.push(opened);
    versions.Kubernetes ??= await opened.stack.hub.version();
    return opened;
  };
  try {
    return { side, round, ...(await benchmark.run({ side, round, size, small, rig, say, versions, signal })) };
  } catch (error) {
    const logs = rigs.map(({ logTail }) => logTail).join('');
    throw new Error(`${side}, round ${round}: ${messageOf(error)}\n${logs}`, { cause: error });
  } finally {
    controller.abort(new Error('the trial is over'));
    await Promise.all(rigs.map((each) => each.close()));
  }
}

/** Runs a benchmark's trials. Each round begins with a different side. Fails if two trials leave different results. */
export async function runRounds(benchmark: Benchmark, plan: Plan): Promise<void> {
  const { sides, rounds, say } = plan;
  const trials: Measured[] = [];
  const runAndCompare = async (side: string, round: number): Promise<void> => {
    const began = performance.now();
    const trial = await runTrial(benchmark, side, round, plan);
    const [first = trial] = trials;
    if (!isDeepStrictEqual(trial.result, first.result)) {
      const both = [first, trial].map((each) => `${each.side}: ${clip(JSON.stringify(each.result), 2000)}`);
      throw new Error(`the results differ\n${both.join('\n')}`);
    }
    trials.push(trial);
    plan.measured(trials);
    const figures = Object.entries(trial.figures).map(([name, value]) => `${name} ${Number(value.toFixed(2))}`);
    const seconds = Math.round((performance.now() - began) / 1000);
    say(`${benchmark.name}, round ${round}, ${side} (${seconds} s in all): ${figures.join(', ')}`);
  };
  const pending = Array.from({ length: rounds }, (_, at) =>
    [...sides.slice(at % sides.length), ...sides.slice(0, at % sides.length)].map(
      (side) => () => runAndCompare(side, at + 1),
    ),
  ).flat();
  if (benchmark.untimed) {
    for (const end of await Promise.allSettled(pending.map((next) => next())))
      if (end.status === 'rejected') throw end.reason;
  } else {
    for (const next of pending) await next();
  }
}
