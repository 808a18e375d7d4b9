import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { lastLines } from '../src/dev/servers/server.js';
import { sleep } from '../src/platform/async/time.js';
import { sum } from './statistics.js';
import { until } from './until.js';
import { type Usage, usageOf } from './usage.js';

export interface Command {
  program: string;
  args: string[];
  /** Its whole environment, except for `PATH` and `HOME`. */
  env: Record<string, string>;
  cwd?: string;
}

const GRACE = 20_000;

const running = new Set<ChildProcess>();
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});

/** A process under measurement. It writes to a file, so that its output costs the driver nothing. */
export class Child {
  readonly #process: ChildProcess;
  readonly #ended: Promise<void>;
  #stopping = false;
  #usage: Usage = { cpu: 0, memory: 0, peak: 0 };

  /** `controller` is aborted if the process ends without being stopped. */
  constructor(
    readonly name: string,
    { program, args, env, cwd }: Command,
    readonly log: string,
    private readonly controller: AbortController,
  ) {
    const output = openSync(log, 'w');
    const { PATH, HOME } = process.env;
    this.#process = spawn(program, args, { env: { PATH, HOME, ...env }, cwd, stdio: ['ignore', output, output] });
    closeSync(output);
    running.add(this.#process);
    this.#ended = new Promise<string>((resolve) => {
      this.#process.on('error', (error) => resolve(error.message));
      this.#process.on('exit', (code, signal) => resolve(signal ?? `code ${String(code)}`));
    }).then((how) => {
      running.delete(this.#process);
      if (!this.#stopping) controller.abort(new Error(`${name} ended (${how})`));
    });
  }

  get running(): boolean {
    return running.has(this.#process);
  }

  /** What the process has used so far. Once it is stopped, this keeps the last reading. */
  get usage(): Usage {
    const { pid } = this.#process;
    if (pid !== undefined && this.running) this.#usage = usageOf(pid) ?? this.#usage;
    return this.#usage;
  }

  get output(): string {
    return readFileSync(this.log, 'utf8');
  }

  /** The last lines of its log, for the message of a failure. */
  get logTail(): string {
    return lastLines(this.log, 6)
      .map((line) => `[${this.name}] ${line.slice(0, 400)}\n`)
      .join('');
  }

  async says(pattern: RegExp): Promise<void> {
    await until(`${this.name} says ${String(pattern)}`, () => pattern.test(this.output), this.controller.signal);
  }

  signal(name: NodeJS.Signals): void {
    this.#process.kill(name);
  }

  /** Suspends the process, and returns the function that resumes it. */
  suspend(): () => void {
    this.#process.kill('SIGSTOP');
    return () => void this.#process.kill('SIGCONT');
  }

  async stop(signal: 'SIGTERM' | 'SIGKILL' = 'SIGTERM'): Promise<void> {
    this.#usage = this.usage;
    this.#stopping = true;
    this.#process.kill(signal);
    this.#process.kill('SIGCONT');
    const timer = setTimeout(() => this.#process.kill('SIGKILL'), GRACE);
    await this.#ended;
    clearTimeout(timer);
  }
}

/** Waits until these processes use under a tenth of a core, or for 30 s. */
export async function settle(children: Child[], signal: AbortSignal): Promise<void> {
  const cpu = (): number => sum(children.map(({ usage }) => usage.cpu));
  for (let tries = 0; tries < 100; tries++) {
    const before = cpu();
    await sleep(300, signal);
    if (cpu() - before < 0.03) return;
  }
}
