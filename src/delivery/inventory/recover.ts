import { hasCode } from '../../platform/kube/api-error.js';
import { managersOf } from '../../platform/kube/managed-fields.js';
import type { KubeObject } from '../../platform/kube/object.js';
import { MANAGED_LABEL, originOf } from '../executor/objects.js';
import { ownFields } from '../executor/ownership.js';
import { groupOf, sentOf } from '../executor/sent-annotation.js';
import { includes, lastToken, stepOf } from '../wire/history.js';
import type { InventoryEntry } from '../wire/inventory-report.js';
import { type Inventory, labelsToKeep } from './inventory.js';

/**
 * Adds entries for the objects that an executor made and had not written behind when it stopped. Such an object names
 * its group, and a stored entry of that group has the rest. Any other object is left out, and so is never pruned.
 */
export function recover(inventory: Inventory, objects: readonly KubeObject[]): InventoryEntry[] {
  if (objects.length === 0) return [];
  const patterns = new Map(inventory.entries.map((entry) => [`${entry.fn} ${groupOf(entry)}`, entry]));
  const functions = new Set([...patterns.values()].map(({ fn }) => fn));
  const recovered: InventoryEntry[] = [];
  for (const object of objects.filter((each) => inventory.of(each).length === 0 && !each.metadata.deletionTimestamp)) {
    for (const fn of functions) {
      const sent = sentOf(object, fn);
      const pattern = sent && patterns.get(`${fn} ${sent.group}`);
      if (!pattern) continue;
      const { apiVersion, kind, metadata } = object;
      const { namespace, name, uid } = metadata;
      const { sender, note, inherited } = pattern;
      try {
        const found = { uid, origin: originOf(object), labels: labelsToKeep(labelsSentBy(fn, object)) };
        recovered.push(inventory.add({ sender, fn, apiVersion, kind, namespace, name, note, inherited, ...found }));
      } catch (error) {
        if (!hasCode(error, 400, 413)) throw error;
      }
      // The history was written behind too. A hub that lacks this step must not delete the object.
      const lineage = inventory.lineages.get(fn);
      if (stepOf(sent.token) > stepOf(lastToken(lineage?.seen ?? '')))
        inventory.setLineage(fn, { ...lineage, seen: sent.token });
      else if (lineage && sent.token && inventory.heardFrom.has(fn) && !includes(lineage.seen, sent.token))
        inventory.setLineage(fn, { ...lineage, held: true });
    }
  }
  return recovered;
}

function labelsSentBy(fn: string, object: KubeObject): Record<string, string> {
  const own = ownFields(managersOf(object), fn)['f:metadata']?.['f:labels'] ?? {};
  const labels = Object.entries(object.metadata.labels ?? {});
  return Object.fromEntries(labels.filter(([key]) => key !== MANAGED_LABEL && `f:${key}` in own));
}
