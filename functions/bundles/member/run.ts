// The run for one member: read, plan, confirm, send, report. All the I/O of this folder is here and in catalog.ts.
import { isDeepStrictEqual } from 'node:util';
import {
  ApiError,
  type Context,
  type Delivery,
  MemberCluster,
  type Outcome,
  type Reference,
  requeue,
  skip,
} from 'clusterbus';
import { identityOf } from '../render/kinds.js';
import { selectsMember } from '../rollout/target.js';
import { entriesAfterFailure, entriesInAbsence } from './absence.js';
import { listBundles, readCatalog } from './catalog.js';
import { moves } from './course.js';
import { type Deletions, deletionsOf } from './deletions.js';
import { BUNDLES_READY, bundlesReadyOf, conditionOf, type Entry, entryOf, runFailureOf, whyAway } from './entries.js';
import { holdingsOf } from './holdings.js';
import { compacted, type Memory } from './memory.js';
import { type Plan, planOf } from './plan.js';
import { leavingOf } from './removal.js';
import { deletionsGroupOf, reportOf } from './report.js';
import { shipmentOf } from './shipment.js';
import { RELEASE, tokensOf, type Verdict } from './verdict.js';

type Ctx = Context<MemberCluster>;

/** A member's executor reports again soon after the bus was emptied. The status stands for this long meanwhile. */
const REPORT_PATIENCE = 30_000;

export async function runFor(cluster: MemberCluster, ctx: Ctx): Promise<Outcome | undefined> {
  try {
    return await deliver(cluster, ctx);
  } catch (error) {
    // One failure may pass, and shows in the condition. After a second, nobody has seen the member's health for a while.
    if (runFailureOf(cluster)) ctx.status({ bundles: entriesAfterFailure(cluster, Date.now()) });
    throw error;
  }
}

async function deliver(cluster: MemberCluster, ctx: Ctx): Promise<Outcome | undefined> {
  const memory = (ctx.memory ?? {}) as Memory;
  const bundles = await listBundles(ctx);
  const isConcerned = bundles.some((bundle) => selectsMember(bundle, cluster) || leavingOf(bundle, cluster));
  if (!isConcerned && !conditionOf(cluster, BUNDLES_READY) && !memory.bundles) return skip('no FleetBundle selects it');

  const away = whyAway(cluster);
  if (away) {
    // A task that waits may be of a revision that has failed by the time that the member returns, so it is withdrawn.
    if (!memory.idle) await ctx.send(cluster, [], { anyKind: true });
    ctx.remember({ idle: true } satisfies Memory);
    return writeEntries(cluster, ctx, entriesInAbsence(cluster, bundles, { memory, why: away, now: Date.now() }));
  }
  const inventory = await ctx.inventory(cluster);
  if (!inventory) {
    const [now, why] = [Date.now(), 'The member has not reported its inventory.'];
    const { silentSince = now } = memory;
    ctx.remember({ ...memory, silentSince } satisfies Memory);
    if (now < silentSince + REPORT_PATIENCE) return requeue(silentSince + REPORT_PATIENCE - now, why);
    return writeEntries(cluster, ctx, entriesInAbsence(cluster, bundles, { memory, why, now }));
  }

  const facts = { cluster, holdings: holdingsOf(inventory), memory };
  let plan = await planOf({ ...facts, catalog: await readCatalog(ctx, cluster) });
  // The report needs this same time. With a later one, it would ask for no run for deletions that have just settled.
  const now = Date.now();
  let deletions = deletionsOf(plan, now);
  if (deletions ?? isChange(plan)) {
    plan = await planOf({ ...facts, catalog: await readCatalog(ctx, cluster, true) });
    deletions = deletionsOf(plan, now);
    if (deletions && !(await isCurrent(cluster, ctx))) return requeue('200ms', 'the MemberCluster has just changed');
  }
  const delivery = await send(ctx, plan, deletions);

  const { reports, verdicts } = reportOf({ plan, delivery, now });
  const remembered = compacted(new Map(reports.map(({ bundle, memory: each }) => [bundle.metadata.uid, each])));
  ctx.remember({
    bundles: remembered,
    ...(delivery.pending + delivery.failed === 0 && { idle: true }),
  } satisfies Memory);
  for (const { wait } of reports) if (wait !== undefined) ctx.runAgainIn(Math.max(1, wait));
  const outcome = writeEntries(
    cluster,
    ctx,
    reports.flatMap(({ entry }) => entry ?? []),
  );
  if (!inventory.outdated) await dropSpentTokens(plan, verdicts, ctx);
  return outcome;
}

/** Whether the plan starts or ends something on the member. A shared list may lag, so the hub itself must confirm that. */
function isChange({ cluster, courses, leaving, memory }: Plan): boolean {
  const sending = new Set(courses.filter((course) => course.sending).map(({ bundle }) => bundle.metadata.uid));
  const active = cluster.status?.bundles?.filter(
    ({ phase, staysAt }) => !staysAt && ['Progressing', 'Healthy'].includes(phase),
  );
  const before = [...(active ?? []).map(({ uid }) => uid), ...Object.keys(memory.bundles ?? {})];
  const isLeaving = (uid: string): boolean => leaving.some(({ bundle }) => bundle.metadata.uid === uid);
  const begins = courses.some((course) => moves(course) || course.obstacle?.cause === 'NoFinalizer');
  return begins || before.some((uid) => !sending.has(uid) && !isLeaving(uid));
}

/** Deletions rest on the member's labels and tokens, and the run's copy of those may lag too. */
async function isCurrent({ metadata }: MemberCluster, ctx: Ctx): Promise<boolean> {
  const stored = (await ctx.get(MemberCluster, metadata.name))?.metadata;
  if (stored?.uid !== metadata.uid || stored.deletionTimestamp) return false;
  return isDeepStrictEqual([stored.labels, stored.annotations], [metadata.labels, metadata.annotations]);
}

function send(ctx: Ctx, { cluster, courses, claims }: Plan, deletions: Deletions | undefined): Promise<Delivery> {
  const { objects, stage, groups, ...options } = shipmentOf(courses, claims);
  const common = { ...options, anyKind: true, letGo: (item: Reference) => !claims.wanted.has(identityOf(item)) };
  if (!deletions) return ctx.send(cluster, objects, { ...common, stage, groups });
  const notes = new Map(deletions.objects.map(({ item, note }) => [identityOf(item), note]));
  return ctx.send(cluster, objects, {
    ...common,
    remove: { ...deletions, objects: deletions.objects.map(({ item }) => item) },
    stage: (object) => notes.get(identityOf(object))?.stage ?? stage(object),
    groups(object) {
      const note = notes.get(identityOf(object));
      // An object that makes way for a new one of its name is missing from its bundle until then.
      return note ? [deletionsGroupOf(note.bundle), ...groups(object)] : groups(object);
    },
  });
}

/** A member that never had an entry gets no condition either. The outcome keeps the runtime from adding one. */
function writeEntries(cluster: MemberCluster, ctx: Ctx, entries: readonly Entry[]): Outcome | undefined {
  if (entries.length === 0 && !conditionOf(cluster, BUNDLES_READY)) return skip('no FleetBundle has reached it yet');
  const bundles = entries.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  ctx.status({ bundles: bundles.length > 0 ? bundles : undefined, conditions: [bundlesReadyOf(bundles)] });
  return undefined;
}

/** A release token that is used up or wrong is removed, so that it cannot release later deletions. */
async function dropSpentTokens(
  { cluster, courses, holdings }: Plan,
  verdicts: readonly Verdict[],
  ctx: Ctx,
): Promise<void> {
  const { annotations, resourceVersion } = cluster.metadata;
  const tokens = tokensOf(cluster);
  // A hold cannot be judged until its bundle is healthy again, as it may not be at once when the member returns.
  const isUnjudged = courses.some(
    ({ bundle, obstacle }) =>
      !obstacle &&
      entryOf(cluster, bundle)?.heldReason &&
      !verdicts.some((each) => each.bundle === bundle && each.complete),
  );
  const live = tokens.filter(
    (token) =>
      verdicts.some((each) => each.action === 'delete' && each.released && each.token === token) ||
      (isUnjudged && token !== holdings.inventory.released?.token),
  );
  if (annotations?.[RELEASE] === undefined || (live.length > 0 && live.length === tokens.length)) return;
  try {
    await ctx.patch(cluster, { metadata: { resourceVersion, annotations: { [RELEASE]: live.join() || null } } });
  } catch (error) {
    // The annotation may have a new token by now.
    if (error instanceof ApiError && error.code === 409) return ctx.runAgainIn('200ms');
    throw error;
  }
  const isRefused = tokens.some((token) => !live.includes(token) && token !== holdings.inventory.released?.token);
  if (isRefused && verdicts.some(({ action }) => action === 'hold'))
    await ctx.event('Warning', 'ReleaseRefused', 'The token does not name what is held now, so it released nothing.');
}
