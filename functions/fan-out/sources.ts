import {
  ApiError,
  type Context,
  defineKind,
  type Kind,
  type KubeObject,
  Namespace,
  type Propagation,
} from 'clusterbus';
import { kindOf } from './copies.js';
import { DELIVERABLE_SECRETS } from './secrets.js';

export type HubReader = Pick<Context, 'list' | 'discover' | 'watch'>;

/** The hub's namespaces, and its objects of each kind that some Propagations name. */
export interface Sources {
  namespaces: readonly KubeObject[];
  /** By `kindOf`. A kind that could not be read has no entry. */
  lists: Map<string, readonly KubeObject[]>;
  /** The `kindOf`s that the hub failed to list, although it may have objects of them. */
  unreadable: Set<string>;
  problems: { propagation: string; message: string }[];
}

/**
 * Reads one list for each kind, shared by the runs for all members. With `fresh`, each list is read from the hub after
 * this call began.
 */
export async function readSources(
  hub: HubReader,
  propagations: readonly Propagation[],
  fresh = false,
): Promise<Sources> {
  const everywhere = { namespace: '*', shared: true, fresh };
  const sources: Sources = { namespaces: [], lists: new Map(), unreadable: new Set(), problems: [] };
  if (propagations.length === 0) return sources;
  sources.namespaces = await hub.list(Namespace, everywhere);

  /** Returns the problem, if there is one. Versions of a kind are views of the same objects, so one is read. */
  const read = async ({
    apiVersion,
    kind: name,
  }: {
    apiVersion: string;
    kind: string;
  }): Promise<string | undefined> => {
    const kind = defineKind({ apiVersion, kind: name });
    const id = kindOf(kind);
    const unserved = `The hub does not serve ${name} in ${apiVersion}: install its CRD, or correct the Propagation.`;
    try {
      const served = (await hub.discover(kind)) ?? (await awaitKind(hub, kind));
      if (served?.scope === 'Cluster')
        return `${name} is cluster-scoped, and only namespaced kinds are sent: take it out of resources.`;
      if (!served) return unserved;
      hub.watch(kind);
      const options = id === 'Secret' ? { ...everywhere, ...DELIVERABLE_SECRETS } : everywhere;
      if (!sources.lists.has(id)) sources.lists.set(id, await hub.list(kind, options));
      return undefined;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (![403, 404, 405].includes(error.code)) sources.unreadable.add(id);
      return error.code === 404 ? unserved : `Cannot list ${id} on the hub: ${error.message}.`;
    }
  };
  const problems = new Map<string, string | undefined>();
  for (const { metadata, spec } of propagations) {
    for (const resource of spec.resources) {
      const key = `${resource.apiVersion} ${resource.kind}`;
      if (!problems.has(key)) problems.set(key, await read(resource));
      const message = problems.get(key);
      if (message) sources.problems.push({ propagation: metadata.name, message });
    }
  }
  for (const id of sources.lists.keys()) sources.unreadable.delete(id);
  return sources;
}

/** Whether the Propagations name this kind, and the hub's objects of it are not known. */
export function isUnread(
  kind: { apiVersion: string; kind: string },
  propagations: readonly Propagation[],
  { lists }: Sources,
): boolean {
  const id = kindOf(kind);
  return !lists.has(id) && propagations.some(({ spec }) => spec.resources.some((each) => kindOf(each) === id));
}

/** Makes the first object of a kind that is not installed cause another run. Returns the kind if it has come meanwhile. */
async function awaitKind(hub: HubReader, kind: Kind<KubeObject>): Promise<Kind<KubeObject> | undefined> {
  const inAnyVersion = defineKind({ apiVersion: kind.apiVersion.replace(/\/.*/, '/*'), kind: kind.kind });
  if (!(await hub.discover(inAnyVersion))) hub.watch(kind);
  return hub.discover(kind);
}
