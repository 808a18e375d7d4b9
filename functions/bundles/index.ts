// The `bundles` function gives each member the revision of each FleetBundle that its rollout has decided on.
//
// member/ is the run for one member, and member/run.ts the place to start. render/ turns a template into a member's
// objects, rollout/ decides which members get a new revision when, and collector/ deletes unused BundleContents.
import {
  BundleContent,
  BundleRevision,
  BundleRollout,
  defineFunction,
  FleetBundle,
  MemberCluster,
  Namespace,
} from 'clusterbus';
import { collector } from './collector/index.js';
import { BUNDLES_READY } from './member/entries.js';
import { runFor } from './member/run.js';
import { companions as rolloutCompanions } from './rollout/index.js';

export { preview } from './preview.js';
export const companions = [...rolloutCompanions, collector()];

export default defineFunction({
  name: 'bundles',
  on: MemberCluster,
  // A patch may depend on the member's version.
  statusChanges: ['Ready', 'status.version'],
  watches: [FleetBundle, BundleRollout, BundleRevision, BundleContent],
  // The other kinds are those that the BundleRevisions name.
  sends: [Namespace],
  permissions: [{ apiGroups: ['clusterbus.io'], resources: ['memberclusters'], verbs: ['patch'] }],
  condition: BUNDLES_READY,
  batch: true,
  reconcile: runFor,
});
