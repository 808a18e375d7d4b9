import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { STATE_STREAM } from '../../bus/streams.js';
import { STATE } from '../../model/subjects.js';
import { backoff, sleep } from '../../platform/async/time.js';
import type { Bus } from '../../platform/nats/bus.js';
import { decode } from '../../platform/text/json.js';
import { layoutOf, roleMarker } from '../folder/layout.js';
import { openLog } from '../servers/server.js';
import type { Stack } from '../stack.js';

const MAIN = fileURLToPath(new URL('../../cli/main.js', import.meta.url));
const GRACE = 8000;
/** A role that ran for this long has not been failing to start. */
const HEALTHY_UPTIME = 30_000;
const WARN = 40;

export interface Role {
  /** The name of its log file. */
  name: string;
  args: string[];
  /** Variables that it gets besides the stack's, or in their place. */
  env?: Record<string, string>;
  /** Show all that it logs, and not just its warnings. */
  verbose?: boolean;
  /** Called when the role logs an entry with `takingWork: true`, as a worker does once it has registered. */
  onReady?: () => void;
  /** Called with each warning that a function lacks a right. */
  onMissingRule?: (message: string) => void;
  /** Called each time that the role's process ends. */
  onExit?: () => void;
}

const entrySchema = z.looseObject({ level: z.number(), msg: z.string().default('') });
type LogEntry = z.output<typeof entrySchema>;

/** A log entry as the terminal shows it, or `undefined` if the terminal leaves it out. */
function terminalLine(entry: LogEntry, { name, verbose }: Role): string | undefined {
  const { level, msg, time, pid, role, takingWork, missingRule, ...fields } = entry;
  if (level < WARN && !verbose) return undefined;
  const pairs = Object.entries(fields).map(
    ([key, value]) => ` ${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return `[${name}] ${level < WARN ? '' : 'warning: '}${msg}${pairs.join('')}`;
}

async function runOnce(role: Role, stack: Stack, signal: AbortSignal, say: (line: string) => void): Promise<string> {
  // The role does not inherit the user's settings for another bus, or a metrics port, which the roles could not share.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(NATS_|CLUSTERBUS_(BUS_REPLICAS|METRICS_PORT)$)/.test(name),
  );
  const log = openLog(join(layoutOf(stack.dir).logs, `${role.name}.log`));
  const child = spawn(process.execPath, [roleMarker(stack.dir), MAIN, ...role.args], {
    env: { ...Object.fromEntries(inherited), ...stack.env, ...role.env },
    stdio: ['ignore', 'pipe', 'pipe'],
    // In its own process group the role does not get Ctrl-C, so `dev` can stop the processes in order.
    detached: true,
  });
  const outputs = [child.stdout, child.stderr].map((input) =>
    createInterface({ input }).on('line', (line) => {
      writeSync(log, `${line}\n`);
      const entry = decode(entrySchema, line);
      if (entry?.takingWork === true) role.onReady?.();
      if (entry?.missingRule === true) role.onMissingRule?.(entry.msg);
      const text = entry ? terminalLine(entry, role) : `[${role.name}] ${line}`;
      if (text !== undefined && !signal.aborted) say(text);
    }),
  );
  const drained = Promise.all(outputs.map((lines) => once(lines, 'close')));
  let timer: NodeJS.Timeout | undefined;
  const stop = (): void => {
    child.kill('SIGTERM');
    timer = setTimeout(() => child.kill('SIGKILL'), GRACE);
  };
  signal.addEventListener('abort', stop);
  try {
    const [code, exitSignal] = (await once(child, 'exit')) as [number | null, string | null];
    // A process that a function started may hold the pipes open.
    await Promise.race([drained, sleep(500)]);
    return exitSignal ?? `code ${String(code)}`;
  } finally {
    signal.removeEventListener('abort', stop);
    clearTimeout(timer);
    for (const lines of outputs) lines.removeAllListeners('line').close();
    closeSync(log);
  }
}

/** Runs a role as a process of its own until the signal aborts, and starts it again whenever it ends. */
export async function superviseRole(
  role: Role,
  stack: Stack,
  signal: AbortSignal,
  say: (line: string) => void,
): Promise<void> {
  for (let failures = 1; !signal.aborted; failures++) {
    const began = Date.now();
    const end = await runOnce(role, stack, signal, say);
    role.onExit?.();
    if (signal.aborted) return;
    if (Date.now() - began > HEALTHY_UPTIME) failures = 1;
    say(`${role.name} ended (${end}), and is started again.`);
    await sleep(backoff(failures, 500, 10_000), signal);
  }
}

/** Whether a watcher has had its lease since that time. */
export async function watcherIsLeader(bus: Bus, since: number): Promise<boolean> {
  const lease = await bus.last(STATE_STREAM, `${STATE}.watcher`).catch(() => undefined);
  return lease !== undefined && lease.time >= since;
}
