import { rollCall } from '../../bus/replicas.js';
import { objectsWithFinalizers, removeFunction } from '../../install/control/remove.js';
import { finalizerOf } from '../../model/owner-labels.js';
import { Bus } from '../../platform/nats/bus.js';
import { counted, formatName } from '../../platform/text/phrases.js';
import { printLine } from '../print/output.js';
import { confirm } from './confirm.js';
import { findFunction } from './find.js';

/** Shows what removing a function would abandon, asks on a terminal, and then removes it. */
export async function remove(
  name: string,
  flags: { context?: string; yes?: boolean; dryRun?: boolean },
): Promise<void> {
  const { settings, hub, registration } = await findFunction(name, flags);
  const bus = await Bus.connect(settings, 'remove');
  const { length: replicas } = await rollCall(bus, name).finally(() => bus.close());
  if (replicas > 0 && !flags.dryRun) {
    throw new Error(
      `${name} still runs in ${counted(replicas, 'worker')}, which would register it again: stop that first`,
    );
  }

  const objects = await objectsWithFinalizers(hub, registration);
  printLine(
    objects.length === 0
      ? `No object has a finalizer of ${name}.`
      : `${name} will never clean up after these, and its finalizers go:`,
  );
  for (const { kind, metadata } of objects) {
    const held = !metadata.finalizers?.includes(finalizerOf(name));
    printLine(
      `  ${kind} ${formatName(metadata)}${held ? ' (held for a cleanup)' : ''}${metadata.deletionTimestamp ? ', whose deletion waits for it' : ''}`,
    );
  }
  printLine('Its children stay until their owners are deleted. What it made outside the hub stays for good.');
  if (flags.dryRun) return printLine('Nothing was changed.');
  if (!flags.yes && process.stdin.isTTY && !(await confirm(`Remove ${name}? [y/N] `)))
    throw new Error('nothing was changed');

  await removeFunction(hub, registration, objects);
  printLine(`${name} is removed.`);
}
