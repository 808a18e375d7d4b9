import { FleetBundle } from '../../api/fleet-bundle.js';
import { FunctionRegistration } from '../../api/registration.js';
import type { StreamState } from '../../bus/topology.js';
import { recordsIn } from '../../model/batch.js';
import { awaitsAnswers } from '../../model/record.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Reading } from '../../platform/telemetry/hooks.js';
import type { Registrations } from '../../runtime/hosting/registrations.js';
import type { Job } from './scheduler/job.js';
import { isSelected } from './scheduler/routes.js';
import type { HubView } from './watches/hub-view.js';

/**
 * The active watcher's gauges. They come from its memory, so a scrape costs no request, and needs no function to run.
 */
export function* watcherGauges(
  view: HubView,
  jobs: Iterable<Job>,
  { all: registrations, heardAt }: Registrations,
  streams: Map<string, StreamState>,
): Generator<Reading> {
  const now = performance.now();
  yield ['watcher_active', {}, 1];
  for (const [stream, { messages, bytes, limit, refusesWhenFull }] of streams) {
    yield ['stream_messages', { stream }, messages];
    yield ['stream_bytes', { stream }, bytes];
    if (refusesWhenFull && limit < Infinity) yield ['stream_limit_bytes', { stream }, limit];
  }
  // A kind has a watch for each version that a function is on.
  const heard = new Map([[kindId(FunctionRegistration), heardAt]]);
  for (const watch of view.watches) heard.set(watch.id, Math.min(watch.heardAt, heard.get(watch.id) ?? now));
  for (const [kind, at] of heard) yield ['watch_silence_seconds', { kind }, (now - at) / 1000];
  for (const [kind, size] of new Map([...view.watches].map(({ id, objects }) => [id, objects.size]))) {
    yield ['watched_objects', { kind }, size];
  }

  yield* bundleGauges(view, now);

  const countsByFunction = new Map(
    registrations.map(({ metadata }) => [metadata.name, { due: 0, running: 0, failing: 0, waiting: 0, oldest: now }]),
  );
  for (const job of jobs) {
    const { fn, record, due, leasedUntil = 0 } = job;
    const counts = countsByFunction.get(fn);
    if (!counts) continue;
    if (leasedUntil > now) counts.running++;
    if (due?.after === (record?.began ?? 0)) {
      if (leasedUntil <= now) counts.due++;
      counts.oldest = Math.min(counts.oldest, due.since);
    }
    for (const { record: each } of record ? recordsIn(job, record, 0) : []) {
      if (each.failures) counts.failing++;
      else if (each.outcome === 'requeued' || awaitsAnswers(each)) counts.waiting++;
    }
  }
  for (const { metadata, spec } of registrations) {
    const labels = { function: metadata.name };
    const counts = countsByFunction.get(metadata.name);
    if (!counts) continue;
    yield ['function_paused', labels, Number(spec.paused)];
    // Nothing is due while the function is paused.
    yield ['backlog', labels, spec.paused ? 0 : counts.due];
    yield ['oldest_work_age_seconds', labels, spec.paused ? 0 : (now - counts.oldest) / 1000];
    yield ['running_objects', labels, counts.running];
    yield ['failing_objects', labels, counts.failing];
    yield ['waiting_objects', labels, counts.waiting];
    for (const [what, path] of Object.entries(spec.expires ?? {})) {
      let soonest = Infinity;
      for (const [nameTokens, summary] of view.watchOf(spec.on)?.objects ?? []) {
        if (!summary.deleting && isSelected(spec, nameTokens, summary))
          soonest = Math.min(soonest, summary.times?.[path] ?? Infinity);
      }
      if (soonest < Infinity) yield ['expiry_timestamp_seconds', { ...labels, what }, soonest / 1000];
    }
  }
}

/** These series are there even without bundles, so that a query gives 0 rather than nothing. */
const USUAL_STATES = [
  ['Ready', 'Complete'],
  ['Reconciling', 'Progressing'],
  ['Reconciling', 'AwaitingApproval'],
  ['Stalled', 'Halted'],
  ['Stalled', 'RolledBack'],
] as const;

function* bundleGauges(view: HubView, now: number): Generator<Reading> {
  const groups = new Map<string, { condition: string; reason: string; count: number; since: number }>(
    USUAL_STATES.map(([condition, reason]) => [`${condition} ${reason}`, { condition, reason, count: 0, since: now }]),
  );
  for (const { bundle } of view.watchOf(FleetBundle)?.objects.values() ?? []) {
    if (!bundle) continue;
    const { condition, reason } = bundle;
    const { count = 0, since = now } = groups.get(`${condition} ${reason}`) ?? {};
    groups.set(`${condition} ${reason}`, { condition, reason, count: count + 1, since: Math.min(since, bundle.since) });
  }
  for (const { condition, reason, count, since } of groups.values()) {
    yield ['fleet_bundles', { condition, reason }, count];
    if (condition === 'Reconciling') yield ['rollout_wait_seconds', { reason }, (now - since) / 1000];
  }
}
