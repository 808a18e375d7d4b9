import type { Context, Kind, KubeObject } from 'clusterbus';
import { groupOf, titleOf } from './cluster-api.js';
import { type Crd, CustomResourceDefinition, formerVersions, hasConversionWebhook, losslessVersion } from './crd.js';
import type { Finding } from './findings.js';

/** An object, read in an API version that shows all its fields. */
export interface WholeObject<T> {
  /** Write through this object's `apiVersion`, and no other. */
  object: T;
  /** Set if any write would lose a field. */
  unwritable?: Finding;
}

/**
 * Finds the API version in which an object can be read and written without losing a field. Without a conversion
 * webhook, the API server drops each field that the request's version lacks, even in a patch of metadata, and its
 * preferred version need not be its storage version. CRDs are large, so call this only before a write. An instance
 * caches them for one run.
 */
export class Versions {
  readonly #crds = new Map<string, Crd | undefined>();

  constructor(private readonly ctx: Context) {}

  /** The CRD of a kind, or `undefined` if an aggregated API server serves the kind. */
  async crd({ apiVersion, kind }: Pick<Kind, 'apiVersion' | 'kind'>): Promise<Crd | undefined> {
    const served = await this.ctx.discover({ apiVersion, kind });
    if (!served?.plural) throw new Error(`the hub no longer serves ${kind} in ${apiVersion}`);
    const name = `${served.plural}.${groupOf(apiVersion)}`;
    if (!this.#crds.has(name))
      this.#crds.set(name, await this.ctx.get(CustomResourceDefinition, name, { unwatched: true }));
    return this.#crds.get(name);
  }

  /**
   * Reads `seen` with all its fields. The result may be newer than `seen`, and is `undefined` if the object is gone.
   */
  async readWhole<T extends KubeObject>(seen: T): Promise<WholeObject<T> | undefined> {
    const crd = await this.crd(seen);
    if (!crd || hasConversionWebhook(crd)) return { object: seen };
    const refuse = (why: string, fix: string): Finding => ({
      reason: 'WouldLoseFields',
      message: `${titleOf(seen)} is left alone, because ${why}: give ${crd.metadata.name} a conversion webhook, or ${fix}`,
      retryIn: '5m',
    });

    const lossless = losslessVersion(crd, seen.apiVersion);
    if (!lossless) {
      return { object: seen, unwritable: refuse('a write could drop fields', 'serve its storage version') };
    }
    const object = await this.#read(seen, lossless);
    if (!object) return undefined;

    for (const version of formerVersions(crd)) {
      const former = await this.#read(seen, version);
      if (!former) return undefined;
      const lost = firstMissing({ ...former, metadata: {} }, object);
      if (lost) {
        const unwritable = refuse(`a write would drop ${lost.join('.')}`, `rewrite the object as ${lossless}`);
        return { object: former, unwritable };
      }
    }
    return { object };
  }

  async #read<T extends KubeObject>(seen: T, apiVersion: string): Promise<T | undefined> {
    if (apiVersion === seen.apiVersion) return seen;
    const object = await this.ctx.get<T>({ apiVersion, kind: seen.kind }, seen.metadata.name);
    return object?.metadata.uid === seen.metadata.uid ? object : undefined;
  }
}

/** The path of a field that `full` has and `view` lacks. */
function firstMissing(full: unknown, view: unknown): string[] | undefined {
  if (typeof full !== 'object' || full === null) return undefined;
  for (const [key, value] of Object.entries(full)) {
    if (typeof view !== 'object' || view === null || !Object.hasOwn(view, key)) return [key];
    const below = firstMissing(value, (view as Record<string, unknown>)[key]);
    if (below) return [key, ...below];
  }
  return undefined;
}
