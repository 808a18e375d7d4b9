import { findPrograms } from '../../../dist/src/dev/programs/programs.js';
import { tool } from '../tools.js';

export const KUBERNETES_VERSION = 'v1.34.3';
export const ADMIN = '/etc/kubernetes/admin.conf';
const PKI = '/etc/kubernetes/pki';
const SERVICES = '10.96.0.0/16';

/** Runs etcd and Kubernetes' servers as processes on a host, with kubeadm's certificates. */
export async function startControlPlane(host) {
  host.install(await findPrograms(['etcd']));
  for (const name of ['kubeadm', 'kubectl', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'])
    host.install({ [name]: await tool(name) });
  host.env.KUBECONFIG = ADMIN;

  const apiVersion = 'kubeadm.k8s.io/v1beta4';
  const settings = [
    { kind: 'InitConfiguration', localAPIEndpoint: { advertiseAddress: host.address } },
    {
      kind: 'ClusterConfiguration',
      clusterName: host.name,
      kubernetesVersion: KUBERNETES_VERSION,
      encryptionAlgorithm: 'ECDSA-P256',
      // For `Cluster.proxy`.
      apiServer: { certSANs: ['127.0.0.1'] },
      networking: { serviceSubnet: SERVICES },
    },
  ];
  await host.write(
    '/etc/kubeadm.yaml',
    settings.map((each) => JSON.stringify({ apiVersion, ...each })).join('\n---\n'),
  );
  await host.sh(`for phase in certs kubeconfig; do kubeadm init phase $phase all --config /etc/kubeadm.yaml; done
    cp /etc/kubernetes/super-admin.conf ${ADMIN}`);

  host.daemon('etcd', ['--data-dir=/var/lib/etcd', '--unsafe-no-fsync']);
  host.daemon('kube-apiserver', [
    `--advertise-address=${host.address}`,
    '--etcd-servers=http://127.0.0.1:2379',
    `--service-cluster-ip-range=${SERVICES}`,
    '--authorization-mode=Node,RBAC',
    `--client-ca-file=${PKI}/ca.crt`,
    `--tls-cert-file=${PKI}/apiserver.crt`,
    `--tls-private-key-file=${PKI}/apiserver.key`,
    `--kubelet-client-certificate=${PKI}/apiserver-kubelet-client.crt`,
    `--kubelet-client-key=${PKI}/apiserver-kubelet-client.key`,
    '--kubelet-preferred-address-types=InternalIP',
    '--service-account-issuer=https://kubernetes.default.svc.cluster.local',
    `--service-account-key-file=${PKI}/sa.pub`,
    `--service-account-signing-key-file=${PKI}/sa.key`,
  ]);
  await host.untilSucceeds('kubectl get --raw /readyz');
  const common = [`--kubeconfig=${ADMIN}`, '--leader-elect=false', '--secure-port=0'];
  host.daemon('kube-controller-manager', [
    ...common,
    `--root-ca-file=${PKI}/ca.crt`,
    `--service-account-private-key-file=${PKI}/sa.key`,
  ]);
  host.daemon('kube-scheduler', common);
  await host.untilSucceeds('kubectl get serviceaccount default');
}
