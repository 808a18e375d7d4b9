import { z } from 'zod';
import { type LabelSelector, selectorSchema, selects } from '../platform/kube/selector.js';

/** Narrows a function's `on`. An object must pass both parts. */
export interface Filter {
  selector?: LabelSelector;
  /** Default: all namespaces. */
  namespaces?: readonly string[];
}

/** Whether an object with this metadata passes a filter. Without a filter, every object does. */
export function passes(
  filter: Filter | undefined,
  { namespace = '', labels }: { namespace?: string; labels?: Record<string, string> },
): boolean {
  return !filter || ((filter.namespaces?.includes(namespace) ?? true) && selects(filter.selector, labels));
}

/** Why a filter with `namespaces` is refused for this cluster-scoped kind, and the fix. */
export function clusterScopedFault(kind: string): string {
  const hint = kind === 'Namespace' ? '. Each Namespace has the label kubernetes.io/metadata.name' : '';
  return `filter.namespaces: ${kind} is cluster-scoped, so no object can pass: remove it, or use filter.selector${hint}`;
}

const NAMESPACE = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
const LABEL_NAME = '[A-Za-z0-9]([\\w.-]{0,61}[A-Za-z0-9])?';
const LABEL_KEY = new RegExp(`^([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?/)?${LABEL_NAME}$`);
const LABEL_VALUE = new RegExp(`^(${LABEL_NAME})?$`);

function faultsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string[] {
  const terms = [
    ...Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...matchExpressions,
  ];
  return terms.flatMap(({ key, operator, values = [] }) => [
    ...(LABEL_KEY.test(key) ? [] : [`${JSON.stringify(key)} cannot be a label's key`]),
    ...values
      .filter((each) => !LABEL_VALUE.test(each))
      .map((each) => `${JSON.stringify(each)} cannot be a label's value`),
    ...(operator.endsWith('In') === values.length > 0
      ? []
      : [`${operator} ${values.length > 0 ? 'takes no' : 'needs'} values`]),
  ]);
}

/** A filter that no object could pass would have them all finalized, so such mistakes are refused. */
export const filterSchema = z.strictObject(
  {
    selector: selectorSchema
      .superRefine((selector, context) => {
        for (const fault of faultsOf(selector)) context.addIssue(fault);
      })
      .optional(),
    namespaces: z
      .array(z.string().regex(NAMESPACE, "must be a namespace's name, and not a pattern"))
      .min(1, 'must name a namespace: leave it out for all')
      .optional(),
  },
  'must be like { selector: { matchLabels: { team: "a" } }, namespaces: ["shop"] }',
);
