import { HubHistory } from '../../delivery/sender/hub-history.js';
import { monitorEventLoop } from '../../platform/async/event-loop.js';
import { messageOf } from '../../platform/errors.js';
import type { RoleContext } from '../../platform/process/role.js';
import type { Driver } from '../../sdk/driver.js';
import { ObjectCache } from '../batch/object-cache.js';
import { SharedLists } from '../context/shared-lists.js';
import { redactForAllRuns } from '../run/secrets.js';
import { Burst } from './burst.js';
import { withConnections } from './connections.js';
import { DerivedRole } from './derived-role.js';
import type { Host, LoadedFunction } from './host.js';
import { Registration } from './registration.js';

/** A machine that is merely busy can hold the event loop up for less than this, which is no cause for a warning. */
const LONG_BLOCK = 5000;

export interface HostingOptions {
  functions: LoadedFunction[];
  /** The most runs at a time, for each function. */
  concurrency: number;
  drivers: ReadonlyMap<string, Driver>;
}

/** The start-up that `worker` and `serve` share. `intake` gets a host for each function, and must register them. */
export function hostFunctions(
  role: RoleContext,
  name: string,
  { functions, drivers }: HostingOptions,
  intake: (hosts: Host[]) => Promise<void>,
): Promise<void> {
  // One function's stray promise or timer must not end the process, and with it every other run.
  const logUnhandled = (error: unknown): void =>
    role.log.error(`a function left an error unhandled: ${redactForAllRuns(messageOf(error))}`);
  process.on('unhandledRejection', logUnhandled).on('uncaughtException', logUnhandled);
  monitorEventLoop(role.signal, (millis) =>
    role.log[millis < LONG_BLOCK ? 'info' : 'warn'](
      { ms: Math.round(millis) },
      'the event loop was blocked, which held up every run: take long synchronous work out of the functions',
    ),
  );
  return withConnections(role, name, ({ settings, signal, hub: own, bus }) =>
    intake(
      functions.map((loaded) => {
        const log = role.log.child({ function: loaded.definition.name });
        const { functionKubeconfig: kubeconfig } = settings;
        const derivedRole = kubeconfig ? new DerivedRole(loaded.definition, kubeconfig, { hub: own, log }) : undefined;
        const hub = derivedRole?.hub ?? own;
        const registration = new Registration(loaded, { hub, bus, log, signal });
        const shared = {
          lists: new SharedLists(),
          objects: new ObjectCache(hub, loaded.definition.on),
          burst: new Burst(),
          hubHistory: new HubHistory(hub, loaded.definition.name),
        };
        return { ...loaded, settings, hub, bus, log, registration, derivedRole, drivers, ...shared };
      }),
    ),
  );
}
