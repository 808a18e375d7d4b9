import { LONGEST_NOTE } from '../../../dist/src/delivery/wire/tasks.js';
import { CONFIG_MAPS, configMaps, CRDS, GIZMO, looseCrd, NAMESPACES, PROPAGATIONS } from '../../support/fleet.js';
import { afterQuarantine, soon, useFleet } from '../../support/fleet.js';
import { useStack } from '../../support/stack.js';
import { answerTo, namespace, overhear, publishTask, setKubeconfig } from '../../support/tasks.js';

const stack = useStack({ propagation: false, env: { CLUSTERBUS_LEASE: '3s' } });
const ROLES = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role' };
const fleet = useFleet(stack, [CONFIG_MAPS, GIZMO, ROLES]);

const statusIs = (name, fields) =>
  soon(async () => expect((await stack.hub.get(`${PROPAGATIONS}/${name}`)).status).toMatchObject(fields));
const failsWith = (name, cause) => {
  const failure = { message: expect.stringMatching(cause) };
  return statusIs(name, { synced: 0, failed: 2, failures: [failure, failure] });
};

describe('G4: a courier that is killed before it has stored the inventory', () => {
  let proxy;
  beforeAll(async () => {
    proxy = await fleet.members[0].proxy();
    await setKubeconfig(stack, 'pushed', proxy.kubeconfig);
    await fleet.add('behind', 'a');
    await fleet.propagate('behind', 'behind', { prune: 'Resources' });
    await fleet.synced('behind');
    await soon(() => proxy.watching().some(({ path }) => path === '/api/v1/configmaps'));
  });

  test('still prunes what it created, and repairs what it changed, even with an emptied bus', async () => {
    const valueIs = (from) =>
      fleet.each(({ api }) => soon(async () => (await api.get(configMaps('behind', 'a'))).data.from === from));
    const heard = await overhear(stack);
    proxy.answer(503, ({ method, path }) => method !== 'GET' && path.startsWith(configMaps('clusterbus-system')));
    await fleet.add('behind', 'unrecorded');
    await stack.hub.patch(configMaps('behind', 'a'), { data: { from: 'changed' } });
    await Promise.all([fleet.holds('behind', ['a', 'unrecorded']), valueIs('changed')]);
    // No task is left that could bring the entries back.
    await soon(() => heard.tasks.every(({ id }) => heard.results.some((result) => result.id === id)));
    await Promise.all([fleet.roles.courier.kill(), fleet.roles.worker.kill()]);
    proxy.restore();

    await fleet.remove('behind', 'unrecorded');
    await stack.hub.patch(configMaps('behind', 'a'), { data: { from: 'hub' } });
    await stack.emptyBus();
    // With the report there first, the sender sends only what differs from the outdated inventory.
    let reported = false;
    stack.nats = await stack.connect();
    stack.nats.subscribe('_CLUSTERBUS.member.default.pushed.inventory.head', { callback: () => (reported = true) });
    fleet.start('courier');
    await soon(() => reported);
    fleet.start('worker');
    await fleet.each(({ api }) => afterQuarantine(async () => !(await api.get(configMaps('behind', 'unrecorded')))));
    await Promise.all([fleet.holds('behind', ['a']), valueIs('hub')]);
  });
});

test('G5: an object that cannot be recorded fails alone, and leaves the inventory readable', async () => {
  const heard = await overhear(stack);
  const role = (name, metadata, fields) => ({
    ...ROLES,
    metadata: { name, namespace: 'default', ...metadata },
    ...fields,
  });
  const version = `rbac.authorization.k8s.io/v${'1'.repeat(400)}`;
  await fleet.propagate('roles', 'none', { resources: [ROLES] });
  await fleet.each(async ({ name }) => {
    const send = async (objects, note = '') => {
      const headers = { 'Clusterbus-Sender': 'odd', 'Clusterbus-Function': 'odd', 'Clusterbus-Note': note };
      const id = await publishTask(stack, name, objects, { uri: `/apis/${objects[0].apiVersion}/roles`, headers });
      return (await answerTo(heard, id)).items.map(({ code }) => code < 300);
    };
    const bad = [
      role('a', { namespace: 'n'.repeat(65) }),
      role('b', { namespace: 'n'.repeat(64) }),
      role('c', { namespace: 'a b?\u0000' }),
      role('n'.repeat(254)),
      role('d', { labels: { '\ud800': 'é'.repeat(2000) } }),
    ];
    await soon(async () => expect(await send([role('good')])).toEqual([true]));
    expect(await send([...bad, role('good')])).toEqual([...bad.map(() => false), true]);
    expect(await send([role('noted')], '%01'.repeat(LONGEST_NOTE + 1))).toEqual([true]);
    expect(await send([role('half')], '%ED%A0%80%')).toEqual([true]);
    expect(await send([role('good', {}, { apiVersion: version })])).toEqual([false]);
  });
  // Pruning needs every part of the report.
  await fleet.remove('behind', 'a');
  await fleet.holds('behind', []);
});

describe('G5: a bad Propagation', () => {
  const GIZMOS = '/apis/example.com/v1/namespaces/custom/gizmos';
  const roles = '/apis/rbac.authorization.k8s.io/v1/namespaces/good/roles';
  const isGood = () => statusIs('good', { synced: 2, pending: 0, failed: 0, held: 0, failures: [] });

  test('fails alone, and the others go on sending and pruning', async () => {
    await stack.hub.post(CRDS, looseCrd('Gizmo'));
    await fleet.add('custom');
    await soon(() => stack.hub.post(GIZMOS, { ...GIZMO, metadata: { name: 'g' } }));
    await fleet.add('good', 'a');
    await stack.hub.post(roles, { metadata: { name: 'r' } });
    await stack.hub.post(NAMESPACES, namespace('good-too', { labels: { case: 'good' } }));
    const bad = {
      absent: [{ apiVersion: 'absent.example.com/v1', kind: 'Absent' }, /^The hub does not serve Absent[^:]*:[^:]*$/],
      'bad-version': [{ ...ROLES, apiVersion: 'rbac.authorization.k8s.io/v9' }, /^The hub does not serve Role in .*v9/],
      'cluster-scoped': [{ apiVersion: 'v1', kind: 'Namespace' }, /^Namespace is cluster-scoped/],
      // The members lack this kind.
      custom: [GIZMO, /^1 object failed. Gizmo custom\/g: /],
    };
    for (const [name, [kind]] of Object.entries(bad))
      await fleet.propagate(name, name, { prune: 'All', resources: [kind] });
    await fleet.propagate('good', 'good', { prune: 'All', resources: [CONFIG_MAPS, ROLES] });
    for (const [name, [, cause]] of Object.entries(bad)) await failsWith(name, cause);
    await isGood();
    await fleet.each(({ api }) => soon(() => api.get(`${roles}/r`)));

    await Promise.all([stack.hub.delete(`${roles}/r`), stack.hub.delete(`${NAMESPACES}/good-too`)]);
    await fleet.each(({ api }) => soon(async () => !(await api.get(`${roles}/r`))));
    await fleet.each(({ api }) =>
      soon(async () => (await api.get(`${NAMESPACES}/good-too`))?.status.phase !== 'Active'),
    );
    await isGood();
  });

  test('whose kind the hub has lost holds its own deletions, and no others', async () => {
    await fleet.each(({ api }) => api.post(CRDS, looseCrd('Gizmo')));
    await fleet.synced('custom');
    await stack.hub.delete(`${CRDS}/gizmos.example.com`);
    await fleet.is('DeletionsHeld', { reason: 'Suspended' });
    await fleet.remove('good', 'a');
    await fleet.holds('good', []);

    await stack.hub.post(CRDS, looseCrd('Gizmo'));
    await soon(() => stack.hub.post(GIZMOS, { ...GIZMO, metadata: { name: 'h' } }));
    await fleet.held('HeldBefore', 1);
    await statusIs('custom', { held: 2 });
    await isGood();
  });

  test('G6: causes no run after run', async () => {
    let last = Date.now();
    stack.nats.subscribe('_CLUSTERBUS.history.fan-out.>', { callback: () => (last = Date.now()) });
    const [started] = [last];
    await stack.hub.post(NAMESPACES, namespace('causes-a-run'));
    await soon(() => last > started && Date.now() > last + 2000);
  });
});
