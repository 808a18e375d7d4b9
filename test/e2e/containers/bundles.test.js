// Bundles on two members that each have a real node. The hub, the roles and the agent are processes of this machine.
import { setTimeout as sleep } from 'node:timers/promises';
import { behind, hubVersions, packAndApply, writesTo } from '../../support/add-ons.js';
import { useBundles } from '../../support/bundles.js';
import { knativeManifests, loadKnative } from '../../support/containers/knative.js';
import { SANDBOX_IMAGE } from '../../support/containers/node.js';
import { USES_OWN_ENGINE } from '../../support/containers/requirements.js';
import { useClusters } from '../../support/containers/use-clusters.js';
import { COLD } from '../../support/containers/use-engine.js';
import { useProject } from '../../support/project.js';
import { useStack } from '../../support/stack.js';
import { patiently, podsOf, rolledOut } from './workloads.js';

const LONG = 600_000;
/** Longer than the periods of Kubernetes' autoscaler, and of clusterbus's own looks at a member. */
const AT_REST = 45_000;
const WRONG_IMAGE = 'dev.local/no-such-image:1';

const text = expect.stringContaining;

// It reaches each cluster through that cluster's host.
(USES_OWN_ENGINE ? describe.skip : describe)('on real nodes', () => {
  const lab = useClusters({ pushed: { nodes: 1 }, dialled: { nodes: 1 } });
  const project = useProject();
  const stack = useStack({ ownHub: true, propagation: false });
  const fleet = useBundles(stack, {
    dialled: ['dialled'],
    startMember: async (name) => behind(await lab.clusters[name].proxy(), { api: lab.clusters[name].api }),
  });

  const hasStatus = (name, fields) =>
    patiently(async () => {
      const { metadata, status } = await fleet.get(name);
      expect(status).toMatchObject({ observedGeneration: metadata.generation, ...fields });
      return status;
    });

  test.concurrent.each([
    ['pushed', 'dialled'],
    ['dialled', 'pushed'],
  ])(
    'G17: a wrong image reaches only the canary (%s), which is rolled back and is healthy again',
    async (canary, other) => {
      const name = `canary-${canary}`;
      const waves = [{ name: 'canary', clusterSelector: { matchLabels: { name: canary } } }, { name: 'rest' }];
      const apply = (image, timeout) =>
        fleet.apply(name, [sleeper(name, image)], { rollout: { waves, timeout, onFailure: 'Rollback' } });
      const podsOn = (member) => podsOf(lab.clusters[member].api, name);
      const uidsOn = async (member) => (await podsOn(member)).map(({ metadata }) => metadata.uid);

      await apply(SANDBOX_IMAGE, '4m');
      await hasStatus(name, { phase: 'Complete', stableRevision: 1, healthy: 2 });
      const [replaced, untouched] = [await uidsOn(canary), await uidsOn(other)];

      await apply(WRONG_IMAGE, '45s');
      const { history } = await hasStatus(name, { phase: 'RolledBack', revision: 2, stableRevision: 1, healthy: 2 });
      expect(history.at(-1)).toMatchObject({ outcome: 'RolledBack', message: text(WRONG_IMAGE) });
      expect(await fleet.entry(canary, name)).toMatchObject({ revision: 1, phase: 'Healthy' });
      expect(await podsOn(canary)).toMatchObject([
        { status: { containerStatuses: [{ ready: true }] }, spec: { containers: [{ image: SANDBOX_IMAGE }] } },
      ]);
      expect(await uidsOn(canary)).not.toEqual(replaced);
      expect(await uidsOn(other)).toEqual(untouched);
      const { requests } = fleet.members.find((each) => each.name === other);
      expect(requests.filter(({ path, body }) => path.includes(name) && body.includes(WRONG_IMAGE))).toEqual([]);
    },
    LONG,
  );

  describe('Knative Serving', () => {
    const manifests = [{ file: 'crds.yaml' }, { file: 'core.json' }];
    const apply = (spec) =>
      packAndApply(stack, project, 'knative', { manifests, onRemoval: 'Delete', pruneLimit: 100, ...spec });
    const wrongImageFor = (name) => ({
      target: { kind: 'Deployment', name },
      patch: [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: WRONG_IMAGE }],
    });
    const blames = (deployment, revision) =>
      fleet.each(({ name }) =>
        patiently(async () =>
          expect(await fleet.entry(name, 'knative')).toMatchObject({
            revision,
            phase: expect.stringMatching(/Progressing|Failed/),
            message: expect.stringMatching(`knative-serving/${deployment}: .*cannot pull the image ${WRONG_IMAGE}`),
          }),
        ),
      );

    beforeAll(async () => {
      const { crds, objects } = await knativeManifests();
      project.write({ 'crds.yaml': crds, 'core.json': { apiVersion: 'v1', kind: 'List', items: objects } });
      await loadKnative(lab.engine, Object.values(lab.clusters));
    }, COLD);

    test(
      'goes from nothing to healthy by one bundle with no rule',
      async () => {
        await apply();
        await hasStatus('knative', { phase: 'Complete', stableRevision: 1, healthy: 2 });
        await fleet.each(async ({ api }) => {
          const pods = await podsOf(api, 'knative-serving');
          expect(pods.map(({ status }) => status.containerStatuses[0].ready)).toEqual([true, true, true, true]);
          // Only Knative's webhook fills in a default such as this, so it has its certificate and its rules.
          const { spec } = await api.post('/apis/serving.knative.dev/v1/namespaces/default/services?dryRun=All', {
            apiVersion: 'serving.knative.dev/v1',
            kind: 'Service',
            metadata: { name: 'hello' },
            spec: { template: { spec: { containers: [{ image: 'dev.local/hello:1' }] } } },
          });
          expect(spec.traffic).toEqual([{ latestRevision: true, percent: 100 }]);
        });
      },
      LONG,
    );

    test(
      'G6: then causes no writes',
      async () => {
        await fleet.each(({ api }) => rolledOut(api, 'knative-serving'));
        const [versions, skipped] = [await hubVersions(stack), fleet.members.map(({ requests }) => requests.length)];
        await sleep(AT_REST);
        expect(fleet.members.map((member, index) => writesTo(member, skipped[index]))).toEqual([[], []]);
        expect(await hubVersions(stack)).toEqual(versions);
      },
      LONG,
    );

    test(
      'is unhealthy with a wrong image, and says why',
      async () => {
        await apply({ rules: [wrongImageFor('controller')] });
        await blames('controller', 2);
        await fleet.is('BundlesReady', { status: 'False' });
        await hasStatus('knative', { revision: 2, stableRevision: 1, healthy: 0 });
      },
      LONG,
    );

    test(
      'is removed, and installed anew with a wrong image for its webhook, names that before the refusals',
      async () => {
        await fleet.delete('knative');
        await patiently(async () => !(await fleet.get('knative')));
        await fleet.each(({ api }) => patiently(async () => expect(await podsOf(api, 'knative-serving')).toEqual([])));
        await apply({ rules: [wrongImageFor('webhook')], rollout: { timeout: '1m' } });
        await blames('webhook', 1);
      },
      LONG,
    );
  });
});

/** Its old pod ends before the new one starts, so a wrong image really takes it down. */
function sleeper(name, image) {
  const labels = { app: name };
  const pod = { terminationGracePeriodSeconds: 1, containers: [{ name: 'main', image }] };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: name },
    spec: {
      strategy: { type: 'Recreate' },
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: pod },
    },
  };
}
