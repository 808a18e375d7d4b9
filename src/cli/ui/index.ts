// `clusterbus ui`: serves the page in ui/. server.ts is the HTTP server, routes.ts lists what the page may ask,
// and answers.ts has the types of the answers. src/inspect finds the facts, and the other files here put them into words.
import { connected } from '../../inspect/connections.js';
import { watcherIsActive } from '../../inspect/stored-history.js';
import { aborted } from '../../platform/async/signals.js';
import { untilStopped } from '../roles/role.js';
import { servePage } from './server.js';

export async function ui(flags: { context?: string; port?: number }): Promise<void> {
  await connected('ui', flags, async ({ hub, bus }) => {
    // This read makes the command fail at once if its credentials cannot read the bus.
    await watcherIsActive(bus);
    const signal = untilStopped();
    process.stdout.write(`${await servePage({ hub, bus, context: flags.context }, signal, flags.port)}\n`);
    process.stderr.write('The fleet is at that address. Press Ctrl-C to stop.\n');
    await aborted(signal);
  });
}
