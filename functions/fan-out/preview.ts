import type { Inventory, Manifest, MemberCluster, Propagation, Reference } from 'clusterbus';
import { sendingRulesIn, selectsMember } from './sending-rules.js';
import { whyHeld } from './conditions.js';
import { factsOf } from './pruning.js';
import { selectionOf } from './selection.js';
import { type HubReader, readSources } from './sources.js';
import { pruningVerdict } from './verdict.js';

/** What `fan-out` would ask of one member. */
interface MemberPreview {
  /** The objects that the planned Propagations select. */
  objects: { object: Manifest; adopt: boolean }[];
  /** The UID of the hub's kube-system namespace. */
  source?: string;
  deletions: Reference[];
  /** Why the deletions would be held. */
  held?: string;
  problems: string[];
}

/**
 * Makes a run's decisions for one member as if the hub had `all` these Propagations, and writes nothing. `names` are
 * the Propagations that are being planned.
 */
async function forMember(
  hub: HubReader,
  cluster: MemberCluster,
  { all, names }: { all: readonly Propagation[]; names: ReadonlySet<string> },
  inventory: Inventory | undefined,
): Promise<MemberPreview> {
  const propagations = all.filter((each) => selectsMember(each, cluster));
  const sources = await readSources(hub, propagations);
  const { objects, adopt, note, source } = selectionOf(propagations, sources);
  const verdict =
    inventory && pruningVerdict({ ...factsOf(cluster, propagations, sources, inventory), release: undefined });
  const isPlanned = (object: Manifest): boolean => sendingRulesIn(note(object)).some(({ name }) => names.has(name));
  return {
    objects: objects.filter(isPlanned).map((object) => ({ object, adopt: adopt(object) })),
    source,
    deletions: verdict && verdict.action !== 'none' ? verdict.objects : [],
    held: verdict?.action === 'hold' ? whyHeld(verdict) : undefined,
    problems: [...new Set(sources.problems.map(({ message }) => message))],
  };
}

/** `clusterbus plan` calls these. Their contract is `Preview` in src/runtime/loading/preview.ts. */
export const preview = { selectsMember, forMember };
