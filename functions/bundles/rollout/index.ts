// The `bundles-rollout` function decides which members may have a FleetBundle's newest revision, and reports on it.
//
// Read this file first: it is one run. decide.ts is the decision, from a census (census.ts) of where each member stands
// (members.ts). The decision is stored in a BundleRollout, and only then does target.ts let a member act on it.
import {
  BundleContent,
  BundleRevision,
  BundleRollout,
  type Context,
  defineFunction,
  FleetBundle,
  MemberCluster,
  requeue,
} from 'clusterbus';
import { deletesOnRemoval } from '../member/removal.js';
import { isLive } from './census.js';
import { conditionsOf, heldOf, type Verdict, verdictOf } from './conditions.js';
import { decide } from './decide.js';
import { awaitRemoval } from './finalize.js';
import { gatherChanges, rememberCount } from './pacing.js';
import { policyDigest } from './policy.js';
import { digestOf, revisionName, type Situation } from './record.js';
import { reportOf } from './report.js';
import { recordFromStatus, requestOf, UNDO } from './revisions.js';
import { stepsBetween } from './steps.js';
import {
  listMembers,
  neededDigests,
  openRollout,
  storedDigests,
  storeRecord,
  storeTemplate,
  unlessChanged,
} from './store.js';

export { waveOf, wavesOf } from './policy.js';
export { digestOf as templateDigest, type Revision, revisionName } from './record.js';
export { matchesMember, selectsMember, type Target, targetOf } from './target.js';

export const bundlesRollout = defineFunction({
  name: 'bundles-rollout',
  on: FleetBundle,
  owns: [BundleRollout, BundleRevision],
  watches: [MemberCluster, BundleRollout, BundleRevision, BundleContent],
  permissions: [{ apiGroups: ['clusterbus.io'], resources: ['fleetbundles'], verbs: ['patch'] }],
  condition: 'Ready',
  async reconcile(bundle, ctx) {
    const gathering = gatherChanges(bundle, ctx, 'more changes are gathered before the next count');
    if (gathering) return gathering;

    const rollout = await openRollout(bundle, ctx);
    if (!rollout) return requeue('200ms', 'the BundleRollout of an earlier bundle of this name is being deleted');
    const before = rollout.spec.current ? rollout.spec : recordFromStatus(bundle, policyDigest(bundle));

    const digest = digestOf(bundle.spec.template);
    const stored = await storedDigests(bundle, ctx);
    const undone = digest === before.specDigest && digest !== before.current?.digest;
    const problem = undone ? undefined : await storeTemplate(bundle, ctx);
    if (!undone && !problem) stored.add(digest);

    const began = performance.now();
    const clusters = await listMembers(ctx);
    const took = performance.now() - began;
    const situation = { bundle, record: before, clusters, stored, templateLoads: !problem, now: Date.now() };
    const { record, census, wakeAt } = decide(situation);
    if (record.current && record !== rollout.spec && !(await storeRecord(rollout, record, ctx)))
      return requeue('200ms', 'the BundleRollout has just changed');

    const report = reportOf(bundle, record, census);
    const { held, condition } = heldOf(bundle, clusters.filter(isLive));
    const verdict = obstacleOf({ ...situation, record }, problem) ?? verdictOf({ bundle, record, census, report });
    ctx.status({ ...report, held, conditions: [...conditionsOf(verdict), condition] });
    await ctx.flush();
    for (const { type, reason, message } of stepsBetween(bundle, before, record, census))
      await ctx.event(type, reason, message);

    // `stored` may lag, so a revision that it lacks is kept too.
    for (const needed of neededDigests(bundle, record, clusters))
      ctx.keep(BundleRevision, revisionName(bundle.metadata.name, needed));
    await dropUndo({ ...situation, record }, ctx);
    rememberCount(bundle, ctx, { listed: clusters.length, took, underWay: report.progressing > 0, wakeAt });
    if (wakeAt !== undefined) ctx.runAgainIn(Math.max(1, wakeAt - Date.now()));
    return undefined;
  },
  finalizeIf: deletesOnRemoval,
  finalize: awaitRemoval,
});

export const companions = [bundlesRollout];

/** What keeps the template that is asked for from reaching any member. */
function obstacleOf(
  { record, stored }: Situation,
  problem: { reason: string; message: string } | undefined,
): Verdict | undefined {
  const { current } = record;
  if (problem) {
    const kept = current ? ` Revision ${current.revision} stays the newest.` : '';
    return {
      type: 'Stalled',
      reason: problem.reason,
      message: `The template cannot be loaded: ${problem.message}.${kept}`,
    };
  }
  if (!current || stored.has(current.digest)) return undefined;
  const message = `The BundleRevision of revision ${current.revision} has been deleted. Apply a new template.`;
  return { type: 'Stalled', reason: 'RevisionMissing', message };
}

/** Removes an undo annotation that is carried out or refused, so that it cannot come to fit a later revision. */
async function dropUndo(situation: Situation, ctx: Context<FleetBundle>): Promise<void> {
  const { name, annotations } = situation.bundle.metadata;
  const undo = annotations?.[UNDO];
  if (undo === undefined) return;
  const latest = await ctx.get(FleetBundle, name);
  if (latest?.metadata.annotations?.[UNDO] !== undo) return;
  const request = requestOf(situation);
  // The Event comes first, so that whoever sees the annotation go can find out why.
  if (request && 'refused' in request)
    await ctx.event('Warning', 'UndoRefused', `Nothing was undone: ${request.refused}.`);
  const metadata = { resourceVersion: latest.metadata.resourceVersion, annotations: { [UNDO]: null } };
  if (!(await unlessChanged(ctx.patch(latest, { metadata })))) ctx.runAgainIn('200ms');
}
