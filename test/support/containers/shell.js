import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, launch } from '../command.js';

/** In seconds. */
const WORTH_SAYING = 5;

/** A place where a test types commands, as a user would: this machine, or a `Host`. */
export class Shell {
  #prefix;

  /** `dir` is the working folder. `prefix` goes before each command line. */
  constructor(dir, env, prefix = []) {
    this.dir = dir;
    this.env = { ...env, PATH: `${join(dir, 'bin')}:${env.PATH}` };
    this.#prefix = prefix;
    mkdirSync(join(dir, 'bin'));
    this.install({ node: process.execPath, clusterbus: CLI });
  }

  /** Puts programs on the PATH, given their paths by name. */
  install(programs) {
    for (const [name, path] of Object.entries(programs)) {
      rmSync(join(this.dir, 'bin', name), { force: true });
      symlinkSync(path, join(this.dir, 'bin', name));
    }
  }

  /** Starts a Bash script, and gives what `launch` does. */
  start(script, options) {
    return launch(...this.#command(script, options));
  }

  /** Runs a Bash script, and gives its standard output. It throws if any command in it fails. */
  async sh(script, options) {
    const [began, handle] = [Date.now(), this.start(script, options)];
    const code = await handle.exited;
    const seconds = Math.round((Date.now() - began) / 1000);
    // Jest is silent until a suite ends, which takes minutes.
    if (seconds >= WORTH_SAYING) process.stderr.write(`${seconds} s: ${script.trim().split('\n')[0].slice(0, 100)}\n`);
    if (code !== 0) throw new Error(`${script}\nended with ${code}:\n${handle.logs.slice(-6000)}`);
    return handle.stdout.trim();
  }

  /** Prints a script's output whenever a test fails. */
  reportOnFailure(script) {
    globalThis.failureReports?.push(() => {
      const [program, args, options] = this.#command(`set +e; exec 2>&1; ${script}`);
      return spawnSync(program, args, { ...options, encoding: 'utf8', timeout: 60_000 }).stdout;
    });
  }

  #command(script, { env, cwd = this.dir, input } = {}) {
    const [program, ...args] = [...this.#prefix, 'bash', '--norc', '-eo', 'pipefail', '-c', script];
    return [program, args, { env: { ...this.env, ...env }, cwd, input }];
  }
}
