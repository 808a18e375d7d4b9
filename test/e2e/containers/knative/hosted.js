// Follows docs/guides/control-plane.md, for a member of the `hosted` driver.
import { programImage } from '../../../support/containers/base-images.js';
import { KUBERNETES_VERSION } from '../../../support/containers/control-plane.js';
import { startDataStore } from '../../../support/containers/data-store.js';
import { CLIENT_IMAGE, joinNode, prepareNode } from '../../../support/containers/kubeadm-node.js';
import { blocksOf } from '../../../support/markdown.js';
import { tool } from '../../../support/tools.js';
import { conditionAt, patiently, rolledOut } from '../workloads.js';

const OURS = '/apis/clusterbus.io/v1alpha1';
const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const CALL_THE_API = `while sleep 0.5; do
  curl --silent --max-time 20 --output /dev/null --write-out '%{http_code} %{errormsg}\\n' --cacert ${ACCOUNT}/ca.crt \
    --header "Authorization: Bearer $(cat ${ACCOUNT}/token)" https://kubernetes.default.svc/api
done`;

/** The guide's block that has these words. */
const guide = (words) => blocksOf('docs/guides/control-plane.md').find(({ text }) => text.includes(words)).text;

async function loadServers({ engine, clusters }) {
  const images = [];
  for (const name of ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler']) {
    images.push(`registry.k8s.io/${name}:${KUBERNETES_VERSION}`);
    await engine.provide(images.at(-1), async () => programImage(await tool(name), `/usr/local/bin/${name}`));
  }
  await clusters.hub.load(...images);
}

/** Creates the member `team-a/blue`, and leaves its kubeconfig in `blue.kubeconfig`. */
async function hostMember(lab) {
  const { shell } = lab;
  const { api, address } = lab.clusters.hub;
  const create = (path, kind, name, spec) =>
    api.post(`${OURS}/${path}`, { apiVersion: 'clusterbus.io/v1alpha1', kind, metadata: { name }, spec });
  const [etcd] = await Promise.all([startDataStore(shell), loadServers(lab)]);
  await shell.sh(`kubectl create namespace team-a; ${guide('generic etcd-admin')}`);
  const store = { endpoints: [etcd], secretName: 'etcd-admin', namespaces: ['team-a'] };
  await create('datastores', 'DataStore', 'default', store);
  const hosted = {
    version: KUBERNETES_VERSION,
    replicas: 1,
    service: { type: 'NodePort', address },
    addons: { coreDNS: true, kubeProxy: true },
    // The node has too few processors for what these reserve by default.
    apiServer: { resources: { requests: { cpu: '50m' } } },
    controllerManager: { resources: { requests: { cpu: '50m' } } },
  };
  await create('namespaces/team-a/memberclusters', 'MemberCluster', 'blue', { hosted, deletionPolicy: 'Delete' });
  await shell.sh(`kubectl -n team-a wait memberclusters blue --for=condition=Ready --timeout=5m
    ${guide('blue.kubeconfig')}`);
}

const inTenant = ({ shell }, args, options) => shell.sh(`kubectl --kubeconfig blue.kubeconfig ${args}`, options);
const answers = async (lab) => (await inTenant(lab, 'logs client')).split('\n');

/** Joins a node from `prepareNode`, and starts a pod there that keeps calling its API. */
async function joinAndCall(lab, node) {
  await joinNode(node, await lab.shell.sh(guide('kubeadm join')));
  await inTenant(lab, '-n kube-system rollout status daemonset/kube-proxy deployment/coredns --timeout=3m');
  await inTenant(lab, `run client --image ${CLIENT_IMAGE} -- sh -c "$SCRIPT"`, { env: { SCRIPT: CALL_THE_API } });
  await patiently(async () => expect((await answers(lab)).at(-1)).toBe('200'));
}

async function rollUnderCalls(lab) {
  const { api } = lab.clusters.hub;
  const pods = async () => (await api.get('/api/v1/namespaces/team-a/pods')).items.map(({ metadata }) => metadata.name);
  const [[old], before] = [await pods(), (await answers(lab)).length];
  await lab.shell.sh(guide('clusterbus.io/rotate='));
  await patiently(async () => expect(await pods()).not.toContain(old));
  await rolledOut(api, 'team-a');
  const plane = `${OURS}/namespaces/team-a/controlplanes/blue`;
  await patiently(async () => expect(await conditionAt(api, plane)).toMatchObject({ status: 'True' }));
  const after = (await answers(lab)).length;
  await patiently(async () => (await answers(lab)).length > after);
  expect((await answers(lab)).slice(before).filter((line) => line.trim() !== '200')).toEqual([]);
}

export async function hostJoinAndRoll(lab) {
  const [node] = await Promise.all([prepareNode(lab.engine, lab.network, 'blue-node'), hostMember(lab)]);
  await joinAndCall(lab, node);
  await rollUnderCalls(lab);
}
