// The namespaces that a member needs for its objects, and that the template does not give it.
import type { Manifest } from 'clusterbus';
import { deepFreeze } from './json.js';
import { kindIdOf, STAGES } from './kinds.js';
import type { RenderedObject } from './template.js';

const IN_EVERY_CLUSTER = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];

export const mayImplyNamespace = ({ metadata: { namespace } }: Manifest): boolean =>
  namespace !== undefined && !IN_EVERY_CLUSTER.includes(namespace);

/** Each comes no later than the first object in it. */
export function impliedNamespaces(objects: readonly RenderedObject[]): RenderedObject[] {
  const stages = new Map<string, number>();
  for (const { object, stage } of objects) {
    const { namespace = '' } = object.metadata;
    if (mayImplyNamespace(object)) stages.set(namespace, Math.min(stage, stages.get(namespace) ?? STAGES.definitions));
  }
  for (const { object } of objects) if (kindIdOf(object) === 'Namespace') stages.delete(object.metadata.name);
  return [...stages].map(([name, stage]) =>
    deepFreeze({
      object: { apiVersion: 'v1', kind: 'Namespace', metadata: { name } },
      stage,
      rules: { health: {} },
      implied: true,
    }),
  );
}
