// A Secret is sent as a reference, and the courier adds its type and data. So fan-out reads only Secrets' metadata.
import type { KubeObject, Manifest } from 'clusterbus';
import { isHubOnly, type KeyChanges } from './hub-only-keys.js';

export const DELIVERABLE = 'clusterbus.io/deliverable';

/** The options for listing the Secrets that may leave the hub. */
export const DELIVERABLE_SECRETS = { selector: { matchLabels: { [DELIVERABLE]: 'true' } }, metadataOnly: true };

/** A task is stored on the bus, so it has no annotations: tools put a Secret's data in them, or a digest of that. */
export function referenceTo({ apiVersion, kind, metadata }: KubeObject, keys: KeyChanges | undefined): Manifest {
  const { name, namespace, labels = {} } = metadata;
  const kept = Object.entries(labels).filter(([key, value]) => !isHubOnly(key, value, keys));
  return Object.freeze({ apiVersion, kind, metadata: { name, namespace, labels: Object.fromEntries(kept) } });
}
