// Which objects a Propagation or a bundle sends. Only their names leave this file.
import type { Kube } from '../../platform/kube/kube.js';
import type { Reference } from '../../platform/kube/object.js';
import { openBundlePreviewer, openPreviewer } from '../previewer.js';
import type { Snapshot } from './snapshot.js';

const referenceTo = (object: Reference): Reference => ({
  apiVersion: object.apiVersion,
  kind: object.kind,
  metadata: { namespace: object.metadata.namespace, name: object.metadata.name },
});

/** Every member that a Propagation selects gets the same objects, so this asks about one. */
export async function propagationContents(hub: Kube, snapshot: Snapshot, name: string): Promise<Reference[]> {
  const { preview, reader } = await openPreviewer(hub);
  const all = snapshot.propagations.map(({ propagation }) => propagation);
  const own = all.find(({ metadata }) => metadata.name === name);
  const sample = own && snapshot.memberClusters.find((cluster) => preview.selectsMember(own, cluster));
  if (!sample) return [];
  const { objects, problems } = await preview.forMember(reader, sample, { all, names: new Set([name]) }, undefined);
  if (objects.length === 0 && problems.length > 0) throw new Error(problems.join(' '));
  return objects.map(({ object }) => referenceTo(object));
}

/** The objects of the bundle's template, whichever members get them. */
export async function bundleContents(hub: Kube, snapshot: Snapshot, name: string): Promise<Reference[]> {
  const { preview, reader } = await openBundlePreviewer(hub);
  const template = snapshot.rollouts.find(({ summary }) => summary.name === name)?.bundle.spec.template;
  if (!template) return [];
  const contents = await preview.contentsOf(reader, template);
  if (!contents) throw new Error('the template does not load');
  return contents.objects.map(referenceTo);
}
