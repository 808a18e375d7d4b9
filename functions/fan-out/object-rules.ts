import { type DeliveryRules, type KubeObject, type Propagation, selects } from 'clusterbus';

type Rule = NonNullable<Propagation['spec']['rules']>[number];

/** The Propagation without the rules that are for other members. */
export function forMemberWith(labels: Record<string, string> | undefined, propagation: Propagation): Propagation {
  const { spec } = propagation;
  const rules = spec.rules?.filter(({ clusterSelector = {} }) => selects(clusterSelector, labels));
  return rules?.length === spec.rules?.length ? propagation : { ...propagation, spec: { ...spec, rules } };
}

export function targets({ target }: Rule, { apiVersion, kind, metadata }: KubeObject): boolean {
  const group = apiVersion.includes('/') ? apiVersion.replace(/\/.*/, '') : '';
  return (
    target.kind === kind &&
    (target.group ?? group) === group &&
    (target.namespace ?? metadata.namespace) === metadata.namespace &&
    (target.name ?? metadata.name) === metadata.name &&
    selects(target.selector ?? {}, metadata.labels)
  );
}

/**
 * What the Propagations that select an object say about it. Within one, a later rule overrides an earlier one. Between
 * them, what any of them turns on is on.
 */
export function rulesFor(object: KubeObject, propagations: readonly Propagation[]): DeliveryRules {
  const found: DeliveryRules = {};
  for (const { spec } of propagations) {
    const rules = spec.rules?.filter((rule) => targets(rule, object)) ?? [];
    const keep = rules.flatMap((rule) => rule.keep ?? []);
    if (keep.length > 0) found.keep = [...new Set([...(found.keep ?? []), ...keep])];
    if ((rules.findLast((rule) => rule.drift)?.drift ?? spec.drift) === 'Exact') found.drift = 'Exact';
    if (rules.findLast((rule) => rule.recreate !== undefined)?.recreate)
      found.recreate = { limit: Math.min(spec.pruneLimit, found.recreate?.limit ?? Infinity) };
  }
  return found;
}

/** Whether the Propagation may delete objects in order to create them again. */
export const recreates = ({ spec }: Propagation): boolean => spec.rules?.some((rule) => rule.recreate) === true;
