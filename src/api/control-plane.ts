import { z } from 'zod';
import { defineKind, type ObjectOf } from '../sdk/kind.js';
import { AGE_COLUMN, conditionColumn, messageColumn, objectName, resources, rules, text } from './fields.js';

const immutable = (what: string) =>
  rules({ rule: 'self == oldSelf', message: `${what} cannot change: create another control plane` });

const NAME_OR_ADDRESS = '[a-z0-9]([-a-z0-9.]*[a-z0-9])?|[0-9a-fA-F.]*:[0-9a-fA-F:.]*';

const range = (fallback: string, what: string) =>
  z
    .string()
    .max(43)
    .default(fallback)
    .meta({ format: 'cidr', description: `The addresses of the tenant's ${what}. It cannot change.` });

const IS_NODE_PORT = "has(self.type) && self.type == 'NodePort'";

const service = z
  .object({
    type: z.enum(['ClusterIP', 'NodePort', 'LoadBalancer']).default('ClusterIP').describe("The Service's type."),
    port: z.int().min(1).max(65535).default(6443).describe("The Service's port."),
    nodePort: z.int().min(1).max(65535).optional().describe('For NodePort only. Without it the hub picks one.'),
    address: text(253, NAME_OR_ADDRESS)
      .optional()
      .describe('The host name or IP address at which clients reach it. Default: that of the Service.'),
    advertiseAddress: text(45, '[0-9a-fA-F:.]+')
      .optional()
      .describe("The IP address at which the tenant's pods reach it. Needed where the address is a host name."),
    annotations: z.record(z.string(), z.string()).optional().describe("The Service's annotations."),
  })
  .meta(
    rules(
      {
        rule: `!(${IS_NODE_PORT}) || has(self.address)`,
        message: "a NodePort has no address of its own: set address to one that leads to the hub's nodes",
      },
      { rule: `(${IS_NODE_PORT}) || !has(self.nodePort)`, message: 'nodePort needs type: NodePort' },
    ),
  );

const network = z.object({
  serviceCidr: range('10.96.0.0/16', 'Services').meta(immutable('the range of Services')),
  podCidr: range('10.244.0.0/16', 'pods').meta(immutable('the range of pods')),
  dnsDomain: objectName
    .default('cluster.local')
    .describe("The tenant's DNS domain. It cannot change.")
    .meta(immutable('the DNS domain')),
});

const component = (program: string) =>
  z
    .object({
      extraArgs: z
        .array(
          z.object({
            name: text(100, '[a-z][-a-z0-9]*').describe('The flag, without dashes in front.'),
            value: z.string().max(4096).describe('Its value.'),
          }),
        )
        .max(64)
        .optional()
        .describe('Further flags. One that clusterbus sets is refused.'),
      resources: resources.describe("The container's resources."),
    })
    .optional()
    .describe(`Settings of ${program}.`);

const toleration = z.object({
  key: z.string().optional().describe("The taint's key."),
  operator: z.enum(['Equal', 'Exists']).optional().describe('Whether the value must match.'),
  value: z.string().optional().describe("The taint's value."),
  effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']).optional().describe("The taint's effect."),
  tolerationSeconds: z.int().optional().describe('For NoExecute: how long a pod stays.'),
});

const repository = text(200, '[a-z0-9]([-a-z0-9._:/]*[a-z0-9])?');

/** Also the `hosted` block of a MemberCluster. */
export const controlPlaneSpec = z.object({
  // kubeadm reads the stored configuration, v1beta4, from 1.31 on.
  version: text(16, 'v1[.](3[1-9]|[4-9][0-9])[.](0|[1-9][0-9]*)').describe(
    'The Kubernetes version, such as v1.34.3, from v1.31.0 on. It goes up one minor version at a time, and never down.',
  ),
  dataStore: objectName
    .default('default')
    .describe("The DataStore that holds the tenant's objects. It cannot change.")
    .meta(immutable('the DataStore')),
  replicas: z.int().min(1).max(15).default(2).describe('The number of pods.'),
  service: service.prefault({}).describe('How the API server is reached.'),
  certSANs: z
    .array(text(253, `([*][.])?${NAME_OR_ADDRESS}`))
    .max(100)
    .optional()
    .describe("Further host names and IP addresses for the API server's certificate."),
  network: network.prefault({}).describe("The tenant's own network."),
  addons: z
    .object({
      coreDNS: z.boolean().default(false).describe('Install CoreDNS.'),
      kubeProxy: z.boolean().default(false).describe('Install kube-proxy.'),
    })
    .prefault({})
    .describe('What is installed in the tenant. One that is switched off is removed.'),
  imageRepository: repository.default('registry.k8s.io').describe('Where the images come from.'),
  dnsImageRepository: repository.optional().describe('Where the image coredns comes from. Default: imageRepository.'),
  apiServer: component('kube-apiserver'),
  controllerManager: component('kube-controller-manager'),
  scheduler: component('kube-scheduler'),
  nodeSelector: z.record(z.string(), z.string()).optional().describe("Labels of the hub's nodes that run the pods."),
  tolerations: z.array(toleration).max(32).optional().describe("The pods' tolerations."),
});

const time = (description: string) => z.string().meta({ format: 'date-time', description });

export const ControlPlane = defineKind({
  apiVersion: 'clusterbus.io/v1alpha1',
  kind: 'ControlPlane',
  categories: ['clusterbus'],
  description: "A tenant's Kubernetes control plane, in pods on the hub.",
  columns: [
    conditionColumn('Ready'),
    { name: 'Version', type: 'string', jsonPath: '.status.version' },
    { name: 'Endpoint', type: 'string', jsonPath: '.status.endpoint' },
    AGE_COLUMN,
    { name: 'DataStore', type: 'string', jsonPath: '.spec.dataStore', priority: 1 },
    messageColumn('Ready'),
  ],
  spec: controlPlaneSpec.describe('The control plane that is wanted. Only version is required.'),
  status: z.object({
    endpoint: z.string().describe("The URL of the tenant's API server."),
    advertiseAddress: z.string().describe("The IP address behind the tenant's own kubernetes Service."),
    version: z.string().describe('The last version that all pods ran.'),
    targetVersion: z.string().describe('The version that new pods get: that of the spec, unless it is refused.'),
    kubeconfigSecretName: z
      .string()
      .describe("The Secret in this namespace that holds an administrator's kubeconfig, under the key value."),
    caCertHash: z.string().describe("The hash of the CA's public key, as kubeadm join takes it."),
    certificatesExpirationTime: time('When the certificates expire, unless they are renewed.'),
    bootstrapTokenSecretName: z
      .string()
      .describe('The Secret in this namespace that holds a token for kubeadm join, under the key token.'),
    bootstrapTokenExpirationTime: time('When that token expires.'),
    dataStorePrefix: z.string().describe("What the tenant's keys in etcd begin with."),
  }),
});

export type ControlPlane = ObjectOf<typeof ControlPlane>;
