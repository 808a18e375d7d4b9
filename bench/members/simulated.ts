import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { openPki } from '../../src/dev/servers/pki.js';
import { LOOPBACK } from '../../src/dev/servers/ports.js';
import { parseTenantKubeconfig } from '../../src/platform/auth/tenant-kubeconfig.js';
import { Transport } from '../../src/platform/kube/transport.js';
import type { Rig } from '../rig.js';

/** Every tenth member goes away in the outage: half of those hang, and half refuse. */
export const isReachable = (index: number): boolean => index % 10 < 9;

/** What a member does from the outage on. */
type Fate = 'answering' | 'hanging' | 'refusing';

function usualFate(index: number): Fate {
  if (isReachable(index)) return 'answering';
  return index % 20 < 10 ? 'hanging' : 'refusing';
}

/** What all members together have been asked so far. */
export interface Served {
  requests: number;
  writes: number;
}

/** The driver's end of the simulator. */
export interface Simulated {
  /** One for each member. */
  kubeconfigs: string[];
  reachable: number;
  /** Milliseconds in which a side should have served all these members. */
  timeout: number;
  /** Until this call, all members answer. */
  startOutage: () => Promise<unknown>;
  /**
   * Waits until every reachable member has the namespace, or so many `objects` of the add-on, of this name. Returns the
   * arrival times, in milliseconds of `process.hrtime`.
   */
  arrivals: (name: string, objects?: number) => Promise<number[]>;
  /** A line for each member and namespace. */
  namespaces: () => Promise<string[]>;
  /** A line for each member and object of an add-on, with a digest of its content. */
  objects: (addOn: string) => Promise<string[]>;
  served: () => Promise<Served>;
}

/** Starts the simulator. It does not belong to the side, so its costs are not counted. */
export async function simulate(rig: Rig, count: number, fateOf = usualFate): Promise<Simulated> {
  const { ca, server } = await openPki(join(rig.stack.dir, 'simulator.json'));
  const command = {
    program: process.execPath,
    args: [fileURLToPath(new URL('simulator.js', import.meta.url))],
    env: { CERT: server.cert, KEY: server.key },
  };
  const child = rig.start('simulator', command, { counted: false });
  const said = /ports (\d+) (\d+) (\d+)\./;
  await child.says(said);
  const [, answering, hanging, refusing] = said.exec(child.output) ?? [];

  const kubeconfigOf = (path: number | 'driver', port = ''): string => {
    const cluster = { server: `https://${LOOPBACK}:${port}/${path}`, 'certificate-authority-data': btoa(ca) };
    return JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'member', cluster }],
      users: [{ name: 'member', user: { token: `simulated-token-${path}` } }],
      contexts: [{ name: 'member', context: { cluster: 'member', user: 'member' } }],
      'current-context': 'member',
    });
  };
  const ports = Array.from({ length: count }, (_, at) => ({ answering, hanging, refusing })[fateOf(at)]);
  const reachable = ports.filter((port) => port === answering).length;
  const timeout = 120_000 + 200 * count;
  const driver = new Transport(parseTenantKubeconfig(kubeconfigOf('driver', answering)), timeout);
  rig.defer(() => driver.close());
  const { signal } = rig;
  return {
    kubeconfigs: ports.map((port, at) => kubeconfigOf(at, port)),
    reachable,
    timeout,
    startOutage: () => driver.request('POST', '/outage', { signal }),
    arrivals: (name, objects = 1) =>
      driver.request('GET', '/arrivals', { signal, query: { name, count: reachable * objects } }),
    namespaces: () => driver.request('GET', '/namespaces', { signal }),
    objects: (name) => driver.request('GET', '/objects', { signal, query: { name } }),
    served: () => driver.request('GET', '/served', { signal }),
  };
}
