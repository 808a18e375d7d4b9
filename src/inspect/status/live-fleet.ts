import { FleetBundle } from '../../api/fleet-bundle.js';
import { MemberCluster } from '../../api/member-cluster.js';
import { FunctionRegistration } from '../../api/registration.js';
import { READ_RECORDS_TIMEOUT } from '../../bus/backlog.js';
import { abortable, childOf } from '../../platform/async/signals.js';
import { sleep } from '../../platform/async/time.js';
import { messageOf } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import type { KindName } from '../../platform/kube/kind-name.js';
import type { Kube, Scope } from '../../platform/kube/kube.js';
import { type KubeObject, withoutManagedFields } from '../../platform/kube/object.js';
import { runReflector } from '../../platform/kube/reflector.js';
import { formatName } from '../../platform/text/phrases.js';
import type { Connections } from '../connections.js';
import { watcherIsActive } from '../stored-history.js';
import { type BlindSpots, blindSpotsOf, NO_BLIND_SPOTS, totalBlindness } from './blind-spots.js';
import { bundlesUnreadable } from './bundles.js';
import { type FleetState, fleetStateOf } from './fleet-state.js';
import { type FunctionStatus, readFunctions } from './functions.js';
import { readRoles } from './roles.js';

export type { FleetState };

/** The next read of the bus is put off by this many milliseconds at most. */
const MAX_BUS_READ_DELAY = 30_000;

/** A kind's objects, kept up to date by a watch. */
export class WatchedKind<T extends KubeObject> {
  objects = new Map<string, T>();
  /** Why the objects may be out of date. */
  error?: unknown;
  /** Resolves once the first list has succeeded or failed. */
  readonly firstList: Promise<void>;

  constructor(hub: Kube, kind: KindName, scope: Scope & { signal: AbortSignal }) {
    let listing = new Map<string, T>();
    const store = (into: Map<string, T>, object: T): unknown =>
      into.set(formatName(object.metadata), withoutManagedFields(object));
    this.firstList = new Promise((resolve) => {
      void runReflector<T>(hub, kind, scope, {
        listing: () => {
          listing = new Map();
        },
        page: (items) => items.forEach((item) => store(listing, item)),
        listed: () => {
          this.objects = listing;
          this.error = undefined;
          resolve();
        },
        changed: (changes) => {
          for (const { type, object } of changes) {
            if (type === 'DELETED') this.objects.delete(formatName(object.metadata));
            else if (type !== 'BOOKMARK') store(this.objects, object);
          }
        },
        failed: (error) => {
          this.error = error;
          resolve();
        },
      }).then(resolve);
    });
  }
}

/** The fleet's state for callers that read it repeatedly. It watches the hub, and reads the bus only on demand. */
export class LiveFleet {
  readonly #clusters: WatchedKind<MemberCluster>;
  readonly #bundles: WatchedKind<FleetBundle>;
  readonly #registrations: WatchedKind<FunctionRegistration>;
  #fromBus: { functions: FunctionStatus[]; blindSpots: BlindSpots; problem?: string } = {
    functions: [],
    blindSpots: NO_BLIND_SPOTS,
  };
  #reading?: Promise<void>;
  #busReadDue = 0;

  constructor(
    private readonly connections: Connections,
    private readonly scope: Scope & { signal: AbortSignal },
  ) {
    this.#bundles = new WatchedKind(connections.hub, FleetBundle, { signal: scope.signal });
    this.#clusters = new WatchedKind(connections.hub, MemberCluster, scope);
    this.#registrations = new WatchedKind(connections.hub, FunctionRegistration, { signal: scope.signal });
  }

  async registrations(): Promise<FunctionRegistration[]> {
    await this.#registrations.firstList;
    return [...this.#registrations.objects.values()].sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  }

  /** The objects behind the summaries, by their names. `isCurrent`: the hub and the bus can both be read. */
  get watched(): { clusters: Map<string, MemberCluster>; bundles: Map<string, FleetBundle>; isCurrent: boolean } {
    const isCurrent = !this.#hubProblem && !this.#fromBus.problem;
    return { clusters: this.#clusters.objects, bundles: this.#bundles.objects, isCurrent };
  }

  /** As of the last `read`. */
  get blindSpots(): BlindSpots {
    const problem = this.#hubProblem ?? this.#fromBus.problem;
    return problem ? totalBlindness(problem) : this.#fromBus.blindSpots;
  }

  /** Why the FleetBundles may be out of date. A hub of an earlier release lacks the kind, which is no problem. */
  get bundlesProblem(): string | undefined {
    const { error } = this.#bundles;
    return error && !hasCode(error, 404) ? bundlesUnreadable(error) : undefined;
  }

  get #hubProblem(): string | undefined {
    const error = this.#clusters.error ?? this.#registrations.error;
    return error ? `The hub cannot be read, so this may be out of date: ${messageOf(error)}` : undefined;
  }

  /**
   * Never rejects. Whatever cannot be read keeps its last value, `problems` says so, and nothing counts as ready.
   * `doubt` has the same effect. It is for a caller that has its own sign that the hub is away.
   */
  async read(doubt?: string): Promise<FleetState> {
    await Promise.all([this.#clusters.firstList, this.#bundles.firstList]);
    await (this.#reading ??= this.#readBus().finally(() => (this.#reading = undefined)));
    const { functions, problem: busProblem } = this.#fromBus;
    const { bundlesProblem } = this;
    return fleetStateOf({
      clusters: [...this.#clusters.objects.values()],
      bundles: this.#bundles.objects.values(),
      bundlesProblem,
      registrations: await this.registrations(),
      functions,
      blindSpots: doubt ? totalBlindness(doubt) : this.blindSpots,
      problems: [doubt ?? this.#hubProblem ?? bundlesProblem, busProblem].filter((each) => each !== undefined),
      namespace: this.scope.namespace,
    });
  }

  async #readBus(): Promise<void> {
    const { bus } = this.connections;
    const started = performance.now();
    const reading = childOf(AbortSignal.timeout(READ_RECORDS_TIMEOUT));
    const { signal } = reading;
    const ask = (): Promise<boolean> => abortable(watcherIsActive(bus), AbortSignal.timeout(3000));
    // Reading the records would hang if the bus went away meanwhile, so a request each second checks that it is there.
    const probeBus = async (): Promise<void> => {
      for (await sleep(1000, signal); !signal.aborted; await sleep(1000, signal)) await ask();
    };
    try {
      // Even while the next read is put off, what was read last counts only if the bus still answers.
      await ask();
      if (started < this.#busReadDue && !this.#fromBus.problem) return;
      probeBus().catch((error: unknown) => reading.abort(error));
      const [roles, registrations] = await abortable(Promise.all([readRoles(bus), this.registrations()]), signal);
      const functions = await abortable(readFunctions(bus, registrations, signal, roles), signal);
      this.#fromBus = { functions, blindSpots: blindSpotsOf(roles, registrations, functions) };
      // This reads every run record, so the next read is put off in proportion to how long this one took.
      this.#busReadDue = performance.now() + Math.min(MAX_BUS_READ_DELAY, 2 * (performance.now() - started));
    } catch (error) {
      this.#fromBus.problem = `The bus cannot be read, so this may be out of date: ${messageOf(error)}`;
    } finally {
      reading.abort();
    }
  }
}
