import type { Reference } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import type { SendOptions } from '../../sdk/delivery.js';
import { holds, objectKey, referenceOf } from '../wire/inventory-report.js';
import { inventoryOf, itemOf } from './inventory.js';
import type { Recipient } from './scope.js';

/**
 * The objects on which a sender ends its claim, unless it sends or removes them. The inventory is read only if the
 * member is `contested`: some sender waits for an object there. A sender always stops waiting for an object that it no
 * longer sends, but lets go of one that it holds only if `letGo` says so.
 */
export async function claimsToEnd(
  bus: Bus,
  recipient: Recipient,
  { letGo = [] }: SendOptions,
  contested: boolean,
): Promise<readonly Reference[]> {
  const stated = typeof letGo === 'function' ? [] : letGo;
  if (!contested) return stated;
  const { all: entries = [] } = await inventoryOf(bus, recipient);
  const awaited = new Set(entries.filter(({ waiting }) => waiting).map((entry) => objectKey(referenceOf(entry))));
  const ended = entries.filter((entry) => {
    if (entry.sender !== recipient.sender || !awaited.has(objectKey(referenceOf(entry)))) return false;
    return entry.waiting ?? (holds(entry) && typeof letGo === 'function' && letGo(itemOf(entry, recipient.sender)));
  });
  return [...stated, ...ended.map(referenceOf)];
}
