import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { until } from '../until.js';
import { debianRoot } from './debian.js';
import { obstacle, SYSTEM_PATH as PATH } from './requirements.js';
import { Shell } from './shell.js';

const SCRIPT = fileURLToPath(new URL('host.sh', import.meta.url));

/**
 * A machine within this one, with Debian's container programs and no route out. It sees this machine's files, but has
 * its own /etc, /opt, /run, /usr, /var/lib and /var/log. It ends with this process at the latest.
 */
export class Host extends Shell {
  #keeper;
  #ended;
  #daemons = [];

  static async start(name) {
    const why = obstacle();
    if (why) throw new Error(why);
    const host = new Host(name, mkdtempSync(join(tmpdir(), 'clusterbus-host-')), await debianRoot());
    const failure = await Promise.race([once(host.#keeper.stdout, 'data').then(() => undefined), host.#ended]);
    if (failure) throw new Error(`The host ${name} did not start: ${failure.stderr}`);
    return host;
  }

  constructor(name, dir, debian) {
    super(dir, { PATH, HOME: dir }, [SCRIPT, 'enter', dir]);
    this.name = name;
    // It is detached, so that a signal to the test's process group does not stop it from cleaning up.
    this.#keeper = spawn(SCRIPT, ['run', dir, name, debian], { env: { PATH }, detached: true });
    this.#keeper.stdin.on('error', () => undefined);
    const ending = [once(this.#keeper, 'exit'), text(this.#keeper.stderr)];
    this.#ended = Promise.all(ending).then(([[code], stderr]) => ({ code, stderr }));
  }

  /** This machine's id for the host's first process. */
  get pid() {
    return Number(readFileSync(join(this.dir, 'pid'), 'utf8'));
  }

  /** Writes a file. Anything but text is written as JSON, which is also YAML. */
  write(path, content) {
    const input = typeof content === 'string' ? content : JSON.stringify(content);
    return this.sh(`install -D -m 644 /dev/null ${path}; cat > ${path}`, { input });
  }

  /** Runs a program until the host stops, with its output in /var/log/NAME.log. */
  daemon(name, args, options) {
    const handle = this.start(`exec ${name} ${args.join(' ')} &> /var/log/${name}.log`, options);
    this.#daemons.push([name, handle]);
  }

  /** As `until`, but it fails at once, with the log, if a daemon has ended. */
  async until(check, timeout = 180_000) {
    const ended = () => this.#daemons.find(([, { running }]) => !running);
    await until(() => ended() ?? check(), { timeout, interval: 500 });
    const [name] = ended() ?? [];
    if (name) throw new Error(`${name} ended on ${this.name}:\n${await this.sh(`tail -n 15 /var/log/${name}.log`)}`);
  }

  /** Waits until a script succeeds. */
  untilSucceeds(script) {
    return this.until(() => this.sh(script).then(() => true));
  }

  /** Kills all that runs in it. Its mounts and interfaces go with its namespaces, and its cgroups and files are removed. */
  async stop() {
    this.#keeper.stdin.end();
    const { code, stderr } = await this.#ended;
    if (code !== 0) throw new Error(`The host ${this.name} did not end cleanly: ${stderr}`);
  }
}
