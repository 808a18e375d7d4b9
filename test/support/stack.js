import { readFileSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { connect } from 'nats';
import { roleMarker } from '../../dist/src/dev/folder/layout.js';
import { CLUSTER_PROGRAMS, findPrograms } from '../../dist/src/dev/programs/programs.js';
import { Cluster } from '../../dist/src/dev/servers/cluster.js';
import { openNatsKeys } from '../../dist/src/dev/servers/nats-keys.js';
import { openNats } from '../../dist/src/dev/servers/nats.js';
import { freePort } from '../../dist/src/dev/servers/ports.js';
import { openStack } from '../../dist/src/dev/stack.js';
import { credsLogin } from '../../dist/src/platform/nats/login.js';
import { scratchFolder } from '../../dist/src/testing/scratch.js';
import { borrowCluster, hasPool } from './cluster-pool.js';
import { cleanEnv, CLI, launch, reportOnFailure, resultOf } from './command.js';
import { openPooledStack } from './pooled-stack.js';
import { apiProxy, identityIn, tcpProxy } from './proxy.js';
import { restClient } from './rest.js';

/** A real hub and bus for the enclosing file or `describe`. It takes the options of `TestStack.start`. */
export function useStack(options) {
  const stack = new TestStack();
  beforeAll(() => stack.start(options));
  afterAll(() => stack.stop());
  return stack;
}

export class TestStack {
  dir;
  env;
  /** A REST client of the hub: see rest.js. */
  hub;
  /** An administrator's connection to the bus, which reconnects for ever. */
  nats;
  /** `etcd`, `apiServer`, `controllerManager` and `nats`, each with `start()`, `stop()`, `kill()`, `pid()` and `log`. */
  servers;

  #roleEnv;
  #kubectl;
  #processes = [];
  #cleanups = [];

  /**
   * `propagation: false` leaves out the default Propagation. `crds` are installed before the garbage collector
   * starts, which otherwise takes up to 30 s to learn of them. `env` is added for every role and command.
   * The hub comes from the pool. A suite that changes the hub's files, or tests how it was started, sets `ownHub`.
   */
  async start({ propagation, crds, env, ownHub = !hasPool() } = {}) {
    reportOnFailure(this.#processes);
    const stack = await (ownHub ? openStack : openPooledStack)({
      dir: await this.#folder(),
      disposable: true,
      propagation,
      crds,
    });
    const { etcd, apiServer, controllerManager } = stack.hub;
    this.#roleEnv = env;
    this.dir = stack.dir;
    this.env = stack.env;
    this.servers = { etcd, apiServer, controllerManager, nats: stack.bus.server };
    this.hub = this.client(stack.hub.kubeconfig);
    this.nats = await this.connect();
    return this;
  }

  /** Ends all that was started through it. */
  async stop() {
    await Promise.all(this.#processes.map(([, handle]) => handle.kill()));
    await Promise.all(this.#cleanups.splice(0).map((cleanup) => cleanup()));
  }

  /** Starts `clusterbus ARGS`. See `launch` for what it gives. A variable set to `undefined` is removed. */
  role(args, env, { cwd, input } = {}) {
    const all = { ...cleanEnv(), ...this.env, ...this.#roleEnv, ...env };
    const handle = launch(process.execPath, [roleMarker(this.dir), CLI, ...args], { env: all, cwd, input });
    this.#processes.push([`clusterbus ${args.join(' ')}`, handle]);
    return handle;
  }

  /** Runs `clusterbus ARGS` to its end: `{ code, stdout, stderr }`. */
  cli(args, env, options) {
    return resultOf(this.role(args, env, options));
  }

  /** Runs kubectl against the hub: `{ code, stdout, stderr }`. A last argument `{ input }` is its standard input. */
  async kubectl(...args) {
    const { input } = typeof args.at(-1) === 'object' ? args.pop() : {};
    const { kubectl } = await (this.#kubectl ??= findPrograms(['kubectl']));
    const env = { ...cleanEnv(), KUBECONFIG: this.env.KUBECONFIG, KUBECACHEDIR: join(this.dir, 'logs', 'kubectl') };
    const handle = launch(kubectl, args, { env, input });
    this.#cleanups.push(handle.kill);
    return resultOf(handle);
  }

  /** A REST client for a kubeconfig's text. */
  client(kubeconfig) {
    const client = restClient(kubeconfig);
    this.#cleanups.push(client.close);
    return client;
  }

  /** A further connection to the bus. */
  async connect(options) {
    const creds = readFileSync(this.env.NATS_CREDS, 'utf8');
    const nats = await connect({
      servers: this.env.NATS_URL,
      // The library's own login takes a quarter of a second in Jest's sandbox.
      authenticator: credsLogin(() => creds),
      maxReconnectAttempts: -1,
      reconnectTimeWait: 100,
      ...options,
    });
    this.#cleanups.push(() => nats.close());
    return nats;
  }

  /** A further real cluster. After `stop()`, `start()` brings it back with its data and port. */
  async startMember(name) {
    const { cluster, dir } = await (hasPool() ? borrowCluster('member', name) : this.#openCluster(name));
    await cluster.start();
    const { kubeconfig, etcd, apiServer, controllerManager } = cluster;
    return {
      kubeconfig,
      api: this.client(kubeconfig),
      servers: { etcd, apiServer, controllerManager },
      /** Its serving certificate and key. */
      identity: () => identityIn(dir),
      /** An `apiProxy` in front of it. */
      proxy: async () => {
        const proxy = await apiProxy(kubeconfig, identityIn(dir));
        this.#cleanups.push(proxy.close);
        return proxy;
      },
      stop: () => cluster.stop(),
      start: () => cluster.start(),
    };
  }

  /** An `apiProxy` in front of the hub. A role that is given its `env` goes through it. */
  async hubProxy() {
    const proxy = await apiProxy(readFileSync(this.env.KUBECONFIG, 'utf8'), identityIn(join(this.dir, 'hub')));
    this.#cleanups.push(proxy.close);
    const KUBECONFIG = join(this.dir, `proxy-${proxy.port}.kubeconfig`);
    await writeFile(KUBECONFIG, proxy.kubeconfig);
    return { ...proxy, env: { KUBECONFIG } };
  }

  /** A `tcpProxy` in front of the bus. A role that is given its `env` goes through it. */
  async busProxy() {
    const proxy = await tcpProxy(Number(new URL(this.env.NATS_URL).port));
    this.#cleanups.push(proxy.close);
    return { ...proxy, env: { NATS_URL: `nats://127.0.0.1:${proxy.port}` } };
  }

  /** Restarts the bus with none of its streams. */
  async emptyBus() {
    await this.servers.nats.stop();
    await rm(join(this.dir, 'bus', 'data'), { recursive: true, force: true });
    await this.servers.nats.start();
  }

  /** A further bus, which takes the same credentials: `{ url, server }`. It reads `config` at each start. */
  async startBus(config) {
    const { 'nats-server': program } = await findPrograms(['nats-server']);
    const keys = await openNatsKeys(join(this.dir, 'bus', 'keys.json'));
    const bus = await openNats({ dir: join(await this.#folder(), 'bus'), program, keys, config });
    await bus.server.start();
    return bus;
  }

  /** A JetStream cluster beside the stack's bus, which takes the same credentials: `{ url, servers }`. */
  async startBusCluster(size = 3, config) {
    const ports = [];
    while (ports.length < size) ports.push(await freePort(ports));
    const routes = ports.map((port) => `nats://127.0.0.1:${port}`);
    const nodes = await Promise.all(
      ports.map((port, index) => {
        const cluster = { name: 'test', listen: `127.0.0.1:${port}`, routes };
        return this.startBus({ ...config, server_name: `node-${index}`, cluster });
      }),
    );
    return { url: nodes.map(({ url }) => url).join(), servers: nodes.map(({ server }) => server) };
  }

  async #openCluster(name) {
    const programs = await findPrograms(CLUSTER_PROGRAMS);
    const dir = join(await this.#folder(), 'hub');
    return { dir, cluster: await Cluster.open({ dir, name, programs, disposable: true }) };
  }

  async #folder() {
    const scratch = await scratchFolder();
    this.#cleanups.push(scratch.remove);
    return scratch.dir;
  }
}
