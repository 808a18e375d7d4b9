// Says why this machine cannot start hosts, and prints nothing if it can: node test/support/containers/requirements.js
import { spawnSync } from 'node:child_process';
import { onPath } from '../../../dist/src/dev/programs/executables.js';

export const SYSTEM_PATH = '/usr/sbin:/usr/bin:/sbin:/bin';

function lacking() {
  const env = { PATH: SYSTEM_PATH };
  if (process.platform !== 'linux') return 'Linux';
  if (process.getuid() !== 0) return 'root';
  if (onPath('apt-get', env).length === 0) return "Debian's apt-get";
  if (spawnSync('unshare', ['--net', '--mount', 'true'], { env }).status !== 0) return 'the right to create namespaces';
  return undefined;
}

/** Why this machine cannot start hosts, or `undefined` if it can. */
export function obstacle() {
  const need = lacking();
  const alternative = 'To use your own, set CLUSTERBUS_TEST_DOCKER and CLUSTERBUS_TEST_KIND: see CONTRIBUTING.md.';
  return need && `These tests start their own Docker engine and nodes, which needs ${need}. ${alternative}`;
}

if (process.argv[1] === import.meta.filename) process.stdout.write(obstacle() ?? '');
