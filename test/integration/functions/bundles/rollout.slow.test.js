// What the hub shows of a rollout. The members here are only MemberClusters, whose status the test writes.
import { fileURLToPath } from 'node:url';
import { writeBundleContent } from '../../../../dist/src/api/bundle-content-format.js';
import { BUNDLES, configMap, CONTENTS, fleetBundle, REVISIONS, ROLLOUTS } from '../../../support/bundles.js';
import { configMaps } from '../../../support/fleet.js';
import { useStack } from '../../../support/stack.js';
import { declareMember, MEMBERS } from '../../../support/tasks.js';
import { METERED, scrape } from '../../../support/telemetry.js';
import { until } from '../../../support/until.js';

const path = (name) => fileURLToPath(new URL(`../../../../${name}`, import.meta.url));
const stack = useStack({ propagation: false });
const WAVES = [
  { name: 'canary', clusterSelector: { matchLabels: { name: 'canary' } } },
  { name: 'rest', approval: true },
];
let watcher;

const get = (name) => stack.hub.get(`${BUNDLES}/${name}`);
const release = (name, version, spec) =>
  stack.hub.apply(`${BUNDLES}/${name}`, fleetBundle(name, [configMap('app', name, { version })], spec));
const shows = (name, fields) => until(async () => expect((await get(name)).status).toMatchObject(fields));
const holds = (name, type, reason) =>
  shows(name, { conditions: expect.arrayContaining([expect.objectContaining({ type, status: 'True', reason })]) });
const waitForReady = async (name) =>
  (await stack.kubectl('wait', '--for=condition=Ready', `fleetbundle/${name}`, '--timeout=0s')).code;
const eventsOf = async (name) =>
  (await stack.hub.get(`/api/v1/namespaces/default/events?fieldSelector=involvedObject.name=${name}`)).items.sort(
    (a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion,
  );
const digestsOf = async (name) =>
  (await stack.hub.get(REVISIONS)).items.filter(({ spec }) => spec.bundle === name).map(({ spec }) => spec.digest);

/** The member reports the bundle's newest revision, and no other bundle. */
async function report(member, name, phase) {
  const { metadata, status } = await get(name);
  const { revision, digest } = status.history.at(-1);
  const entry = { name, uid: metadata.uid, revision, digest, phase, since: new Date().toISOString() };
  await stack.hub.patch(`${MEMBERS}/${member}/status`, { status: { bundles: [entry] } });
}

beforeAll(async () => {
  const ready = {
    type: 'Ready',
    status: 'True',
    reason: 'Test',
    message: '',
    lastTransitionTime: '2020-01-01T00:00:00Z',
  };
  for (const name of ['canary', 'other']) {
    await declareMember(stack, name, undefined, { name });
    await stack.hub.patch(`${MEMBERS}/${name}/status`, { status: { conditions: [ready] } });
  }
  watcher = stack.role(['watcher'], METERED);
});

test('a new bundle is not ready for kubectl or kstatus before its first run', async () => {
  const { status, metadata } = await release('shop', '1', { rollout: { waves: WAVES } });
  expect(status.observedGeneration).toBeLessThan(metadata.generation);
  expect(await waitForReady('shop')).toBe(1);
});

test('the example approves a wave when its check passes, and each step is announced', async () => {
  const heard = [];
  stack.nats.subscribe('clusterbus.events.fleetbundle._.shop.*', {
    callback: (_, message) =>
      heard.push(
        message
          .json()
          .data.status?.waves?.map(({ phase }) => phase)
          .join(),
      ),
  });
  await stack.nats.flush();
  await stack.hub.post(configMaps('default'), { metadata: { name: 'change-freeze' } });
  await stack.hub.patch(`${BUNDLES}/shop`, { metadata: { labels: { 'approved-by': 'calendar' } } });
  stack.role(['worker', path('test/fixtures/rollout-alone.js'), path('examples/functions/approve-waves.ts')]);

  await shows('shop', { phase: 'Progressing', progressing: 1, waiting: 1 });
  await report('canary', 'shop', 'Healthy');
  await holds('shop', 'Reconciling', 'AwaitingApproval');
  await until(async () =>
    (await stack.cli(['explain', 'fleetbundle/shop'])).stdout.includes('end of the change freeze'),
  );
  await until(async () => (await scrape(watcher))['clusterbus_rollout_wait_seconds{reason="AwaitingApproval"}'] > 0);
  expect((await get('shop')).status.phase).toBe('AwaitingApproval');

  await stack.hub.delete(configMaps('default', 'change-freeze'));
  await shows('shop', { phase: 'Progressing', healthy: 1, progressing: 1 });
  await report('other', 'shop', 'Healthy');
  await holds('shop', 'Ready', 'Complete');
  await until(() =>
    expect([...new Set(heard.filter(Boolean))]).toEqual([
      'Progressing,Pending',
      'Passed,AwaitingApproval',
      'Passed,Progressing',
      'Passed,Passed',
    ]),
  );
  await until(async () =>
    expect((await eventsOf('shop')).map(({ reason }) => reason).filter((reason) => reason !== 'Approved')).toEqual([
      ...['RevisionStarted', 'WaveStarted', 'WavePassed', 'AwaitingApproval'],
      ...['WaveStarted', 'WavePassed', 'Complete'],
    ]),
  );
});

test('kubectl wait does not take the Ready of an earlier generation', async () => {
  expect(await waitForReady('shop')).toBe(0);
  await stack.cli(['pause', 'bundles-rollout']);
  await until(async () => (await scrape(watcher))['clusterbus_function_paused{function="bundles-rollout"}'] === 1);
  await release('shop', '2', { rollout: { waves: WAVES } });
  expect(await waitForReady('shop')).toBe(1);
  await stack.cli(['resume', 'bundles-rollout']);
  await shows('shop', { revision: 2, stableRevision: 1, healthy: 0 });
  expect(await waitForReady('shop')).toBe(1);
});

test('a halt shows in kubectl get and in the metrics', async () => {
  await report('canary', 'shop', 'Failed');
  await holds('shop', 'Stalled', 'Halted');
  expect((await stack.kubectl('get', 'fleetbundle', 'shop')).stdout).toMatch(/shop +2 +1 +Halted +False +2 +0 +1 +0/);
  await until(
    async () => (await scrape(watcher))['clusterbus_fleet_bundles{condition="Stalled",reason="Halted"}'] === 1,
  );
});

test('an undo to a revision that the history lacks is refused, and removed', async () => {
  await stack.hub.patch(`${BUNDLES}/shop`, { metadata: { annotations: { 'clusterbus.io/undo': '7/2' } } });
  await until(async () => !(await get('shop')).metadata.annotations['clusterbus.io/undo']);
  expect((await eventsOf('shop')).at(-1)).toMatchObject({
    reason: 'UndoRefused',
    message: expect.stringContaining('7'),
  });
  expect((await get('shop')).status.revision).toBe(2);
});

test('a template whose content is missing makes no revision, until the content comes', async () => {
  const content = await writeBundleContent([configMap('app', 'packed')]);
  await release('shop', '3', { manifests: [{ content: content.metadata.name }] });
  await holds('shop', 'Stalled', 'ContentMissing');
  expect((await get('shop')).status.revision).toBe(2);
  expect(await digestsOf('shop')).toHaveLength(2);
  await stack.hub.post(CONTENTS, content);
  await shows('shop', { revision: 3, phase: 'Progressing' });
});

test('a BundleRevision is put back, and goes once neither the history nor a member needs it', async () => {
  const digests = [];
  for (let revision = 1; revision <= 12; revision++) {
    await release('cart', String(revision));
    await shows('cart', { revision });
    digests.push((await get('cart')).status.history.at(-1).digest);
    if (revision === 1) await report('other', 'cart', 'Progressing');
  }
  await stack.hub.delete(`${REVISIONS}/cart-${digests.at(-1)}`);
  await until(async () => expect((await digestsOf('cart')).sort()).toEqual(digests.toSpliced(1, 1).sort()));
});

test('a bundle that is made anew begins at revision 1, whatever its predecessor has left', async () => {
  await stack.servers.controllerManager.stop();
  await stack.hub.delete(`${BUNDLES}/cart`);
  const { metadata } = await release('cart', 'anew');
  await shows('cart', { revision: 1, history: [{ revision: 1 }] });
  expect((await stack.hub.get(`${ROLLOUTS}/cart`)).metadata.ownerReferences).toMatchObject([{ uid: metadata.uid }]);
  await stack.servers.controllerManager.start();
});

test('the longest duration that the hub accepts works, and a timeout of zero is refused', async () => {
  const long = `${'9'.repeat(31)}d`;
  await release('slow', '1', { rollout: { timeout: long, waves: [{ name: 'all', soak: long }] } });
  await shows('slow', { progressing: 2 });
  for (const member of ['canary', 'other']) await report(member, 'slow', 'Healthy');
  await holds('slow', 'Reconciling', 'Soaking');
  await expect(release('slow', '1', { rollout: { timeout: '0m0s' } })).rejects.toThrow('give a duration such as 10m');
});
