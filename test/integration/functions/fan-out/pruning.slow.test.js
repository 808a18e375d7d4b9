import { digest } from '../../../../dist/src/platform/text/json.js';
import {
  CONFIG_MAPS,
  configMaps,
  CRDS,
  GIZMO,
  looseCrd,
  NAMESPACES,
  PROPAGATIONS,
  RELEASE,
  soon,
  useFleet,
} from '../../../support/fleet.js';
import { useStack } from '../../../support/stack.js';
import { answerTo, conditionOf, declareMember, MEMBERS, overhear, publishTask } from '../../../support/tasks.js';

const stack = useStack({ propagation: false, env: { CLUSTERBUS_LEASE: '3s' } });
const fleet = useFleet(stack, [CONFIG_MAPS, GIZMO]);
const nothingHeld = () => fleet.is('DeletionsHeld', { status: 'False', reason: 'NothingHeld' });
const hasNamespace = (name) =>
  fleet.each(async ({ api }) => expect((await api.get(`${NAMESPACES}/${name}`)).status.phase).toBe('Active'));

test('deletions one at a time stop at the limit, and a release covers just what was named', async () => {
  await fleet.add('slow', 'a', 'b', 'c', 'd', 'e');
  await fleet.propagate('slow', 'slow', { prune: 'Resources', pruneLimit: 2 });
  await fleet.holds('slow', ['a', 'b', 'c', 'd', 'e']);
  await fleet.remove('slow', 'a');
  await fleet.holds('slow', ['b', 'c', 'd', 'e']);
  await fleet.remove('slow', 'b', 'c');
  await fleet.held('OverLimit', 2);
  const outdated = await fleet.tokens();
  await fleet.remove('slow', 'd');
  await fleet.held('OverLimit', 3);
  await fleet.release(outdated);
  await fleet.propagate('slow', 'slow', { prune: 'Resources', pruneLimit: 100 });
  await fleet.synced('slow');
  await fleet.held('OverLimit', 3);
  await fleet.holds('slow', ['b', 'c', 'd', 'e']);
  expect((await stack.hub.get(`${PROPAGATIONS}/slow`)).status.held).toBe(fleet.members.length);

  await fleet.release();
  await fleet.holds('slow', ['e']);
  await nothingHeld();
});

test('a typo is held through the loss of the bus and of every role, and undoing it ends the hold', async () => {
  await fleet.add('typo', 'a', 'b');
  await fleet.propagate('typo', 'typo', { prune: 'All' });
  await fleet.holds('typo', ['a', 'b']);
  await fleet.propagate('typo', 'tpyo', { prune: 'All' });
  await fleet.held('PropagationEdited', 3);

  await Promise.all([fleet.roles.watcher.kill(), fleet.roles.worker.kill(), fleet.stopExecutors()]);
  await stack.emptyBus();
  await fleet.remove('slow', 'e');
  fleet.start('watcher', 'worker');
  await fleet.startExecutors();
  await fleet.held('PropagationEdited', 4);
  await fleet.holds('typo', ['a', 'b']);
  await fleet.add('slow', 'e');
  await fleet.propagate('typo', 'typo', { prune: 'All' });
  await nothingHeld();
});

test('deleting a Propagation or deselecting a member deletes nothing, and neither lifts a hold', async () => {
  await fleet.propagate('typo', 'typo', { prune: 'All', resources: [] });
  await fleet.held('PropagationEdited', 2);
  await fleet.propagate('typo', 'typo', { prune: 'All', clusterSelector: { matchLabels: { no: 'one' } } });
  await fleet.is('DeletionsHeld', { reason: 'Suspended' });
  await stack.hub.delete(`${PROPAGATIONS}/typo`);
  await fleet.remove('typo', 'a');
  await fleet.propagate('typo', 'typo', { prune: 'All' });
  await fleet.held('PropagationEdited', 1);
  await fleet.holds('typo', ['a', 'b']);
  await fleet.release();
  await fleet.holds('typo', ['b']);
  await nothingHeld();
});

test('the most cautious Propagation wins, and a namespace goes only with All and nothing adopted in it', async () => {
  const homes = ['whole', 'guarded', 'adopting', 'resources'];
  for (const home of homes) await fleet.add(home, 'a');
  await fleet.propagate('guard', 'guarded');
  for (const home of homes)
    await fleet.propagate(home, home, { prune: home === 'resources' ? 'Resources' : 'All', adopt: true });
  for (const home of homes) await fleet.holds(home, ['a']);
  await fleet.each(({ api }) => api.post(configMaps('adopting'), { metadata: { name: 'theirs' } }));
  await fleet.add('adopting', 'theirs');
  await fleet.each(({ api }) => soon(async () => (await api.get(configMaps('adopting', 'theirs'))).data));

  for (const home of homes) await stack.hub.delete(`${NAMESPACES}/${home}`);
  await fleet.each(({ api }) => soon(async () => (await api.get(`${NAMESPACES}/whole`))?.status.phase !== 'Active'));
  await fleet.holds('resources', []);
  await fleet.holds('adopting', ['theirs']);
  await fleet.synced('whole');
  await fleet.holds('guarded', ['a']);
  for (const home of homes.slice(1)) await hasNamespace(home);
});

test('a kind that the hub no longer serves is not pruned, and is held when it comes back empty', async () => {
  const gizmos = '/apis/example.com/v1/namespaces/custom/gizmos';
  const kind = GIZMO;
  for (const { api } of [{ api: stack.hub }, ...fleet.members]) await api.post(CRDS, looseCrd('Gizmo'));
  await fleet.add('custom');
  await soon(() => stack.hub.post(gizmos, { ...kind, metadata: { name: 'a' } }));
  await fleet.propagate('custom', 'custom', { prune: 'Resources', resources: [kind] });
  await fleet.each(({ api }) => soon(() => api.get(`${gizmos}/a`)));

  await stack.hub.delete(`${CRDS}/gizmos.example.com`);
  await fleet.is('Synced', { reason: 'Failed', message: expect.stringContaining('does not serve Gizmo') });
  await fleet.is('DeletionsHeld', { reason: 'Suspended' });
  await stack.hub.post(CRDS, looseCrd('Gizmo'));
  await soon(() => stack.hub.post(gizmos, { ...kind, metadata: { name: 'b' } }));
  await fleet.held('HeldBefore', 1);
  await fleet.each(async ({ api }) => expect(await api.get(`${gizmos}/a`)).toBeDefined());
  await fleet.release();
  await fleet.each(async ({ api }) => expect(await api.get(`${gizmos}/a`)).toBeUndefined());
});

test('G5: a kind that cannot be read stops the pruning of no other', async () => {
  await fleet.add('unread', 'a', 'b');
  await fleet.propagate('unread', 'unread', { prune: 'Resources' });
  await fleet.holds('unread', ['a', 'b']);
  const unreadable = { apiVersion: 'authorization.k8s.io/v1', kind: 'LocalSubjectAccessReview' };
  await fleet.propagate('unreadable', 'unread', { resources: [unreadable] });
  await fleet.is('Synced', { reason: 'Failed', message: expect.stringContaining('LocalSubjectAccessReview') });
  await fleet.remove('unread', 'a');
  await fleet.holds('unread', ['b']);
  await stack.hub.delete(`${PROPAGATIONS}/unreadable`);
  await fleet.is('Synced', { status: 'True' });
});

test('a member refuses by itself a deletion over the limit, or of what is not in its inventory', async () => {
  const [{ name, api }] = fleet.members;
  const [heard, object] = [await overhear(stack), await api.get(configMaps('unread', 'b'))];
  const outcome = async (uid) => {
    const headers = { 'Clusterbus-Sender': digest(['fan-out', `default.${name}`]), 'Clusterbus-Limit': '1' };
    const body = { ...object, metadata: { ...object.metadata, uid } };
    const id = await publishTask(stack, name, [body], { method: 'DELETE', uri: '/api/v1/configmaps', headers });
    return (await answerTo(heard, id)).items[0].reason;
  };
  expect([await outcome(object.metadata.uid), await outcome('another')]).toEqual(['OverLimit', 'LeftAlone']);
  await fleet.holds('unread', ['b']);
});

/** Replaces the worker with one behind the proxy that this gives. */
async function proxiedWorker() {
  const hub = await stack.hubProxy();
  await fleet.roles.worker.stop();
  fleet.roles.worker = stack.role(['worker', 'fan-out'], hub.env);
  return hub;
}

test('a wrong token is taken off, though the first attempt meets a conflict', async () => {
  const [hub, path] = [await proxiedWorker(), `${MEMBERS}/pushed`];
  let attempts = 0;
  hub.answer(409, (request) => request.method === 'PATCH' && request.path === path && ++attempts === 1);
  await stack.hub.patch(path, { metadata: { annotations: { [RELEASE]: 'wrong' } } });
  await soon(async () => !(await stack.hub.get(path)).metadata.annotations?.[RELEASE]);
  expect(attempts).toBeGreaterThan(1);
});

test('deleting a MemberCluster deletes nothing, and its successor needs a release', async () => {
  const [{ name, api, kubeconfig }] = fleet.members;
  const [hub, path] = [await proxiedWorker(), `${MEMBERS}/${name}`];
  const cause = (run) => stack.hub.patch(path, { metadata: { annotations: { run } } });
  await cause('that lists');
  await soon(() => hub.requests.some((request) => request.path === '/api/v1/configmaps'));
  // A run that was asked for while the worker's list was current reads the successor.
  let stalled = false;
  hub.stall((request) => request.method === 'GET' && request.path === path && (stalled = true));
  await cause('that is late');
  await soon(() => stalled);
  // The other member's runs would renew that list.
  hub.answer(500, (request) => request.path === `${MEMBERS}/dialled`);

  await stack.hub.delete(path);
  await fleet.remove('typo', 'b');
  await declareMember(stack, name, kubeconfig);
  const heard = await overhear(stack);
  hub.restore();
  await soon(async () => (await conditionOf(stack, name, 'DeletionsHeld')).reason === 'MemberRecreated');
  const places = () =>
    heard.tasks
      .flatMap(({ cluster, objects }) => (cluster === name ? objects : []))
      .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  await soon(() => expect(places()).toContain('unread/b'));
  expect(places()).not.toContain('typo/b');
  expect(await api.get(configMaps('typo', 'b'))).toBeDefined();
});
