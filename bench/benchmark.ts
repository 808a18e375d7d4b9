import type { Cost } from './meter.js';
import type { Rig, RigOptions } from './rig.js';

/** The name of the side that runs clusterbus. */
export const OURS = 'clusterbus';

/** One run of one side in one round. */
export interface Trial {
  side: string;
  /** From 1. */
  round: number;
  size: number;
  /** Whether this run only checks that the benchmark works, with tiny sizes. */
  small: boolean;
  /** Starts fresh servers. They and all that was started on them end with the trial. */
  rig: (options?: RigOptions) => Promise<Rig>;
  /** See `Turns.take`. Every side of a `concurrent` benchmark must call it equally often. */
  inTurn: <T>(work: () => Promise<T>) => Promise<T>;
  say: (message: string) => void;
  /** The versions of the programs that were compared, for the report. */
  versions: Record<string, string>;
  /** Aborts when the trial is over, or the run is interrupted. */
  signal: AbortSignal;
}

export interface Outcome {
  /** What was measured, by names that end in their unit, such as `time (s)`. */
  figures: Record<string, number>;
  /** What the side left behind, as JSON. The run fails unless it is the same in all of a benchmark's trials. */
  result: unknown;
  cost?: Cost;
}

/** A figure's median over the rounds. */
export interface Source {
  figure: string;
  /** The default is the benchmark's first side. */
  side?: string;
  /** The default is the benchmark that the row belongs to. */
  benchmark?: string;
}

export type Bound = { atMost: number } | { atLeast: number } | { below: number };

/**
 * A line in the table of verdicts. Its bounds apply to `of` divided by `against`, or to `of` if there is no `against`.
 */
export interface Row {
  title: string;
  of: Source;
  against?: Source;
  /** The ratio is `against` over `of`: how many times faster. */
  speedup?: boolean;
  must?: Bound;
  aim?: Bound;
}

/** One thing to measure, with the sides that do it and the bounds that the result should meet. */
export interface Benchmark {
  /** For `--only`. */
  name: string;
  /** What is done and what the clock covers, in a sentence or two for the report. */
  method: (size: number) => string;
  sides: readonly string[];
  size: { full: number; small: number };
  /** The number of rounds without `--rounds`, if it is not three. One is enough if a trial repeats what it times. */
  rounds?: number;
  /** Trials that run at the same time: all of them, if nothing is timed, or a round's sides, which time `inTurn`. */
  concurrent?: 'all' | 'sides';
  rows: readonly Row[];
  run: (trial: Trial) => Promise<Outcome>;
}
