import { readEventVersion } from '../../../bus/events.js';
import { leaseDurationOf } from '../../../bus/lease.js';
import { EVENTS_STREAM, STATE_STREAM } from '../../../bus/streams.js';
import { publishWork } from '../../../bus/work-queue.js';
import { decide } from '../../../model/decide.js';
import { isOutsideFilter } from '../../../model/fingerprint.js';
import { OWN_KIND, recordSchema, recordSubject } from '../../../model/record.js';
import { EVENTS, kindToken, toNameTokens } from '../../../model/subjects.js';
import { summarize } from '../../../model/summary.js';
import { messageOf } from '../../../platform/errors.js';
import { kindId, type KindName } from '../../../platform/kube/kind-name.js';
import type { KubeObject } from '../../../platform/kube/object.js';
import { decode } from '../../../platform/text/json.js';
import type { LeaderContext } from '../leader-context.js';
import { versionKey } from '../watches/demand.js';
import { observe, type Route, workFor } from './routes.js';

/**
 * Queues runs for the objects that changed since the last event, while a new watcher is still listing the fleet. So a
 * restart delays a change by the same short time, whatever the fleet's size.
 *
 * Correctness does not depend on it. It may miss changes or stop at any point, because the scheduler then compares
 * everything, and work that is queued twice runs once. `routes` returns the routes that are registered now.
 */
export function warmStart(leader: LeaderContext, routes: () => Iterable<Route>): void {
  const wanted = (): Route[] => [...routes()].filter(isEligible);
  for (const [key, kind] of new Map(wanted().map(({ kind }) => [versionKey(kind), kind]))) {
    resume(leader, kind, () => wanted().filter((route) => versionKey(route.kind) === key)).catch((error: unknown) => {
      if (!leader.signal.aborted) leader.log.debug(`no warm start for ${kindId(kind)}: ${messageOf(error)}`);
    });
  }
}

/** A Secret is never watched whole. A batch, and the version behind a `*`, are the scheduler's to choose. */
const isEligible = ({ routeKey, kind, spec }: Route): boolean =>
  routeKey === OWN_KIND && !spec.paused && !spec.batch && kindId(kind) !== 'Secret' && !kind.apiVersion.endsWith('*');

/** Watches a kind from the resource version of its last event. */
async function resume(leader: LeaderContext, kind: KindName, routes: () => Route[]): Promise<void> {
  const { bus, hub, signal } = leader;
  const last = await bus.last(EVENTS_STREAM, `${EVENTS}.${kindToken(kind)}.>`);
  const from = last && readEventVersion(last)?.version.resourceVersion;
  if (!from) return;
  for await (const changes of hub.watch<KubeObject>(kind, from, { signal })) {
    const latest = new Map<string, KubeObject>();
    for (const { type, object } of changes) {
      if (type === 'BOOKMARK') continue;
      // Cleanup waits for the scheduler, which knows all that the object owns and holds.
      if (type === 'DELETED' || object.metadata.deletionTimestamp) latest.delete(toNameTokens(object.metadata));
      else latest.set(toNameTokens(object.metadata), object);
    }
    await Promise.all(
      routes().flatMap(({ fn }) => [...latest.values()].map((object) => queueIfChanged(leader, fn, object, routes))),
    );
  }
}

async function queueIfChanged(
  leader: LeaderContext,
  fn: string,
  changed: KubeObject,
  routes: () => Route[],
): Promise<void> {
  const { bus, check, settings, signal } = leader;
  const job = { fn, routeKey: OWN_KIND, nameTokens: toNameTokens(changed.metadata) };
  const stored = await bus.last(STATE_STREAM, recordSubject(job));
  // The function may have been paused meanwhile.
  const route = routes().find((each) => each.fn === fn);
  if (!route || signal.aborted || (stored && leaseDurationOf(stored, settings.runLease) > 0)) return;
  const record = stored && decode(recordSchema, stored.data);
  const object = observe(route, job.nameTokens, summarize(changed, true), changed.metadata.resourceVersion);
  // As with a deletion, cleanup waits for the scheduler.
  if (isOutsideFilter(object.fingerprint)) return;
  const { version } = route.spec;
  const decision = decide({ now: 0, recordedAt: 0, version, object, record, observe: () => undefined, owned: [] });
  if (decision.action !== 'run' || record?.seen === object.fingerprint || decision.lane !== 'fresh') return;
  check();
  const work = workFor(route, { revision: stored?.seq ?? 0, record }, object, decision, route.kind);
  await publishWork(bus, job, decision.lane, work);
}
