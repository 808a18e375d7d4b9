// Finds the deletions that `ctx.send` holds under its option `prune`. Each hold is in the record of its function's run.
import { MemberCluster } from '../api/member-cluster.js';
import { READ_RECORDS_TIMEOUT } from '../bus/backlog.js';
import { byObject, type FinishedRecord, readRecords } from '../bus/records.js';
import { inventoryOf } from '../delivery/sender/inventory.js';
import { pruningIn, type SentHold } from '../delivery/sender/pruning-state.js';
import type { JobName } from '../model/record.js';
import { toNameTokens } from '../model/subjects.js';
import { type Bus, hasBusCode } from '../platform/nats/bus.js';
import { BusCode } from '../platform/nats/error-codes.js';
import type { InventoryItem } from '../sdk/delivery.js';
import type { Connections } from './connections.js';
import { groupHolds, HAS_CHANGED, type Holds, NO_REPORT } from './holds.js';

/** A hold, with the job that has it and the name tokens of its member. */
export type JobHold = SentHold & { job: JobName; member: string };

function holdsAmong(records: Iterable<FinishedRecord>): JobHold[] {
  return [...records].flatMap(({ job, record }) =>
    pruningIn(record.deliveries).flatMap(([member, { held }]) => (held ? { ...held, job, member } : [])),
  );
}

/** The holds of one function, or of all. */
export async function readSentHolds(bus: Bus, fn?: string): Promise<JobHold[]> {
  try {
    const records = await readRecords(bus, { fn, signal: AbortSignal.timeout(READ_RECORDS_TIMEOUT) });
    return holdsAmong(byObject(records).values());
  } catch (error) {
    if (hasBusCode(error, BusCode.streamNotFound)) return [];
    throw error;
  }
}

/** The objects in a member's last inventory report, whoever sent them. */
export async function objectsOn(bus: Bus, { metadata }: MemberCluster): Promise<InventoryItem[] | undefined> {
  const { namespace = '', name, uid } = metadata;
  return (await inventoryOf(bus, { member: { namespace, name, uid }, sender: '' })).inventory?.objects;
}

/** With `name`, only that function's deletions. */
export async function findSentHolds({ hub, bus }: Connections, name?: string): Promise<Holds> {
  const all = (await readSentHolds(bus)).filter(({ job }) => (name ?? job.fn) === job.fn);
  if (all.length === 0) return { groups: [], unknown: [], releasing: [] };
  const clusters = await hub.list<MemberCluster>(MemberCluster);
  const byMember = new Map<string, JobHold[]>();
  for (const hold of all) byMember.set(hold.member, [...(byMember.get(hold.member) ?? []), hold]);
  const holdsOn = ({ metadata }: MemberCluster, releasing: boolean): JobHold[] =>
    (byMember.get(toNameTokens(metadata)) ?? []).filter((hold) => (hold.releasing ?? false) === releasing);

  const holding = clusters.filter((cluster) => holdsOn(cluster, false).length > 0);
  const found = await groupHolds(holding, async (cluster) => {
    const present = await objectsOn(bus, cluster);
    if (!present) return [NO_REPORT];
    const byId = new Map(present.map((item) => [item.id, item]));
    return holdsOn(cluster, false).map(({ cause, token, ids, job }) => {
      const objects = ids.flatMap((id) => byId.get(id) ?? []);
      return objects.length === ids.length ? { cause, token, objects, job } : HAS_CHANGED;
    });
  });
  return { ...found, releasing: clusters.filter((cluster) => holdsOn(cluster, true).length > 0) };
}
