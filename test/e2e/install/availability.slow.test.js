// The install's spreading and disruption budgets, under Kubernetes' own scheduler and controllers. The nodes are only
// objects, and the test writes the pods' status.
import { findPrograms } from '../../../dist/src/dev/programs/programs.js';
import { SYSTEM, TestInstall } from '../../support/install.js';
import { launchTied } from '../../support/pods/pod.js';
import { useStack } from '../../support/stack.js';
import { tool } from '../../support/tools.js';
import { until } from '../../support/until.js';

const stack = useStack();
const PODS = `${SYSTEM}/pods`;
const servers = [];
let objects;

function start(program, ...flags) {
  const common = [`--kubeconfig=${stack.env.KUBECONFIG}`, '--secure-port=0', '--leader-elect=false'];
  servers.push(launchTied(program, [...common, ...flags]));
}

beforeAll(async () => {
  start(await tool('kube-scheduler'));
  objects = await new TestInstall(stack).kubectl('apply', ['--functions', 'fan-out']);
}, 600_000);
afterAll(() => Promise.all(servers.map((server) => server.kill())));

/** Left to itself, the scheduler puts every pod on a large node. */
async function addNode(name, pool, { size, zone }) {
  const labels = { pool, 'kubernetes.io/hostname': name, 'topology.kubernetes.io/zone': zone };
  const capacity = { cpu: `${size}`, memory: `${size * 2}Gi`, pods: '100' };
  await stack.hub.post('/api/v1/nodes', { metadata: { name, labels }, status: { capacity } });
  await stack.hub.patch(`/api/v1/nodes/${name}`, { spec: { taints: null } });
  return name;
}

test.each([
  ['one node takes every replica', 'single', [{ size: 64 }], [0, 0]],
  ['replicas go to different nodes, though no node has a zone', 'plain', [{ size: 64 }, { size: 1 }], [0, 1]],
  [
    'replicas go to different zones',
    'zoned',
    [
      { size: 64, zone: 'a' },
      { size: 4, zone: 'a' },
      { size: 1, zone: 'b' },
    ],
    [0, 2],
  ],
])('%s', async (_, pool, nodes, wanted) => {
  const names = await Promise.all(nodes.map((node, index) => addNode(`${pool}-${index}`, pool, node)));
  const place = async (name, { metadata, spec }) => {
    const volumes = [...spec.volumes, { name: 'data', emptyDir: {} }];
    await stack.hub.post(PODS, { metadata: { ...metadata, name }, spec: { ...spec, volumes, nodeSelector: { pool } } });
    return until(async () => (await stack.hub.get(`${PODS}/${name}`)).spec.nodeName);
  };
  for (const { metadata, spec } of objects.filter((each) => each.spec?.template)) {
    const placed = await Promise.all([0, 1].map((index) => place(`${metadata.name}-${pool}-${index}`, spec.template)));
    expect([metadata.name, placed.sort()]).toEqual([metadata.name, wanted.map((index) => names[index])]);
  }
});

describe('a drain', () => {
  const evict = (name) =>
    stack.hub.post(`${PODS}/${name}/eviction`, { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } });
  const setReady = (name, status) =>
    stack.hub.patch(`${PODS}/${name}/status`, {
      status: { phase: 'Running', conditions: [{ type: 'Ready', status }] },
    });

  /** Makes a Deployment's pods ready, and resolves to their names once its budget has counted them. */
  async function readyPods(app, count) {
    const query = `labelSelector=app.kubernetes.io/name=${app},pod-template-hash&fieldSelector=spec.nodeName!=`;
    const names = await until(async () => {
      const { items } = await stack.hub.get(`${PODS}?${query}`);
      return items.length === count && items.map(({ metadata }) => metadata.name);
    });
    await Promise.all(names.map((name) => setReady(name, 'True')));
    const budget = `/apis/policy/v1/namespaces/clusterbus-system/poddisruptionbudgets/${app}`;
    await until(async () => (await stack.hub.get(budget)).status.currentHealthy === count);
    return names;
  }

  beforeAll(async () => {
    const { 'kube-controller-manager': program } = await findPrograms(['kube-controller-manager']);
    start(program, '--controllers=deployment-controller,replicaset-controller,disruption-controller');
  });

  test("takes a role's replicas one at a time, and always one that is not ready", async () => {
    const [first, second] = await readyPods('clusterbus-watcher', 2);
    await evict(first);
    await expect(evict(second)).rejects.toMatchObject({ code: 429 });
    await setReady(second, 'False');
    const budget = '/apis/policy/v1/namespaces/clusterbus-system/poddisruptionbudgets/clusterbus-watcher';
    await until(async () => (await stack.hub.get(budget)).status.currentHealthy === 0);
    expect(await evict(second)).toMatchObject({ status: 'Success' });
  });

  test("takes a function's only replica", async () => {
    const [only] = await readyPods('clusterbus-fn-fan-out', 1);
    expect(await evict(only)).toMatchObject({ status: 'Success' });
  });
});
