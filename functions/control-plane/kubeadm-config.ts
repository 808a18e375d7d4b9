import type { ControlPlane, DataStore, Step } from 'clusterbus';
import { stringify } from 'yaml';
import { hostOf, serviceAddress, splitEndpoint } from './addresses.js';
import { dataStoreOf } from './data-store.js';
import { childName, requireStatus, workloadName } from './names.js';

/** The folder in which a node keeps its certificates. */
const PKI = '/etc/kubernetes/pki';

/** Kubernetes reads YAML 1.1, where a bare `on` is a boolean. */
export const yaml = (value: object): string =>
  stringify(value, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false });

/** Every name and address that the API server's certificate must cover, sorted. */
export function hostsOf(plane: ControlPlane): string[] {
  const { network, certSANs = [] } = plane.spec;
  const service = `${workloadName(plane)}.${plane.metadata.namespace ?? ''}.svc`;
  const hosts = [
    ...['kubernetes', 'kubernetes.default', 'kubernetes.default.svc', `kubernetes.default.svc.${network.dnsDomain}`],
    ...[serviceAddress(network.serviceCidr, 1), 'localhost', '127.0.0.1', service, `${service}.cluster.local`],
    splitEndpoint(requireStatus(plane, 'endpoint')).host,
    ...certSANs.map((host) => hostOf(host, 'certSANs')),
  ];
  return [...new Set(hosts)].sort();
}

export function clusterConfiguration(plane: ControlPlane, store: DataStore): object {
  const { network, imageRepository, dnsImageRepository, addons } = plane.spec;
  return {
    apiVersion: 'kubeadm.k8s.io/v1beta4',
    kind: 'ClusterConfiguration',
    clusterName: plane.metadata.name,
    kubernetesVersion: requireStatus(plane, 'targetVersion'),
    controlPlaneEndpoint: requireStatus(plane, 'endpoint').replace('https://', ''),
    imageRepository,
    certificatesDir: PKI,
    encryptionAlgorithm: 'ECDSA-P256',
    apiServer: { certSANs: hostsOf(plane) },
    networking: { serviceSubnet: network.serviceCidr, podSubnet: network.podCidr, dnsDomain: network.dnsDomain },
    etcd: { external: { endpoints: store.spec.endpoints } },
    dns: { disabled: !addons.coreDNS, imageRepository: dnsImageRepository },
    proxy: { disabled: !addons.kubeProxy },
  };
}

export function kubeletConfiguration({ spec: { network } }: ControlPlane): object {
  return {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    authentication: {
      anonymous: { enabled: false },
      webhook: { enabled: true },
      x509: { clientCAFile: `${PKI}/ca.crt` },
    },
    authorization: { mode: 'Webhook' },
    cgroupDriver: 'systemd',
    clusterDNS: [serviceAddress(network.serviceCidr, 10)],
    clusterDomain: network.dnsDomain,
    healthzBindAddress: '127.0.0.1',
    healthzPort: 10248,
    rotateCertificates: true,
    staticPodPath: '/etc/kubernetes/manifests',
  };
}

/** The step that writes kubeadm's ClusterConfiguration and the KubeletConfiguration to a ConfigMap on the hub. */
export const kubeadmConfig: Step<ControlPlane> = {
  name: 'KubeadmConfig',
  async reconcile(plane, ctx) {
    await ctx.apply({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: childName(plane, 'kubeadm') },
      data: {
        ClusterConfiguration: yaml(clusterConfiguration(plane, await dataStoreOf(plane, ctx))),
        KubeletConfiguration: yaml(kubeletConfiguration(plane)),
      },
    });
  },
};
