// How `DeliveryRules` travel in a task, and what is sent in their place to an executor from before them.
import { z } from 'zod';
import type { Manifest } from '../../platform/kube/object.js';
import { childOf, keysOf, POINTER, withAdded } from '../../platform/text/json-pointer.js';
import { digest } from '../../platform/text/json.js';
import type { DeliveryRules } from '../../sdk/delivery.js';

/** What an executor says in its inventory report. One that says nothing is of level 0, and ignores all rules. */
export const EXECUTOR_LEVEL = 1;

const pointer = z.string().max(4096).regex(POINTER, 'must be a JSON pointer, such as /spec/replicas');

const expression = z.string().min(1).max(4096);

export const healthRuleSchema = z.object({ healthy: expression.optional(), failed: expression.optional() });

export const rulesSchema = z.object({
  keep: z.array(pointer).max(4096).readonly().optional(),
  drift: z.enum(['Repair', 'Exact']).optional(),
  recreate: z.object({ limit: z.int().min(0) }).optional(),
  sourceUid: z.string().min(1).max(64).optional(),
  filled: z
    .array(z.object({ path: pointer, value: z.unknown() }))
    .readonly()
    .optional(),
  health: healthRuleSchema.optional(),
  secret: z.object({ namespace: z.string().min(1).max(63), name: z.string().min(1).max(253) }).optional(),
  exclusive: z.boolean().optional(),
});

/** `filled` is left out: a change to it alone, as when the hub's autoscaler acts, is no reason to send anything. */
export const rulesDigest = ({ filled, ...rules }: DeliveryRules = {}): string =>
  Object.values<unknown>(rules).some((value) => value !== undefined) ? digest(rules, 8) : '';

/** The object as its source cluster has it. An executor of level 0 would reset what it is no longer sent. */
export const withFilled = (object: Manifest, { filled = [] }: DeliveryRules = {}): Manifest =>
  filled.reduce<unknown>((whole, { path, value }) => withAdded(whole, keysOf(path), value), object) as Manifest;

/** The rule, if any, that an executor of level 0 would break without saying so. */
export function ruleNeedingLevel(object: Manifest, rules: DeliveryRules = {}): string | undefined {
  const { keep = [], drift, secret, exclusive } = rules;
  if (secret) return 'secret';
  if (exclusive) return 'exclusive';
  const isSet = (path: string): boolean =>
    keysOf(path.replace(/\/\*.*/, '')).reduce<unknown>(childOf, object) !== undefined;
  if (keep.some(isSet)) return 'keep';
  return drift === 'Exact' ? 'drift: Exact' : undefined;
}
