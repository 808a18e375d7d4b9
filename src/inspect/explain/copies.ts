// What members report of their copies of a hub object. The hub's own status says nothing about those.
import { MemberCluster } from '../../api/member-cluster.js';
import { Propagation } from '../../api/propagation.js';
import { WORKLOADS } from '../../delivery/health/diagnose.js';
import { objectKey, referenceOf } from '../../delivery/wire/inventory-report.js';
import { messageOf } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { KubeObject, Manifest, NamespacedName } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import { digest } from '../../platform/text/json.js';
import { openPreviewer, type Previewer } from '../previewer.js';
import { whySkipped } from '../status/wait.js';

/** Each costs a read of its whole inventory. */
const MAX_MEMBERS = 20;

export interface Copy {
  member: NamespacedName;
  /** `delivered` is for a kind whose health is not judged. `theirs`: the member had its own, which is left alone. */
  state: 'healthy' | 'progressing' | 'failed' | 'unknown' | 'delivered' | 'theirs';
  message?: string;
}

export interface Copies {
  /** The Propagations that send the object. */
  propagations: string[];
  /** The first members, beginning with those on which one of the Propagations is not healthy. */
  members: Copy[];
  /** How many further members get it. */
  more: number;
}

/** Returns `undefined` if no Propagation sends the object in its `resources`, or the caller may not list the fleet. */
export async function copiesOf(hub: Kube, bus: Bus, object: KubeObject): Promise<Copies | undefined> {
  if (!object.metadata.namespace) return undefined;
  try {
    const all = await hub.list<Propagation>(Propagation);
    const naming = all.filter(({ spec }) => spec.resources.some((each) => kindId(each) === kindId(object)));
    return naming.length > 0 ? await gather(hub, bus, object, { all, naming }) : undefined;
  } catch (error) {
    if (hasCode(error, 403, 404)) return undefined;
    throw error;
  }
}

async function gather(
  hub: Kube,
  bus: Bus,
  object: KubeObject,
  { all, naming }: Record<'all' | 'naming', Propagation[]>,
): Promise<Copies | undefined> {
  const [previewer, clusters] = await Promise.all([openPreviewer(hub), hub.list<MemberCluster>(MemberCluster)]);
  const { preview, reader } = previewer;
  const copyFor = async (cluster: MemberCluster, senders: Propagation[]): Promise<Manifest | undefined> => {
    const names = new Set(senders.map(({ metadata }) => metadata.name));
    const { objects } = await preview.forMember(reader, cluster, { all, names }, undefined);
    return objects.find((each) => objectKey(each.object) === objectKey(object))?.object;
  };
  const senders: Propagation[] = [];
  for (const propagation of naming) {
    const sample = clusters.find((cluster) => preview.selectsMember(propagation, cluster));
    if (sample && (await copyFor(sample, [propagation]))) senders.push(propagation);
  }
  if (senders.length === 0) return undefined;

  const propagations = senders.map(({ metadata }) => metadata.name);
  const isTroubled = ({ status }: MemberCluster): boolean =>
    status?.unhealthy?.some(({ propagation }) => propagations.includes(propagation)) === true;
  const selected = clusters
    .filter((cluster) => senders.some((each) => preview.selectsMember(each, cluster)))
    .sort((a, b) => Number(isTroubled(b)) - Number(isTroubled(a)));
  const members: Copy[] = [];
  for (const cluster of selected.slice(0, MAX_MEMBERS)) {
    const { namespace, name } = cluster.metadata;
    const sent = await copyFor(cluster, senders);
    if (sent) members.push({ member: { namespace, name }, ...(await stateOn(previewer, bus, cluster, sent)) });
  }
  return { propagations, members, more: Math.max(0, selected.length - MAX_MEMBERS) };
}

async function stateOn(
  previewer: Previewer,
  bus: Bus,
  cluster: MemberCluster,
  sent: Manifest,
): Promise<Omit<Copy, 'member'>> {
  const unknown = (message: string): Omit<Copy, 'member'> => ({ state: 'unknown', message });
  const away = whySkipped(cluster);
  if (away) return unknown(away);
  const report = await previewer.reportOf(bus, cluster).catch(messageOf);
  if (typeof report === 'string') return unknown(`its report cannot be read: ${report}`);
  const { header, entries = [] } = report;
  if (!header) return unknown('it has not reported its inventory');
  const entry = entries.find((each) => objectKey(referenceOf(each)) === objectKey(sent));
  if (!entry) return unknown('it does not have the object');
  if (entry.left) return { state: 'theirs' };
  const isJudged = WORKLOADS.includes(kindId(sent));
  if (!header.level) return isJudged ? unknown('its agent is too old to judge health') : { state: 'delivered' };
  if (!entry.stamp || entry.drift || entry.content !== digest(sent))
    return unknown('it does not have the latest change');
  return entry.verdict ?? { state: isJudged ? 'healthy' : 'delivered' };
}
