import { cp, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { BUNDLES, configMap, useBundles } from '../../../support/bundles.js';
import { CONFIG_MAPS, configMaps, CRDS, NAMESPACES, propagation, PROPAGATIONS } from '../../../support/fleet.js';
import { rightsOf } from '../../../support/rights.js';
import { useStack } from '../../../support/stack.js';
import { MEMBERS, namespace } from '../../../support/tasks.js';
import { until } from '../../../support/until.js';

const stack = useStack({ ownHub: true, propagation: false, env: { CLUSTERBUS_LEASE: '3s', CLUSTERBUS_SILENCE: '4s' } });
const fleet = useBundles(stack, { dialled: ['dialled'], functions: ['fan-out'] });
beforeAll(async () => stack.role(['worker', 'bundles'], await rightsOf(stack, 'bundles')));

const DELETE = { onRemoval: 'Delete' };
const text = expect.stringContaining;
const maps = (home, ...names) => names.map((name) => configMap(home, name));
const onEach = (path, pick) => fleet.each(async ({ api }) => pick(await api.get(path)));
/** The UID and the resource version of each ConfigMap in a namespace. */
const versionsIn = (home) =>
  onEach(configMaps(home), ({ items }) => items.map(({ metadata }) => `${metadata.uid} ${metadata.resourceVersion}`));
const markerOf = (name) => configMaps('clusterbus-system', `clusterbus-bundle-${name}-revision`);

/** Scenarios on bundles of their own run side by side, since most of their time is waiting. */
const together = (...scenarios) => Promise.all(scenarios.map((scenario) => scenario()));

test('bundles are installed in order, pruned, renamed, recreated, handed over and removed', () =>
  together(
    async () => {
      await fleet.apply('site', maps('site', 'a', 'b'), { dependsOn: ['base'] });
      await fleet.shows('site', { phase: 'Waiting', message: text('base, which does not exist') });
      await fleet.apply('base', maps('kube-system', 'base'));
      await fleet.ready('site');
      await fleet.apply('site', maps('site', 'b', 'c'), { dependsOn: ['base'] });
      await fleet.holds('site', ['b', 'c']);
    },
    async () => {
      await fleet.apply('old', maps('moving', 'kept', 'dropped'), DELETE);
      await fleet.ready('old');
      const uids = () => onEach(configMaps('moving', 'kept'), ({ metadata }) => metadata.uid);
      const before = await uids();
      await fleet.apply('new', maps('moving', 'kept'), DELETE);
      await fleet.shows('new', { phase: 'Conflict', message: text('belongs to the FleetBundle old') });
      await fleet.delete('old');
      await fleet.gone('old');
      await fleet.holds('moving', ['kept']);
      await fleet.ready('new');
      expect([await uids(), await onEach(markerOf('old'), Boolean)]).toEqual([before, [false, false]]);
    },
    async () => {
      await fleet.each(({ api }) => api.post(configMaps('default'), configMap('default', 'found', { from: 'member' })));
      await fleet.apply('guest', [configMap('default', 'found', { from: 'bundle' })]);
      await fleet.shows('guest', { phase: 'Conflict', message: text('adopt: true') });
      await fleet.apply('guest', [configMap('default', 'found', { from: 'bundle' })], { adopt: true });
      await fleet.shows('guest', { phase: 'Healthy' });
    },
    async () => {
      const fixed = (value) => [{ ...configMap('fixed', 'map', { value }), immutable: true }];
      const spec = { ...DELETE, rules: [{ target: { kind: 'ConfigMap' }, recreate: true }] };
      for (const value of ['first', 'second']) {
        await fleet.apply('fixed', fixed(value), spec);
        await fleet.ready('fixed');
      }
      await fleet.apply('fixed', fixed('second'), { ...spec, pruneLimit: 0 });
      await fleet.delete('fixed');
      await fleet.shows('fixed', { phase: 'Removing', held: true });
      await stack.hub.patch(`${BUNDLES}/fixed`, { metadata: { annotations: { 'clusterbus.io/abandon': 'true' } } });
      await fleet.gone('fixed');
      await fleet.each(({ name }) => until(async () => !(await fleet.entry(name, 'fixed'))));
      expect(await onEach(configMaps('fixed', 'map'), ({ data }) => data.value)).toEqual(['second', 'second']);
    },
    async () => {
      await fleet.apply('orphan', [configMap('both', 'map', { from: 'bundle' })]);
      await fleet.ready('orphan');
      await stack.hub.post(NAMESPACES, namespace('both', { labels: { both: 'yes' } }));
      await stack.hub.post(configMaps('both'), configMap('both', 'map', { from: 'hub' }));
      const spec = { clusterNamespaces: ['default'], namespaceSelector: { matchLabels: { both: 'yes' } } };
      await stack.hub.post(PROPAGATIONS, propagation('both', { ...spec, resources: [CONFIG_MAPS] }));
      await fleet.is('Synced', { status: 'False', reason: 'Conflict' });
      await fleet.delete('orphan');
      await until(async () =>
        expect(await onEach(configMaps('both', 'map'), ({ data }) => data.from)).toEqual(['hub', 'hub']),
      );
    },
  ));

test("a patch follows the member's version", async () => {
  const patch = [{ op: 'add', path: '/data/version', expression: 'cluster.version' }];
  const report = (version) => stack.hub.patch(`${MEMBERS}/pushed/status`, { status: { version } });
  const has = (version) =>
    until(async () => (await fleet.members[0].api.get(configMaps('v', 'v'))).data.version === version);
  const spec = {
    clusterSelector: { matchLabels: { name: 'pushed' } },
    rules: [{ target: { kind: 'ConfigMap' }, patch }],
  };
  await report('v1.0.0');
  await fleet.apply('versioned', maps('v', 'v'), spec);
  await fleet.ready('versioned');
  await report('v9.9.9');
  await has('v9.9.9');
});

test('release shows and releases the holds of several bundles', async () => {
  const names = ['emptied', 'limited', 'reselected'];
  for (const name of names) await fleet.apply(name, maps(name, 'a', 'b'), DELETE);
  for (const name of names) await fleet.ready(name);
  await fleet.apply('emptied', [], DELETE);
  await fleet.apply('limited', maps('limited', 'a'), { ...DELETE, pruneLimit: 0 });
  await fleet.apply('reselected', maps('reselected', 'a', 'b'), { ...DELETE, clusterNamespaces: ['typo'] });
  for (const name of names) await fleet.shows(name, { held: true });

  const one = await stack.cli(['release', 'limited', '--yes']);
  expect(one).toMatchObject({
    code: 0,
    stdout: text('1 deletion of the FleetBundle limited held on each of 2 members'),
  });
  await fleet.holds('limited', ['a']);
  await fleet.holds('emptied', ['a', 'b']);
  const rest = await stack.cli(['release', '--yes']);
  expect(rest).toMatchObject({ code: 0, stdout: text('Released and deleted on 2 members.') });
  expect(rest.stdout).toMatch(/no object at all[^]*selector of the FleetBundle reselected was edited/);
  for (const name of ['emptied', 'reselected']) await fleet.holds(name, []);
});

test('G15: neither a restored hub nor an emptied bus changes a member, and what the hub has lost is held', async () => {
  const [data, backup] = [join(stack.dir, 'hub', 'etcd'), await mkdtemp(join(stack.dir, 'backup-'))];
  const { etcd, apiServer } = stack.servers;
  const pid = await etcd.pid();
  process.kill(pid, 'SIGSTOP');
  await cp(data, backup, { recursive: true }).finally(() => process.kill(pid, 'SIGCONT'));
  await fleet.apply('site', maps('site', 'b', 'c', 'lost'));
  await fleet.apply('unknown', maps('site', 'unknown'), { ...DELETE, prune: 'All' });
  await Promise.all(['site', 'unknown'].map(fleet.ready));
  await fleet.holds('site', ['b', 'c', 'lost', 'unknown']);
  const before = await versionsIn('site');

  await Promise.all([apiServer.kill(), etcd.kill()]);
  await rm(data, { recursive: true });
  await cp(backup, data, { recursive: true });
  await Promise.all([etcd.start().then(() => apiServer.start()), stack.emptyBus()]);
  await fleet.shows('site', { revision: 3, phase: 'Unknown', message: text('does not know') });
  expect(await versionsIn('site')).toEqual(before);

  await fleet.apply('site', maps('site', 'b', 'c', 'next'));
  await fleet.shows('site', { phase: 'Healthy', held: true, heldReason: 'HubRestored' });
  await fleet.holds('site', ['b', 'c', 'lost', 'next', 'unknown']);
  expect(await stack.cli(['release', 'site', '--yes'])).toMatchObject({ code: 0 });
  await fleet.holds('site', ['b', 'c', 'next', 'unknown']);
});

test('a hub that lacks a CRD for bundles says so on each member', async () => {
  await stack.hub.delete(`${CRDS}/bundlerollouts.clusterbus.io`);
  await until(async () => !(await stack.hub.get(`${CRDS}/bundlerollouts.clusterbus.io`)));
  await stack.hub.patch(`${BUNDLES}/site`, { metadata: { labels: { touched: 'yes' } } });
  await fleet.is('BundlesReady', { status: 'False', message: expect.stringMatching(/bundlerollout/i) });
  await fleet.holds('site', ['b', 'c', 'next', 'unknown']);
});
