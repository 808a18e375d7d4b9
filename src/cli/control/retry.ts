import { stateOf } from '../../inspect/stored-history.js';
import { retryFailing, retryObject } from '../../install/control/retry.js';
import { isCleanedUp } from '../../model/decide.js';
import { finalizerOf } from '../../model/owner-labels.js';
import { OWN_KIND } from '../../model/record.js';
import { toNameTokens } from '../../model/subjects.js';
import { UsageError } from '../../platform/errors.js';
import { hasFinalizer } from '../../platform/kube/finalizers.js';
import { Bus } from '../../platform/nats/bus.js';
import { counted, formatName } from '../../platform/text/phrases.js';
import { passes } from '../../sdk/filter.js';
import { printLine } from '../print/output.js';
import { findFunction, type FoundFunction } from './find.js';

export async function retry(
  name: string,
  object: string | undefined,
  flags: { context?: string; namespace?: string; allNamespaces?: boolean },
): Promise<void> {
  const found = await findFunction(name, flags);
  const bus = await Bus.connect(found.settings, 'retry');
  try {
    if (object === undefined) await retryAll(bus, name, flags.allNamespaces ? undefined : flags.namespace);
    else await retryOne(bus, found, object, flags.namespace);
  } finally {
    await bus.close();
  }
  if (found.registration.spec.paused)
    printLine(`${name} is paused, so nothing runs before "clusterbus resume ${name}".`);
}

async function retryOne(
  bus: Bus,
  { hub, defaultNamespace, registration }: FoundFunction,
  object: string,
  namespace: string | undefined,
): Promise<void> {
  const parts = object.split('/');
  const [name = '', given = namespace ?? defaultNamespace] = parts.toReversed();
  if (parts.length > 2 || parts.includes('')) throw new UsageError(`"${object}" is neither NAME nor NAMESPACE/NAME`);
  const { apiVersion, kind, namespaced } = await hub.discovery.require(registration.spec.on);
  const namespacedName = namespaced ? { namespace: given, name } : { name };
  const found = await hub.get({ apiVersion, kind, metadata: namespacedName });
  if (!found) throw new Error(`there is no ${kind} ${formatName(namespacedName)}`);
  const fn = registration.metadata.name;
  if (!passes(registration.spec.filter, found.metadata) && !hasFinalizer(found, finalizerOf(fn))) {
    const { record } = await stateOf(bus, { fn, routeKey: OWN_KIND, nameTokens: toNameTokens(namespacedName) });
    if (isCleanedUp(record)) throw new Error(`${kind} ${formatName(namespacedName)} does not pass the filter of ${fn}`);
  }
  await retryObject(bus, registration.metadata.name, namespacedName);
  printLine(`${registration.metadata.name} will run on ${kind} ${formatName(namespacedName)}.`);
}

async function retryAll(bus: Bus, fn: string, namespace: string | undefined): Promise<void> {
  const count = await retryFailing(bus, fn, namespace);
  printLine(
    count === 0 ? `${fn} has no failing object.` : `${fn} will run again on ${counted(count, 'failing object')}.`,
  );
}
