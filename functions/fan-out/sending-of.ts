// What `clusterbus explain` asks about one object of the hub.
import { type KubeObject, type Manifest, type Propagation, selects } from 'clusterbus';
import { isSendable, isSendableNamespace, kindOf } from './copies.js';
import { DELIVERABLE } from './secrets.js';
import { keyOf, selectionOf } from './selection.js';
import { type HubReader, readSources, type Sources } from './sources.js';

/** The copy of the object that a member with these Propagations gets. Without one, why each does not send it. */
export async function sendingOf(
  hub: HubReader,
  propagations: readonly Propagation[],
  object: KubeObject,
): Promise<{ copy?: Manifest; causes: string[] }> {
  const sources = await readSources(hub, propagations);
  const copy = selectionOf(propagations, sources).objects.find((each) => keyOf(each) === keyOf(object));
  return { copy, causes: copy ? [] : propagations.map((each) => whyNotSent(each, object, sources)) };
}

function whyNotSent({ metadata, spec }: Propagation, object: KubeObject, sources: Sources): string {
  const { name, namespace = name, labels, deletionTimestamp } = object.metadata;
  const kind = kindOf(object);
  const parent = sources.namespaces.find((each) => each.metadata.name === namespace);
  if (deletionTimestamp || !parent || parent.metadata.deletionTimestamp) return 'it is being deleted on the hub';
  if (!isSendableNamespace(parent)) return `the namespace ${namespace} is never sent`;
  if (!selects(spec.namespaceSelector, parent.metadata.labels))
    return `its namespaceSelector does not match the namespace ${namespace}`;
  const resources = spec.resources.filter((each) => kindOf(each) === kind);
  if (!resources.some(({ selector }) => selects(selector, labels)))
    return 'no entry of its resources selects the object';
  if (kind === 'Secret' && labels?.[DELIVERABLE] !== 'true') return `the Secret lacks the label ${DELIVERABLE}=true`;
  const problem = sources.problems.find(({ propagation }) => propagation === metadata.name);
  if (problem && !sources.lists.has(kind)) return problem.message.replace(/\.$/, '');
  return isSendable(object) ? 'its owner is sent, and makes it on each member' : 'each cluster makes its own';
}
