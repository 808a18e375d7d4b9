import type { HubHistory } from '../../delivery/sender/hub-history.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Bus } from '../../platform/nats/bus.js';
import type { Logger } from '../../platform/process/log.js';
import type { Settings } from '../../platform/process/settings.js';
import type { Driver } from '../../sdk/driver.js';
import type { FunctionDefinition } from '../../sdk/function.js';
import type { ObjectCache } from '../batch/object-cache.js';
import type { SharedLists } from '../context/shared-lists.js';
import type { Burst } from './burst.js';
import type { DerivedRole } from './derived-role.js';
import type { Registration } from './registration.js';

/** A function's definition, and a hash of the code behind it. */
export interface LoadedFunction {
  definition: FunctionDefinition;
  version: string;
  /** The drivers from users' files. Only a function that declares `usesDrivers` has any. */
  fileDrivers?: readonly Driver[];
}

/** One function in one process: what all its runs share. */
export interface Host extends LoadedFunction {
  settings: Settings;
  hub: Kube;
  bus: Bus;
  log: Logger;
  drivers: ReadonlyMap<string, Driver>;
  lists: SharedLists;
  objects: ObjectCache;
  hubHistory: HubHistory;
  burst: Burst;
  registration: Registration;
  /** Set for a user's function in a local stack. `hub` is then this role's. */
  derivedRole?: DerivedRole;
}
