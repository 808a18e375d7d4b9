import { abortable } from '../async/signals.js';
import { ApiError, hasCode } from './api-error.js';
import { groupOf, kindId, type KindName } from './kind-name.js';
import type { SHAPES } from './shapes.js';
import type { Call, Transport } from './transport.js';

/** A kind as one server serves it. */
export interface Resource extends KindName {
  plural: string;
  namespaced: boolean;
  /** Whether it has the status subresource. */
  hasStatus: boolean;
}

interface ResourceList {
  resources: { name: string; kind: string; namespaced: unknown }[];
}

interface Group {
  versions: { groupVersion: string }[];
}

export const basePath = (apiVersion: string): string => (apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`);

/** Finds out how a server serves a kind. A kind that is found is cached, and a missing one is looked up each time. */
export class Discovery {
  readonly #found = new Map<string, Promise<Resource | undefined>>();
  /** The look-ups that have succeeded. Waiting for one of these takes no time, so it needs no abort listener. */
  readonly #ended = new WeakSet<Promise<unknown>>();

  constructor(private readonly transport: Transport) {}

  /** Concurrent callers share one look-up, so a caller's signal cancels only that caller's wait. */
  find(kind: KindName, { signal }: Call = {}): Promise<Resource | undefined> {
    const key = `${kind.apiVersion} ${kind.kind}`;
    let lookup = this.#found.get(key);
    if (!lookup) {
      const begun = (lookup = this.#lookUp(kind));
      this.#found.set(key, begun);
      const drop = (): boolean => this.#found.delete(key);
      // The version that is missing may be the one that was found for "any version".
      const missing = (): boolean => drop() && this.#found.delete(`${groupOf(kind.apiVersion)}/* ${kind.kind}`);
      begun.then((resource) => (resource ? this.#ended.add(begun) : missing()), drop);
    }
    return signal && (signal.aborted || !this.#ended.has(lookup)) ? abortable(lookup, signal) : lookup;
  }

  async require(kind: KindName, call?: Call): Promise<Resource> {
    const resource = await this.find(kind, call);
    if (resource) return resource;
    const message = `${this.transport.server} does not serve ${kind.kind} in ${kind.apiVersion}: install its CRD`;
    throw new ApiError(404, 'KindNotServed', message);
  }

  /** Whether any version of the group has a resource of this name. */
  async servesPlural(group: string, plural: string): Promise<boolean> {
    for (const version of await this.#versions(group === '' ? 'v1' : `${group}/*`)) {
      const resources = await this.#resources(version);
      if (resources.some(({ name }) => name === plural)) return true;
    }
    return false;
  }

  /** Call this when a kind's path returns 404: its CRD may be gone, or may serve other versions. */
  forget(kind: KindName): void {
    for (const key of this.#found.keys()) {
      const [apiVersion = '', name = ''] = key.split(' ');
      if (kindId({ apiVersion, kind: name }) === kindId(kind)) this.#found.delete(key);
    }
  }

  /** The server lists a group's versions in order of preference. */
  async #versions(apiVersion: string): Promise<string[]> {
    // An apiVersion may come from an object's field and becomes part of a URL, so it is validated.
    if (!/^([a-z0-9][a-z0-9.-]*\/([a-z0-9-]+|\*)|v1)$/.test(apiVersion)) return [];
    if (!apiVersion.endsWith('/*')) return [apiVersion];
    const group = await this.#get<Group>(`/apis/${groupOf(apiVersion)}`, 'an API group');
    return group?.versions.map((each) => each.groupVersion) ?? [];
  }

  async #resources(version: string): Promise<ResourceList['resources']> {
    return (await this.#get<ResourceList>(basePath(version), 'a list of resources'))?.resources ?? [];
  }

  async #lookUp({ apiVersion, kind }: KindName): Promise<Resource | undefined> {
    for (const version of await this.#versions(apiVersion)) {
      const resources = await this.#resources(version);
      const found = resources.find((each) => each.kind === kind && !each.name.includes('/'));
      if (!found) continue;
      const hasStatus = resources.some(({ name }) => name === `${found.name}/status`);
      return { apiVersion: version, kind, plural: found.name, namespaced: found.namespaced === true, hasStatus };
    }
    return undefined;
  }

  async #get<T>(path: string, shape: keyof typeof SHAPES): Promise<T | undefined> {
    try {
      const answer = await this.transport.request<T>('GET', path);
      this.transport.guard?.expect(shape, answer);
      return answer;
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }
}
