import { Namespace } from '../../api/core.js';
import { type Explanation, explainObject } from '../../inspect/explain/explanation.js';
import type { ServedKind } from '../../inspect/kinds.js';
import { findAnyKind } from '../../inspect/whereabouts/delivered-kinds.js';
import { UsageError } from '../../platform/errors.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Reference } from '../../platform/kube/object.js';
import { parseTarget } from '../arguments.js';
import { explanationText } from '../print/explanation-text.js';
import type { Dated, NamespacesAnswer, ObjectAnswer, Story } from './answers.js';
import type { Api, PageConnections, Query } from './api.js';
import { KeptRead, KeptReads } from './kept-read.js';
import { labelTexts } from './member-list.js';
import { NotFound } from './not-found.js';
import { objectLinks } from './object-links.js';
import { isForMembers, viewOf, whereaboutsAnswer } from './whereabouts.js';

/** The least milliseconds between two reads of one object, and of the list of namespaces. */
const OBJECT_PAUSE = 500;
const NAMESPACES_PAUSE = 5000;
const MAX_NAMESPACES = 120;

/** Answers the page's requests about single objects. A target has the form that `clusterbus explain` takes. */
export class ObjectsApi {
  readonly #kinds = new Map<string, ServedKind>();
  readonly #explanations = new KeptReads((target) => this.#explain(target), OBJECT_PAUSE);
  readonly #namespaces = new KeptRead(() => this.#listNamespaces(), NAMESPACES_PAUSE);

  constructor(
    private readonly connections: PageConnections,
    private readonly fleet: Api,
  ) {}

  async namespaces({ q = '' }: Query): Promise<NamespacesAnswer> {
    const { value, ...dated } = await answerFrom(this.#namespaces);
    const found = value.filter(({ metadata }) => metadata.name.includes(q.trim().toLowerCase()));
    return { ...dated, namespaces: objectLinks(found, MAX_NAMESPACES) };
  }

  async onMembers({ name = '', ...query }: Query): Promise<ObjectAnswer> {
    const [{ value, ...own }, { snapshot, dated }] = await Promise.all([
      answerFrom(this.#explanations.of(name)),
      this.fleet.read(),
    ]);
    const answer = whereaboutsAnswer(value, snapshot.clusters, query, this.connections.context);
    return { ...own, stale: own.stale || dated.stale, ...answer };
  }

  async story({ of = '' }: Query): Promise<Story> {
    const { value, ...dated } = await answerFrom(this.#explanations.of(of));
    return { ...dated, ...explanationText(value), labels: labelTexts(value.labels), view: viewOf(value) };
  }

  async #listNamespaces(): Promise<Reference[]> {
    const all = await this.connections.hub.list(Namespace, { metadataOnly: true });
    return all.map(({ metadata: { name } }) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }));
  }

  async #explain(target: string): Promise<Explanation> {
    const { kind: text, namespace, name } = parseTarget(target.trim().split(/\s+/));
    const { registrations, memberClusters: clusters } = (await this.fleet.read()).snapshot;
    const kind = this.#kinds.get(text.toLowerCase()) ?? (await findAnyKind(this.connections.hub, text, registrations));
    this.#kinds.set(text.toLowerCase(), kind);
    if (name === undefined || kind.namespaced !== (namespace !== undefined))
      throw new UsageError(`give ${kindId(kind)}/${kind.namespaced ? 'NAMESPACE/' : ''}NAME`);
    const found = await explainObject({ ...this.connections, registrations, clusters }, kind, { namespace, name });
    // The page shows only objects that clusterbus handles. It must not be a way to read the rest of the hub.
    if (found && (found.timeline.length + found.functions.length > 0 || isForMembers(found))) return found;
    throw new NotFound('There is no such object that clusterbus handles, and no history of one.');
  }
}

/** Rejects if the last read has failed. The page then shows why, over the answer that it has. */
async function answerFrom<T>(read: KeptRead<T>): Promise<Dated & { value: T }> {
  const { error, ...kept } = await read.get();
  if (error) throw error;
  return kept;
}
