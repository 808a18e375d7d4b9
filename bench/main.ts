// Runs the benchmarks. Progress goes to standard error, and the report to standard output.
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { untilStopped } from '../src/cli/roles/role.js';
import { messageOf } from '../src/platform/errors.js';
import { benchmarks } from './benchmarks/index.js';
import { report } from './report.js';
import { hardware, type Results } from './results.js';
import { runRounds } from './rounds.js';
import { Servers } from './servers.js';

interface Flags {
  only?: string[];
  sides?: string[];
  rounds?: number;
  small?: boolean;
  size?: number;
  json?: string;
  profile?: string;
  from?: string[];
}

const among = (known: string[]) => (text: string) => {
  const names = text.split(',');
  if (names.every((name) => known.includes(name))) return names;
  throw new InvalidArgumentError(`Choose among ${known.join(', ')}.`);
};

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number above 0.');
}

const say = (message: string): void => console.error(message);

/** A benchmark that fails does not keep the others from running. */
async function measure(flags: Flags): Promise<Results> {
  const { small = false } = flags;
  const signal = untilStopped();
  const command = `npm run bench -- ${process.argv.slice(2).join(' ')}`
    .replace(/ --json \S+/, '')
    .replace(/ -- ?$/, '');
  const results: Results = { v: 1, command, hardware: hardware(), versions: { Node: process.version }, works: {} };
  const save = (): void => {
    if (flags.json) writeFileSync(flags.json, JSON.stringify(results, null, 2));
  };
  save();
  for (const benchmark of benchmarks) {
    const sides = benchmark.sides.filter((side) => flags.sides?.includes(side) ?? true);
    if (sides.length === 0 || flags.only?.includes(benchmark.name) === false || signal.aborted) continue;
    const size = flags.size ?? (small ? benchmark.size.small : benchmark.size.full);
    const rounds = flags.rounds ?? benchmark.rounds ?? 3;
    await runRounds(benchmark, {
      ...{ sides, rounds, size, small, signal, say },
      profile: flags.profile && resolve(flags.profile),
      versions: results.versions,
      measured(trials) {
        results.works[benchmark.name] = { size, trials };
        save();
      },
    }).catch((error: unknown) => {
      say(`FAILED: ${benchmark.name}: ${messageOf(error)}`);
      // An interrupted run keeps what it has measured. A failed benchmark does not.
      if (!signal.aborted) Reflect.deleteProperty(results.works, benchmark.name);
      save();
      process.exitCode = 1;
    });
  }
  await Servers.endSpare();
  return results;
}

function load(files: string[]): Results {
  return files
    .map((file) => JSON.parse(readFileSync(file, 'utf8')) as Results)
    .reduce((all, next) => ({
      ...next,
      command: `${all.command} && ${next.command}`,
      versions: { ...all.versions, ...next.versions },
      works: { ...all.works, ...next.works },
    }));
}

const names = benchmarks.map(({ name }) => name);
const program = new Command('npm run bench --')
  .option('--only <a,b>', `these benchmarks, of ${names.join(', ')}`, among(names))
  .option('--sides <a,b>', 'these sides', among([...new Set(benchmarks.flatMap(({ sides }) => sides))]))
  .option('--rounds <n>', 'trials of each side (default: 3, and 1 for the spread benchmarks)', count)
  .option('--small', 'sizes that only prove that it works')
  .option('--size <n>', "in place of each benchmark's own size", count)
  .option('--json <file>', 'write the results there, after each trial')
  .option('--profile <dir>', 'have our roles write CPU profiles there')
  .option('--from <files...>', 'run nothing, and report on what --json wrote')
  .parse();
const flags = program.opts<Flags>();
if (process.platform !== 'linux') program.error('The benchmarks read /proc, so they need Linux.');
console.log(report(benchmarks, flags.from ? load(flags.from) : await measure(flags)));
