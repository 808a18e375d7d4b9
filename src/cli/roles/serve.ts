import { readPort } from '../../platform/process/settings.js';
import { runServe } from '../../roles/serve/index.js';
import { httpUrl } from '../http-url.js';
import { loadHosted } from './hosting.js';
import { runRole, untilStopped } from './role.js';

export function serve(source: string, flags: { context?: string; concurrency: number; url?: string }): Promise<void> {
  const port = readPort();
  const url = flags.url === undefined ? undefined : httpUrl(flags.url, '--url').href;
  return runRole('serve', flags, async (role) => {
    const hosted = await loadHosted([source], role.settings);
    await runServe(role, { ...hosted, concurrency: flags.concurrency, port, url, nextStop: untilStopped });
  });
}
