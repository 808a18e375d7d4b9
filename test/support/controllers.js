import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findPrograms } from '../../dist/src/dev/programs/programs.js';
import { launch } from './command.js';

/** Those that make or remove objects in a real cluster, and that the clusters of `dev` lack. */
const USUAL = ['serviceaccount-controller', 'job-controller', 'ttl-after-finished-controller'];

/** Runs the usual controllers for a member of `stack.startMember`. Call `kill()` on the result before the suite ends. */
export async function startControllers(stack, { kubeconfig }, names = USUAL) {
  const { 'kube-controller-manager': program } = await findPrograms(['kube-controller-manager']);
  const path = join(await mkdtemp(join(stack.dir, 'controllers-')), 'kubeconfig');
  await writeFile(path, kubeconfig, { mode: 0o600 });
  return launch(program, [`--kubeconfig=${path}`, `--controllers=${names}`, '--secure-port=0', '--leader-elect=false']);
}
