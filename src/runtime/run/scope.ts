import type { Write } from '../../bus/run-history.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { KubeObject } from '../../platform/kube/object.js';
import type { Call } from '../../platform/kube/transport.js';
import type { Bus } from '../../platform/nats/bus.js';
import type { Logger } from '../../platform/process/log.js';
import type { Settings } from '../../platform/process/settings.js';
import type { Redactor } from '../../platform/text/redact.js';
import type { FunctionDefinition } from '../../sdk/function.js';

/** What the parts of one run share. */
export interface RunScope {
  readonly definition: FunctionDefinition;
  readonly settings: Settings;
  readonly hub: Kube;
  readonly bus: Bus;
  readonly log: Logger;
  /** Hides secret values. Use it for any text that leaves the run, except through `log`, which uses it already. */
  readonly redactor: Redactor;
  /** Identifies the run's span, while traces are on. */
  readonly traceparent?: string;
  /** The object as it was when the run began. */
  readonly object: KubeObject;
  /** The options for each request. Before a write to the bus, call `checkLease`: it throws once the run must stop. */
  readonly call: Pick<Call, 'afterWrite'> & {
    signal: AbortSignal;
    checkLease: () => void;
    manager: string;
    wrote?: (write: Write) => void;
  };
}
