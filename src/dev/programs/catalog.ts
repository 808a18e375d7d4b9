// The programs that the stack runs, and where each can be installed from.
import { NATS_SERVER_VERSION } from '../../platform/nats/server-version.js';

export type ProgramName = 'etcd' | 'kube-apiserver' | 'kube-controller-manager' | 'nats-server' | 'kubectl';

/** A file that its makers publish, beside a list of checksums. */
export interface Download {
  url: string;
  checksums: string;
  algorithm: 'sha256' | 'sha512';
  /** The program's path in the archive. Unset: the file is the program. */
  member?: string;
}

interface Program {
  /** The environment variable with which a user gives its path. */
  setting: string;
  versionArgs: string[];
  /** The oldest version that works. */
  oldest: string;
  /** Its folder in the cache. Each pinned version has its own. */
  folder: string;
  conda?: string;
  go?: string;
  /** Takes Go's names for the system and processor. */
  download(os: string, arch: string): Download | undefined;
}

const KUBERNETES = '1.34.3';
const ENVTEST = '1.34.0';
const ETCD = '3.6.14';

function kubernetesRelease(name: string, os: string, arch: string): Download {
  const url = `https://dl.k8s.io/release/v${KUBERNETES}/bin/${os}/${arch}/${name}`;
  return { url, checksums: `${url}.sha256`, algorithm: 'sha256' };
}

/** Kubernetes publishes servers for Linux alone. Its controller-tools project builds some for macOS. */
function envtestRelease(name: string, os: string, arch: string): Download {
  const release = `https://github.com/kubernetes-sigs/controller-tools/releases/download/envtest-v${ENVTEST}`;
  const url = `${release}/envtest-v${ENVTEST}-${os}-${arch}.tar.gz`;
  return { url, checksums: `${url}.sha512`, algorithm: 'sha512', member: `controller-tools/envtest/${name}` };
}

function githubRelease(repository: string, name: string, version: string, os: string, arch: string): Download {
  const release = `https://github.com/${repository}/releases/download/v${version}`;
  const archive = `${name}-v${version}-${os}-${arch}`;
  const url = `${release}/${archive}.tar.gz`;
  return { url, checksums: `${release}/SHA256SUMS`, algorithm: 'sha256', member: `${archive}/${name}` };
}

const kubernetesServer = {
  versionArgs: ['--version'],
  oldest: '1.30.0',
  folder: `kubernetes-${KUBERNETES}`,
  conda: `kubernetes-server=${KUBERNETES}`,
};

export const CATALOG: Record<ProgramName, Program> = {
  etcd: {
    setting: 'CLUSTERBUS_ETCD',
    versionArgs: ['--version'],
    oldest: '3.4.16',
    folder: 'etcd-3',
    conda: 'etcd>=3.4.16,<4',
    download: (os, arch) =>
      os === 'linux' ? githubRelease('etcd-io/etcd', 'etcd', ETCD, os, arch) : envtestRelease('etcd', os, arch),
  },
  'kube-apiserver': {
    ...kubernetesServer,
    setting: 'CLUSTERBUS_KUBE_APISERVER',
    download: (os, arch) => (os === 'linux' ? kubernetesRelease : envtestRelease)('kube-apiserver', os, arch),
  },
  'kube-controller-manager': {
    ...kubernetesServer,
    setting: 'CLUSTERBUS_KUBE_CONTROLLER_MANAGER',
    download: (os, arch) => (os === 'linux' ? kubernetesRelease('kube-controller-manager', os, arch) : undefined),
  },
  'nats-server': {
    setting: 'CLUSTERBUS_NATS_SERVER',
    versionArgs: ['--version'],
    oldest: '2.10.0',
    folder: `nats-${NATS_SERVER_VERSION}`,
    go: `github.com/nats-io/nats-server/v2@v${NATS_SERVER_VERSION}`,
    download: (os, arch) => githubRelease('nats-io/nats-server', 'nats-server', NATS_SERVER_VERSION, os, arch),
  },
  kubectl: {
    setting: 'CLUSTERBUS_KUBECTL',
    versionArgs: ['version', '--client'],
    oldest: '1.30.0',
    folder: `kubernetes-${KUBERNETES}`,
    conda: `kubernetes-client=${KUBERNETES}`,
    download: (os, arch) => kubernetesRelease('kubectl', os, arch),
  },
};
