import { Activity } from '../../inspect/activity.js';
import type { Connections } from '../../inspect/connections.js';
import { explainObject } from '../../inspect/explain/explanation.js';
import { declaredKinds, findKind, type ServedKind } from '../../inspect/kinds.js';
import { byCause } from '../../inspect/status/fleet.js';
import { blockerOf } from '../../inspect/status/functions.js';
import { LiveFleet } from '../../inspect/status/live-fleet.js';
import { topicOf, type Traffic } from '../../inspect/traffic.js';
import { UsageError } from '../../platform/errors.js';
import { kindId } from '../../platform/kube/kind-name.js';
import { formatName } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import { parseTarget } from '../arguments.js';
import { type ExplanationText, explanationText } from '../print/explanation-text.js';
import { describe } from '../print/traffic-text.js';

const MAX_CAUSES = 3;

function feedItemOf(traffic: Traffic): ReturnType<typeof describe> & { time: string; target: string } {
  const { kind, group, ...namespacedName } = topicOf(traffic);
  return {
    time: traffic.time,
    target: `${kind}${group && `.${group}`}/${formatName(namespacedName)}`,
    ...describe(traffic),
  };
}

/** Formats what src/inspect finds for the page's requests. Only that page uses it: it is not a public API. */
export class Api {
  readonly #fleet: LiveFleet;
  readonly #activity = new Activity(feedItemOf);
  readonly #kinds = new Map<string, ServedKind>();

  constructor(
    private readonly connections: Connections,
    signal: AbortSignal,
  ) {
    this.#fleet = new LiveFleet(connections, { signal });
    void this.#activity.collect(connections.bus, signal);
  }

  async fleet(): Promise<object> {
    const { clusters, bundles, functions, problems } = await this.#fleet.read();
    // The page has no list of bundles, so those that need a person are among its problems.
    const troubled = bundles.filter(({ health, held }) => health === 'failing' || held);
    return {
      hub: this.connections.hub.transport.server,
      problems: [...problems, ...troubled.map(({ name, message }) => `FleetBundle ${name}: ${clip(message, 400)}`)],
      clusters: clusters.map(({ namespace, name, health, message, driver, version, labels = {} }) => ({
        namespace,
        name,
        health,
        driver,
        version,
        message: clip(message, 240),
        labels: Object.entries(labels).map(([key, value]) => `${key}=${value}`),
      })),
      functions: functions.map((each) => ({
        name: each.name,
        replicas: each.replicas,
        queued: each.queued,
        failing: each.failing.length,
        obstacle: blockerOf(each),
        causes: byCause(each.failing)
          .slice(0, MAX_CAUSES)
          .map(([first, ...others]) => ({
            object: formatName(first),
            target: first.mapped || first.batch ? undefined : `${each.on}/${formatName(first)}`,
            others: others.length,
            message: clip(first.message, 240),
          })),
        plots: this.#activity.plotsOf(each.name),
      })),
      feed: this.#activity.feed(),
    };
  }

  /** Explains one object. `target` has the form that `clusterbus explain` takes. */
  async explain(target: string): Promise<ExplanationText | undefined> {
    const { kind: text, namespace, name } = parseTarget([target]);
    const registrations = await this.#fleet.registrations();
    const kind =
      this.#kinds.get(text.toLowerCase()) ?? (await findKind(this.connections.hub, text, declaredKinds(registrations)));
    this.#kinds.set(text.toLowerCase(), kind);
    if (name === undefined || kind.namespaced !== (namespace !== undefined))
      throw new UsageError(`give ${kindId(kind)}/${kind.namespaced ? 'NAMESPACE/' : ''}NAME`);
    const explanation = await explainObject({ ...this.connections, registrations }, kind, { namespace, name });
    // The page shows only objects that clusterbus has handled. It must not be a way to read the rest of the hub.
    return explanation && explanation.timeline.length + explanation.functions.length > 0
      ? explanationText(explanation)
      : undefined;
  }
}
