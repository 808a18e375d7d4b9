import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { layoutOf } from '../src/dev/folder/layout.js';
import { findPrograms, STACK_PROGRAMS } from '../src/dev/programs/programs.js';
import { openNatsKeys } from '../src/dev/servers/nats-keys.js';
import { type Nats, openNats } from '../src/dev/servers/nats.js';
import { freePort, LOOPBACK } from '../src/dev/servers/ports.js';

/** The nodes of a JetStream cluster, not yet started, that accept the credentials of the stack in `dir`. */
export async function openBusCluster(dir: string, size: number, signal: AbortSignal): Promise<Nats[]> {
  const { 'nats-server': program } = await findPrograms(STACK_PROGRAMS, { signal, say: () => undefined });
  const keys = await openNatsKeys(join(layoutOf(dir).bus, 'keys.json'));
  const ports: number[] = [];
  while (ports.length < size) ports.push(await freePort(ports));
  const routes = ports.map((port) => `nats://${LOOPBACK}:${port}`);
  return Promise.all(
    ports.map(async (port, index) => {
      const config = {
        server_name: `node-${index}`,
        cluster: { name: 'bench', listen: `${LOOPBACK}:${port}`, routes },
      };
      return openNats({ dir: await mkdtemp(join(dir, 'node-')), program, keys, config });
    }),
  );
}
