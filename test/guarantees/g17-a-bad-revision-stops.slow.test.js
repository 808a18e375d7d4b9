import { BUNDLES, configMap, REVISIONS, ROLLOUTS, useBundles } from '../support/bundles.js';
import { configMaps } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { MEMBERS } from '../support/tasks.js';
import { until } from '../support/until.js';

const stack = useStack({ propagation: false, env: { CLUSTERBUS_LEASE: '3s' } });
const fleet = useBundles(stack, { pushed: ['canary', 'east', 'west'] });

const CANARY = { name: 'canary', clusterSelector: { matchLabels: { name: 'canary' } } };
/** The member judges the ConfigMap by its version: `bad` has failed, and `stuck` never becomes healthy. */
const rules = [
  {
    target: { kind: 'ConfigMap' },
    healthy: "self.data.version.startsWith('good')",
    failed: "self.data.version.startsWith('bad')",
  },
];

/** A bundle of one ConfigMap in a namespace of its name, and what can be asked about it. */
function addOn(name, rollout) {
  const path = configMaps(name, 'app');
  const status = async () => (await fleet.get(name)).status;
  return {
    release: (version, more) =>
      fleet.apply(name, [configMap(name, 'app', { version })], { rules, rollout: { ...rollout, ...more } }),
    annotate: (annotations) => stack.hub.patch(`${BUNDLES}/${name}`, { metadata: { annotations } }),
    status,
    shows: (fields) => until(async () => expect(await status()).toMatchObject(fields)),
    /** The version on canary, east and west. */
    versions: () => fleet.each(async ({ api }) => (await api.get(path))?.data.version),
    /** These change with any write, so a member that had a version only for a moment shows too. */
    writes: () => fleet.each(async ({ api }) => (await api.get(path))?.metadata.resourceVersion),
  };
}

const waitForReady = async (name, timeout) =>
  (await stack.kubectl('wait', '--for=condition=Ready', `fleetbundle/${name}`, `--timeout=${timeout}`)).code;

describe('G17: with Rollback', () => {
  const app = addOn('shop', { waves: [CANARY, { name: 'rest', approval: true }], onFailure: 'Rollback' });
  const approval = async () => (await app.status()).waves[1].approval;
  let firstApproval;

  test('a revision goes wave by wave, and waits for its approval', async () => {
    await app.release('good-1');
    await app.shows({ revision: 1, phase: 'AwaitingApproval', healthy: 1, waiting: 2 });
    expect(await app.versions()).toEqual(['good-1', undefined, undefined]);
    firstApproval = await approval();
    await app.annotate({ 'clusterbus.io/approve': firstApproval });
    expect(await waitForReady('shop', '30s')).toBe(0);
    expect(await app.versions()).toEqual(['good-1', 'good-1', 'good-1']);
    expect(await app.status()).toMatchObject({ stableRevision: 1, phase: 'Complete', healthy: 3 });
  });

  test('a bad revision reaches only the canary, although it is approved, and is taken back', async () => {
    const [, ...others] = await app.writes();
    await app.release('bad-2', { paused: true });
    await app.shows({ revision: 2, phase: 'Paused', waiting: 3 });
    await app.annotate({ 'clusterbus.io/approve': await approval() });
    await app.release('bad-2');
    await app.shows({ revision: 2, stableRevision: 1, phase: 'RolledBack', healthy: 3 });
    expect(await app.versions()).toEqual(['good-1', 'good-1', 'good-1']);
    expect((await app.writes()).slice(1)).toEqual(others);
    expect((await app.status()).history.at(-1).message).toContain('default/canary');
    expect(await waitForReady('shop', '0s')).toBe(1);
  });

  test('a lost BundleRollout is rebuilt, and the revision stays rolled back', async () => {
    const before = await app.writes();
    await stack.hub.delete(`${ROLLOUTS}/shop`);
    await until(async () =>
      expect((await stack.hub.get(`${ROLLOUTS}/shop`)).spec).toMatchObject({
        current: { revision: 2 },
        stable: { revision: 1 },
        failure: { rollback: true },
      }),
    );
    await fleet.shows('shop', { revision: 1, phase: 'Healthy' });
    await app.shows({ phase: 'RolledBack', healthy: 3 });
    expect(await app.writes()).toEqual(before);
  });

  test("an earlier revision's approval does not fit, and undo brings the stable template back", async () => {
    await app.annotate({ 'clusterbus.io/approve': firstApproval });
    await app.release('good-3');
    await app.shows({ revision: 3, phase: 'AwaitingApproval' });
    expect(await app.versions()).toEqual(['good-3', 'good-1', 'good-1']);
    await app.annotate({ 'clusterbus.io/undo': '1/3' });
    await app.shows({ revision: 4, healthy: 3 });
    expect(await app.versions()).toEqual(['good-1', 'good-1', 'good-1']);
    await until(async () => !(await fleet.get('shop')).metadata.annotations['clusterbus.io/undo']);
    expect((await stack.hub.get(REVISIONS)).items.filter(({ spec }) => spec.bundle === 'shop')).toHaveLength(3);
  });
});

describe('G17: with Halt', () => {
  const app = addOn('cart', { waves: [{ name: 'all', maxConcurrent: 1 }] });

  test('neither a killed worker nor an emptied bus admits a second member', async () => {
    await app.release('good-1');
    await fleet.ready('cart');
    const [, ...others] = await app.writes();

    await app.release('stuck-2');
    await app.shows({ revision: 2, progressing: 1 });
    await fleet.roles.worker.kill();
    await stack.emptyBus();
    fleet.start('worker');
    await until(async () => expect(await fleet.entry('canary', 'cart')).toMatchObject({ revision: 2 }));
    // An entry also names a revision whose task is late.
    await until(async () => (await app.versions())[0] === 'stuck-2');
    // The shorter timeout has passed, since it counts from the admission.
    await app.release('stuck-2', { timeout: '2s' });
    await app.shows({ phase: 'Halted', failed: 1, waiting: 2, failures: [{ cluster: 'default/canary' }] });
    expect(await app.versions()).toEqual(['stuck-2', 'good-1', 'good-1']);
    expect((await app.writes()).slice(1)).toEqual(others);
  });

  test('a new revision supersedes it, and passes a paused member, which then catches up', async () => {
    const pause = (paused) => stack.hub.patch(`${MEMBERS}/east`, { spec: { paused } });
    await pause(true);
    await app.release('good-3');
    await app.shows({ revision: 3, phase: 'Complete', healthy: 2, offline: 1 });
    expect(await app.versions()).toEqual(['good-3', 'good-1', 'good-3']);
    await pause(false);
    await app.shows({ healthy: 3 });
    expect(await app.versions()).toEqual(['good-3', 'good-3', 'good-3']);
  });
});
