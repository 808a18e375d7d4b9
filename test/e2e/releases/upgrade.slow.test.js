// One scenario: a release runs a fleet and stops, and today's code takes over its folder. Each test continues from the
// one before.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { applyAll, documentsIn, joinAgent } from '../../support/agents.js';
import { ROOT } from '../../support/checkout.js';
import { cleanEnv, launch } from '../../support/command.js';
import { membersOf } from '../../support/members.js';
import { conditionOf, namespace } from '../../support/tasks.js';
import { until } from '../../support/until.js';
import { describeReleases } from './build.js';
import {
  deliver,
  holdDeletions,
  holds,
  leaveTasks,
  NAMES,
  PROPAGATION,
  reports,
  setting,
  SETTINGS,
  WAIT,
  witnessed,
} from './fleet.js';
import { useFolder, WITNESS } from './folder.js';
import { installExamples } from './package.js';
import { hubObjects, keysOf, memberObjects, metricNames, streams } from './snapshot.js';

const tokenIn = ({ message }) => /release-deletions=(\w+)/.exec(message)[1];
const lacking = (wanted, found) => wanted.filter((each) => !found.includes(each));
const byName = async (read) =>
  Object.fromEntries(await Promise.all(NAMES.map(async (name) => [name, await read(name)])));

describeReleases((release) => {
  const folder = useFolder();
  const { stack } = folder;
  const [released, today] = [folder.version(release.dir), folder.version(ROOT)];
  const example = (path) => join(folder.path('examples'), path);
  const functions = () => [WITNESS, example('functions/welcome.ts')];
  let members, joined, agent, dev, before;

  const identities = async () => ({
    hub: await hubObjects(stack.hub),
    members: await byName((name) => memberObjects(members[name])),
    streams: await streams(stack.nats),
    keys: JSON.parse(folder.read('bus/keys.json')),
  });

  /** What a version's commands show of the stored records, history, tasks and reported inventories. */
  async function readingOf(version) {
    const { clusters } = await version.json('plan', '-f', folder.path('propagation.json'));
    return byName(async (name) => {
      const { functions, waitingTasks, timeline } = await version.json('explain', `cluster/${name}`);
      const plan = clusters.find((each) => each.name === name);
      return { functions, waitingTasks, timeline, create: plan.create, delete: plan.delete, held: Boolean(plan.held) };
    });
  }

  async function storedRecord() {
    const { stream, subject } = release.record('record-witness', 'default', 'pushed');
    return (await (await stack.nats.jetstreamManager()).streams.getMessage(stream, { last_by_subj: subject })).json();
  }

  /**
   * The stored inventory, cut down to an object that is not sent again. Today's code can get its keys only from the
   * store.
   */
  const storedInventory = async () =>
    (await release.inventory(members.pushed)).map((document) => ({
      ...document,
      entries: document.entries?.filter(({ name }) => name === 'held'),
    }));

  beforeAll(async () => {
    installExamples(release, folder.path('examples'));
    writeFileSync(folder.path('propagation.json'), JSON.stringify(PROPAGATION));
    dev = await released.open('--bare');
    released.startRoles(functions());
    ({ members, joined, agent } = await deliver(stack, released));
    await holdDeletions(stack, members);
    await leaveTasks(stack, released, agent);
    await released.succeed('pause', 'fan-out');
    const metrics = await metricNames(await released.ask('/metrics'));
    await released.stopRoles();
    before = {
      metrics,
      identities: await identities(),
      reading: await readingOf(released),
      holds: await byName((name) => conditionOf(stack, name, 'DeletionsHeld')),
      inventories: await byName((name) => witnessed(stack, `${name}-inventory`)),
      memory: await witnessed(stack, 'pushed-record'),
      recordKeys: keysOf(await storedRecord()),
      inventoryKeys: keysOf(await storedInventory()),
    };
    expect(await dev.stop()).toBe(0);
  }, 300_000);

  test("its folder opens, and today's commands read its records, history, tasks and inventories as its own did", async () => {
    dev = await today.open('--bare');
    expect(before.reading.dialled).toMatchObject({
      functions: expect.arrayContaining([expect.objectContaining({ state: 'waiting', nextRun: expect.any(String) })]),
      delete: [{ name: 'held' }],
    });
    expect(await readingOf(today)).toMatchObject(before.reading);
  });

  test("its waiting tasks are carried out, by today's courier and by its own agent", async () => {
    for (const name of NAMES) expect(await members[name].get('/api/v1/namespaces/waiting')).toBeUndefined();
    await applyAll(stack.hub, [namespace('during-pause')]);
    today.startRoles(functions());
    agent = await joined.start();
    await membersOf(stack).patch('pushed', { spec: { paused: false } });
    for (const name of NAMES) {
      await until(() => members[name].get('/api/v1/namespaces/waiting'), WAIT);
      const [{ id }] = before.reading[name].waitingTasks;
      await until(async () => {
        const { timeline } = await today.json('explain', `cluster/${name}`);
        expect(timeline).toContainEqual(expect.objectContaining({ type: 'answer', task: id, code: 200 }));
      });
    }
  });

  test('a function continues from its record, and stores it under the same keys', async () => {
    await membersOf(stack).patch('pushed', { metadata: { labels: { round: 'after' } } });
    await until(async () => (await witnessed(stack, 'pushed-record')).round === 'after', WAIT);
    expect(await witnessed(stack, 'pushed-record')).toEqual({ ...before.memory, round: 'after' });
    await until(async () => {
      const { functions } = await today.json('explain', 'cluster/pushed');
      expect(functions).toContainEqual(expect.objectContaining({ name: 'record-witness', state: 'waiting' }));
    });
    expect(lacking(before.recordKeys, keysOf(await storedRecord()))).toEqual([]);
  });

  test('each inventory has all that it had, and is stored under the same keys', async () => {
    for (const name of NAMES) {
      // An inventory that has the waiting task's object was reported after the upgrade.
      const { objects, deletions } = await until(async () => {
        const inventory = await witnessed(stack, `${name}-inventory`);
        return inventory.objects?.some(({ metadata }) => metadata.name === 'waiting') && inventory;
      }, WAIT);
      const earlier = objects.filter(({ metadata }) => metadata.name !== 'waiting');
      const byId = (all) => Object.fromEntries(all.map((each) => [each.id, each]));
      expect(byId(earlier)).toMatchObject(byId(before.inventories[name].objects));
      expect(deletions).toBe(1);
    }
    await until(async () => JSON.stringify(await release.inventory(members.pushed)).includes('"waiting"'));
    expect(lacking(before.inventoryKeys, keysOf(await storedInventory()))).toEqual([]);
  });

  test('its paused function is still paused, and catches up when resumed', async () => {
    const { functions } = await today.json('status');
    expect(functions.filter(({ paused }) => paused)).toMatchObject([{ name: 'fan-out', replicas: 1 }]);
    for (const name of NAMES) expect(await members[name].get('/api/v1/namespaces/during-pause')).toBeUndefined();
    await today.succeed('resume', 'fan-out');
    for (const name of NAMES) await until(() => members[name].get('/api/v1/namespaces/during-pause'), WAIT);
  });

  test("its function, subscriber and manifests among the examples run on today's package", async () => {
    await membersOf(stack).patch('pushed', { metadata: { labels: { team: 'search' } } });
    const welcome = '/api/v1/namespaces/default/configmaps/pushed-welcome';
    await until(async () => expect((await stack.hub.get(welcome)).data).toEqual({ team: 'search' }));

    buildSync({ entryPoints: [example('subscribers/subscriber.ts')], outfile: example('subscriber.js') });
    const subscriber = launch(process.execPath, [example('subscriber.js')], { env: { ...cleanEnv(), ...stack.env } });
    try {
      await until(() => expect(subscriber.stderr).toContain('listening'));
      await applyAll(stack.hub, [namespace('fleet')]);
      for (const line of [/^event \S*added Namespace fleet$/m, /^task pushed POST \S+ fleet$/m, /^answer dialled 200/m])
        await until(() => expect(subscriber.stdout).toMatch(line));
    } finally {
      await subscriber.kill();
    }

    for (const file of ['demo/fleet.yaml', 'compose/fleet.yaml'].map(example)) {
      const { stdout, stderr } = await stack.kubectl('apply', '--dry-run=server', '--validate=strict', '-f', file);
      const accepted = stdout.match(/\(server dry run\)$/gm) ?? stderr;
      expect(accepted).toHaveLength(documentsIn(readFileSync(file, 'utf8')).length);
    }
  });

  test('the roles have its routes and metrics', async () => {
    for (const path of ['/healthz', '/readyz'])
      await until(async () => expect((await today.ask(path)).map(({ status }) => status)).toEqual([200, 200, 200]));
    expect(before.metrics).toContain('clusterbus_runs_total counter');
    await until(async () =>
      expect(lacking(before.metrics, await metricNames(await today.ask('/metrics')))).toEqual([]),
    );
  });

  test('a full dev converges on its folder, with nothing lost or created again, and the same deletions held', async () => {
    await today.stopRoles();
    expect(await dev.stop()).toBe(0);
    dev = await today.open(...functions().flatMap((file) => ['--function', file]));
    expect(dev.logs).toContain('Everything has converged');
    expect(await identities()).toMatchObject(before.identities);
    for (const name of NAMES) {
      const { status, reason, lastTransitionTime } = before.holds[name];
      const message = expect.stringContaining(tokenIn(before.holds[name]));
      expect(await conditionOf(stack, name, 'DeletionsHeld')).toMatchObject({
        status,
        reason,
        lastTransitionTime,
        message,
      });
    }
  }, 180_000);

  test('its holds are released by the tokens that it gave', async () => {
    for (const name of NAMES) {
      const annotations = { 'clusterbus.io/release-deletions': tokenIn(before.holds[name]) };
      await membersOf(stack).patch(name, { metadata: { annotations } });
    }
    for (const name of NAMES) {
      await holds(members[name], ['kept']);
      await reports(stack, name, 'DeletionsHeld', { status: 'False', reason: 'NothingHeld' });
    }
  });

  test("its agent delivers, repairs and prunes for today's hub, also with credentials from today's join", async () => {
    await agent.stop();
    const cluster = { api: members.dialled, kubeconfig: joined.kubeconfig };
    const hub = { hub: stack.hub, dir: stack.dir, client: (text) => stack.client(text) };
    // The manifests are today's, and the image is the release's.
    const again = await joinAgent({ ...hub, cli: today.cli, role: released.role }, cluster, 'dialled', {
      flags: ['--rotate'],
    });
    expect(again.creds).not.toBe(joined.creds);
    await again.start();

    await applyAll(stack.hub, [setting('new')]);
    await holds(members.dialled, ['kept', 'new']);
    await members.dialled.delete(`${SETTINGS}/kept`);
    await holds(members.dialled, ['kept', 'new']);
    await stack.hub.delete(`${SETTINGS}/new`);
    await holds(members.dialled, ['kept']);
    for (const type of ['Ready', 'Synced']) await reports(stack, 'dialled', type);
  });

  test("today's manifests apply over its own, and keep every object", async () => {
    const apply = async (version) => {
      const input = await version.succeed('manifests');
      const { code, stdout, stderr } = await stack.kubectl('apply', '-o', 'name', '-f', '-', { input });
      expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
      return stdout.split('\n');
    };
    const before = await apply(released);
    expect(await apply(today)).toEqual(expect.arrayContaining(before));
    const bus = await stack.hub.get('/apis/apps/v1/namespaces/clusterbus-system/statefulsets/clusterbus-bus');
    expect(bus.spec.template.spec.topologySpreadConstraints).toHaveLength(1);
  });
});
