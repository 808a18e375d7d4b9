import type { MemberCluster } from '../../api/member-cluster.js';
import type { Reading } from '../../platform/telemetry/hooks.js';

const CONDITIONS = ['Provisioned', 'Ready', 'Synced'];
const STATUSES = ['True', 'False', 'Unknown'];

/** The gauges about the members in this courier's shards. They come from conditions, so a restart resets none. */
export function* courierGauges(sixteenths: number, members: MemberCluster[]): Generator<Reading> {
  // Pausing a member is how to take it down without an alert.
  const clusters = members.filter(({ spec }) => !spec.paused);
  // The couriers' shares add up to 16 however many shards there are, which an alert relies on.
  yield ['courier_shares', {}, sixteenths];
  const conditionOf = ({ status }: MemberCluster, type: string) =>
    status?.conditions?.find((each) => each.type === type);
  for (const condition of CONDITIONS) {
    const found = clusters.map((cluster) => conditionOf(cluster, condition)?.status ?? 'Unknown');
    for (const status of STATUSES) {
      yield ['members', { condition, status }, found.filter((each) => each === status).length];
    }
  }
  let longest = 0;
  for (const cluster of clusters) {
    const ready = conditionOf(cluster, 'Ready');
    if (ready?.status === 'False') longest = Math.max(longest, Date.now() - Date.parse(ready.lastTransitionTime));
  }
  yield ['member_silence_seconds', {}, longest / 1000];
}
