import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { z } from 'zod';
import { sleep } from '../../platform/async/time.js';
import { readRecord, writeRecord } from '../folder/records.js';

export const LOOPBACK = '127.0.0.1';

const stored = z.object({ ports: z.record(z.string(), z.int().min(1).max(65535)) });

export function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer();
    server.once('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' ? resolve(false) : reject(error),
    );
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}

/**
 * A free port below the ephemeral range. In that range, an outgoing connection could take the port while its server is
 * down.
 */
export async function freePort(except: readonly number[] = []): Promise<number> {
  for (let tries = 0; tries < 1000; tries++) {
    const port = randomInt(12_000, 30_000);
    if (!except.includes(port) && (await isFree(port))) return port;
  }
  throw new Error(`no port from 12000 to 30000 is free on ${LOOPBACK}`);
}

/** The ports of a folder's servers, kept in a file so that they stay the same. */
export class Ports {
  private constructor(
    private readonly path: string,
    private readonly ports: Record<string, number>,
    private readonly say: (message: string) => void,
  ) {}

  static async open(path: string, say: (message: string) => void): Promise<Ports> {
    return new Ports(path, (await readRecord(path, stored))?.ports ?? {}, say);
  }

  known(name: string): number | undefined {
    return this.ports[name];
  }

  of(name: string): number {
    const port = this.ports[name];
    if (port === undefined) throw new Error(`${this.path} has no port for ${name}`);
    return port;
  }

  /** The port for a server that is about to start: its own, unless another program has taken that. */
  async claim(name: string): Promise<number> {
    const old = this.ports[name];
    // A server that has just ended may hold its port a moment longer.
    for (let tries = 0; old !== undefined && tries < 10; tries++) {
      if (await isFree(old)) return old;
      await sleep(100);
    }
    const port = await freePort(Object.values(this.ports));
    await this.moved(name, port);
    return port;
  }

  async set(name: string, port: number): Promise<void> {
    this.ports[name] = port;
    await writeRecord(this.path, { ports: this.ports });
  }

  /** Like `set`, for a server that has tried its old port first. It tells the user if that was taken. */
  async moved(name: string, port: number): Promise<void> {
    const old = this.ports[name] ?? port;
    await this.set(name, port);
    if (old !== port) this.say(`Port ${old} is in use by another program, so ${name} moves to ${port}.`);
  }
}
