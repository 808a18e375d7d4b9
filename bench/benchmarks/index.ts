import type { Benchmark } from '../benchmark.js';
import { bundle } from './bundle.js';
import { converge } from './converge.js';
import { functions } from './functions.js';
import { join } from './join.js';
import { replicas } from './replicas.js';
import { rest } from './rest.js';
import { restart } from './restart.js';
import { rollout } from './rollout.js';
import { scale } from './scale.js';
import { spreads } from './spread.js';
import { start } from './start.js';

/** In the order of the report. */
export const benchmarks: readonly Benchmark[] = [
  converge,
  scale,
  restart,
  functions,
  replicas,
  join,
  ...spreads,
  bundle,
  rollout,
  start,
  rest,
];
