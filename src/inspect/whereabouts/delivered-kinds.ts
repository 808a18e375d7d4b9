// An object that is only on members may be of a kind that the hub does not serve, and has no events there.
import type { FunctionRegistration } from '../../api/registration.js';
import { UsageError } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import { groupOf, kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Manifest } from '../../platform/kube/object.js';
import { declaredKinds, findKind, type ServedKind } from '../kinds.js';
import { readTemplates } from './intent.js';

/** Gives `undefined` if the caller may not read what is needed, or the hub lacks one of clusterbus's kinds. */
export function unlessForbidden<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error: unknown) => {
    if (!hasCode(error, 403, 404)) throw error;
    return undefined;
  });
}

async function bundledObjects(hub: Kube): Promise<Manifest[]> {
  return ((await unlessForbidden(readTemplates(hub))) ?? []).flatMap(({ contents }) => contents.objects);
}

function isCalled({ apiVersion, kind }: KindName, text: string): boolean {
  const singular = kind.toLowerCase();
  const names = [singular, `${singular}s`, `${singular}es`, singular.replace(/y$/, 'ies')];
  return names.some((name) => [name, `${name}.${groupOf(apiVersion)}`].includes(text.toLowerCase()));
}

/** As `findKind`, but it also knows the kinds in bundles. */
export async function findAnyKind(hub: Kube, text: string, registrations: FunctionRegistration[]): Promise<ServedKind> {
  try {
    return await findKind(hub, text, declaredKinds(registrations));
  } catch (error) {
    const found = error instanceof UsageError ? (await bundledObjects(hub)).filter((each) => isCalled(each, text)) : [];
    if (!found[0] || new Set(found.map(kindId)).size > 1) throw error;
    const { apiVersion, kind, metadata } = found[0];
    return { apiVersion, kind, namespaced: metadata.namespace !== undefined };
  }
}

/** The namespaces in which bundles have an object of this kind and name. */
export async function bundledNamespaces(hub: Kube, kind: KindName, name: string): Promise<string[]> {
  return (await bundledObjects(hub))
    .filter((each) => kindId(each) === kindId(kind) && each.metadata.name === name)
    .flatMap(({ metadata }) => metadata.namespace ?? []);
}
