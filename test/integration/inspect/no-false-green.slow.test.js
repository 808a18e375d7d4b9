// Follows objects to a real member, and stops each role in turn. The tests build on each other.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { configMap, useBundles } from '../../support/bundles.js';
import { CONFIG_MAPS, configMaps, looseCrd, NAMESPACES, propagation, PROPAGATIONS } from '../../support/fleet.js';
import { puppetry, widgetCrd } from '../../support/puppet.js';
import { useStack } from '../../support/stack.js';
import { MEMBERS, namespace } from '../../support/tasks.js';
import { METERED, scrape } from '../../support/telemetry.js';
import { until } from '../../support/until.js';

const SENDER = fileURLToPath(new URL('../../fixtures/blocking-sender.js', import.meta.url));
const WATCHER_ENV = { ...METERED, CLUSTERBUS_METRICS_MEMBER_LABELS: 'name' };

const stack = useStack({ propagation: false, crds: [widgetCrd], env: { CLUSTERBUS_LEASE: '4s', ...WATCHER_ENV } });
const fleet = useBundles(stack, { functions: ['bundles', 'fan-out', 'provision'] });
const widgets = puppetry(stack);
let sender;

/** Each try starts a command, which would take the processor from the roles that it waits for. */
const SPARINGLY = { interval: 750 };

const text = async (...args) => (await stack.cli(args)).stdout;
const json = async (...args) => JSON.parse(await text(...args, '-o', 'json'));
const row = async () => (await json('status')).clusters.find(({ name }) => name === 'pushed');
const becomes = (health, pattern = /./) =>
  until(async () => expect(await row()).toMatchObject({ health, message: expect.stringMatching(pattern) }), SPARINGLY);
const stands = (target, states) =>
  until(async () => {
    const { whereabouts } = await json('explain', target);
    expect(Object.fromEntries(whereabouts.members.map(({ name, state }) => [name, state]))).toEqual(states);
    return whereabouts;
  }, SPARINGLY);
const isNamed = (problem) =>
  until(async () =>
    expect(Object.keys(await scrape(fleet.roles.watcher))).toContainEqual(
      expect.stringMatching(`^clusterbus_member_problem{member="default/pushed",.*"${problem}".*label_name="pushed"`),
    ),
  );

beforeAll(async () => {
  sender = stack.role(['worker', SENDER]);
  const away = { metadata: { name: 'away' }, spec: { agent: {} } };
  await stack.hub.post(MEMBERS, { apiVersion: 'clusterbus.io/v1alpha1', kind: 'MemberCluster', ...away });
  await stack.hub.post(NAMESPACES, namespace('shop', { labels: { sent: 'yes' } }));
  await stack.hub.post(configMaps('shop'), { metadata: { name: 'prices' } });
  const spec = {
    clusterNamespaces: ['default'],
    clusterSelector: { matchLabels: { name: 'pushed' } },
    namespaceSelector: { matchLabels: { sent: 'yes' } },
    resources: [CONFIG_MAPS],
    prune: 'Resources',
    pruneLimit: 0,
  };
  await stack.hub.post(PROPAGATIONS, propagation('shops', spec));
  const gizmo = { apiVersion: 'example.com/v1', kind: 'Gizmo', metadata: { name: 'one', namespace: 'tools' } };
  await fleet.apply('tools', [looseCrd('Gizmo'), gizmo, configMap('tools', 'site')]);
  await Promise.all([fleet.holds('shop', ['prices']), fleet.shows('tools', { phase: 'Healthy' })]);
});

test('explain says which members have a namespace, and why the others do not', async () => {
  await stands('namespace/shop', { pushed: 'delivered', away: 'excluded' });
  const [shop, system] = await Promise.all([text('explain', 'ns/shop'), text('explain', 'ns/kube-system')]);
  expect(shop).toMatch(/default\/away +not sent: its labels do not match the clusterSelector of the Propagation shops/);
  expect(shop).not.toContain('No function is on');
  expect(system).toContain('Propagation shops: the namespace kube-system is never sent');
});

test("explain follows a bundle's object, of a kind that the hub does not serve", async () => {
  const { senders } = await stands('gizmo/tools/one', { pushed: 'delivered', away: 'pending' });
  expect(senders).toEqual([{ kind: 'FleetBundle', name: 'tools' }]);
  expect(await json('explain', 'cm/site', '-A')).toMatchObject({ namespace: 'tools', state: 'delivered' });
});

test('a refused ctx.send shows in the function, the member, the object and the metrics', async () => {
  await widgets.create('note', { sendTo: 'missing' });
  await becomes('failing', /^sender: default\/pushed refuses 1 object: .*missing/);
  await until(
    async () => expect(await text('explain', 'widget/note')).toMatch(/sender +what it sends is refused/),
    SPARINGLY,
  );
  await Promise.all([stands('cm/missing/note', { pushed: 'refused', away: 'excluded' }), isNamed('SendRefused')]);
  await widgets.patch('note', { spec: { sendTo: 'default' } });
  await becomes('ready');
});

test('a blocked worker is not taken for none, and none of its runs is singled out', async () => {
  const gate = join(stack.dir, 'gate');
  writeFileSync(gate, '');
  await widgets.create('innocent', { waitWhile: gate });
  await until(() => sender.stdout.includes('began innocent'));
  await widgets.create('culprit', { blockWhile: gate });
  await until(() => sender.stdout.includes('began culprit'));
  const [status, innocent] = await Promise.all([text('status'), text('explain', 'widget/innocent')]).finally(() =>
    rmSync(gate),
  );
  expect(status).toMatch(/sender .*its event loop is blocked/);
  expect(status).toMatch(/Any of the runs.*(culprit.*innocent|innocent.*culprit)/);
  expect(innocent).toContain('by itself or by another run');
  expect(status + innocent).not.toMatch(/no worker runs|died/);
  await until(() => sender.stderr.includes('the event loop was blocked'));
});

test('a member is unknown while its courier hangs, and a wait does not succeed', async () => {
  const { pid } = fleet.roles.courier;
  process.kill(pid, 'SIGSTOP');
  try {
    await becomes('unknown', /^No courier is active/);
    const [waited] = await Promise.all([
      stack.cli(['status', '--wait', '--timeout', '2s']),
      stands('namespace/shop', { pushed: 'unknown', away: 'excluded' }),
    ]);
    expect(waited.code).toBe(1);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await becomes('ready');
});

test('a held deletion shows in the row, in doctor, at the object and in the metrics', async () => {
  await stack.hub.delete(configMaps('shop', 'prices'));
  await fleet.is('DeletionsHeld', { status: 'True' });
  const [{ held }, doctor, { members }] = await Promise.all([
    row(),
    text('doctor'),
    stands('cm/shop/prices', { pushed: 'leftover', away: 'excluded' }),
    isNamed('DeletionsHeld'),
  ]);
  expect(held).toMatchObject([{ command: 'clusterbus release shops' }]);
  expect(doctor).toMatch(
    /deletions of shops are held on 1 member \(default\/pushed\)\n +fix: clusterbus release shops/,
  );
  expect(members[0].message).toContain('clusterbus release shops');
  await stack.hub.post(configMaps('shop'), { metadata: { name: 'prices' } });
  // Until the member has answered, Synced may yet turn False, and the next test would leave it so.
  await stands('cm/shop/prices', { pushed: 'delivered', away: 'excluded' });
  await becomes('ready');
});

test('without a worker, and with a watcher that is cut off from the hub, Synced is not trusted', async () => {
  const [proxy] = await Promise.all([stack.hubProxy(), fleet.roles.worker.stop(), fleet.roles.watcher.stop()]);
  await becomes('unknown', /^No watcher is active/);
  stack.role(['watcher'], proxy.env);
  await becomes('unknown', /^No worker runs the function (fan-out|bundles)/);
  proxy.cut();
  await becomes('unknown', /^The watcher cannot reach the hub/);
});
