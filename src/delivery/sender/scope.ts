import type { Write } from '../../bus/run-history.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { KubeObject } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import type { Settings } from '../../platform/process/settings.js';
import type { SendOptions } from '../../sdk/delivery.js';
import type { FunctionDefinition } from '../../sdk/function.js';
import type { Member } from '../wire/tasks.js';
import type { HubHistory } from './hub-history.js';

/** What the sender needs from the run that calls `ctx.send`. */
export interface SendScope {
  readonly definition: FunctionDefinition;
  readonly settings: Settings;
  readonly hub: Kube;
  readonly bus: Bus;
  readonly hubHistory: HubHistory;
  /** In a batch: the number of members in all batches. */
  readonly fleetSize?: number;
  /** The `traceparent` of the run's span, while tracing is on. */
  readonly traceparent?: string;
  /** The object that the run is about, as it was when the run began. */
  readonly object: KubeObject;
  /** Call `checkLease` before each write to the bus: it throws once the run may not act. */
  readonly call: { signal: AbortSignal; checkLease: () => void; wrote?: (write: Write) => void };
}

/** A member, and who is sending to it. */
export interface Recipient {
  member: Member;
  /** A digest of the function's name and the object that it runs on. */
  sender: string;
  /** The UID of the kube-system namespace of the cluster that the objects are copied from. */
  source?: string;
  /** See `SendOptions.anyKind`. */
  anyKind?: boolean;
  /** See `SendOptions.groups`. */
  groups?: SendOptions['groups'];
  /** The member is paused or not Ready, so no answer is to be expected. */
  away?: boolean;
}
