// Finds which members have one object, which do not, and why. intent.ts reads what the hub means for each member,
// recorded.ts what the senders did, and judge.ts compares the two. Only what those leave open costs a request for
// each member, and the number of such members is bounded.
import { MemberCluster } from '../../api/member-cluster.js';
import type { FunctionRegistration } from '../../api/registration.js';
import { WORKLOADS } from '../../delivery/health/diagnose.js';
import { objectKey, readEntries, readReport, referenceOf } from '../../delivery/wire/inventory-report.js';
import { toNameTokens } from '../../model/subjects.js';
import { inParallel } from '../../platform/async/parallel.js';
import { messageOf } from '../../platform/errors.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { KubeObject, Reference } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import { formatName } from '../../platform/text/phrases.js';
import { builtInDeliverers } from '../../runtime/loading/built-ins.js';
import type { Connections } from '../connections.js';
import type { BlindSpots } from '../status/blind-spots.js';
import { hasValidName } from '../status/functions.js';
import { bundleIntent, propagationIntent } from './intent.js';
import { type Case, type Evidence, type Inventoried, judge, needForInventory } from './judge.js';
import { readRecorded } from './recorded.js';
import { COPY_STATES, type MemberCopy, type Sender, type Whereabouts } from './types.js';

const INVENTORIES = 200;

export interface Surroundings extends Connections {
  registrations: FunctionRegistration[];
  blindSpots: BlindSpots;
  /** All members, for a caller that has them already. */
  clusters?: readonly MemberCluster[];
  /** The most members whose inventories are read. */
  inventories?: number;
}

const byName = new Intl.Collator('en', { numeric: true }).compare;

/** `object` is the hub's, if it has one. Returns `undefined` if nothing sends objects of this kind to members. */
export async function followObject(
  { hub, bus, registrations, blindSpots, clusters: known, inventories = INVENTORIES }: Surroundings,
  reference: Reference,
  object: KubeObject | undefined,
): Promise<Whereabouts | undefined> {
  const [key, kind] = [objectKey(reference), kindId(reference)];
  const both = await Promise.all([propagationIntent(hub, reference, object), bundleIntent(hub, reference)]);
  const intents = both.filter((each) => each !== undefined);
  const others = registrations
    .filter((each) => hasValidName(each) && each.spec.sends.some((sent) => kindId(sent) === kind))
    .map(({ metadata }) => metadata.name)
    .filter((fn) => !builtInDeliverers().includes(fn));
  if (intents.length + others.length === 0) return undefined;

  const isJudged = WORKLOADS.includes(kind);
  const clusters = known ?? (await hub.list<MemberCluster>(MemberCluster));
  const sources = await Promise.all(
    [...intents.map(({ fn }) => fn), ...others].map(async (fn) => ({
      fn,
      intent: intents.find((each) => each.fn === fn),
      byMember: await readRecorded(bus, fn, key, isJudged),
      standstill: blindSpots.ofFunction(fn),
    })),
  );
  const senders = sources.flatMap(({ fn, intent, byMember }): Sender[] => {
    if (intent) return intent.senders;
    return [...byMember.values()].flat().some(({ finding }) => finding) ? [{ kind: 'Function', name: fn }] : [];
  });
  const unsent = senders[0] ? `${senders[0].name} does not send it there` : 'nothing sends it';

  const cases: Case[] = [];
  for (const cluster of clusters) {
    const { metadata } = cluster;
    const evidence: Evidence[] = [];
    for (const { fn, intent, byMember, standstill } of sources) {
      const recorded = (byMember.get(toNameTokens(metadata)) ?? []).filter(({ uid }) => uid === metadata.uid);
      evidence.push({ fn, wish: await intent?.wishFor(cluster), recorded, standstill });
    }
    cases.push({ cluster, evidence, inventory: undefined, unserved: blindSpots.courier(metadata), unsent, isJudged });
  }
  const open = cases
    .map((each) => ({ each, need: needForInventory(each, judge(each)) }))
    .filter(({ need }) => need > 0)
    .sort((a, b) => b.need - a.need);
  await inParallel(open.slice(0, inventories), async ({ each }) => {
    each.inventory = await entriesOf(bus, each.cluster, key);
  });

  const counts: Whereabouts['counts'] = {};
  let unsearched = 0;
  const members = cases.map((each): MemberCopy => {
    const [{ namespace, name }, finding] = [each.cluster.metadata, judge(each)];
    counts[finding.state] = (counts[finding.state] ?? 0) + 1;
    if (finding.state === 'excluded' && !Array.isArray(each.inventory)) unsearched++;
    return { namespace, name, ...finding };
  });
  members.sort(
    (a, b) => COPY_STATES.indexOf(a.state) - COPY_STATES.indexOf(b.state) || byName(formatName(a), formatName(b)),
  );
  return { senders, notSent: intents.flatMap(({ notSent }) => notSent), members, counts, unsearched };
}

async function entriesOf(bus: Bus, { metadata }: MemberCluster, key: string): Promise<Inventoried> {
  try {
    const { header } = await readReport(bus, metadata);
    if (!header) return 'it has not reported its inventory';
    const entries = await readEntries(bus, metadata, header);
    return entries?.filter((each) => objectKey(referenceOf(each)) === key) ?? 'its inventory is changing';
  } catch (error) {
    return `its inventory cannot be read: ${messageOf(error)}`;
  }
}
