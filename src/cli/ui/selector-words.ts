import type { LabelSelector } from '../../platform/kube/selector.js';

/** A selector as a person would type it for `-l`, or `all` for one that is empty. It shows even an invalid one. */
export function selectorWords({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): string {
  const terms = matchExpressions.map(({ key, operator, values = [] }) => {
    if (!operator.endsWith('In')) return operator === 'Exists' ? key : `!${key}`;
    if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values.join()}`;
    return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  });
  return [...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`), ...terms].join(',') || 'all';
}
