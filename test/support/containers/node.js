import { tool } from '../tools.js';

export const SANDBOX_IMAGE = 'registry.k8s.io/pause:3.10';

const CONTAINERD = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "${SANDBOX_IMAGE}"
  restrict_oom_score_adj = true
  disable_apparmor = true
  cni.bin_dir = "/usr/lib/cni"
`;

/** What a kubelet needs to run within a host. */
export const KUBELET_SETTINGS = {
  cgroupDriver: 'cgroupfs',
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  failSwapOn: false,
  resolvConf: '',
  // It sees this machine's disk, and could not pull an image again.
  imageGCHighThresholdPercent: 100,
  evictionHard: { 'nodefs.available': '0%', 'imagefs.available': '0%' },
};

/** With these, kube-proxy leaves the settings of connection tracking alone. Some belong to the whole machine. */
export const KUBE_PROXY_FLAGS = ['max-per-core', 'tcp-timeout-established', 'tcp-timeout-close-wait'].map(
  (name) => `--conntrack-${name}=0`,
);

/** Starts containerd on a host, with a network for its pods. */
export async function startRuntime(host) {
  const ipam = { type: 'host-local', subnet: host.podCidr, routes: [{ dst: '0.0.0.0/0' }] };
  const plugins = [{ type: 'bridge', bridge: 'cni0', isGateway: true, hairpinMode: true, ipam }];
  await host.write('/etc/cni/net.d/10-pods.conflist', { cniVersion: '0.4.0', name: 'pods', plugins });
  await host.write('/etc/containerd/config.toml', CONTAINERD);
  await host.sh('for name in ipv4/ip_forward bridge/bridge-nf-call-iptables; do echo 1 > /proc/sys/net/$name; done');
  // Images are quicker to unpack in memory.
  await host.sh('mkdir /var/lib/containerd; mount -t tmpfs tmpfs /var/lib/containerd');
  host.install({ kubelet: await tool('kubelet') });
  host.daemon('containerd', []);
  await host.untilSucceeds('ctr version');
}

/** Makes a host a node of the cluster whose administrator's kubeconfig and CA are given. Its runtime must run. */
export async function startNode(host, { kubeconfig, ca }) {
  const KUBECONFIG = '/etc/node/kubeconfig';
  await host.write(KUBECONFIG, kubeconfig);
  await host.write('/etc/node/ca.crt', ca);
  await host.write('/etc/node/kubelet.yaml', {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    authentication: { x509: { clientCAFile: '/etc/node/ca.crt' } },
    authorization: { mode: 'AlwaysAllow' },
    clusterDNS: [host.address],
    clusterDomain: 'cluster.local',
    ...KUBELET_SETTINGS,
  });
  const zone = `kubernetes cluster.local {\nkubeconfig ${KUBECONFIG}\n}`;
  await host.write('/etc/node/Corefile', `.:53 {\nbind ${host.address}\n${zone}\n}\n`);
  for (const name of ['kubectl', 'kube-proxy', 'coredns']) host.install({ [name]: await tool(name) });

  const login = `--kubeconfig=${KUBECONFIG}`;
  host.daemon('kubelet', [login, '--config=/etc/node/kubelet.yaml', `--node-ip=${host.address}`]);
  host.daemon('coredns', ['-conf=/etc/node/Corefile']);
  await host.untilSucceeds(`kubectl ${login} wait node ${host.name} --for=condition=Ready --timeout=5s`);
  host.daemon('kube-proxy', [login, `--cluster-cidr=${host.podCidr}`, ...KUBE_PROXY_FLAGS]);
  await host.untilSucceeds('iptables-save -t nat | grep default/kubernetes');
}
