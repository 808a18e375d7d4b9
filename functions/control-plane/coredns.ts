import type { ControlPlane, Manifest, Step } from 'clusterbus';
import { serviceAddress } from './addresses.js';
import { account, clusterBinding, clusterRole, object, SYSTEM } from './objects.js';
import { addon, Tenant } from './tenant.js';
import type { Deployment } from './workload.js';

/** The image that kubeadm 1.34 installs. */
const IMAGE = 'coredns:v1.12.1';
const UPSTREAM = 'registry.k8s.io';

/**
 * The image, by kubeadm's rule: only the upstream registry keeps it in a folder `coredns`. A mirror may have that
 * folder too, and a tenant whose `running` Deployment has rolled out from there stays with it.
 */
export function dnsImageOf(
  { imageRepository, dnsImageRepository }: ControlPlane['spec'],
  running?: Deployment,
): string {
  const repository = dnsImageRepository ?? imageRepository;
  const folder = `${repository}/coredns/`;
  const hasPulledFromFolder =
    running?.spec.template.spec.containers.some(({ image }) => image?.startsWith(folder)) &&
    running.status?.conditions?.some(({ reason }) => reason === 'NewReplicaSetAvailable');
  const inFolder = repository === UPSTREAM || (dnsImageRepository === undefined && hasPulledFromFolder);
  return inFolder ? folder + IMAGE : `${repository}/${IMAGE}`;
}

const labels = { 'k8s-app': 'kube-dns' };
const ports = [
  { name: 'dns', port: 53, protocol: 'UDP' },
  { name: 'dns-tcp', port: 53, protocol: 'TCP' },
  { name: 'metrics', port: 9153, protocol: 'TCP' },
];

const corefile = (domain: string): string => `.:53 {
    errors
    health {
        lameduck 5s
    }
    ready
    kubernetes ${domain} in-addr.arpa ip6.arpa {
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
        ttl 30
    }
    prometheus :9153
    forward . /etc/resolv.conf
    cache 30
    loop
    reload
    loadbalance
}
`;

const podOf = (image: string): object => ({
  serviceAccountName: 'coredns',
  priorityClassName: 'system-cluster-critical',
  dnsPolicy: 'Default',
  nodeSelector: { 'kubernetes.io/os': 'linux' },
  tolerations: [{ key: 'CriticalAddonsOnly', operator: 'Exists' }],
  containers: [
    {
      name: 'coredns',
      image,
      args: ['-conf', '/etc/coredns/Corefile'],
      ports: ports.map(({ port, ...rest }) => ({ ...rest, containerPort: port })),
      livenessProbe: { httpGet: { path: '/health', port: 8080 }, initialDelaySeconds: 60, failureThreshold: 5 },
      readinessProbe: { httpGet: { path: '/ready', port: 8181 } },
      resources: { requests: { cpu: '100m', memory: '70Mi' }, limits: { memory: '170Mi' } },
      securityContext: {
        allowPrivilegeEscalation: false,
        readOnlyRootFilesystem: true,
        capabilities: { drop: ['ALL'], add: ['NET_BIND_SERVICE'] },
      },
      volumeMounts: [{ name: 'config', mountPath: '/etc/coredns', readOnly: true }],
    },
  ],
  volumes: [{ name: 'config', configMap: { name: 'coredns' } }],
});

const objectsOf = ({ spec }: ControlPlane, running?: Deployment): Manifest[] => [
  object('v1', 'ServiceAccount', 'coredns'),
  clusterRole('system:coredns', [
    { apiGroups: [''], resources: ['endpoints', 'services', 'pods', 'namespaces'], verbs: ['list', 'watch'] },
    { apiGroups: ['discovery.k8s.io'], resources: ['endpointslices'], verbs: ['list', 'watch'] },
  ]),
  clusterBinding('system:coredns', 'system:coredns', account('coredns')),
  object('v1', 'ConfigMap', 'coredns', { data: { Corefile: corefile(spec.network.dnsDomain) } }),
  object('apps/v1', 'Deployment', 'coredns', {
    spec: {
      replicas: 2,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: podOf(dnsImageOf(spec, running)) },
    },
  }),
  object('v1', 'Service', 'kube-dns', {
    metadata: { name: 'kube-dns', namespace: SYSTEM, labels },
    spec: { clusterIP: serviceAddress(spec.network.serviceCidr, 10), selector: labels, ports },
  }),
];

/** The step that installs CoreDNS in the tenant. */
export const coreDNS: Step<ControlPlane> = {
  ...addon('CoreDNS', 'coreDNS', (plane) => objectsOf(plane)),
  async reconcile(plane, ctx) {
    const tenant = await Tenant.of(plane, ctx);
    await tenant.apply(objectsOf(plane, await tenant.get<Deployment>(object('apps/v1', 'Deployment', 'coredns'))));
  },
};
