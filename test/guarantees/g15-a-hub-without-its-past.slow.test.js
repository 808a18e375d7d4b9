import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { joinAgent } from '../support/agents.js';
import {
  afterQuarantine,
  configMaps,
  NAMESPACES,
  propagation,
  PROPAGATIONS,
  soon,
  useFleet,
} from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { conditionOf, declareMember, MEMBERS, namespace, overhear } from '../support/tasks.js';

const options = { ownHub: true, propagation: false, env: { CLUSTERBUS_LEASE: '3s', CLUSTERBUS_SILENCE: '4s' } };
const stack = useStack(options);
const fleet = useFleet(stack);
/** Another hub, and later a copy of the first. It has a bus of its own. */
const other = useStack(options);

const OWNER = configMaps('clusterbus-system', 'clusterbus-owner');
const pruning = (selected) => ({ namespaceSelector: { matchLabels: { case: selected } }, prune: 'All' });
const dataOf = ({ dir }) => join(dir, 'hub', 'etcd');

async function backUp() {
  const [backup, pid] = [await mkdtemp(join(stack.dir, 'backup-')), await stack.servers.etcd.pid()];
  process.kill(pid, 'SIGSTOP');
  await cp(dataOf(stack), backup, { recursive: true }).finally(() => process.kill(pid, 'SIGCONT'));
  return backup;
}

async function restore(target, backup) {
  const { etcd, apiServer } = target.servers;
  await Promise.all([apiServer.kill(), etcd.kill()]);
  await rm(dataOf(target), { recursive: true });
  await cp(backup, dataOf(target), { recursive: true });
  await etcd.start();
  await apiServer.start();
}

const startRoles = (target, env) =>
  [['watcher'], ['worker', 'fan-out'], ['courier']].map((args) => target.role(args, env));
const put = ({ hub }, name, labels) =>
  hub.apply(`${NAMESPACES}/${name}`, namespace(name, { labels: { case: 'g15', ...labels } }));
const remove = ({ hub }, name) => hub.delete(`${NAMESPACES}/${name}`);
const metadataOf = async ({ api }, name) => (await api.get(`${NAMESPACES}/${name}`))?.metadata;

const has = ({ api }, names) =>
  soon(async () => {
    const { items } = await api.get(`${NAMESPACES}?labelSelector=case`);
    expect(items.flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : metadata.name))).toEqual(names);
  });
const allHave = (...names) => fleet.each((member) => has(member, names));
const is = (target, name, type, fields) =>
  soon(async () => expect(await conditionOf(target, name, type)).toMatchObject(fields));
const isRefused = (target, name, cause) =>
  is(target, name, 'Synced', { reason: 'Failed', message: expect.stringContaining(cause) });

/** Waits until a change on `target` is refused, and nothing at all is written on the member meanwhile. */
async function writesNothing(target, name, selected, { api }) {
  const heard = await overhear({ nats: await target.connect() });
  const versions = async () =>
    (await Promise.all([NAMESPACES, configMaps('clusterbus-system')].map(api.get)))
      .flatMap(({ items }) => items)
      .map(({ metadata }) => `${metadata.name} ${metadata.resourceVersion}`);
  await soon(async () => {
    const before = await versions();
    for (const change of ['first', 'second']) {
      heard.results.length = 0;
      await target.hub.patch(`${NAMESPACES}/${selected}`, { metadata: { labels: { change } } });
      await soon(() =>
        heard.results.some(({ cluster, items }) => cluster === name && items[0].reason === 'OtherOwner'),
      );
    }
    expect(await versions()).toEqual(before);
  });
}

test('G15: several workers, their restarts and an emptied bus hold nothing', async () => {
  await fleet.propagate('g15', 'g15', { ...pruning('g15'), clusterSelector: {} });
  const replica = stack.role(['worker', 'fan-out']);
  await soon(() => replica.logs);
  const names = ['kept', 'x1', 'x2', 'x3'];
  for (const [index, name] of names.entries()) {
    await put(stack, name);
    await allHave(...names.slice(0, index + 1));
    if (name === 'x1') await fleet.roles.worker.stop();
    if (name === 'x2') fleet.start('worker');
  }
  await replica.stop();
  await stack.emptyBus();
  for (const name of names.slice(1)) await remove(stack, name);
  await fleet.each(({ api }) =>
    afterQuarantine(async () => (await api.get(`${NAMESPACES}/x1`))?.status.phase !== 'Active'),
  );
  await allHave('kept');
  await fleet.each(async ({ name }) => expect(await conditionOf(stack, name, 'DeletionsHeld')).toBeUndefined());
});

test('G15: a restored hub holds the deletion of what it has lost, goes on sending, and takes a release', async () => {
  await fleet.synced('g15');
  const backup = await backUp();
  for (const name of ['lost-1', 'lost-2', 'lost-3']) await put(stack, name);
  await allHave('kept', 'lost-1', 'lost-2', 'lost-3');
  await restore(stack, backup);
  await fleet.held('HubRestored', 3);

  const file = join(stack.dir, 'plan.json');
  await writeFile(file, JSON.stringify(propagation('g15', (await stack.hub.get(`${PROPAGATIONS}/g15`)).spec)));
  const plan = { held: expect.stringContaining('restored'), delete: [1, 2, 3].map((n) => ({ name: `lost-${n}` })) };
  expect(JSON.parse((await stack.cli(['plan', '-f', file, '-o', 'json'])).stdout).clusters).toMatchObject([plan, plan]);

  for (const name of ['lost-3', 'new']) await put(stack, name);
  await fleet.held('HubRestored', 2);
  await allHave('kept', 'lost-1', 'lost-2', 'lost-3', 'new');
  await fleet.release();
  await allHave('kept', 'lost-3', 'new');
  for (const name of ['lost-3', 'new']) await remove(stack, name);
  await allHave('kept');
});

test('G15: so it does with an emptied bus, after more changes than it has lost', async () => {
  await fleet.synced('g15');
  const backup = await backUp();
  await put(stack, 'lost-4');
  await allHave('kept', 'lost-4');
  await Promise.all([fleet.roles.watcher.kill(), fleet.roles.worker.kill(), fleet.stopExecutors()]);
  await restore(stack, backup);
  await stack.emptyBus();
  const heard = await overhear({ nats: await stack.connect() });
  fleet.start('watcher', 'worker');
  for (const change of ['1', '2', '3']) {
    await put(stack, 'kept', { change });
    await soon(() => heard.tasks.some(({ objects }) => objects[0].metadata.labels.change === change));
  }
  await fleet.startExecutors();
  await fleet.held('HubRestored', 1);
  await fleet.each((member) => soon(async () => (await metadataOf(member, 'kept')).labels.change === '3'));
  await allHave('kept', 'lost-4');
  await fleet.release();
  await allHave('kept');
});

test('G15: so it does when a Propagation with onRemoval: Delete is deleted', async () => {
  await fleet.add('retired', 'a');
  await fleet.propagate('retired', 'retired', { onRemoval: 'Delete' });
  await fleet.synced('retired');
  const backup = await backUp();
  await fleet.add('retired', 'lost');
  await fleet.holds('retired', ['a', 'lost']);
  await restore(stack, backup);
  await stack.hub.delete(`${PROPAGATIONS}/retired`);
  await fleet.held('HubRestored', 2);
  await fleet.holds('retired', ['a', 'lost']);
  expect(await stack.cli(['release', '--yes'])).toMatchObject({ code: 0, stdout: expect.stringContaining('restored') });
  await fleet.holds('retired', []);
  await soon(async () => !(await stack.hub.get(`${PROPAGATIONS}/retired`)));
  for (const api of [stack.hub, ...fleet.members.map((each) => each.api)])
    await api.patch(`${NAMESPACES}/retired`, { metadata: { labels: { case: null } } });
});

describe('a second owner', () => {
  /** No retry comes in time to explain a handover. */
  const NO_RETRIES = { CLUSTERBUS_BACKOFF_MIN: '4m' };
  let member;
  beforeAll(() => void (member = fleet.members.pop()));

  test('G15: of one cluster that is registered twice is refused by name, until the first is deleted', async () => {
    await fleet.roles.worker.stop();
    fleet.roles.worker = stack.role(['worker', 'fan-out'], NO_RETRIES);
    await fleet.propagate('twin', 'twin', { ...pruning('twin'), clusterSelector: { matchLabels: { twin: 'yes' } } });
    await put(stack, 'twins', { case: 'twin' });
    await declareMember(stack, 'twin', member.kubeconfig, { twin: 'yes' });
    await isRefused(stack, 'twin', 'registered twice, and belongs to the MemberCluster default/dialled');
    await writesNothing(stack, 'twin', 'twins', member);
    await has(member, ['kept']);
    expect(await conditionOf(stack, 'twin', 'DeletionsHeld')).toBeUndefined();

    await Promise.all([stack.hub.delete(`${MEMBERS}/dialled`), fleet.roles.agent.stop()]);
    await has(member, ['kept', 'twins']);
    await is(stack, 'twin', 'Synced', { status: 'True' });
  });

  test('G15: is refused by an agent too', async () => {
    fleet.roles.agent = await (await joinAgent(stack, member, 'dialled')).start();
    await isRefused(stack, 'dialled', 'belongs to the MemberCluster default/twin');
    await stack.hub.delete(`${MEMBERS}/twin`);
    await is(stack, 'dialled', 'Synced', { status: 'True' });
    await has(member, ['kept', 'twins']);
  });

  test('G15: on another hub is refused by name, until the member is handed over', async () => {
    const roles = startRoles(other, NO_RETRIES);
    await other.hub.post(PROPAGATIONS, propagation('g15', { ...pruning('g15'), clusterNamespaces: ['default'] }));
    await put(other, 'others');
    // With the same name, it would have the same inventory.
    await declareMember(other, 'dialled', member.kubeconfig);
    const { uid } = await metadataOf({ api: stack.hub }, 'kube-system');
    await isRefused(other, 'dialled', `default/dialled of the hub with the kube-system UID ${uid}`);
    await writesNothing(other, 'dialled', 'others', member);
    expect(await conditionOf(other, 'dialled', 'DeletionsHeld')).toBeUndefined();

    await Promise.all([stack.hub.delete(`${MEMBERS}/dialled`), fleet.roles.agent.stop()]);
    await member.api.delete(OWNER);
    await is(other, 'dialled', 'Synced', { status: 'True' });
    await has(member, ['kept', 'others', 'twins']);
    await Promise.all(roles.map((role) => role.kill()));
  });
});

// An agent knows only the bus of the live hub, so a copy reaches only the pushed member.
test.each([
  ['lacks nothing', [], 1],
  ['lacks a change', ['later'], 2],
])('G15: a copy of the hub that %s deletes nothing, and the live hub wins', async (_, since, held) => {
  const [member] = fleet.members;
  await put(stack, 'precious', { version: 'live' });
  await allHave('kept', 'precious');
  await fleet.synced('g15');
  const backup = await backUp();
  for (const name of since) await put(stack, name);
  await allHave('kept', ...since, 'precious');
  const { uid } = await metadataOf(member, 'precious');

  await restore(other, backup);
  await other.emptyBus();
  await remove(other, 'precious');
  const roles = startRoles(other);
  await is(other, 'pushed', 'DeletionsHeld', { reason: 'HubRestored', message: expect.stringMatching(`^${held} del`) });
  await put(other, 'kept', { version: 'copy' });
  await isRefused(other, 'pushed', 'this hub is a copy');
  await writesNothing(other, 'pushed', 'kept', member);
  await soon(async () => expect((await metadataOf(member, 'kept')).labels.version).toBeUndefined());
  await allHave('kept', ...since, 'precious');
  expect((await metadataOf(member, 'precious')).uid).toBe(uid);
  await fleet.synced('g15');
  await Promise.all(roles.map((role) => role.kill()));
});
