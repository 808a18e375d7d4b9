import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { CONFIG_MAPS, configMaps, NAMESPACES, propagation, PROPAGATIONS, soon, useFleet } from '../../support/fleet.js';
import { useStack } from '../../support/stack.js';
import { namespace } from '../../support/tasks.js';

const stack = useStack({ propagation: false, env: { CLUSTERBUS_LEASE: '3s' } });
const fleet = useFleet(stack);

async function plan(spec, flags = [], env) {
  const file = join(stack.dir, 'plan.yaml');
  const text = `\uFEFF# saved on Windows\n---\n---\n${stringify(propagation('shop', spec))}`;
  await writeFile(file, text.replaceAll('\n', '\r\n'));
  return stack.cli(['plan', '-f', file, ...flags], env);
}

const names = (objects) => objects.map(({ name }) => name);
const edited = {
  clusterNamespaces: ['default'],
  namespaceSelector: { matchExpressions: [{ key: 'case', operator: 'In', values: ['shop', 'new', 'theirs'] }] },
  resources: [{ ...CONFIG_MAPS, selector: { matchExpressions: [{ key: 'old', operator: 'DoesNotExist' }] } }],
  prune: 'Resources',
};

test('a plan shows what then happens, on a pushed and a dialled-in member, and writes nothing', async () => {
  await fleet.each(({ api }) => api.post(NAMESPACES, namespace('theirs')));
  await fleet.add('shop', 'changed', 'same');
  await stack.hub.post(configMaps('shop'), { metadata: { name: 'old', labels: { old: 'yes' } } });
  for (const home of ['new', 'theirs']) await fleet.add(home, 'inside');
  await fleet.propagate('shop', 'shop', { prune: 'Resources' });
  await fleet.synced('shop');
  await fleet.roles.worker.stop();
  await stack.hub.patch(configMaps('shop', 'changed'), { data: { from: 'later' } });

  const version = async () => (await stack.hub.get(`${PROPAGATIONS}/shop`)).metadata.resourceVersion;
  const before = await version();
  const common = { change: ['changed'], delete: ['old'], unchanged: 2, held: expect.stringContaining('was edited') };
  const lists = (each) =>
    Object.entries(each).map(([key, value]) => [key, Array.isArray(value) ? names(value) : value]);
  // The plan for the agent's member rests on its inventory report, which comes later than its answers.
  await soon(async () => {
    const { clusters } = JSON.parse((await plan(edited, ['-o', 'json'])).stdout);
    expect(clusters.map((each) => Object.fromEntries(lists(each)))).toMatchObject([
      { ...common, name: 'dialled', basis: 'report', create: ['new', 'theirs', 'inside', 'inside'], leftAlone: [] },
      { ...common, name: 'pushed', basis: 'member', create: ['new', 'inside'], leftAlone: ['theirs', 'inside'] },
    ]);
  });
  const { stdout } = await plan(edited);
  expect(stdout).toContain('default/pushed: 2 to create, 1 to change, 1 to delete, 2 unchanged\n');
  expect(stdout).toContain('  - delete ConfigMap shop/old\n');
  expect(await version()).toBe(before);
  await fleet.each(async ({ api }) => expect(await api.get(`${NAMESPACES}/new`)).toBeUndefined());

  fleet.start('worker');
  await stack.hub.apply(`${PROPAGATIONS}/shop`, propagation('shop', edited));
  await fleet.holds('new', ['inside']);
  await fleet.held('PropagationEdited', 1);
  await fleet.release();
  await fleet.holds('shop', ['changed', 'same']);
  await fleet.holds('theirs', []);
  await fleet.synced('shop');
  const counts = { members: 2, synced: 2, pending: 0, failed: 0, offline: 0, held: 0, failures: [] };
  await soon(async () => expect((await stack.hub.get(`${PROPAGATIONS}/shop`)).status).toMatchObject(counts));
});

test.each([
  [{ namespaceSelector: { matchLabel: { a: 'b' } } }, 'there is no field spec.namespaceSelector.matchLabel'],
  [{ prune: 'all' }, 'spec.prune'],
])('%j is refused with its file and line', async (spec, message) => {
  const { code, stderr } = await plan(spec);
  expect([code, stderr]).toEqual([2, expect.stringContaining(`plan.yaml:4: Propagation shop: ${message}`)]);
});
