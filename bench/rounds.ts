import { isDeepStrictEqual } from 'node:util';
import { childOf } from '../src/platform/async/signals.js';
import { messageOf } from '../src/platform/errors.js';
import { clip } from '../src/platform/text/text.js';
import type { Benchmark } from './benchmark.js';
import type { Measured } from './results.js';
import { Rig, type RigOptions } from './rig.js';
import { Turns } from './turns.js';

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

async function runTrial(
  benchmark: Benchmark,
  side: string,
  round: number,
  turns: Turns,
  plan: Plan,
): Promise<Measured> {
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
  const inTurn = <T>(work: () => Promise<T>): Promise<T> => turns.take(side, work);
  try {
    return { side, round, ...(await benchmark.run({ side, round, size, small, rig, inTurn, say, versions, signal })) };
  } catch (error) {
    const logs = rigs.map(({ logTail }) => logTail).join('');
    throw new Error(`${side}, round ${round}: ${messageOf(error)}\n${logs}`, { cause: error });
  } finally {
    turns.leave(side);
    controller.abort(new Error('the trial is over'));
    await Promise.all(rigs.map((each) => each.close()));
  }
}

/** Runs a benchmark's trials. Each round begins with a different side. Fails if two trials leave different results. */
export async function runRounds(benchmark: Benchmark, plan: Plan): Promise<void> {
  const { sides, rounds, say } = plan;
  const trials: Measured[] = [];
  const runAndCompare = async (side: string, round: number, turns: Turns): Promise<void> => {
    const began = performance.now();
    const trial = await runTrial(benchmark, side, round, turns, plan);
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
  const together = async (group: { side: string; round: number }[]): Promise<void> => {
    const turns = new Turns(group.map(({ side }) => side));
    for (const end of await Promise.allSettled(group.map(({ side, round }) => runAndCompare(side, round, turns))))
      if (end.status === 'rejected') throw end.reason;
  };
  const byRound = Array.from({ length: rounds }, (_, at) =>
    [...sides.slice(at % sides.length), ...sides.slice(0, at % sides.length)].map((side) => ({ side, round: at + 1 })),
  );
  const groups = { all: [byRound.flat()], sides: byRound, none: byRound.flat().map((trial) => [trial]) };
  for (const group of groups[benchmark.concurrent ?? 'none']) await together(group);
}
