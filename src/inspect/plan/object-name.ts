import type { Reference } from '../../platform/kube/object.js';

/** An object, as a plan names it. */
export interface ObjectName {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

export function nameOf({ apiVersion, kind, metadata }: Reference): ObjectName {
  return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name };
}
