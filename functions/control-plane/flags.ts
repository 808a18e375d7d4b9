import type { ControlPlane, DataStore } from 'clusterbus';
import { invalid, splitEndpoint } from './addresses.js';
import { FRONT_PROXY_CLIENT } from './certificates.js';
import { requireStatus, tenancyOf } from './names.js';

export type Component = 'apiServer' | 'controllerManager' | 'scheduler';
type Flags = Record<string, string | number | boolean>;

/** The Secret with the suffix `x` is mounted at `/etc/kubernetes/x`. */
export const MOUNTS = '/etc/kubernetes';
const CA = `${MOUNTS}/ca`;
const CERTIFICATES = `${MOUNTS}/certificates`;
const DATASTORE = `${MOUNTS}/datastore`;

export const ENDPOINT_RECONCILER = 'endpoint-reconciler-type';

export function portsOf(plane: ControlPlane): Record<Component, number> {
  // The tenant's pods dial the advertised address at the API server's own port, so it must listen on the endpoint's
  // port.
  const apiServer = splitEndpoint(requireStatus(plane, 'endpoint')).port;
  const others = { controllerManager: 10257, scheduler: 10259 };
  if (Object.values(others).includes(apiServer)) throw invalid(`service: the port ${apiServer} is taken in the pod`);
  return { apiServer, ...others };
}

function kubeconfigFlags(file: string): Flags {
  const path = `${MOUNTS}/kubeconfigs/${file}.conf`;
  return { kubeconfig: path, 'authentication-kubeconfig': path, 'authorization-kubeconfig': path };
}

/** The flags that the rest of the control plane depends on. `extraArgs` may not replace them. */
function fixedFlags(plane: ControlPlane, store: DataStore): Record<Component, Flags> {
  const { serviceCidr, podCidr } = plane.spec.network;
  return {
    apiServer: {
      'advertise-address': requireStatus(plane, 'advertiseAddress'),
      'service-cluster-ip-range': serviceCidr,
      'enable-bootstrap-token-auth': true,
      'client-ca-file': `${CA}/ca.crt`,
      'tls-cert-file': `${CERTIFICATES}/apiserver.crt`,
      'tls-private-key-file': `${CERTIFICATES}/apiserver.key`,
      'kubelet-client-certificate': `${CERTIFICATES}/apiserver-kubelet-client.crt`,
      'kubelet-client-key': `${CERTIFICATES}/apiserver-kubelet-client.key`,
      'proxy-client-cert-file': `${CERTIFICATES}/front-proxy-client.crt`,
      'proxy-client-key-file': `${CERTIFICATES}/front-proxy-client.key`,
      'requestheader-client-ca-file': `${CA}/front-proxy-ca.crt`,
      'requestheader-allowed-names': FRONT_PROXY_CLIENT,
      'requestheader-username-headers': 'X-Remote-User',
      'requestheader-group-headers': 'X-Remote-Group',
      'requestheader-extra-headers-prefix': 'X-Remote-Extra-',
      'service-account-key-file': `${CA}/sa.pub`,
      'service-account-signing-key-file': `${CA}/sa.key`,
      'etcd-servers': store.spec.endpoints.join(),
      'etcd-prefix': tenancyOf(plane).prefix,
      'etcd-cafile': `${DATASTORE}/ca.crt`,
      'etcd-certfile': `${DATASTORE}/tls.crt`,
      'etcd-keyfile': `${DATASTORE}/tls.key`,
      // Compaction affects all of etcd, so no tenant may do it.
      'etcd-compaction-interval': 0,
    },
    controllerManager: {
      ...kubeconfigFlags('controller-manager'),
      'cluster-cidr': podCidr,
      'service-cluster-ip-range': serviceCidr,
      'client-ca-file': `${CA}/ca.crt`,
      'root-ca-file': `${CA}/ca.crt`,
      'cluster-signing-cert-file': `${CA}/ca.crt`,
      'cluster-signing-key-file': `${CA}/ca.key`,
      'requestheader-client-ca-file': `${CA}/front-proxy-ca.crt`,
      'service-account-private-key-file': `${CA}/sa.key`,
      'use-service-account-credentials': true,
    },
    scheduler: kubeconfigFlags('scheduler'),
  };
}

/** The flags that `extraArgs` may replace. */
function defaultFlags(plane: ControlPlane): Record<Component, Flags> {
  return {
    apiServer: {
      'allow-privileged': true,
      'authorization-mode': 'Node,RBAC',
      'enable-admission-plugins': 'NodeRestriction',
      // From a pod on the hub, the cluster IP of a tenant's webhook would lead to one of the hub's own Services.
      'enable-aggregator-routing': true,
      'kubelet-preferred-address-types': 'InternalIP,ExternalIP,Hostname',
      'service-account-issuer': `https://kubernetes.default.svc.${plane.spec.network.dnsDomain}`,
      // See kubernetes-service.ts.
      [ENDPOINT_RECONCILER]: 'none',
      // The hub's nodes keep sending connections to a stopping pod until they have heard that it is stopping.
      'shutdown-delay-duration': '5s',
    },
    controllerManager: {
      'allocate-node-cidrs': true,
      'cluster-name': plane.metadata.name,
      controllers: '*,bootstrapsigner,tokencleaner',
    },
    scheduler: {},
  };
}

/** A component's arguments: the fixed flags, then the defaults that are not replaced, then `extraArgs`. */
export function argsOf(component: Component, plane: ControlPlane, store: DataStore): string[] {
  const fixed = { ...fixedFlags(plane, store)[component], 'secure-port': portsOf(plane)[component] };
  const extra = plane.spec[component]?.extraArgs ?? [];
  const taken = extra.find(({ name }) => Object.hasOwn(fixed, name));
  if (taken) throw invalid(`${component}.extraArgs: clusterbus sets --${taken.name} itself, so remove it`);
  const defaults = Object.entries(defaultFlags(plane)[component]).filter(([flag]) =>
    extra.every(({ name }) => name !== flag),
  );
  return [...Object.entries(fixed), ...defaults, ...extra.map(({ name, value }) => [name, value] as const)].map(
    // `$` is doubled, because the kubelet would expand `$(NAME)` as a variable.
    ([name, value]) => `--${name}=${String(value).split('$').join('$$')}`,
  );
}
