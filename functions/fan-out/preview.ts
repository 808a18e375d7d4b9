import {
  deletionHolds,
  type DeliveryRules,
  type Inventory,
  type Manifest,
  type MemberCluster,
  type Propagation,
  type Reference,
} from 'clusterbus';
import { sendersOf, sendingRulesIn, selectsMember } from './sending-rules.js';
import { whyHeld } from './conditions.js';
import { memberGaps, sourceGaps } from './gaps.js';
import { factsOf } from './pruning.js';
import { leavingOf, scopeOf } from './scope.js';
import { sendingOf } from './sending-of.js';
import { selectionOf } from './selection.js';
import { type HubReader, readSources, type Sources } from './sources.js';
import { standingsOn } from './standings.js';
import { pruningVerdict, shareOf, type Verdict } from './verdict.js';

/** What `fan-out` would ask of one member. */
interface MemberPreview {
  /** The objects that the planned Propagations select. */
  objects: { object: Manifest; adopt: boolean; rules?: DeliveryRules }[];
  /** The UID of the hub's kube-system namespace. */
  source?: string;
  deletions: Reference[];
  /** Why the deletions would be held. */
  held?: string;
  blocked: { object: Reference; cause: string }[];
  problems: string[];
}

/** What a run would read and decide for one member, if the hub had `all` these Propagations and nothing was released. */
async function decide(
  hub: HubReader,
  cluster: MemberCluster,
  all: readonly Propagation[],
  inventory: Inventory | undefined,
): Promise<{ propagations: readonly Propagation[]; sources: Sources; verdict?: Verdict }> {
  const scope = scopeOf(cluster, all);
  const sources = await readSources(hub, scope.propagations);
  const verdict = inventory && pruningVerdict({ ...factsOf(cluster, scope, sources, inventory), release: undefined });
  return { propagations: scope.propagations, sources, verdict };
}

const problemsOf = ({ problems }: Sources): string[] => [...new Set(problems.map(({ message }) => message))];

/** `names` are the Propagations that are being planned. */
async function forMember(
  hub: HubReader,
  cluster: MemberCluster,
  { all, names }: { all: readonly Propagation[]; names: ReadonlySet<string> },
  inventory: Inventory | undefined,
): Promise<MemberPreview> {
  const { propagations, sources, verdict } = await decide(hub, cluster, all, inventory);
  const { objects, adopt, note, rules, source } = selectionOf(propagations, sources, cluster.metadata.labels);
  const isPlanned = (object: Manifest): boolean => sendingRulesIn(note(object)).some(({ name }) => names.has(name));
  return {
    objects: objects.filter(isPlanned).map((object) => ({ object, adopt: adopt(object), rules: rules(object) })),
    source,
    deletions: verdict && verdict.action !== 'none' ? verdict.objects : [],
    held: verdict?.action === 'hold' ? whyHeld(verdict) : undefined,
    blocked: verdict?.blocked.map(({ item, cause }) => ({ object: item, cause })) ?? [],
    problems: problemsOf(sources),
  };
}

/** With `name`, only that Propagation's deletions. */
async function heldOn(
  hub: HubReader,
  cluster: MemberCluster,
  { all, name }: { all: readonly Propagation[]; name?: string },
  inventory: Inventory,
): Promise<{ hold?: { objects: Reference[]; cause: string; token: string }; problems: string[] }> {
  const { sources, verdict } = await decide(hub, cluster, all, inventory);
  const problems = problemsOf(sources);
  if (verdict?.action !== 'hold') return { problems };
  const objects = shareOf(verdict.objects, name);
  if (objects.length === 0 && sendersOf(verdict.objects).includes(name ?? ''))
    return { problems: ["its namespaces hold other Propagations' held objects, so release those first."] };
  return { hold: { objects, cause: whyHeld(verdict), token: deletionHolds.tokenOf(objects, name) }, problems };
}

async function gaps(hub: HubReader, propagation: Propagation, clusters: readonly MemberCluster[]): Promise<string[]> {
  const found = sourceGaps(propagation, await readSources(hub, [propagation]));
  return [...memberGaps(propagation, clusters), ...found.gaps].map(({ message }) => message);
}

const isLeaving = (propagation: Propagation, cluster: MemberCluster): boolean =>
  leavingOf(propagation, cluster) !== undefined;

/** The commands and the page call these. Their contract is `Preview` in src/runtime/loading/preview.ts. */
export const preview = { selectsMember, isLeaving, forMember, heldOn, gaps, sendingOf, standingsOn };
