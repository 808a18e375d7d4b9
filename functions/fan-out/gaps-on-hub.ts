import { type Context, type Kind, type KubeObject, type Propagation } from 'clusterbus';
import { kindOf } from './copies.js';
import { type Gap, sourceGaps } from './gaps.js';
import { type HubReader, readSources } from './sources.js';

type Hub = HubReader & Pick<Context, 'get'>;

/** With more examples than this, lists of the whole hub are cheaper. */
const MOST_EXAMPLES = 8;

/**
 * The gaps in what a Propagation selects on the hub. `examples` are the namespaces that last showed it to have none.
 * While they still do, nothing else is read, so a change elsewhere on the hub causes no run.
 */
export async function objectGaps(
  hub: Hub,
  propagation: Propagation,
  examples: readonly string[] = [],
): Promise<{ gaps: Gap[]; examples?: string[] }> {
  if (examples.length > 0) {
    const found = sourceGaps(propagation, await readSources(within(examples, hub), [propagation]));
    if (found.gaps.length === 0) return found;
  }
  const found = sourceGaps(propagation, await readSources(hub, [propagation]));
  return found.gaps.length === 0 && found.examples.length <= MOST_EXAMPLES ? found : { gaps: found.gaps };
}

/** Reads the hub as if it had only these namespaces. */
function within(namespaces: readonly string[], hub: Hub): HubReader {
  return {
    discover: (kind) => hub.discover(kind),
    watch: (kind) => hub.watch(kind),
    async list<O extends KubeObject>(kind: Kind<O>, options?: Parameters<Hub['list']>[1]) {
      const objects: O[] = [];
      for (const namespace of namespaces) {
        const found =
          kindOf(kind) === 'Namespace'
            ? [await hub.get(kind, namespace)]
            : await hub.list(kind, { ...options, namespace, shared: true, ignoreStatus: true });
        for (const object of found) if (object) objects.push(object);
      }
      return objects;
    },
  };
}
