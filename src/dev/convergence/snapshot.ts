import { byObject, type FinishedRecord, recordsAmong, type StoredRecord } from '../../bus/records.js';
import { STATE_STREAM } from '../../bus/streams.js';
import { STATE } from '../../model/subjects.js';
import { hasCode } from '../../platform/kube/api-error.js';
import type { KindName } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { KubeObject } from '../../platform/kube/object.js';
import type { Bus, Stored } from '../../platform/nats/bus.js';
import { replay } from '../../platform/nats/follow.js';

/**
 * A view for one convergence check. It reads the run records at once, and lists each of the hub's kinds on first use.
 */
export class Snapshot {
  readonly #lists = new Map<string, Promise<KubeObject[]>>();
  /** The record of each job, and of each object by `jobKey`. */
  readonly jobs: readonly StoredRecord[];
  readonly records: ReadonlyMap<string, FinishedRecord>;

  private constructor(
    private readonly hub: Kube,
    private readonly signal: AbortSignal,
    /** Records and requests for a run, by subject. */
    readonly state: ReadonlyMap<string, Stored>,
  ) {
    this.jobs = recordsAmong(state.values());
    this.records = byObject(this.jobs);
  }

  static async take(hub: Kube, bus: Bus, signal: AbortSignal): Promise<Snapshot> {
    const state = new Map<string, Stored>();
    const onMessage = (message: Stored): void => {
      state.set(message.subject, message);
    };
    await replay(bus, { stream: STATE_STREAM, filter: `${STATE}.>`, onMessage, signal });
    return new Snapshot(hub, signal, state);
  }

  /** False for a kind that the hub lacks. */
  async isClusterScoped(kind: KindName): Promise<boolean> {
    return (await this.hub.discovery.find(kind, { signal: this.signal }))?.namespaced === false;
  }

  /** A kind that the hub lacks has no objects. */
  list<T extends KubeObject>({ apiVersion, kind }: KindName): Promise<T[]> {
    const key = `${apiVersion} ${kind}`;
    const listing =
      this.#lists.get(key) ??
      this.hub.list({ apiVersion, kind }, { signal: this.signal }).catch((error: unknown) => {
        if (hasCode(error, 404)) return [];
        throw error;
      });
    this.#lists.set(key, listing);
    return listing as Promise<T[]>;
  }
}
