// What a run's record says about the members that the run sent to.
import { INVENTORY, type RunRecord } from '../../model/record.js';
import { toNameTokens } from '../../model/subjects.js';
import { type DeliveryState, deliveryStateSchema } from './delivery-state.js';

type Recorded = Pick<RunRecord, 'deliveries' | 'dependencies'>;

/**
 * The delivery states that a run has kept up to date, by the member's name tokens. A run that sends nothing keeps
 * the earlier states too, but does not follow those members' reports. `wanted` sees a state before it is parsed.
 */
export function currentDeliveries(
  { deliveries, dependencies }: Recorded,
  wanted: (stored: { failed?: unknown }) => boolean = () => true,
): Map<string, DeliveryState> {
  const states = new Map<string, DeliveryState>();
  if (typeof deliveries !== 'object' || deliveries === null) return states;
  for (const { kind, namespace, name } of dependencies) {
    if (kind !== INVENTORY || name === undefined) continue;
    const member = toNameTokens({ namespace, name });
    const stored = (deliveries as Partial<Record<string, object>>)[member];
    const state = stored && wanted(stored) ? deliveryStateSchema.safeParse(stored).data : undefined;
    if (state) states.set(member, state);
  }
  return states;
}

/** What one member has refused of one run's `ctx.send`. */
export interface RefusedSend {
  /** The member's name tokens. */
  member: string;
  count: number;
  /** The first causes. */
  message: string;
}

export function refusedSends(record: Recorded): RefusedSend[] {
  return [...currentDeliveries(record, ({ failed }) => failed !== undefined)].flatMap(([member, state]) => {
    const message = [...new Set(state.failures.map((each) => each.message))].slice(0, 3).join('; ');
    return state.failed.size > 0 ? { member, count: state.failed.size, message } : [];
  });
}
