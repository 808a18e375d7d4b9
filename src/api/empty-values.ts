import type { Located } from '../platform/kube/manifest-files.js';

const SELECTORS = ['clusterSelector', 'namespaceSelector', 'selector'];
/** What these hold is not ours to judge, such as the selector of a Service in a bundle. */
const FOREIGN = ['object', 'value', 'values'];

const entriesOf = (value: unknown): [string, unknown][] =>
  typeof value === 'object' && value !== null ? Object.entries(value) : [];

/** The paths of the nulls in a value, and whether it has anything else. */
function nullsIn(value: unknown, path: string): { nulls: string[]; hasMore: boolean } {
  if (value === null) return { nulls: [path], hasMore: false };
  if (typeof value !== 'object') return { nulls: [], hasMore: true };
  // A requirement with an empty `values` is refused, or needs none.
  if (Array.isArray(value)) return { nulls: [], hasMore: value.length > 0 };
  const parts = entriesOf(value).map(([key, each]) => nullsIn(each, `${path}.${key}`));
  return { nulls: parts.flatMap(({ nulls }) => nulls), hasMore: parts.some(({ hasMore }) => hasMore) };
}

function warningsOn(value: unknown, path: string): string[] {
  return entriesOf(value).flatMap(([key, each]) => {
    const own = Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`;
    if (FOREIGN.includes(key)) return [];
    if (!SELECTORS.includes(key) && key !== 'clusterNamespaces') return warningsOn(each, own);
    const { nulls, hasMore } = nullsIn(each, own);
    const effect = hasMore ? 'selects by its other terms alone' : 'selects everything';
    return nulls.map(
      (at) => `${at} has no value, so the hub drops it, and ${key} ${effect}. Give it a value, or take it out.`,
    );
  });
}

/**
 * Warns of each key in a selector that has nothing after it, such as `tier:`. YAML reads that as null, and the API
 * server drops it, so the selector matches more than it seems to.
 */
export const emptyValuesIn = ({ manifest, where }: Located): string[] =>
  warningsOn(manifest.spec, 'spec').map(
    (warning) => `${where}: ${manifest.kind} ${manifest.metadata.name}: ${warning}`,
  );
