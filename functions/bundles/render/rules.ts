// Which objects a rule is for, and what several rules say together.
import { type Manifest, selects } from 'clusterbus';
import { defaultStageOf, groupOf } from './kinds.js';
import type { RenderedObject, Rule, Source } from './template.js';

/** Judged on the object as the template has it, before any patch. */
export function targets({ target }: Rule, object: Manifest): boolean {
  const { name, namespace, labels } = object.metadata;
  return (
    target.kind === object.kind &&
    (target.group === undefined || target.group === groupOf(object)) &&
    (target.namespace ?? namespace) === namespace &&
    (target.name ?? name) === name &&
    selects(target.selector, labels)
  );
}

/** A later rule overrides an earlier one. */
export const settingOf = <K extends keyof Rule>(rules: readonly Rule[], key: K): Rule[K] | undefined =>
  rules.findLast((rule) => rule[key] !== undefined)?.[key];

/** How a member treats the object under these rules. The paths of `keep` add up. */
export function treatmentOf({ object, secret }: Source, rules: readonly Rule[]): Omit<RenderedObject, 'object'> {
  const keep = [...new Set(rules.flatMap((rule) => rule.keep ?? []))];
  const [healthy, failed] = [settingOf(rules, 'healthy'), settingOf(rules, 'failed')];
  return {
    stage: settingOf(rules, 'stage') ?? defaultStageOf(object),
    rules: {
      ...(keep.length > 0 && { keep }),
      ...(settingOf(rules, 'recreate') && { recreate: true }),
      ...(settingOf(rules, 'drift') === 'Exact' && { drift: 'Exact' }),
      health: { ...(healthy && { healthy }), ...(failed && { failed }) },
      ...(secret && { secret }),
    },
  };
}
