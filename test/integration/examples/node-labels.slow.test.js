// The example has exactly the rights that `clusterbus manifests` prints for it, and each member those that `join` prints.
import { resolve } from 'node:path';
import { parse, stringify } from 'yaml';
import { applyAll, documentsIn, joinAgent } from '../../support/agents.js';
import { busLoginOf } from '../../support/bus-login.js';
import { membersOf } from '../../support/members.js';
import { accountWith } from '../../support/rights.js';
import { useStack } from '../../support/stack.js';
import { MEMBERS } from '../../support/tasks.js';
import { until } from '../../support/until.js';

const stack = useStack({ propagation: false });
const members = membersOf(stack);
const EXAMPLE = resolve('examples/functions/node-labels.ts');
const [REGION, ARCH] = ['topology.kubernetes.io/region', 'kubernetes.io/arch'];

const addNode = ({ api }, name, labels, capacity) =>
  api.post('/api/v1/nodes', { metadata: { name, labels }, status: { capacity } });
const labelled = (name, labels) =>
  until(async () => expect((await members.get(name)).metadata.labels).toEqual(labels), { timeout: 60_000 });

async function joinByPush({ api, kubeconfig }, name) {
  await members.create(name, { imported: {} });
  await applyAll(api, documentsIn((await stack.cli(['join', `default/${name}`, '--rbac-only'])).stdout));
  const account = '/api/v1/namespaces/clusterbus-system/serviceaccounts/clusterbus-courier';
  const config = parse(kubeconfig);
  config.users[0].user = { token: (await api.post(`${account}/token`, { spec: {} })).status.token };
  await members.putSecret(`${name}-kubeconfig`, { value: stringify(config) });
  await stack.hub.patch(`${MEMBERS}/${name}/status`, { status: { kubeconfigSecretName: `${name}-kubeconfig` } });
}

test('it labels a pushed member and one with an agent, and may not read Secrets', async () => {
  const printed = documentsIn((await stack.cli(['manifests', EXAMPLE])).stdout);
  const { rules } = printed.find(
    ({ kind, metadata }) => kind === 'ClusterRole' && metadata.name === 'clusterbus-fn-node-labels',
  );
  expect(rules.flatMap(({ resources }) => resources)).not.toContain('secrets');
  const { env } = await busLoginOf(stack, [EXAMPLE], 'fn-node-labels');
  const rights = { ...(await accountWith(stack, 'node-labels', rules)), ...env };
  for (const role of ['watcher', 'courier']) stack.role([role]);
  stack.role(['worker', EXAMPLE], rights);

  const [pushed, dialled] = await Promise.all([stack.startMember('pushed'), stack.startMember('dialled')]);
  await addNode(pushed, 'a', { [REGION]: 'eu', [ARCH]: 'amd64' }, { 'nvidia.com/gpu': '2' });
  await addNode(dialled, 'a', { [REGION]: 'us', [ARCH]: 'arm64' });
  await until(() => stack.hub.get('/apis/clusterbus.io/v1alpha1/functionregistrations/node-labels'));
  await Promise.all([joinByPush(pushed, 'pushed'), joinAgent(stack, dialled, 'dialled').then(({ start }) => start())]);

  const inEurope = { 'nodes.example.com/region': 'eu', 'nodes.example.com/gpu': 'true' };
  await labelled('pushed', { ...inEurope, 'nodes.example.com/arch': 'amd64' });
  await labelled('dialled', {
    'nodes.example.com/region': 'us',
    'nodes.example.com/arch': 'arm64',
    'nodes.example.com/gpu': 'false',
  });

  await addNode(pushed, 'b', { [REGION]: 'eu', [ARCH]: 'arm64' });
  await stack.cli(['retry', 'node-labels', 'default/pushed']);
  await labelled('pushed', inEurope);
}, 180_000);
