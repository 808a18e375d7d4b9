// Follows docs/guides/install.md and members.md on real nodes: from the last release, through an upgrade to the working
// tree, to the uninstall.
import { buildReleaseImage, IMAGE } from '../../support/containers/product-images.js';
import { useClusters } from '../../support/containers/use-clusters.js';
import { COLD } from '../../support/containers/use-engine.js';
import { configMaps, propagation, PROPAGATIONS } from '../../support/fleet.js';
import { reasonToSkip } from '../releases/build.js';
import { RELEASES } from '../releases/list.js';
import { loadProduct, SYSTEM } from './install.js';
import { converged, underTraffic } from './traffic.js';
import { patiently, podsOf, restarted, rolledOut } from './workloads.js';

const lab = useClusters({ hub: { nodes: 1 }, dialled: { nodes: 1 }, pushed: { nodes: 0 } });
const FLAGS = '--bus-tls --propagate configmaps';
const BUS_PORT = 30422;
const LONG = 600_000;
const { commit } = RELEASES.at(-1);
const noRelease = reasonToSkip(commit);
const workingTree = { command: 'clusterbus', image: IMAGE };
let hub, dialled, pushed, route;
let release = workingTree;

const sh = (script, options) => lab.shell.sh(script, options);
const busUrl = () => `tls://${hub.address}:${BUS_PORT}`;
const ourPods = async (cluster) =>
  (await podsOf(cluster.api, SYSTEM)).filter(({ metadata }) => !metadata.name.startsWith('clusterbus-bus-'));
const imagesOn = async (cluster) => new Set((await ourPods(cluster)).map(({ spec }) => spec.containers[0].image));
const uidsOnMembers = () =>
  Promise.all(route.members.map(async (api) => (await api.get(configMaps('shop', 'rules'))).metadata.uid));
const enforceRestricted = (context) =>
  sh(
    `kubectl --context ${context} label --overwrite namespace ${SYSTEM} pod-security.kubernetes.io/enforce=restricted`,
  );
const membersSynced = () =>
  sh(`for condition in Ready Synced; do
    kubectl -n fleet wait memberclusters dialled pushed --for=condition=$condition --timeout=2m
  done`);

/** The guide's commands that follow the CRDs, for an install and for an upgrade. */
const install = ({ command, image }) =>
  sh(`${command} credentials install
    ${command} manifests --image ${image} ${FLAGS} | kubectl apply -f -`);

async function joinAgent({ command, image }) {
  await sh(`${command} join fleet/dialled --image ${image} --bus-url ${busUrl()} --bus-ca ca.crt |
    kubectl --context dialled apply -f -`);
  await rolledOut(dialled.api, SYSTEM);
}

beforeAll(async () => {
  ({ hub, dialled, pushed } = lab.clusters);
  route = { hub: hub.api, members: [dialled.api, pushed.api], namespace: 'shop' };
  if (noRelease) {
    process.stderr.write(`The working tree stands in for the release, because ${noRelease}.\n`);
    return loadProduct(lab, () => []);
  }
  const { engine } = lab;
  const image = await buildReleaseImage(engine, commit);
  // The release's own command comes out of its image.
  const folder = `${lab.shell.dir}/release`;
  const copy = `id=$(docker create ${image}); docker cp $id:/app ${folder}; docker rm $id`;
  await Promise.all([loadProduct(lab, () => [image]), engine.shell.sh(copy)]);
  release = { image, command: `node ${folder}/dist/src/cli/main.js` };
}, COLD);

test(
  'the release installs under the restricted level, with TLS on its bus',
  async () => {
    await sh(`kubectl create namespace ${SYSTEM}
      openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=bus -keyout tls.key -out ca.crt \
        -addext subjectAltName=DNS:clusterbus-bus.${SYSTEM}.svc,IP:${hub.address}
      kubectl -n ${SYSTEM} create secret generic clusterbus-bus-tls --from-file=ca.crt,tls.key,tls.crt=ca.crt`);
    await sh(`${release.command} manifests --crds | kubectl apply -f -`);
    await enforceRestricted('hub');
    await install(release);
    await sh(`kubectl -n ${SYSTEM} wait deployment --all --for=condition=Available --timeout=5m
      kubectl -n ${SYSTEM} expose service clusterbus-bus --name clusterbus-bus-public --type NodePort \
        --override-type strategic --overrides '{"spec": {"ports": [{"port": 4222, "nodePort": ${BUS_PORT}}]}}'`);
    await rolledOut(hub.api, SYSTEM);
    expect(await imagesOn(hub)).toEqual(new Set([release.image]));
  },
  LONG,
);

test(
  "one member joins by its agent's pod and one by push, and both get what a Propagation selects",
  async () => {
    const spec = {
      clusterNamespaces: ['fleet'],
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'shop' } },
      resources: [{ apiVersion: 'v1', kind: 'ConfigMap' }],
    };
    await hub.api.post(PROPAGATIONS, propagation('shop', spec));
    await sh(`kubectl create namespace fleet; kubectl create namespace shop
      kubectl -n shop create configmap rules --from-literal=open=yes
      kubectl --context dialled create namespace ${SYSTEM}`);
    await enforceRestricted('dialled');
    const member = { apiVersion: 'clusterbus.io/v1alpha1', kind: 'MemberCluster', metadata: { name: 'dialled' } };
    await sh('kubectl -n fleet apply -f -', { input: JSON.stringify({ ...member, spec: { agent: {} } }) });
    await sh(`${release.command} join fleet/pushed --push --member-context pushed --member-url https://${pushed.address}:6443 |
      kubectl apply -f -`);
    await joinAgent(release);
    await membersSynced();
    await converged(route);
  },
  LONG,
);

(noRelease ? test.skip : test)(
  'an upgrade of the hub and then the agent loses no change, and recreates nothing on a member',
  async () => {
    const uids = await uidsOnMembers();
    await underTraffic(route, 'upgrade', async () => {
      await sh('clusterbus manifests --crds --pod-security restricted | kubectl apply -f -');
      await install(workingTree);
      await rolledOut(hub.api, SYSTEM);
      await joinAgent(workingTree);
    });
    await membersSynced();
    expect(await uidsOnMembers()).toEqual(uids);
    for (const cluster of [hub, dialled]) {
      expect(await imagesOn(cluster)).toEqual(new Set([IMAGE]));
      expect(restarted(await podsOf(cluster.api, SYSTEM))).toEqual([]);
      const { metadata } = await cluster.api.get(`/api/v1/namespaces/${SYSTEM}`);
      expect(metadata.labels['pod-security.kubernetes.io/enforce']).toBe('restricted');
    }
  },
  LONG,
);

test(
  "when the bus's leader is killed outright, no change is lost and no role restarts",
  async () => {
    const pods = `/api/v1/namespaces/${SYSTEM}/pods`;
    const leader = await patiently(
      async () => (await hub.api.get(`${pods}/clusterbus-bus-0:8222/proxy/jsz`)).meta_cluster.leader,
    );
    const { metadata, spec, status } = await hub.api.get(`${pods}/${leader}`);
    const container = status.containerStatuses[0].containerID.replace('containerd://', '');
    await underTraffic(route, 'kill', async () => {
      // Deleting a pod, even by force, would first send SIGTERM. Its successor has another address.
      await hub.onNode(spec.nodeName, `ctr --namespace k8s.io tasks kill --signal KILL ${container}`);
      await hub.api.delete(`${pods}/${leader}`, { gracePeriodSeconds: 0 });
      await patiently(async () => {
        const successor = await hub.api.get(`${pods}/${leader}`);
        return successor.metadata.uid !== metadata.uid && successor.status.containerStatuses[0].ready;
      });
    });
    await membersSynced();
    for (const cluster of [hub, dialled]) expect(restarted(await ourPods(cluster))).toEqual([]);
  },
  LONG,
);

test(
  "an administrator's commands reach the bus from outside the hub",
  async () => {
    await sh('(umask 077 && clusterbus credentials admin --expires 8h > admin.creds)');
    const env = { NATS_URL: busUrl(), NATS_CA: 'ca.crt', NATS_CREDS: 'admin.creds' };
    await patiently(async () => expect(await sh('clusterbus status', { env })).toMatch(/dialled.*^fan-out +1 /ms));
  },
  LONG,
);

test(
  'the uninstall ends every pod, and keeps the members, the volumes and what was sent',
  async () => {
    const kept = () => sh(`kubectl get memberclusters,secrets,persistentvolumeclaims --all-namespaces -o name`);
    const [before, uids] = [await kept(), await uidsOnMembers()];
    await sh(`clusterbus manifests ${FLAGS} | kubectl delete -f -`);
    await patiently(async () => expect((await hub.api.get(`/api/v1/namespaces/${SYSTEM}/pods`)).items).toEqual([]));
    expect([await kept(), await uidsOnMembers()]).toEqual([before, uids]);
  },
  LONG,
);
