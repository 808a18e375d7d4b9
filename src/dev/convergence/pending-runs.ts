// Finds the runs that are still to come. An empty work queue proves nothing, because a change takes a moment to become
// work. So this compares the hub with the run records, as the watcher does.
import { MemberCluster } from '../../api/member-cluster.js';
import { pruningIn } from '../../delivery/sender/pruning-state.js';
import { isBatchOf } from '../../model/batch.js';
import { isCleanedUp } from '../../model/decide.js';
import { fingerprint, mappedFingerprint, outsideFilter } from '../../model/fingerprint.js';
import { finalizerOf, FUNCTION_LABEL, holderOf, ownerKeyOf, ownersOf } from '../../model/owner-labels.js';
import { ANSWERS, type Dependency, jobKey, OWN_KIND, runRequestSubject } from '../../model/record.js';
import { fromNameTokens, kindToken, toNameTokens } from '../../model/subjects.js';
import { summarize } from '../../model/summary.js';
import { sameVersion, versionOf } from '../../model/version.js';
import { kindOfId } from '../../platform/kube/kind-name.js';
import type { KubeObject, NamespacedName } from '../../platform/kube/object.js';
import { selects } from '../../platform/kube/selector.js';
import { named } from '../../platform/text/phrases.js';
import { toListing } from '../../runtime/context/shared-lists.js';
import { clusterScopedFault, passes } from '../../sdk/filter.js';
import type { DeclaredFunction } from '../processes/launch-plan.js';
import type { Pending } from './converge.js';
import type { Snapshot } from './snapshot.js';

/** A requeue for longer than this counts as a timer, such as one that renews credentials, and not as pending work. */
const SHORT_WAIT = 60_000;

type Reason = Omit<Pending, 'what'>;

const busy = (why: string): Reason => ({ why, state: 'busy' });

/** Why something that the last run read calls for another run, if it does. */
async function dependencyChange(dependency: Dependency, snapshot: Snapshot): Promise<Reason | undefined> {
  const { kind, namespace, name, selector, ignoreStatus, role, seen } = dependency;
  const isDependency = ({ metadata }: KubeObject): boolean =>
    (namespace ?? metadata.namespace) === metadata.namespace && (name ?? metadata.name) === metadata.name;
  if (kind === ANSWERS) {
    const member = (await snapshot.list<MemberCluster>(MemberCluster)).find(isDependency);
    return member?.spec.paused === false ? { why: `${name ?? ''} has not answered`, state: 'blocked' } : undefined;
  }
  if (kind.startsWith('@') || role === 'pruned') return undefined;
  const items = (await snapshot.list(kindOfId(kind))).filter(
    (item) => isDependency(item) && (!selector || selects(selector, item.metadata.labels)),
  );
  const version = name === undefined ? toListing(items, ignoreStatus).version : versionOf(items[0]?.metadata);
  if (sameVersion(version, seen) || (items.length === 0 && seen.type === 'unserved')) return undefined;
  // A finalizer from another object's `ctx.hold` changes the dependency's version, but causes no run.
  const held = items.some(({ metadata }) => metadata.finalizers?.some(holderOf));
  return { why: `${named(kind, { namespace, name: name ?? '*' })} has changed`, state: held ? 'unsure' : 'busy' };
}

/**
 * Why a function is not done with an object, if it is not. `seen` is the fingerprint that a current run would record.
 */
async function reasonFor(
  { name: fn, spec }: DeclaredFunction,
  job: { routeKey: string; namespacedName: NamespacedName; seen: string },
  snapshot: Snapshot,
): Promise<Reason | undefined> {
  const nameTokens = toNameTokens(job.namespacedName);
  const stored = snapshot.records.get(jobKey({ fn, routeKey: job.routeKey, nameTokens }));
  if (!stored) {
    const failed = snapshot.jobs.find(
      (each) => each.job.fn === fn && each.record?.failures && isBatchOf(each.job, nameTokens),
    );
    return failed ? { why: failed.record?.message ?? 'it failed', state: 'failing' } : busy('it has not run yet');
  }
  const { record, leaseDuration } = stored;
  const asked =
    job.routeKey === OWN_KIND ? (snapshot.state.get(runRequestSubject(fn, job.namespacedName))?.seq ?? 0) : 0;
  const current = record.version === spec.version && record.seen === job.seen && record.began >= asked;
  if (!current || record.outcome === 'interrupted') return busy('it has not run yet');
  const changes = await Promise.all(record.dependencies.map((each) => dependencyChange(each, snapshot)));
  const change = changes.find((each) => each?.state === 'busy');
  if (change) return change;
  // A retry that is under way does not count as progress.
  if (record.outcome === 'failed' || record.outcome === 'refused')
    return { why: record.message ?? 'it failed', state: 'failing' };
  if (leaseDuration > 0) return busy('it is still running');
  if (record.followUp) return busy('its last run changed what it had listed');
  if (record.wait === 0) return busy('its next run is due');
  if (record.outcome === 'requeued' && (record.wait ?? 0) <= SHORT_WAIT)
    return busy(`requeued: ${record.message ?? ''}`);
  const pruning = pruningIn(record.deliveries).find(([, state]) => state.busy)?.[1].busy;
  if (pruning) return { why: `pruning: ${pruning}`, state: 'blocked' };
  return changes.find((each) => each?.state === 'blocked') ?? changes.find(Boolean);
}

/** Whether the function has yet to clean up after an object that is outside its filter. */
async function needsCleanup(
  { name: fn, spec }: DeclaredFunction,
  { metadata }: KubeObject,
  snapshot: Snapshot,
): Promise<boolean> {
  if (spec.batch) return false;
  if (metadata.finalizers?.includes(finalizerOf(fn))) return true;
  const stored = snapshot.records.get(jobKey({ fn, routeKey: OWN_KIND, nameTokens: toNameTokens(metadata) }));
  if (stored) return !isCleanedUp(stored.record);
  const ownerKey = ownerKeyOf(fn, metadata);
  const children = (await Promise.all(spec.owns.map((kind) => snapshot.list(kind)))).flat();
  return children.some(
    (child) =>
      !child.metadata.deletionTimestamp &&
      ownersOf(child).some(({ key, role }) => key === ownerKey && role === 'child'),
  );
}

/** The runs of a function that are still to come. If a garbage collector runs, orphaned children count as well. */
export async function pendingRuns(
  fn: DeclaredFunction,
  snapshot: Snapshot,
  hasGarbageCollector: boolean,
): Promise<Pending[]> {
  const { name, spec } = fn;
  // The registration's `Watching` condition says the same, but the watcher may write it after the wait has ended.
  if (spec.filter?.namespaces && (await snapshot.isClusterScoped(spec.on)))
    return [{ what: name, why: clusterScopedFault(spec.on.kind), state: 'failing' }];
  const pending: Pending[] = [];
  const add = (kind: string, namespacedName: NamespacedName, reason: Reason | undefined): void => {
    if (reason) pending.push({ what: `${name} on ${named(kind, namespacedName)}`, ...reason });
  };
  const objects = await snapshot.list(spec.on);
  for (const object of objects) {
    const { metadata } = object;
    if (metadata.deletionTimestamp && !metadata.finalizers?.includes(finalizerOf(name))) continue;
    const inside = passes(spec.filter, metadata);
    if (!inside && !(await needsCleanup(fn, object, snapshot))) continue;
    const taken = fingerprint(summarize(object, true), spec);
    const seen = inside ? taken : outsideFilter(taken);
    add(object.kind, metadata, await reasonFor(fn, { routeKey: OWN_KIND, namespacedName: metadata, seen }, snapshot));
  }
  for (const kind of spec.watches.filter(({ mapped }) => mapped)) {
    const [routeKey, watched] = [kindToken(kind), await snapshot.list(kind)];
    for (const { metadata } of watched)
      add(
        kind.kind,
        metadata,
        await reasonFor(fn, { routeKey, namespacedName: metadata, seen: mappedFingerprint(metadata) }, snapshot),
      );
    const live = new Set(watched.map(({ metadata }) => toNameTokens(metadata)));
    for (const { job, record } of snapshot.jobs) {
      if (job.fn === name && job.routeKey === routeKey && !live.has(job.nameTokens) && record?.targets?.length)
        add(kind.kind, fromNameTokens(job.nameTokens), busy('it has gone'));
    }
  }
  const owners = new Set(objects.map(({ metadata }) => metadata.uid));
  for (const kind of hasGarbageCollector ? spec.owns : []) {
    for (const { metadata } of await snapshot.list(kind)) {
      const { labels, ownerReferences: [owner, other] = [], deletionTimestamp } = metadata;
      if (labels?.[FUNCTION_LABEL] === name && owner && !other && !owners.has(owner.uid) && !deletionTimestamp)
        add(kind.kind, metadata, busy('its owner is gone, and it has not been collected'));
    }
  }
  return pending;
}
