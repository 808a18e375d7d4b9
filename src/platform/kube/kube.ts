import { withTimerSlack, sleep } from '../async/time.js';
import { Redactor } from '../text/redact.js';
import { ApiError, hasCode } from './api-error.js';
import { basePath, Discovery, type Resource } from './discovery.js';
import type { Endpoint } from './endpoint.js';
import type { KindName } from './kind-name.js';
import type { Limits } from './limits.js';
import type { KubeObject, Reference } from './object.js';
import { type LabelSelector, selectorText } from './selector.js';
import { type Call, type RequestOptions, Transport } from './transport.js';
import { linesOf } from './watch-lines.js';
import { fieldsOf } from './written.js';

/** Which objects a list or a watch covers. */
export interface Scope extends Call, Pick<RequestOptions, 'onCost'> {
  /** Default: all namespaces. */
  namespace?: string;
  selector?: LabelSelector;
  /** Such as `metadata.name=a`. */
  fieldSelector?: string;
  /** Ask for `metadata` alone. */
  metadataOnly?: boolean;
  /** Called whenever the server answers a list or a watch, even with nothing new. */
  onResponse?: () => void;
}

interface Page<T> {
  items: T[];
  /** The same for all pages of one list. A watch goes on from here. */
  resourceVersion: string;
}

export interface Change<T> {
  /** A `BOOKMARK` carries only `metadata.resourceVersion`. */
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

export interface WriteOptions extends Call {
  /** The field manager. */
  manager?: string;
  /** Write through the status subresource, if the kind has one. */
  status?: boolean;
  /** Refuse unknown fields, which the server would drop. */
  strict?: boolean;
  dryRun?: boolean;
}

type ApplyOptions = Omit<WriteOptions, 'strict'> & { manager: string };

const PAGE_SIZE = 500;
const partial = (as: string): string => `application/json;as=${as};g=meta.k8s.io;v=v1,application/json`;

/** A client of one API server, for any kind. Objects are plain JSON. */
export class Kube {
  readonly transport: Transport;
  readonly discovery: Discovery;
  /** Hides this connection's credentials, for text about this server. */
  readonly redactor: Redactor;

  /** `Transport` explains the options. */
  constructor(endpoint: Endpoint, { silence = 40_000, limits }: { silence?: number; limits?: Limits } = {}) {
    this.transport = new Transport(endpoint, silence, limits);
    this.discovery = new Discovery(this.transport);
    this.redactor = new Redactor(endpoint.secrets);
  }

  async get<T extends KubeObject>(target: Reference, call: Call = {}): Promise<T | undefined> {
    try {
      return await this.#request<T>('GET', target, call);
    } catch (error) {
      if (isAbsent(error)) return undefined;
      throw error;
    }
  }

  /** One consistent list, page by page. If its snapshot expires it fails with 410, and must be started again. */
  async *pages<T extends KubeObject>(kind: KindName, scope: Scope = {}): AsyncGenerator<Page<T>> {
    const { apiVersion } = await this.discovery.require(kind, scope);
    const path = await this.#collection(kind, scope.namespace, scope);
    const accept = scope.metadataOnly ? partial('PartialObjectMetadataList') : undefined;
    const { guard } = this.transport;
    const limit = guard?.limits.list.pageSize ?? PAGE_SIZE;
    const beforePage = guard?.beginList();
    let token: string | undefined;
    do {
      beforePage?.();
      const query = { limit, continue: token, ...selectorsOf(scope) };
      const page = await this.transport
        .request<{ items: T[] | null; metadata: { resourceVersion: string; continue?: string } }>('GET', path, {
          ...scope,
          query,
          accept,
        })
        .catch((error: unknown) => this.#rethrow(kind, error));
      guard?.expect('a list', page);
      const { items, metadata } = page;
      scope.onResponse?.();
      // List items of built-in kinds lack apiVersion and kind, and metadata-only items have the wrong ones.
      for (const item of items ?? []) Object.assign(item, { apiVersion, kind: kind.kind });
      yield { items: items ?? [], resourceVersion: metadata.resourceVersion };
      token = metadata.continue;
    } while (token);
  }

  async list<T extends KubeObject>(kind: KindName, scope: Scope = {}): Promise<T[]> {
    const all: T[] = [];
    const { guard } = this.transport;
    let dropped: Error | undefined;
    const hold = guard?.hold('a list', guard.limits.list.cost, (error) => {
      dropped = error;
      all.length = 0;
    });
    try {
      for await (const { items } of this.pages<T>(kind, { ...scope, onCost: (cost) => hold?.grow(cost) })) {
        if (dropped) throw dropped;
        // A server may ignore the page size, and so many arguments would overflow the stack.
        for (const item of items) all.push(item);
      }
    } finally {
      hold?.release();
    }
    if (dropped) throw dropped;
    return all;
  }

  /**
   * Yields the changes after `resourceVersion` in batches, and resumes whenever the server ends the watch cleanly. It
   * ends only by throwing. The caller must then list again: a server that was unreachable may have been restored from a
   * backup, and may use the same versions again.
   */
  async *watch<T extends KubeObject>(
    kind: KindName,
    resourceVersion: string,
    scope: Scope = {},
  ): AsyncGenerator<Change<T>[]> {
    const { apiVersion } = await this.discovery.require(kind, scope);
    const path = await this.#collection(kind, scope.namespace, scope);
    const accept = scope.metadataOnly ? partial('PartialObjectMetadata') : undefined;
    const { guard, silence } = this.transport;
    for (let quickEnds = 0; quickEnds < 3;) {
      // The server ends an idle watch before the transport's timeout, so only a dead connection times out. Renewals are
      // most of what a member costs at rest, so its watches last as long as they can.
      const share = guard ? 0.8 + Math.random() / 10 : 0.5 + Math.random() / 4;
      const timeoutSeconds = Math.max(1, Math.floor((silence * share) / 1000));
      guard?.charge(guard.limits.rate.call);
      const query = { watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds, ...selectorsOf(scope) };
      const from = resourceVersion;
      const started = performance.now();
      const response = await this.transport
        .open('GET', path, { ...scope, query, accept })
        .catch((error: unknown) => this.#rethrow(kind, error));
      scope.onResponse?.();
      try {
        for await (const lines of linesOf(response, guard)) {
          scope.onResponse?.();
          const { changes, error } = parseChanges<T>(lines, this.transport);
          for (const { object } of changes) Object.assign(object, { apiVersion, kind: kind.kind });
          resourceVersion = changes.at(-1)?.object.metadata.resourceVersion ?? resourceVersion;
          if (changes.length > 0) yield changes;
          if (error) throw error;
          await guard?.pace(scope.signal);
        }
      } catch (error) {
        throw error instanceof ApiError ? error : this.transport.failure(error, scope.signal);
      }
      const now = performance.now();
      quickEnds = from === resourceVersion && now - started < 500 ? quickEnds + 1 : 0;
      guard?.noteWatchEnd(path, quickEnds > 0);
      if (guard && now - started > silence / 2) await sleep(withTimerSlack(now, now - started) - now, scope.signal);
    }
    throw new Error(`${this.transport.server} keeps ending the watch of ${kind.kind} at once`);
  }

  async create<T extends KubeObject>(manifest: Reference, options: WriteOptions = {}): Promise<T> {
    const path = await this.#collection(manifest, manifest.metadata.namespace, options);
    const created = await this.transport.request<T>('POST', path, {
      ...options,
      query: writeQuery(options),
      body: manifest,
    });
    this.transport.guard?.expect('an object', created);
    return reportWrite(options, 'create', manifest, created);
  }

  /**
   * Forced server-side apply. Without `metadata.uid` it creates a missing object, even one just deleted. It always
   * refuses unknown fields.
   */
  async apply<T extends KubeObject>(manifest: Reference, options: ApplyOptions): Promise<T> {
    // For an apply, validation only parses the body a second time to find repeated keys, which ours cannot have.
    const query = { force: true, ...writeQuery(options), fieldValidation: 'Ignore' };
    const contentType = 'application/apply-patch+yaml';
    const request = { query, contentType, body: manifest, ...options };
    return reportWrite(options, 'apply', manifest, await this.#request<T>('PATCH', manifest, request, options.status));
  }

  /** A JSON Patch if `patch` is an array, and otherwise a merge patch. */
  async patch<T extends KubeObject>(target: Reference, patch: object, options: WriteOptions = {}): Promise<T> {
    const contentType = Array.isArray(patch) ? 'application/json-patch+json' : 'application/merge-patch+json';
    const query = writeQuery(options);
    const request = { query, contentType, body: patch, ...options };
    return reportWrite(options, 'patch', patch, await this.#request<T>('PATCH', target, request, options.status));
  }

  /** Deletes with background propagation. Returns false if the object was gone, or its UID is not the target's. */
  async delete(target: Reference, call: Call = {}): Promise<boolean> {
    const { uid } = target.metadata;
    const body = { propagationPolicy: 'Background', ...(uid && { preconditions: { uid } }) };
    try {
      await this.#request('DELETE', target, { ...call, body });
      call.wrote?.({
        verb: 'delete',
        kind: target.kind,
        namespace: target.metadata.namespace,
        name: target.metadata.name,
      });
      return true;
    } catch (error) {
      if (isAbsent(error) || (hasCode(error, 409) && error.message.includes('UID'))) return false;
      throw error;
    }
  }

  close(): void {
    this.transport.close();
  }

  async #request<T>(method: string, target: Reference, options: RequestOptions, status = false): Promise<T> {
    const { name, namespace } = target.metadata;
    const resource = await this.discovery.require(target, options);
    if (resource.namespaced && !namespace) throw new TypeError(`${target.kind} ${name} needs a namespace`);
    const path = `${collectionPath(resource, namespace)}/${segment(name)}${status && resource.hasStatus ? '/status' : ''}`;
    try {
      const answer = await this.transport.request<T>(method, path, options);
      if (method !== 'DELETE') this.transport.guard?.expect('an object', answer);
      return answer;
    } catch (error) {
      this.#rethrow(target, error);
    }
  }

  async #collection(kind: KindName, namespace: string | undefined, call: Call): Promise<string> {
    return collectionPath(await this.discovery.require(kind, call), namespace);
  }

  #rethrow(kind: KindName, error: unknown): never {
    if (!hasCode(error, 404) || isAbsent(error)) throw error;
    this.discovery.forget(kind);
    throw new ApiError(404, 'KindNotServed', `${this.transport.server} does not serve ${kind.kind}: install its CRD`);
  }
}

function reportWrite<T extends KubeObject>({ wrote }: Call, verb: string, body: object, result: T): T {
  // Reviews, and the answers of some proxies, have no metadata.
  const { name = '', namespace, resourceVersion } = (result as Partial<KubeObject> | undefined)?.metadata ?? {};
  wrote?.({ verb, kind: result?.kind, namespace, name, fields: fieldsOf(body), resourceVersion });
  return result;
}

/**
 * Only a 404 that names the object means that the object is gone. Others come from a proxy, or mean that the kind is
 * gone.
 */
function isAbsent(error: unknown): boolean {
  return hasCode(error, 404) && error.message.endsWith('" not found');
}

function collectionPath({ apiVersion, plural, namespaced }: Resource, namespace: string | undefined): string {
  return `${basePath(apiVersion)}${namespaced && namespace ? `/namespaces/${segment(namespace)}` : ''}/${plural}`;
}

function segment(name: string): string {
  if (typeof name !== 'string' || ['', '.', '..'].includes(name) || /[/%]/.test(name)) {
    throw new TypeError(`${JSON.stringify(name)} cannot be the name of a Kubernetes object`);
  }
  return encodeURIComponent(name);
}

function selectorsOf({ selector, fieldSelector }: Scope): RequestOptions['query'] {
  return { labelSelector: selectorText(selector), fieldSelector };
}

function writeQuery({ manager, strict, dryRun }: WriteOptions): RequestOptions['query'] {
  return { fieldManager: manager, fieldValidation: strict ? 'Strict' : undefined, dryRun: dryRun ? 'All' : undefined };
}

/** The changes up to the first error, which a watch reports inside a 200. */
function parseChanges<T>(lines: Buffer[], transport: Transport): { changes: Change<T>[]; error?: ApiError } {
  const changes: Change<T>[] = [];
  for (const line of lines) {
    const change = transport.parse(line) as
      Change<T> | { type: 'ERROR'; object: Pick<ApiError, 'code' | 'reason' | 'message'> };
    transport.guard?.expect('a watch event', change);
    if (change.type === 'ERROR') {
      return { changes, error: new ApiError(change.object.code, change.object.reason, change.object.message) };
    }
    changes.push(change);
  }
  return { changes };
}
