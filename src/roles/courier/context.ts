import type { Hub } from '../../delivery/inventory/owner.js';
import type { HubSecrets } from '../../delivery/secrets/hub-secrets.js';
import type { TaskReader } from '../../delivery/wire/task-reader.js';
import { concurrencyLimit } from '../../platform/async/parallel.js';
import { messageOf } from '../../platform/errors.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Bus } from '../../platform/nats/bus.js';
import type { Logger } from '../../platform/process/log.js';
import type { Settings } from '../../platform/process/settings.js';
import type { AllowedKinds } from './allowed-kinds.js';
import type { SecretChanges } from './secret-changes.js';

export interface Role {
  settings: Settings;
  log: Logger;
  signal: AbortSignal;
}

/** What the parts of a courier have in common. */
export interface CourierContext extends Role {
  hub: Kube;
  bus: Bus;
}

/** The context of one shard. Its `signal` aborts when this courier loses or gives up the shard's lease. */
export interface ShardContext extends CourierContext {
  /** Throws once the shard's lease is gone. Call it before each write. */
  checkLease: () => void;
}

/** The context of the links to one shard's members. */
export interface LinkContext extends ShardContext {
  secrets: SecretChanges;
  hubSecrets: HubSecrets;
  kinds: AllowedKinds;
  /** The hub, as a member's owner. */
  owner: Hub;
  tasks: TaskReader;
}

/**
 * For the requests that each link makes. Each one in flight needs its own connection to the hub, and a thousand TLS
 * handshakes at once can take so long that the courier's leases expire. Then all the links start again.
 */
export const limitHubCalls = concurrencyLimit(32);

/** Makes a reflector's `failed` handler, which logs each new cause once. */
export function reportFailures({ log }: Role, kinds: string): (error: unknown) => void {
  let logged: string | undefined;
  return (error) => {
    const cause = messageOf(error);
    if (cause !== logged) log.warn(`cannot follow ${kinds} for now: ${cause}`);
    logged = cause;
  };
}
