import { MemberCluster } from '../../api/member-cluster.js';
import type { FunctionRegistration } from '../../api/registration.js';
import { timeAt } from '../../model/expiry.js';
import type { Kube } from '../../platform/kube/kube.js';
import { counted, formatName, some } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import type { BlindSpots } from '../status/blind-spots.js';
import { deletionOf, heldDeletionsOf } from '../status/deletions.js';
import { summarize } from '../status/fleet.js';
import { explainCommand, failed, failedBy, type Finding, orElse, warning } from './finding.js';
import { checkTokens } from './tokens.js';

/** How near an expiry must be for a warning. The Prometheus alert uses the same time. */
const SOON = 7 * 86_400_000;
const SHOWN = 5;

/** Checks the members' conditions and deletions, and the expiry times that functions declare. */
export async function checkFleet(
  hub: Kube,
  members: MemberCluster[],
  all: FunctionRegistration[],
  blindSpots: BlindSpots,
): Promise<Finding[]> {
  const findings = [...checkUnknown(members, blindSpots), ...checkDeletions(members, blindSpots)];
  for (const type of ['Provisioned', 'Ready', 'Synced', 'WorkloadsHealthy', 'BundlesReady']) {
    const unhealthy = members.flatMap(({ metadata, spec, status }) => {
      const condition = status?.conditions?.find((each) => each.type === type);
      return condition?.status === 'False' && !spec.paused
        ? [`${formatName(metadata)}: ${clip(condition.message, 200)}`]
        : [];
    });
    if (!unhealthy[0]) continue;
    const message = `${type} is False for ${unhealthy.length} of ${members.length} members, such as ${unhealthy[0]}`;
    findings.push(warning(message, '"clusterbus status" gives the cause for each'));
  }
  const refused = members.flatMap(({ metadata, status }) => {
    const condition = status?.conditions?.find(({ reason }) => reason === 'BusRefused');
    return condition ? [`${formatName(metadata)}: ${condition.message}`] : [];
  });
  if (refused[0]) {
    const message = `the bus refuses ${counted(refused.length, 'member')}, such as ${refused[0]}`;
    findings.push(failedBy(message, "read the couriers' logs"));
  }
  findings.push(...checkTokens(members));
  for (const registration of all) findings.push(...(await checkExpiry(hub, registration)));
  return orElse(
    findings,
    `no trouble with its ${counted(members.length, 'member')}, and nothing expires within 7 days`,
  );
}

function checkUnknown(members: MemberCluster[], blindSpots: BlindSpots): Finding[] {
  const unknown = summarize(members, [], blindSpots).filter(({ health }) => health === 'unknown');
  if (!unknown[0]) return [];
  const what = `the health of ${unknown.length} of ${counted(members.length, 'member')} is unknown`;
  const { message, fix = '' } = failedBy(unknown[0].message.replace(/\.$/, ''), 'repair that first');
  return [warning(`${what}, such as ${formatName(unknown[0])}: ${message}`, fix)];
}

/** Finds the deletions that are held on members, and the members whose own deletion is stuck. */
function checkDeletions(members: MemberCluster[], blindSpots: BlindSpots): Finding[] {
  const findings: Finding[] = [];
  const namesOf = (which: { metadata: MemberCluster['metadata'] }[]): string =>
    `${counted(which.length, 'member')} (${some(which.map(({ metadata }) => formatName(metadata)))})`;
  // The check "bundles" has the holds of FleetBundles.
  const held = members.flatMap((cluster) =>
    heldDeletionsOf(cluster)
      .filter(({ kind }) => kind === 'Propagation')
      .map((hold) => ({ ...hold, metadata: cluster.metadata })),
  );
  for (const command of new Set(held.map((each) => each.command))) {
    const own = held.filter((each) => each.command === command);
    const names = some([...new Set(own.flatMap((each) => each.names))]) || 'Propagations';
    findings.push(warning(`deletions of ${names} are held on ${namesOf(own)}`, command));
  }
  const stuck = members.flatMap((cluster) => {
    const deletion = deletionOf(cluster, blindSpots);
    return deletion?.stuck ? { ...deletion, metadata: cluster.metadata } : [];
  });
  if (stuck[0]) {
    const message = `${namesOf(stuck)} cannot be deleted. The first: ${clip(stuck[0].message, 300)}`;
    findings.push(warning(message, explainCommand(MemberCluster, stuck[0].metadata)));
  }
  return findings;
}

async function checkExpiry(hub: Kube, { spec: { on, expires } }: FunctionRegistration): Promise<Finding[]> {
  if (!expires || !(await hub.discovery.find(on))) return [];
  const soon: { time: number; finding: Finding }[] = [];
  for await (const { items } of hub.pages(on)) {
    for (const object of items.filter(({ metadata }) => !metadata.deletionTimestamp)) {
      for (const [what, path] of Object.entries(expires)) {
        const time = timeAt(object, path) ?? Infinity;
        if (time > Date.now() + SOON) continue;
        const message = `${on.kind} ${formatName(object.metadata)}: expiry of ${what} at ${new Date(time).toISOString()}`;
        const fix = `see why there was no renewal: ${explainCommand(on, object.metadata)}`;
        soon.push({ time, finding: (time < Date.now() ? failed : warning)(message, fix) });
      }
    }
  }
  const first = soon
    .sort((a, b) => a.time - b.time)
    .slice(0, SHOWN)
    .map(({ finding }) => finding);
  const more = soon.length - first.length;
  return more > 0
    ? [...first, warning(`${more} more of ${on.kind} expire within 7 days`, 'renew these, and ask again')]
    : first;
}
