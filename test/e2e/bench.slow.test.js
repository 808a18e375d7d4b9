// Checks that `npm run bench` works. It asserts on results and counts, and never on times.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { benchmarks } from '../../dist/bench/benchmarks/index.js';
import { userEnv } from '../support/checkout.js';
import { launch, resultOf } from '../support/command.js';

const MAIN = fileURLToPath(new URL('../../dist/bench/main.js', import.meta.url));
/** A first run installs the peers. */
const TIMEOUT = 20 * 60_000;

/** These differ from `spread-1000` only in size or in the bus, and take too long for what they would add. */
const SKIPPED = ['spread-100', 'spread-5000', 'spread-cluster'];
const chosen = benchmarks.filter(({ name }) => !SKIPPED.includes(name));

const dir = mkdtempSync(join(tmpdir(), 'bench-'));
const file = join(dir, 'results.json');
let bench, output, results;

const trialsOf = (benchmark) => results.works[benchmark].trials;
const bySide = (benchmark, figure) =>
  Object.fromEntries(trialsOf(benchmark).map(({ side, figures }) => [side, figures[figure]]));

beforeAll(async () => {
  const only = chosen.map(({ name }) => name).join();
  bench = launch(process.execPath, [MAIN, '--small', '--only', only, '--rounds', '1', '--json', file], {
    env: userEnv(),
  });
  output = await resultOf(bench);
  if (output.code !== 0) throw new Error(`the small run ended with ${output.code}:\n${output.stderr}`);
  results = JSON.parse(readFileSync(file, 'utf8'));
}, TIMEOUT);

afterAll(async () => {
  await bench.stop();
  rmSync(dir, { recursive: true });
});

test.each(chosen)('every side of $name leaves the same result, and each row has its figures', (benchmark) => {
  const trials = trialsOf(benchmark.name);
  expect(trials.map(({ side }) => side).sort()).toEqual(benchmark.sides.toSorted());
  for (const { result } of trials) expect(result).toEqual(trials[0].result);
  for (const { title } of benchmark.rows) expect(output.stdout).toContain(`| ${title} `);
});

test('every side gives each cluster a finalizer and a ConfigMap, and is charged for it', () => {
  const { size } = results.works.converge;
  for (const { result, cost } of trialsOf('converge')) {
    expect(result).toMatchObject({ clusters: size, finalizers: size, configMaps: size });
    const { POST = 0, PUT = 0, PATCH = 0, APPLY = 0 } = cost.requests;
    expect(POST + PUT + PATCH + APPLY).toBeGreaterThanOrEqual(2 * size);
  }
});

test("our costs count every role and NATS, and none of the driver's requests", () => {
  const { cost } = trialsOf('converge').find(({ side }) => side === 'clusterbus');
  expect(Object.keys(cost.processes).sort()).toEqual(['nats-server', 'watcher', 'worker']);
  for (const { peak } of Object.values(cost.processes)) expect(peak).toBeGreaterThan(5);
  expect(cost.requests.POST ?? 0).toBeLessThan(results.works.converge.size);
});

test('a change reaches each member that answers, and its writes there are counted', () => {
  const { size } = results.works['spread-1000'];
  // Two changes, and a tenth of the members are away.
  for (const { result } of trialsOf('spread-1000')) expect(result.copies).toBe(2 * 0.9 * size);
  const writes = bySide('spread-1000', 'writes at each member');
  expect(writes.direct).toBe(1);
  expect(writes.clusterbus).toBeGreaterThanOrEqual(1);
});

test('functions share one watch, where controllers have one each', () => {
  const watches = bySide('functions', 'watches of MemberClusters');
  expect(watches).toEqual({ clusterbus: 1, 'clusterbus-apart': 1, 'controller-runtime': 3 });
});

test('a restart causes no rerun, and an idle fleet causes no write', () => {
  expect(bySide('restart', 'reruns').clusterbus).toBe(0);
  expect(bySide('rest', 'hub writes')).toEqual({ clusterbus: 0 });
});

test('saved results give the same report again', async () => {
  expect((await resultOf(launch(process.execPath, [MAIN, '--from', file]))).stdout).toBe(output.stdout);
});
