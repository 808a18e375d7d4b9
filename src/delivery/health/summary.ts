// Turns a tally into `Delivery.health`.
import { CLOCK_TOLERANCE } from '../../platform/async/time.js';
import type { Delivery, Health, SendOptions } from '../../sdk/delivery.js';
import { type DeliveryState, positionsIn } from '../sender/delivery-state.js';
import type { ObjectSet } from '../sender/object-set.js';
import { ascending } from '../sender/positions.js';
import { NAMED } from './tally.js';

/** An executor that is busy writes its reports behind, so a verdict is overdue this much later than an answer. */
const REPORT_DELAY = 5000;

const TOO_OLD = 'its agent or courier is too old to judge health: upgrade that';
const OVERDUE = 'the member has not reported its health';

/**
 * Adds the health of the confirmed objects to a delivery and its groups. Returns when the verdicts that are yet to come
 * will be overdue, or `Infinity`.
 */
export function addHealth(
  delivery: Delivery,
  state: DeliveryState,
  { entries }: ObjectSet,
  groupsOf: SendOptions['groups'],
  lateAfter: number,
): number {
  const tally = state.health;
  if (!tally) return Infinity;
  const overdueAt = (tally.since ?? Infinity) + lateAfter + REPORT_DELAY;
  const isOverdue = overdueAt <= Date.now() + CLOCK_TOLERANCE;
  const whyUnknown = state.level === 0 ? TOO_OLD : isOverdue ? OVERDUE : undefined;
  const unconfirmed = new Set([...positionsIn(state.tasks), ...state.unsent, ...state.failed]);
  const messages = new Map(tally.messages.map(({ at, message }) => [at, message]));

  for (const kind of ['failed', 'progressing', 'unjudged'] as const) {
    for (const position of ascending(tally[kind])) {
      const object = entries[position]?.object;
      if (!object || unconfirmed.has(position)) continue;
      const { name, namespace } = object.metadata;
      for (const health of healthsOf(delivery, groupsOf?.(object) ?? [])) {
        health[kind === 'failed' ? kind : 'progressing']++;
        if (kind === 'unjudged' && whyUnknown) health.unknown = (health.unknown ?? 0) + 1;
        const fallback = health.problems.length === 0 ? 'it is not healthy' : undefined;
        const message = kind === 'unjudged' ? whyUnknown : (messages.get(position) ?? fallback);
        if (message !== undefined && health.problems.length < NAMED)
          health.problems.push({ kind: object.kind, ...(namespace && { namespace }), name, message });
      }
    }
  }
  return isOverdue ? Infinity : overdueAt;
}

/** The `health` of the delivery and of these groups, each made if need be. */
function healthsOf(delivery: Delivery, groups: readonly string[]): Health[] {
  const own = groups.map((name) => {
    const group = delivery.groups?.get(name) ?? { pending: 0, failed: 0, failures: [] };
    delivery.groups?.set(name, group);
    return group;
  });
  return [delivery, ...own].map(
    (each: { health?: Health }) => (each.health ??= { progressing: 0, failed: 0, problems: [] }),
  );
}
