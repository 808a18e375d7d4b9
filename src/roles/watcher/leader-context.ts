import type { Kube } from '../../platform/kube/kube.js';
import type { Bus } from '../../platform/nats/bus.js';
import type { Logger } from '../../platform/process/log.js';
import type { Settings } from '../../platform/process/settings.js';

/**
 * What the active watcher works with. It lasts until the watcher loses its lease or the bus loses data, and all that
 * the watcher has cached ends with it.
 */
export interface LeaderContext {
  readonly hub: Kube;
  readonly bus: Bus;
  readonly settings: Settings;
  readonly log: Logger;
  readonly signal: AbortSignal;
  /** Throws once another watcher may be active. Call it before each write to the bus. */
  readonly check: () => void;
  /** When, if at all, this watcher saw on standby that the state stream had this sequence. See `SequenceTimes`. */
  readonly storedBy: (seq: number) => number | undefined;
  /** Identifies the events stream's history. It changes when the stream is lost or purged. */
  readonly epoch: string;
  /** The sequences of the events that this watcher stored since the stream was last audited. */
  readonly published: Set<number>;
}
