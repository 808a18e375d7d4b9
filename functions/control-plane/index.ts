import { ConfigMap, ControlPlane, DataStore, defineFunction, Secret } from 'clusterbus';
import { authorities } from './authorities.js';
import { bootstrapToken } from './bootstrap-token.js';
import { certificates } from './certificates.js';
import { coreDNS } from './coredns.js';
import { dataStore } from './data-store.js';
import { deployment } from './deployment.js';
import { endpoint, Service } from './endpoint.js';
import { kubeProxy } from './kube-proxy.js';
import { kubeadmConfig } from './kubeadm-config.js';
import { kubeconfigs } from './kubeconfigs.js';
import { kubernetesService } from './kubernetes-service.js';
import { FUNCTION } from './names.js';
import { clusterInfo, uploadKubeadmConfig, uploadKubeletConfig } from './phases.js';
import { storage } from './storage.js';
import { version } from './version.js';
import { Deployment } from './workload.js';

/**
 * Runs a Kubernetes control plane as pods on the hub for each ControlPlane. Such a cluster is called a tenant, and
 * keeps its data in a shared etcd, the DataStore. The steps below run in order, and each has its own file or is in
 * phases.ts.
 */
export default defineFunction({
  name: FUNCTION,
  on: ControlPlane,
  owns: [Service, ConfigMap, Secret, Deployment],
  watches: [DataStore, Secret],
  // The periodic run renews certificates and tokens that are about to expire.
  every: '1h',
  expires: { certificates: 'status.certificatesExpirationTime' },
  condition: 'Ready',
  permissions: [{ apiGroups: [''], resources: ['pods', 'events'], verbs: ['list'] }],
  steps: [
    version,
    endpoint,
    kubeadmConfig,
    authorities,
    certificates,
    kubeconfigs,
    storage,
    deployment,
    kubernetesService,
    uploadKubeadmConfig,
    uploadKubeletConfig,
    clusterInfo,
    bootstrapToken,
    coreDNS,
    kubeProxy,
  ],
});

export const companions = [dataStore];
