import { Activity } from '../../inspect/activity.js';
import type { Connections } from '../../inspect/connections.js';
import { bundleContents, propagationContents } from '../../inspect/deliveries/contents.js';
import { type Snapshot, Snapshots } from '../../inspect/deliveries/snapshot.js';
import { heldProblemOf } from '../../inspect/status/fleet-state.js';
import { rolloutProgress } from '../../model/rollout-progress.js';
import { messageOf } from '../../platform/errors.js';
import type { Reference } from '../../platform/kube/object.js';
import { quoted } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import { onSameHub } from '../rollout/target.js';
import { feedItemOf, functionCard, functionProblems } from './activity.js';
import type { BundleAnswer, ClustersAnswer, Dated, DeliveryAnswer, ObjectLinks, Overview } from './answers.js';
import { KeptRead, KeptReads } from './kept-read.js';
import { countStates, labelTexts, type ListQuery, memberList, worstFirst } from './member-list.js';
import { NotFound } from './not-found.js';
import { objectLinks } from './object-links.js';
import { revisionNote, revisionsOf, wavesOf, wavesTitle } from './rollout.js';
import { CLUSTER_COLUMNS, clusterRow, deliveryRow, memberRow } from './rows.js';
import { bundleSettings, propagationSettings } from './settings.js';

/** The least milliseconds between two reads: of the fleet, and of a list of objects, which costs the hub more. */
const FLEET_PAUSE = 500;
const CONTENTS_PAUSE = 15_000;

const SLOW = 'The hub or the bus is slow to answer, so this may be out of date.';

export type Query = ListQuery & { name?: string; of?: string };

/** `context` is the kubeconfig's, which the commands that the page shows must name too. */
export type PageConnections = Connections & { context?: string };

/** Formats what src/inspect finds for the page's views of the fleet. Only that page uses it: it is not a public API. */
export class Api {
  readonly #snapshots: KeptRead<Snapshot>;
  readonly #activity = new Activity(feedItemOf);
  readonly #contents: Record<'propagation' | 'bundle', KeptReads<Reference[]>>;

  constructor(
    private readonly connections: PageConnections,
    signal: AbortSignal,
  ) {
    const snapshots = new Snapshots(connections, signal);
    this.#snapshots = new KeptRead(() => snapshots.read(), FLEET_PAUSE);
    const keep = (read: typeof bundleContents): KeptReads<Reference[]> =>
      new KeptReads(async (name) => read(connections.hub, (await this.read()).snapshot, name), CONTENTS_PAUSE);
    this.#contents = { propagation: keep(propagationContents), bundle: keep(bundleContents) };
    void this.#activity.collect(connections.bus, signal);
  }

  async read(): Promise<{ snapshot: Snapshot; dated: Dated; problems: string[] }> {
    const { value: snapshot, stale: isLate, error } = await this.#snapshots.get();
    const dated = { age: Date.now() - snapshot.currentAt, stale: isLate || !snapshot.isCurrent };
    const lateness = error?.message ?? SLOW;
    return { snapshot, dated, problems: [...(isLate ? [lateness] : []), ...snapshot.problems] };
  }

  async overview(): Promise<Overview> {
    const { snapshot, dated, problems } = await this.read();
    const heldProblem = heldProblemOf(snapshot.clusters);
    return {
      ...dated,
      hub: this.connections.hub.transport.server,
      // Holds have a notice of their own.
      problems: [...problems.filter((problem) => problem !== heldProblem), ...functionProblems(snapshot.functions)],
      holds: snapshot.holds.map((hold) => ({
        ...hold,
        command: onSameHub(`clusterbus release${hold.owner ? ` ${hold.owner.name}` : ''}`, this.connections),
      })),
      releaseCommand: onSameHub('clusterbus release', this.connections),
      clusters: countStates(snapshot.clusters.map(clusterRow)),
      propagations: snapshot.propagations
        .map((each) => deliveryRow(each.propagation.metadata.name, each, each.members))
        .sort((a, b) => worstFirst(a, b) || (a.name < b.name ? -1 : 1)),
      bundles: snapshot.rollouts
        .map(({ summary, bundle, members }) => ({
          ...deliveryRow(summary.name, summary, members),
          note: revisionNote(bundle),
        }))
        .sort(worstFirst),
    };
  }

  async clusters(query: Query): Promise<ClustersAnswer> {
    const { snapshot, dated } = await this.read();
    return {
      ...dated,
      members: memberList(snapshot.clusters.map(clusterRow), CLUSTER_COLUMNS, query),
      functions: snapshot.functions.map((each) => functionCard(each, this.#activity)),
      feed: this.#activity.feed(),
    };
  }

  async propagation({ name = '', ...query }: Query): Promise<DeliveryAnswer> {
    const { snapshot, dated } = await this.read();
    const found = snapshot.propagations.find(({ propagation }) => propagation.metadata.name === name);
    if (!found) throw new NotFound(`There is no Propagation ${quoted(name)}.`);
    const rows = found.members.map((member) => memberRow(member));
    return {
      ...dated,
      summary: deliveryRow(name, found, found.members),
      settings: propagationSettings(found.propagation),
      objects: await this.#objectsOf('propagation', name),
      members: memberList(rows, [], query),
    };
  }

  async bundle({ name = '', ...query }: Query): Promise<BundleAnswer> {
    const { snapshot, dated } = await this.read();
    const found = snapshot.rollouts.find(({ summary }) => summary.name === name);
    if (!found) throw new NotFound(`There is no FleetBundle ${quoted(name)}.`);
    const { summary, bundle, members } = found;
    const { command } = rolloutProgress(bundle);
    const rows = members
      .filter(({ wave }) => !query.wave || wave === query.wave)
      .map((member) => memberRow(member, [member.wave ?? '', String(member.revision ?? '')]));
    // The command is shown apart from the message.
    const message = command ? summary.message.replace(` Run "${command}".`, '') : summary.message;
    return {
      ...dated,
      summary: deliveryRow(name, { ...summary, message }, members),
      command: command && onSameHub(command, this.connections),
      wavesTitle: wavesTitle(bundle),
      waves: wavesOf(bundle, members),
      history: revisionsOf(bundle),
      settings: bundleSettings(bundle),
      objects: await this.#objectsOf('bundle', name),
      members: { ...memberList(rows, ['Wave', 'Revision'], query), total: members.length },
    };
  }

  /** The whole fleet in one answer. The page no longer asks for it, but a script may. */
  async fleet(): Promise<object> {
    const { snapshot, dated, problems } = await this.read();
    // This answer has no list of bundles, so those that need a person are among its problems.
    const troubled = snapshot.bundles.filter(({ health, held }) => health === 'failing' || held);
    return {
      ...dated,
      hub: this.connections.hub.transport.server,
      problems: [...problems, ...troubled.map(({ name, message }) => `FleetBundle ${name}: ${clip(message, 400)}`)],
      clusters: snapshot.clusters.map(({ namespace, name, health, message, driver, version, labels }) => ({
        namespace,
        name,
        health,
        driver,
        version,
        message: clip(message, 240),
        labels: labelTexts(labels),
      })),
      functions: snapshot.functions.map((each) => functionCard(each, this.#activity)),
      feed: this.#activity.feed(),
    };
  }

  /** A view does not wait for its list of objects, nor fail with it. */
  async #objectsOf(kind: 'propagation' | 'bundle', name: string): Promise<ObjectLinks> {
    try {
      const kept = await this.#contents[kind].of(name).soon();
      if (kept?.error) throw kept.error;
      return kept ? objectLinks(kept.value) : { first: [], total: 0, problem: 'Reading…' };
    } catch (error) {
      return { first: [], total: 0, problem: `They cannot be listed: ${messageOf(error)}` };
    }
  }
}
