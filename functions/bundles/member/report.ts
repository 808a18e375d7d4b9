// What a run that has sent reports: each bundle's entry, what to remember, and when to run again.
import { deletionHolds, type Delivery, type FleetBundle, type MemberCluster } from 'clusterbus';
import { describeObject } from '../render/kinds.js';
import { type Course, moves, type Obstacle } from './course.js';
import { removalWait } from './deletions.js';
import { whyWaiting } from './dependencies.js';
import { changed, type Entry, entryOf, REMOVED } from './entries.js';
import { objectsOf, sameRevision } from './holdings.js';
import type { BundleMemory } from './memory.js';
import { describeProblems, observe } from './observation.js';
import { type Departure, isHealthyIn, judgeDeletions, type Plan } from './plan.js';
import { progressOf } from './progress.js';
import { selectorOf, UNDER_WAY } from './removal.js';
import { itemsOf, RELEASE, type Verdict } from './verdict.js';

/** One bundle's part of the report. */
export interface BundleReport {
  bundle: FleetBundle;
  entry?: Entry;
  memory: BundleMemory;
  /** The milliseconds until the next run, at the latest. */
  wait?: number;
}

interface Run {
  plan: Plan;
  delivery: Delivery;
  now: number;
}

/** A run's own status causes no run, so one whose status clears the way for another bundle asks for the next. */
const AT_ONCE = 1;
const NAMED_HOLDS = 5;

/** The group of a bundle's deletions in `ctx.send`. They have no bearing on its health. */
export const deletionsGroupOf = (bundle: string): string => `${bundle}/deletions`;

const soonest = (a: number | undefined, b: number | undefined): number | undefined =>
  a === undefined || b === undefined ? (a ?? b) : Math.min(a, b);

export function reportOf(run: Run): { reports: BundleReport[]; verdicts: Verdict[] } {
  const { plan, delivery } = run;
  const healthy = new Set<Course>();
  const sent = new Map<Course, BundleReport>();
  for (const course of plan.courses) {
    if (course.obstacle || !course.target) continue;
    const { bundle, target } = course;
    const seen = observe(bundle.metadata.name, delivery, plan.claims.conflicts.get(bundle.metadata.name));
    if (seen.phase === 'Healthy') healthy.add(course);
    const memory = plan.memory.bundles?.[bundle.metadata.uid] ?? {};
    sent.set(course, {
      bundle,
      ...progressOf(seen, { bundle, target, before: entryOf(plan.cluster, bundle), memory, now: run.now }),
    });
  }
  const isHealthy = (bundle: FleetBundle): boolean => [...healthy].some((course) => course.bundle === bundle);
  const verdicts = plan.holdings.inventory.problem ? [] : judgeDeletions(plan, (course) => healthy.has(course));
  const verdictOn = (bundle: FleetBundle): Verdict | undefined => verdicts.find((each) => each.bundle === bundle);

  const staying = plan.courses.map((course): BundleReport => {
    const { bundle, obstacle } = course;
    const report = sent.get(course) ?? obstructed(course, obstacle ?? { cause: 'NoTarget' }, run, isHealthy);
    const message =
      report.entry?.phase === 'Healthy'
        ? (deletionFailure(bundle, run) ?? unlabelledNamespace(bundle, plan))
        : report.entry?.message;
    const entry =
      report.entry &&
      changed(bundle, report.entry, { phase: report.entry.phase, message, selector: selectorOf(bundle) }, run.now);
    // This run found the bundle healthy only after it had sent, so the next one is the first that can prune.
    const mayPruneNow =
      healthy.has(course) &&
      !isHealthyIn(plan.cluster.status?.bundles, course) &&
      verdictOn(bundle)?.action === 'delete';
    return {
      bundle,
      entry,
      memory: { ...report.memory, sent: sentOf(course, run) },
      wait: mayPruneNow ? AT_ONCE : report.wait,
    };
  });
  const gone = plan.leaving.map((each) => departed(each, verdictOn(each.bundle), run));
  const reports = [...staying, ...gone].map((report) => withDeletions(report, verdictOn(report.bundle), run));
  return { reports, verdicts };
}

/** What was sent is remembered until the member's report shows it. */
function sentOf(course: Course, { plan, delivery, now }: Run): BundleMemory['sent'] {
  const { bundle, sending } = course;
  if (!sending) return undefined;
  const { name, uid } = bundle.metadata;
  const { inventory, markers } = plan.holdings;
  const last = plan.memory.bundles?.[uid]?.sent;
  if (moves(course)) return { ...sending.installed, at: now };
  const isShown = sameRevision(markers.get(name)?.installed, sending.installed) && !inventory.outdated;
  return last && !(isShown && !delivery.groups?.get(name)?.pending) ? { ...sending.installed, at: last.at } : undefined;
}

/** For a bundle whose target is not sent. */
function obstructed(
  { bundle, own, target, sending }: Course,
  obstacle: Obstacle,
  { plan, now }: Run,
  isHealthy: (bundle: FleetBundle) => boolean,
): BundleReport {
  const before = entryOf(plan.cluster, bundle);
  const has = { revision: own?.revision, digest: own?.digest };
  const report = (changes: Partial<Entry> & Pick<Entry, 'phase'>, wait?: number): BundleReport => {
    return { bundle, entry: changed(bundle, before, changes, now), memory: {}, wait };
  };

  switch (obstacle.cause) {
    case 'NoTarget': {
      if (!own) return { bundle, memory: {} };
      const message = `It has a revision ${own.revision} that this hub does not know, and is left as it is until a rollout admits it.`;
      // A later release ends the member's own hold. What this hub has forgotten must still not go unnoticed.
      const heldReason = plan.holdings.inventory.hubRestored ? 'HubRestored' : before?.heldReason;
      return report({ ...has, phase: 'Unknown', message, staysAt: undefined, heldReason });
    }
    case 'NoFinalizer':
      return report({
        ...target,
        phase: 'Waiting',
        message: 'It waits for the finalizer of onRemoval: Delete.',
        staysAt: has,
      });
    case 'Dependencies': {
      const message = whyWaiting(bundle, { bundles: plan.catalog.bundles, cluster: plan.cluster }, isHealthy);
      return message
        ? report({ ...target, phase: 'Waiting', message, staysAt: has })
        : { bundle, entry: before, memory: {}, wait: AT_ONCE };
    }
    case 'Unrenderable': {
      const fate = sending ? `It stays at revision ${sending.installed.revision}.` : 'Nothing is changed on it.';
      const message = `Revision ${target?.revision ?? ''} cannot be rendered for this member: ${obstacle.problem.replace(/\.$/, '')}. ${fate}`;
      return report({ ...target, phase: 'Failed', message, staysAt: has });
    }
  }
}

function deletionFailure({ metadata }: FleetBundle, { delivery }: Run): string | undefined {
  const group = delivery.groups?.get(deletionsGroupOf(metadata.name));
  return group?.failed ? `Not deleted: ${describeProblems(group.failures, group.failed)}` : undefined;
}

/** A Namespace that is the member's own will do, but the bundle's labels on it, such as Pod Security's, are missing. */
function unlabelledNamespace({ metadata, spec }: FleetBundle, { claims, holdings }: Plan): string | undefined {
  if (spec.adopt) return undefined;
  for (const [key, { part, definedBy }] of claims.grants) {
    if (!definedBy?.includes(metadata.name) || holdings.objects.get(key)?.item.origin !== 'theirs') continue;
    const { name, labels, annotations } = part.object.metadata;
    if (Object.keys({ ...labels, ...annotations }).length > 0)
      return `Namespace ${name} is the member's own, so the bundle's labels and annotations are not set on it. Set adopt: true to set them.`;
  }
  return undefined;
}

function departed({ bundle, after }: Departure, verdict: Verdict | undefined, run: Run): BundleReport {
  const { plan, delivery, now } = run;
  const { name, uid, deletionTimestamp } = bundle.metadata;
  const { inventory, markers } = plan.holdings;
  const before = entryOf(plan.cluster, bundle);
  const isUntouched = !before && !plan.memory.bundles?.[uid] && objectsOf(plan.holdings, name).length === 0;
  const wait = isUntouched ? 0 : removalWait(plan, { bundle }, now);

  const obstacleOf = (): string | undefined => {
    if (inventory.problem) return `Nothing can be deleted, since ${inventory.problem}.`;
    if (!verdict)
      return `It waits for the removal of ${after.join(', ')}, which ${after.length > 1 ? 'depend' : 'depends'} on it.`;
    if (verdict.action === 'hold') return `Its deletions are held: run "clusterbus release ${name}".`;
    const isLeft = verdict.action === 'delete' || verdict.deferred || markers.has(name);
    const isUnsure = before?.phase !== 'Removed' && (wait > 0 || inventory.outdated === true);
    const isPending = delivery.groups?.has(deletionsGroupOf(name)) ?? false;
    return isLeft || isUnsure || isPending ? (deletionFailure(bundle, run) ?? UNDER_WAY) : undefined;
  };
  const message = obstacleOf();
  if (message)
    return {
      bundle,
      entry: changed(bundle, before, { phase: 'Removing', message }, now),
      memory: {},
      wait: wait || undefined,
    };
  // The finalizer needs the entry as proof.
  const entry = deletionTimestamp ? changed(bundle, before, REMOVED, now) : undefined;
  return { bundle, entry, memory: {}, wait: before?.phase === 'Removed' ? undefined : AT_ONCE };
}

/** Adds the bundle's hold to its entry, and lets its deletions settle. */
function withDeletions(report: BundleReport, verdict: Verdict | undefined, { plan, now }: Run): BundleReport {
  const { bundle, entry } = report;
  const withHold = (hold: Pick<Entry, 'held' | 'heldReason' | 'heldMessage'>): BundleReport => {
    const { held, heldReason, heldMessage } = hold;
    return { ...report, entry: entry && { ...entry, held, heldReason, heldMessage } };
  };
  if (!verdict || verdict.action === 'none') {
    // A hold that cannot be judged now still counts later. So does one that `prune: None` has suspended.
    const isSuspended = bundle.spec.prune === 'None' && hasLeftovers(plan, bundle);
    return withHold({ heldReason: verdict?.complete && !isSuspended ? undefined : entry?.heldReason });
  }
  const count = `${verdict.objects.length} ${verdict.objects.length === 1 ? 'deletion' : 'deletions'}`;
  if (verdict.action === 'hold')
    return withHold({ held: true, heldReason: verdict.reason, heldMessage: holdMessage(count, verdict, plan.cluster) });
  if (verdict.released)
    return withHold({ held: true, heldReason: 'Releasing', heldMessage: 'The deletions are released, and under way.' });
  const { seen, wait } = deletionHolds.settle(
    plan.memory.bundles?.[bundle.metadata.uid]?.deletions,
    verdict.token,
    now,
  );
  return {
    ...withHold({}),
    memory: { ...report.memory, deletions: seen },
    wait: soonest(report.wait, wait || undefined),
  };
}

const hasLeftovers = ({ holdings, claims }: Plan, { metadata }: FleetBundle): boolean =>
  [...holdings.objects].some(([key, { note }]) => note.bundle === metadata.name && !claims.wanted.has(key));

function holdMessage(count: string, verdict: Verdict & { action: 'hold' }, { metadata }: MemberCluster): string {
  const annotate = `kubectl annotate --overwrite -n ${metadata.namespace ?? ''} membercluster ${metadata.name} ${RELEASE}=${verdict.token}`;
  const names = itemsOf(verdict).map(describeObject).sort();
  const more = names.length > NAMED_HOLDS ? ` and ${names.length - NAMED_HOLDS} more` : '';
  return [
    `${count} held, because ${verdict.cause}.`,
    `To see and release them, run "clusterbus release ${verdict.bundle.metadata.name}", or for this member alone "${annotate}".`,
    `Held: ${names.slice(0, NAMED_HOLDS).join(', ')}${more}.`,
  ].join(' ');
}
