// Programs that only tests need. They come from conda-forge, or from PATH where nothing can install them.
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { withLock } from '../../dist/src/dev/folder/lock.js';
import { onPath, run } from '../../dist/src/dev/programs/executables.js';

const KUBERNETES = 'kubernetes-server=1.34.3';
const PACKAGES = {
  actionlint: 'actionlint=1.7',
  buf: 'buf=1.66',
  coredns: 'coredns=1',
  'docker-compose': 'docker-compose=5',
  helm: 'kubernetes-helm=4',
  'helm-3': 'kubernetes-helm=3',
  'kube-apiserver': KUBERNETES,
  'kube-controller-manager': KUBERNETES,
  kubeadm: KUBERNETES,
  kubectl: 'kubernetes-client=1.34.3',
  kubelet: KUBERNETES,
  'kube-proxy': KUBERNETES,
  'kube-scheduler': KUBERNETES,
  kustomize: 'kustomize=5',
  node: 'nodejs=22',
  'node-26': 'nodejs=26',
  prometheus: 'prometheus=2.34',
  traefik: 'traefik=3.7',
};

/** The path of a program. `CLUSTERBUS_TEST_<NAME>` names it outright. The first call may take a minute. */
export async function tool(name, file = name) {
  const setting = `CLUSTERBUS_TEST_${name.toUpperCase().replaceAll('-', '_')}`;
  if (process.env[setting]) return process.env[setting];
  const spec = PACKAGES[name];
  if (!spec) throw new Error(`no package is known for ${name}: add one to test/support/tools.js`);
  const caches = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  const home = join(caches, 'clusterbus', 'test-tools', spec.replace('=', '-'));
  const [program, done] = [join(home, 'env', 'bin', file), join(home, 'complete')];
  if (existsSync(done)) return program;

  const [installer] = ['micromamba', 'mamba', 'conda'].flatMap((each) => onPath(each, process.env));
  if (!installer) {
    const [found] = onPath(file, process.env);
    if (found) return found;
    throw new Error(`${name} is needed: install it or micromamba, or set ${setting} to its path`);
  }
  const signal = AbortSignal.timeout(600_000);
  await withLock(`${home}.lock`, { signal }, async () => {
    if (existsSync(done)) return;
    await rm(home, { recursive: true, force: true });
    await mkdir(home, { recursive: true });
    const apart = { CONDA_PKGS_DIRS: join(home, 'pkgs'), CONDA_REGISTER_ENVS: 'false', MAMBA_REGISTER_ENVS: 'false' };
    const args = ['create', '--yes', '--quiet', '--prefix', join(home, 'env'), '--override-channels'];
    await run(installer, [...args, '--channel', 'conda-forge', spec], { env: { ...process.env, ...apart }, signal });
    await writeFile(done, '');
  });
  return program;
}
