import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { layoutOf, roleMarker } from '../src/dev/folder/layout.js';
import type { Nats } from '../src/dev/servers/nats.js';
import type { Server } from '../src/dev/servers/server.js';
import type { Stack } from '../src/dev/stack.js';
import { childOf } from '../src/platform/async/signals.js';
import { ownEndpoint } from '../src/platform/auth/own-kubeconfig.js';
import { Kube } from '../src/platform/kube/kube.js';
import { countApi, type Counts } from './api-counts.js';
import { openBusCluster } from './bus-cluster.js';
import { Child, type Command, settle } from './child.js';
import { type Cost, type Metered, startMeter } from './meter.js';
import { type ServerOptions, Servers } from './servers.js';
import { sum } from './statistics.js';
import { usageOf } from './usage.js';

export const CLI = fileURLToPath(new URL('../src/cli/main.js', import.meta.url));
const PROFILER = new URL('profiler.js', import.meta.url).href;

export type RigOptions = ServerOptions;

export interface RigContext {
  signal: AbortSignal;
  /** If set, our roles write CPU profiles to this folder, with this prefix. */
  profile?: { dir: string; prefix: string };
}

async function metered(server: Server): Promise<Metered> {
  const pid = await server.pid();
  return {
    name: server.name,
    get usage() {
      const usage = pid === undefined ? undefined : usageOf(pid);
      if (!usage) throw new Error(`${server.name} does not run: see ${server.log}`);
      return usage;
    },
  };
}

/** A fresh hub and bus, and the processes of one side on them. */
export class Rig {
  readonly stack: Stack;
  /** The variables that point a role or a client at the hub and the bus. */
  readonly env: Record<'KUBECONFIG' | 'NATS_URL' | 'NATS_CREDS', string> & Command['env'];
  /** The driver's client. Its requests are not counted. */
  readonly hub: Kube;
  readonly counts: () => Promise<Counts>;
  /** Aborts when the rig closes, or when one of its processes ends unexpectedly. */
  readonly signal: AbortSignal;
  readonly #controller: AbortController;
  readonly #children: Child[] = [];
  /** The children whose costs count as the side's. */
  readonly #counted: Child[] = [];
  readonly #roles: Child[] = [];
  readonly #cleanups: (() => unknown)[] = [];
  #busNodes: Nats[];

  static async open(options: RigOptions, context: RigContext): Promise<Rig> {
    return new Rig(await Servers.open(options, context.signal), context);
  }

  private constructor(
    private readonly servers: Servers,
    private readonly context: RigContext,
  ) {
    this.stack = servers.stack;
    const { KUBECONFIG, NATS_URL, NATS_CREDS } = this.stack.env;
    this.env = { KUBECONFIG, NATS_URL, NATS_CREDS };
    this.#busNodes = [this.stack.bus];
    this.#controller = childOf(context.signal);
    this.signal = this.#controller.signal;
    this.hub = new Kube(ownEndpoint({ kubeconfig: this.stack.env.KUBECONFIG }));
    this.counts = countApi(this.hub);
  }

  /** Has the roles that start later use a bus with this many nodes and replicas. */
  async useBusCluster(size: number): Promise<void> {
    const nodes = await openBusCluster(this.stack.dir, size, this.signal);
    this.defer(() => Promise.all(nodes.map(({ server }) => server.kill())));
    for (const { server } of nodes) await server.start(this.signal);
    this.#busNodes = nodes;
    Object.assign(this.env, { NATS_URL: nodes.map(({ url }) => url).join(), CLUSTERBUS_BUS_REPLICAS: String(size) });
  }

  /** Starts a process, whose costs are the side's unless it is not `counted`. */
  start(name: string, command: Command, { counted = true } = {}): Child {
    this.signal.throwIfAborted();
    const log = join(layoutOf(this.stack.dir).logs, `${this.#children.length}-${name}.log`);
    const child = new Child(name, command, log, this.#controller);
    this.#children.push(child);
    if (counted) this.#counted.push(child);
    return child;
  }

  /** Starts `clusterbus ARGS`. From then on NATS counts as a process of the side. */
  role(args: [string, ...string[]], { name = args[0], env = {} }: { name?: string; env?: Command['env'] } = {}): Child {
    const { profile } = this.context;
    if (profile) mkdirSync(profile.dir, { recursive: true });
    const profiling = profile && {
      PROFILE_PREFIX: join(profile.dir, `${profile.prefix}-${this.#children.length}-${name}`),
      PROFILE_PART: this.#partFile,
    };
    const child = this.start(name, {
      program: process.execPath,
      args: [roleMarker(this.stack.dir), ...(profile ? ['--import', PROFILER] : []), CLI, ...args],
      env: { ...this.env, ...profiling, ...env },
    });
    this.#roles.push(child);
    return child;
  }

  /** With `--profile`, has the running roles write profiles of their own for what `work` covers. */
  async profiled<T>(part: string, work: () => Promise<T>): Promise<T> {
    await this.#endProfiles(`before-${part}`);
    const result = await work();
    await this.#endProfiles(part);
    return result;
  }

  async #endProfiles(part: string): Promise<void> {
    if (!this.context.profile) return;
    writeFileSync(this.#partFile, part);
    for (const role of this.#roles) role.signal('SIGUSR2');
    // Writing a profile takes CPU, which should not fall into what comes next.
    await settle(this.#roles, this.signal);
  }

  get #partFile(): string {
    return join(this.stack.dir, 'profile-part');
  }

  /** See `startMeter`. */
  async meter(): Promise<() => Promise<Cost>> {
    const { apiServer, etcd } = this.stack.hub;
    const hub = [await metered(apiServer), await metered(etcd)];
    return startMeter({ side: await this.#side(), hub, counts: this.counts });
  }

  /** The resident MiB of all the side's processes. */
  async memory(): Promise<number> {
    return sum((await this.#side())().map(({ usage }) => usage.memory));
  }

  /** Returns a function that lists the side's processes, without those that ended before this call. */
  async #side(): Promise<() => Metered[]> {
    const nodes = await Promise.all(this.#busNodes.map(({ server }) => metered(server)));
    const gone = this.#counted.filter(({ running }) => !running);
    return () => [...this.#counted.filter((child) => !gone.includes(child)), ...(this.#roles.length > 0 ? nodes : [])];
  }

  /** Has `cleanup` called at the close, after the side's processes have ended. */
  defer(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  /** The last lines of each process's log, for the message of a failure. */
  get logTail(): string {
    return this.#children.map((child) => child.logTail).join('');
  }

  /** Stops all its processes gracefully, and copies the servers' data to a folder. */
  async save(dir: string): Promise<void> {
    this.#controller.abort(new Error('the rig is saved'));
    await Promise.all(this.#children.map((child) => child.stop()));
    await this.servers.save(dir);
  }

  async close(): Promise<void> {
    this.#controller.abort(new Error('the rig is closed'));
    // A process writes its profile only if it exits gracefully.
    await Promise.all(this.#children.map((child) => child.stop(this.context.profile ? 'SIGTERM' : 'SIGKILL')));
    for (const cleanup of this.#cleanups.reverse()) await cleanup();
    this.hub.close();
    await this.servers.release();
  }
}
