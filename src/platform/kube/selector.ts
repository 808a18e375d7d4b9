import { z } from 'zod';

export interface LabelSelector {
  matchLabels?: Record<string, string>;
  matchExpressions?: { key: string; operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist'; values?: string[] }[];
}

export const selectorSchema: z.ZodType<LabelSelector> = z.strictObject(
  {
    matchLabels: z.record(z.string(), z.string()).optional(),
    matchExpressions: z
      .array(
        z.strictObject({
          key: z.string(),
          operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
          values: z.array(z.string()).optional(),
        }),
      )
      .optional(),
  },
  'must be like { matchLabels: { team: "a" } }, or have matchExpressions',
);

/** Whether a Kubernetes label selector selects these labels. An empty or missing one selects all. */
export function selects(selector: LabelSelector | undefined, labels: Record<string, string> = {}): boolean {
  return (
    Object.entries(selector?.matchLabels ?? {}).every(([key, value]) => labels[key] === value) &&
    (selector?.matchExpressions ?? []).every(({ key, operator, values = [] }) => {
      const found = Object.hasOwn(labels, key) && (operator.endsWith('In') ? values.includes(labels[key] ?? '') : true);
      return operator === 'In' || operator === 'Exists' ? found : !found;
    })
  );
}

/** The selector as the `labelSelector` of a request. */
export function selectorText({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): string | undefined {
  // A comma or a bracket in a value would change the selector's meaning.
  const word = (text: string): string => {
    if (/^[\w./-]*$/.test(text)) return text;
    throw new TypeError(`${JSON.stringify(text)} cannot be a label's key or value`);
  };
  const terms = [
    ...Object.entries(matchLabels).map(([key, value]) => `${word(key)}=${word(value)}`),
    ...matchExpressions.map(({ key, operator, values = [] }) =>
      operator.endsWith('In')
        ? `${word(key)} ${operator.toLowerCase()} (${values.map(word).join(',')})`
        : `${operator === 'Exists' ? '' : '!'}${word(key)}`,
    ),
  ];
  return terms.length > 0 ? terms.join(',') : undefined;
}
