// Follows docs/guides/install.md with --knative, on a real Knative Serving. Its functions then host a member and a
// broker. The cases mostly wait, so they share one hub and run side by side.
import { useClusters } from '../../support/containers/use-clusters.js';
import { USES_OWN_ENGINE } from '../../support/containers/requirements.js';
import { COLD } from '../../support/containers/use-engine.js';
import { SYSTEM } from './install.js';
import { rollUnderMessages, startWithWrongImage } from './knative/broker.js';
import { NAP_SCALING, reviseAndRollBack, scaleOutAndIn, workFromZero } from './knative/functions.js';
import { hostJoinAndRoll } from './knative/hosted.js';
import { atZero, installWithKnative, prepareHub } from './knative/install.js';
import { podsOf, restarted } from './workloads.js';

const LONG = 600_000;

// It needs hosts of its own, for the ingress, the tenants' etcd and the node that joins.
(USES_OWN_ENGINE ? describe.skip : describe)('on Knative', () => {
  const lab = useClusters({ hub: { nodes: 1 } });
  beforeAll(async () => {
    await prepareHub(lab);
    await installWithKnative(lab, NAP_SCALING);
  }, COLD);

  test.concurrent(
    'calls scale a function to two replicas, and the one that Knative stops finishes its two-minute run',
    () => scaleOutAndIn(lab),
    LONG,
  );

  test.concurrent(
    "a new revision of a user's function runs on every object, and so does its rollback",
    () => reviseAndRollBack(lab),
    LONG,
  );

  test.concurrent(
    "a node joins a hosted member with kubeadm, and its pod keeps the member's API through a roll",
    () => hostJoinAndRoll(lab),
    LONG,
  );

  test.concurrent(
    'a broker says that its image cannot be pulled, starts once that is corrected, and keeps its messages in a roll',
    async () => {
      await startWithWrongImage(lab);
      await rollUnderMessages(lab);
    },
    LONG,
  );

  describe('afterwards', () => {
    test('a function at zero runs when its object changes', () => workFromZero(lab), LONG);

    test(
      'functions without work are at zero, and no pod that is still there has restarted',
      async () => {
        for (const fn of ['capi-import', 'owner-references']) await atZero(lab, fn);
        expect(restarted(await podsOf(lab.clusters.hub.api, SYSTEM))).toEqual([]);
      },
      LONG,
    );
  });
});
