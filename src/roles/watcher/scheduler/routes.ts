import type { FunctionRegistration } from '../../../api/registration.js';
import type { Decision, Situation } from '../../../model/decide.js';
import { type Fingerprint, fingerprint, mappedFingerprint, outsideFilter } from '../../../model/fingerprint.js';
import { finalizerOf } from '../../../model/owner-labels.js';
import { OWN_KIND, type RunRecord } from '../../../model/record.js';
import { fromNameTokens, kindToken } from '../../../model/subjects.js';
import type { Summary } from '../../../model/summary.js';
import type { Work } from '../../../model/work.js';
import { kindId, type KindName } from '../../../platform/kube/kind-name.js';
import { passes } from '../../../sdk/filter.js';
import { Multimap } from '../multimap.js';

/** The most changed dependencies that one work message lists. The rest are found again after the run. */
const MAX_CHANGES = 500;

/**
 * Connects a kind to a function that runs on its objects: the function's own kind, or one that it watches with a `map`.
 */
export interface Route {
  fn: string;
  /** Names the route in jobs and subjects: `OWN_KIND`, or the mapped kind's token. */
  routeKey: string;
  kind: KindName;
  spec: FunctionRegistration['spec'];
}

function routesOf({ metadata: { name: fn }, spec }: FunctionRegistration): Route[] {
  const mapped = spec.watches.filter((watch) => watch.mapped);
  return [
    { fn, routeKey: OWN_KIND, kind: spec.on, spec },
    ...mapped.map((kind) => ({ fn, routeKey: kindToken(kind), kind, spec })),
  ];
}

/** The routes of all registered functions. */
export class RouteTable {
  readonly #byName: Map<string, Route>;
  readonly #byKind = new Multimap<Route>();

  constructor(registrations: FunctionRegistration[]) {
    this.#byName = new Map(registrations.flatMap(routesOf).map((route) => [`${route.fn}.${route.routeKey}`, route]));
    for (const route of this.all) this.#byKind.add(kindId(route.kind), route);
  }

  get all(): Iterable<Route> {
    return this.#byName.values();
  }

  get(fn: string, routeKey: string): Route | undefined {
    return this.#byName.get(`${fn}.${routeKey}`);
  }

  ofKind(id: string): Iterable<Route> {
    return this.#byKind.get(id);
  }
}

/** Whether an object of a function's own kind passes its filter. */
export function isSelected({ filter }: Route['spec'], nameTokens: string, { labels }: Summary): boolean {
  return !filter || passes(filter, { ...fromNameTokens(nameTokens), labels });
}

function ownFingerprint(spec: Route['spec'], nameTokens: string, summary: Summary): Fingerprint {
  const taken = fingerprint(summary, spec);
  return isSelected(spec, nameTokens, summary) ? taken : outsideFilter(taken);
}

/** Describes an object to `decide()`. `watchedVersion` is the newest resource version that its watch has seen. */
export function observe(
  { fn, routeKey, spec }: Route,
  nameTokens: string,
  summary: Summary | undefined,
  watchedVersion: string,
): Situation['object'] {
  const own = routeKey === OWN_KIND;
  return {
    fingerprint: own && summary ? ownFingerprint(spec, nameTokens, summary) : mappedFingerprint(summary),
    watchedVersion,
    uid: summary?.uid,
    resourceVersion: summary?.resourceVersion,
    deleting: own && summary?.deleting === true,
    finalizing: summary?.finalizers?.includes(finalizerOf(fn)) === true,
  };
}

/** Builds the work message for a run that `decide()` asked for. */
export function workFor(
  { spec }: Route,
  { revision, record }: { revision: number; record?: RunRecord },
  object: Situation['object'],
  { cause, trigger, changes }: Decision & { action: 'run' },
  { apiVersion, trace, batch }: Pick<Work, 'apiVersion' | 'trace' | 'batch'>,
): Work {
  return {
    v: 1,
    version: spec.version,
    apiVersion,
    fingerprint: object.fingerprint,
    unguarded: record || object.deleting || object.finalizing ? undefined : object.uid,
    cause,
    trigger,
    trace,
    revision,
    record,
    changes: changes.slice(0, MAX_CHANGES),
    batch,
  };
}
