// Divides objects among BundleContents.
import { CONTENT_LIMITS, writeBundleContent } from '../../api/bundle-content-format.js';
import type { Manifest } from '../../platform/kube/object.js';
import { digest } from '../../platform/text/json.js';
import { named } from '../../platform/text/phrases.js';

/** The most JSON in a content that has several objects. */
const USUAL_SIZE = 256 * 1024;

const ANNOTATIONS = {
  // The hub removes this some time before it collects a content. If it is back by then, the content stays.
  'clusterbus.io/applied': 'true',
  // A rollback needs the contents that Git has dropped, so these tools must leave their deletion to the hub.
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  'argocd.argoproj.io/sync-options': 'Prune=false',
  'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
};

interface Item {
  object: Manifest;
  size: number;
  rank: string;
}

async function divide(items: readonly Item[]): Promise<Manifest[]> {
  const [first, ...rest] = items;
  if (!first) return [];
  const mayFit = rest.length === 0 || items.reduce((sum, { size }) => sum + size, 0) <= USUAL_SIZE;
  const content = mayFit && (await writeBundleContent(items.map(({ object }) => object)));
  if (content) return [{ ...content, metadata: { ...content.metadata, annotations: ANNOTATIONS } }];
  if (rest.length === 0) {
    throw new Error(
      `${named(first.object.kind, first.object.metadata)} does not fit in a BundleContent, which holds ` +
        `${(CONTENT_LIMITS.data * 0.75) / 1000} kB after gzip. Split it, or give it as object and use kubectl apply --server-side`,
    );
  }
  const cut = items.indexOf(rest.reduce((best, item) => (item.rank > best.rank ? item : best)));
  return [...(await divide(items.slice(0, cut))), ...(await divide(items.slice(cut)))];
}

/**
 * The objects keep their order. A run that is too large is cut before the object whose name has the highest digest, so
 * the cuts do not depend on positions, and an edit seldom changes more than one content.
 */
export function contentsOf(objects: readonly Manifest[]): Promise<Manifest[]> {
  const items = objects.map((object) => {
    const { namespace, name } = object.metadata;
    return { object, size: JSON.stringify(object).length, rank: digest([object.kind, namespace, name]) };
  });
  return divide(items);
}
