// As a script, this says why the container suites cannot run here, and prints nothing if they can.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { CACHE } from './cache.js';

export const SYSTEM_PATH = '/usr/sbin:/usr/bin:/sbin:/bin';

/** Whether the user has asked for their own Docker or kind. */
export const USES_OWN_ENGINE = Boolean(process.env.CLUSTERBUS_TEST_DOCKER || process.env.CLUSTERBUS_TEST_KIND);

function lacking() {
  const env = { PATH: SYSTEM_PATH };
  if (process.platform !== 'linux') return 'Linux';
  if (process.getuid() !== 0) return 'root';
  // Later releases divide Docker into other packages.
  if (!/^VERSION_CODENAME=bookworm$/m.test(readFileSync('/etc/os-release', 'utf8'))) return 'Debian 12';
  if ([CACHE, import.meta.dirname].some((path) => path.startsWith('/var/lib/')))
    return 'a checkout and a cache outside /var/lib, which hosts do not see';
  if (spawnSync('unshare', ['--net', '--mount', 'true'], { env }).status !== 0) return 'the right to create namespaces';
  return undefined;
}

/** Why this machine cannot start hosts, or `undefined` if it can. */
export function obstacle() {
  const need = lacking();
  const alternative = 'To use your own, set CLUSTERBUS_TEST_DOCKER and CLUSTERBUS_TEST_KIND: see CONTRIBUTING.md.';
  return need && `These tests start their own Docker engine and nodes, which needs ${need}. ${alternative}`;
}

if (process.argv[1] === import.meta.filename && !process.env.CLUSTERBUS_TEST_KIND)
  process.stdout.write(obstacle() ?? '');
