// Takes the hub back to a backup of its etcd. The roles, the bus and the members run on, and remember what the hub forgets.
import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { stopCluster } from '../../../dist/src/dev/folder/layout.js';
import { digest } from '../../../dist/src/platform/text/json.js';
import { until } from '../../support/until.js';
import { partsIn } from '../changes/addon.js';
import { makeShop } from '../changes/copies.js';
import { ignoreExpected, isLive, pathOf, snapshot } from '../hub.js';

/** How long a namespace that was made since the backup gets to reach a member. Other faults may hold it up. */
const ARRIVAL = 15_000;

const foldersOf = ({ dir }) => ({ data: join(dir, 'hub', 'etcd'), backup: join(dir, 'etcd-backup') });
const read = (hub) => until(() => snapshot(hub), { timeout: 120_000, interval: 500 });

async function copy(from, to) {
  await rm(to, { recursive: true, force: true });
  await cp(from, to, { recursive: true });
}

/** etcd is frozen meanwhile, so that the copy is of one instant, as a volume's snapshot is. */
async function backUp(testbed) {
  const { stack } = testbed;
  const { data, backup } = foldersOf(stack);
  const pid = await stack.servers.etcd.pid();
  process.kill(pid, 'SIGSTOP');
  testbed.backupAt = Date.now();
  await copy(data, backup).finally(() => process.kill(pid, 'SIGCONT'));
}

/** Gives the restore something to lose that a member has. */
async function sendSomething({ hub, members, agentMember }, random, wait) {
  const made = await makeShop(hub, random).catch(ignoreExpected);
  for (const deadline = Date.now() + ARRIVAL; made && Date.now() < deadline; await wait(500)) {
    for (const { api } of [...members, agentMember]) if (await api.get(pathOf('namespaces', made.metadata))) return;
  }
}

async function restore(testbed) {
  const { etcd, apiServer, controllerManager } = testbed.stack.servers;
  const { data, backup } = foldersOf(testbed.stack);
  const servers = [etcd, apiServer, controllerManager].filter(Boolean);
  const before = await read(testbed.hub);
  for (const server of servers.toReversed()) await server.kill();
  const at = Date.now();
  await copy(backup, data);
  for (const server of servers) await server.start();
  recordRestore(testbed, at, before, await read(testbed.hub));
}

/** Takes the run's own model back too. It compares the hub with itself, since changes go on while a backup is taken. */
function recordRestore(testbed, at, before, after) {
  const { dropped, forced, forgotten, restores } = testbed;
  const objectsIn = (hub) => Object.values(hub).flat();
  const pathsIn = (hub) =>
    new Set([
      ...['namespaces', 'configmaps'].flatMap((plural) =>
        hub[plural].filter(isLive).map(({ metadata }) => pathOf(plural, metadata)),
      ),
      ...partsIn(hub),
    ]);
  const restored = pathsIn(after);
  const revived = new Set([...dropped].filter((path) => restored.has(path)));
  const lost = new Set([...pathsIn(before)].filter((path) => !restored.has(path) && !dropped.has(path)));
  for (const path of revived) dropped.delete(path);
  restores.push({ at, backupAt: testbed.backupAt, lost, revived, settledAt: Infinity });

  const uids = new Set(objectsIn(after).map(({ metadata }) => metadata.uid));
  for (const object of objectsIn(before))
    if (!uids.has(object.metadata.uid)) forgotten.set(object.metadata.uid, object);
  for (const { metadata } of after.gadgets.filter(isLive)) forced.delete(metadata.uid);
  testbed.note(`restored the hub, which loses [${[...lost]}] and revives [${[...revived]}]`);
}

export const faults = [
  {
    name: 'hub server: etcd restored from a backup',
    first: true,
    targets: () => [{ name: 'the hub' }],
    async inject(_, { testbed, random, wait }) {
      // Sometimes the last restore's backup is used again, which is minutes old.
      if (testbed.restores.length === 0 || random.chance(0.7)) await backUp(testbed);
      await sendSomething(testbed, random, wait);
      await wait(random.between(1000, 6000));
      await testbed.exclusively(() => restore(testbed));
    },
  },
];

/** Nothing names a cluster whose MemberCluster the hub has forgotten, so it stays until a person removes it. */
export async function operate({ stack, forgotten }) {
  for (const { metadata, spec } of forgotten.values()) {
    if (!spec?.local) continue;
    const dir = join(stack.env.CLUSTERBUS_LOCAL_DIR, `${metadata.namespace}_${metadata.name}_${digest(metadata.uid)}`);
    await stopCluster(dir);
    await rm(dir, { recursive: true, force: true });
  }
}
