// A node that joins a cluster with kubeadm, and runs the cluster's own kube-proxy and CoreDNS.
import { tool } from '../tools.js';
import { busyboxImage, programImage } from './base-images.js';
import { loadImages } from './cluster.js';
import { KUBERNETES_VERSION } from './control-plane.js';
import { ROUTER } from './network.js';
import { KUBELET_SETTINGS, SANDBOX_IMAGE, startRuntime } from './node.js';

/** It has a shell and curl. */
export const CLIENT_IMAGE = 'dev.local/curl:1';

/**
 * kube-proxy in a privileged pod would change the whole machine's connection tracking, and with a configuration file it
 * ignores the flags against that. So the image's command is a script that adds them to the file.
 */
const KUBE_PROXY = `#!/bin/sh -e
cat "\${1#--config=}" > /tmp/config
echo 'conntrack: { maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s }' >> /tmp/config
shift
exec /kube-proxy --config=/tmp/config "$@"`;

const IMAGES = {
  [SANDBOX_IMAGE]: busyboxImage,
  [CLIENT_IMAGE]: () => ({ script: 'busybox; cp /usr/bin/curl bin; libraries bin/curl', changes: ['ENV PATH=/bin'] }),
  'registry.k8s.io/coredns/coredns:v1.12.1': async () => programImage(await tool('coredns'), '/coredns'),
  [`registry.k8s.io/kube-proxy:${KUBERNETES_VERSION}`]: async () => ({
    script: `busybox; ${programImage(await tool('kube-proxy'), '/kube-proxy').script}
      cp -a /usr/sbin/{xtables-nft-multi,ip{,6}tables{,-save,-restore}} bin; libraries bin/xtables-nft-multi
      cp -a --parents /usr/lib/*/xtables .
      base64 -d <<< ${btoa(KUBE_PROXY)} | install -D /dev/stdin usr/local/bin/kube-proxy`,
    changes: ['ENV PATH=/bin'],
  }),
};

/** Starts a host that has what `kubeadm join` needs. */
export async function prepareNode(engine, network, name) {
  const host = await network.addHost(name);
  host.install({ kubeadm: await tool('kubeadm') });
  await startRuntime(host);
  for (const [image, recipe] of Object.entries(IMAGES)) await engine.provide(image, recipe);
  await loadImages(engine, [host], Object.keys(IMAGES));
  // CoreDNS exits if its upstream is loopback.
  await host.write('/etc/upstream.conf', `nameserver ${ROUTER}\n`);
  const settings = { ...KUBELET_SETTINGS, resolvConf: '/etc/upstream.conf' };
  await host.write('/etc/patches/kubeletconfiguration+merge.json', settings);
  return host;
}

/** Runs a `kubeadm join` command on such a host. There is no systemd, so this also starts the kubelet. */
export async function joinNode(host, command) {
  const kubelet = async () => {
    await host.untilSucceeds('test -s /var/lib/kubelet/kubeadm-flags.env -a -s /var/lib/kubelet/config.yaml');
    host.daemon('kubelet', [
      '--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf',
      '--kubeconfig=/etc/kubernetes/kubelet.conf',
      '--config=/var/lib/kubelet/config.yaml',
    ]);
  };
  // The preflight checks would load kernel modules.
  await Promise.all([host.sh(`${command} --skip-phases preflight --patches /etc/patches`), kubelet()]);
}
