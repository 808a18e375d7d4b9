import { realpathSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { layoutOf } from '../../dev/folder/layout.js';
import { onPath } from '../../dev/programs/executables.js';
import { shellWord } from '../../dev/stack.js';

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));

/** A path as one shell word. It is relative if it is inside the working folder. */
function shortPath(path: string): string {
  const short = relative('.', path);
  return shellWord(short.startsWith('..') ? path : `./${short}`);
}

/** How to call this copy of clusterbus from a new terminal, whose PATH lacks the folders that npm adds. */
export function ownCommand(): string {
  const installed = onPath('clusterbus', process.env).filter(
    (path) => !dirname(path).endsWith(join('node_modules', '.bin')),
  );
  return installed[0] && realpathSync(installed[0]) === MAIN ? 'clusterbus' : `node ${shortPath(MAIN)}`;
}

/** Commands to try. `kubectl` is the path of one that works, if one is known. */
export function nextSteps(
  dir: string,
  { demo, bare, kubectl, page }: { demo?: boolean; bare?: boolean; kubectl?: string; page?: string },
): string {
  const clusterbus = ownCommand();
  const k = kubectl === undefined || kubectl === onPath('kubectl', process.env)[0] ? 'kubectl' : shellWord(kubectl);
  const member = shortPath(join(dir, 'edge-1.kubeconfig'));
  const roles = ['watcher', 'worker', 'courier'].map((role) => `${clusterbus} ${role} &`);
  const demoCommands = [
    `${k} create namespace hello`,
    `${k} -n fleet get secret edge-1-kubeconfig -o jsonpath='{.data.value}' | base64 -d > ${member}`,
    `${k} --kubeconfig ${member} get namespaces`,
    `${clusterbus} explain cluster/fleet/edge-1`,
  ];
  const commands = [
    `set -a; . ${shortPath(layoutOf(dir).env)}; set +a`,
    `${k} get memberclusters -A`,
    ...(bare ? roles : [...(demo ? demoCommands : []), `${clusterbus} status`, `${clusterbus} tail`]),
  ];
  const badRevision = [
    '',
    'To see a bad revision of a bundle stopped at the canary, and rolled back:',
    `  ${clusterbus} demo-rollback --dir ${shortPath(dir)}`,
  ];
  return [
    ...(page ? ['', `The fleet's page: ${page}`] : []),
    '',
    'Try, in another terminal:',
    ...commands.map((line) => `  ${line}`),
    ...(demo && !bare ? badRevision : []),
    '',
    'Ctrl-C stops everything.',
  ].join('\n');
}
